use super::*;
use crate::error::Error;

#[test]
fn insert_with_stale_ticket_is_refused() {
    let cache = Owned::new(16);
    let ticket = cache.ticket();
    cache.invalidate();
    assert_eq!(cache.insert(ticket, Kind::Keys, &[1], 7), Err(Error::StaleTicket));
    assert_eq!(cache.set_profile(ticket, [argument(true, &[])].into_iter()), Err(Error::StaleTicket));
    assert!(cache.generation().is_empty());
}

#[test]
fn probe_of_another_kind_or_width_misses() {
    let cache = Owned::new(16);
    cache.put(&[1, 2], 7);
    assert_eq!(cache.get(&[1, 2]), 7);
    assert_eq!([cache.get(&[1]), cache.get(&[1, 2, 7]), cache.get(&[])], [0; 3]);
    assert_eq!(cache.generation().probe(Kind::Slots, &[1, 2]), 0);
    assert_eq!(cache.generation().dispatch(&[1, 2], &[1, 2]), 0);
    assert_eq!(cache.generation().dispatch_short([1, 2]), None);
    assert_eq!(cache.insert(cache.ticket(), Kind::Keys, &[1], 7), Err(Error::WrongShape));
}

#[test]
fn empty_caches_share_a_generation() {
    let (a, b) = (Owned::new(2), Owned::new(2));
    a.put(&[1], 1);
    a.invalidate();
    assert_eq!(a.generation().as_ptr(), b.generation().as_ptr());
}

#[test]
fn eviction_frees_half_and_keeps_used_entries() {
    let cache = Owned::new(64);
    (1..=32).for_each(|i| cache.put(&[stamp(i)], i));
    assert_eq!((cache.generation().len(), cache.evictions()), (32, 0));
    (1..=10).for_each(|i| assert_eq!(cache.get(&[stamp(i)]), i));
    cache.put(&[stamp(33)], 33);
    assert_eq!((cache.generation().len(), cache.evictions()), (17, 1));
    for i in (1..=10).chain([33]) {
        assert_eq!(cache.get(&[stamp(i)]), i);
    }
    check_invariants(&cache);
}

#[test]
fn dense_and_strided_stamps_spread_well() {
    for (stride, width) in [1, 2, 7, 256, 4096, 1 << 20].into_iter().flat_map(|s| [(s, 1), (s, 2), (s, 3)]) {
        let cache = Owned::new(1 << 15);
        (1..=4000).for_each(|i| cache.put(&[stamp(i * stride); 3][..width], i));
        let depths: Vec<_> = cache.generation().probe_depths().collect();
        assert_eq!(depths.len(), 4000);
        assert!(depths.iter().sum::<usize>() < 4000 * 8 / 5, "stride {stride}, width {width}");
    }
}

#[test]
fn an_aligned_run_of_stamps_never_collides() {
    for length in [2, 8, 512, 4096] {
        for start in [1, 3, 1000].map(|run| run * length) {
            let places: std::collections::HashSet<_> =
                (start..start + length).map(|i| stamp(i) % length).collect();
            assert_eq!(places.len(), length, "{length} from {start}");
        }
    }
}

#[test]
fn two_classes_collide_only_in_a_table_that_may_grow_no_more() {
    for (max_capacity, largest) in [(1 << 15, 16), (8, 8)] {
        for other in (2..200).map(stamp) {
            let cache = Owned::new(max_capacity);
            [stamp(1), other].iter().for_each(|&key| cache.put(&[key], 1));
            let apart =
                [4, 8, 16].into_iter().find(|&size| size <= largest && stamp(1) % size != other % size);
            assert_eq!(cache.generation().capacity(), apart.unwrap_or(largest));
            assert_eq!(cache.generation().probe_depths().all(|depth| depth == 1), apart.is_some());
        }
    }
}

#[test]
fn runs_that_meet_in_a_table_have_short_probes() {
    for (stride, start) in (1..=64).flat_map(|stride| (1..=8).map(move |i| (stride, i * 1237))) {
        let cache = Owned::new(1 << 15);
        (0..300).for_each(|i| cache.put(&[stamp(start + i * stride)], 1));
        let depths: Vec<_> = cache.generation().probe_depths().collect();
        assert!(depths.iter().sum::<usize>() < 300 * 8 / 5, "stride {stride} from {start}");
        assert!(depths.iter().all(|&depth| depth <= 8), "stride {stride} from {start}");
    }
}

#[test]
fn eql_object_that_changes_class_changes_key() {
    let cache = Owned::new(16);
    cache.set_profile(cache.ticket(), [argument(false, &[5])].into_iter()).unwrap();
    cache.insert_call(cache.ticket(), &[5], &[stamp(1)], 7).unwrap();
    let call = |object, serial| cache.generation().dispatch(&[object], &[stamp(serial)]);
    assert_eq!([call(5, 1), call(5, 2), call(6, 1)], [7, 0, 0]);
    assert_eq!(cache.generation().dispatch(&[5], &[0]), 0);
}

#[test]
fn key_limit_counts_specialized_arguments_only() {
    let cache = Owned::new(16);
    let arguments = |specialized| (0..200).map(move |i| argument(i < specialized, &[]));
    assert_eq!(cache.set_profile(cache.ticket(), arguments(MAX_KEYS + 1)), Err(Error::TooManyKeys));
    cache.set_profile(cache.ticket(), arguments(MAX_KEYS)).unwrap();
    let mut stamps: Vec<_> = (1..=200).map(stamp).collect();
    cache.insert_call(cache.ticket(), &[0; 200], &stamps, 7).unwrap();
    stamps[MAX_KEYS] = 0;
    assert_eq!(cache.generation().dispatch(&[0; 200], &stamps), 7);
    stamps[MAX_KEYS - 1] = stamp(1);
    assert_eq!(cache.generation().dispatch(&[0; 200], &stamps), 0);
}

#[test]
fn forgotten_entries_go_before_a_table_grows() {
    let cache = Owned::new(1 << 15);
    (1..=100).for_each(|i| cache.put(&[stamp(i)], i));
    for i in 101..10_000 {
        cache.put(&[stamp(i)], i);
        cache.forget(stamp(i), || Some(|_| unreachable!("one plain key needs no search")));
    }
    // No table grows before an eighth of its places hold answers.
    assert!(cache.generation().capacity() <= 1024 && cache.evictions() == 0);
    assert!((1..=100).all(|i| cache.get(&[stamp(i)]) == i));
    check_invariants(&cache);
}
