//! `loom` runs the real code through each interleaving, and each reordering that it models.

use super::*;
use loom::sync::Arc;
use loom::sync::atomic::{AtomicUsize, Ordering::Relaxed};

type Part = fn(&World);

struct World {
    cache: Owned,
    /// The host's definitions. Only the cache's own orderings protect it.
    truth: AtomicUsize,
}

/// Runs `parts` in a thread each, between `before` and `after`.
fn explore(max_capacity: usize, before: Part, parts: &'static [Part], after: Part) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(3);
    builder.check(move || {
        let world = Arc::new(World { cache: Owned::new(max_capacity), truth: AtomicUsize::new(1) });
        before(&world);
        side_by_side(&world, parts);
        check_invariants(&world.cache);
        after(&world);
    });
}

fn nothing(_: &World) {}

fn miss<const KEY: usize>(world: &World) {
    let ticket = world.cache.ticket();
    let answer = 100 * KEY + world.truth.load(Relaxed);
    let _ = world.cache.insert(ticket, Kind::Keys, &[KEY, KEY], answer);
}

fn redefine(world: &World) {
    world.truth.store(2, Relaxed);
    world.cache.invalidate();
    none_is_stale(world);
}

fn old_or_new<const KEY: usize>(world: &World) {
    assert!([0, 100 * KEY + 1, 100 * KEY + 2].contains(&world.cache.get(&[KEY, KEY])));
}

fn none_is_stale(world: &World) {
    for key in 1..=2 {
        assert!([0, 100 * key + 2].contains(&world.cache.get(&[key, key])));
    }
}

fn first_is_there(world: &World) {
    assert_eq!(world.cache.get(&[1, 1]), 101);
}

#[test]
fn first_insert_never_outlives_an_invalidation() {
    explore(8, nothing, &[miss::<1>, redefine, old_or_new::<1>], none_is_stale);
}

#[test]
fn growth_never_brings_back_invalidated_entries() {
    explore(8, miss::<1>, &[miss::<2>, redefine, old_or_new::<1>], none_is_stale);
}

#[test]
fn eviction_never_brings_back_invalidated_entries() {
    let fill = |world: &World| (miss::<1>(world), miss::<3>(world)).0;
    explore(4, fill, &[miss::<2>, redefine, old_or_new::<1>], none_is_stale);
}

#[test]
fn growth_hides_no_entry() {
    explore(8, miss::<1>, &[miss::<2>, miss::<3>, first_is_there], first_is_there);
}

#[test]
fn entry_is_seen_whole_or_not_at_all() {
    // The eviction leaves room, so that the racing insert writes into a published table.
    let fill = |world: &World| {
        (3..=7).for_each(|key| world.cache.put(&[key, key], key));
        assert_eq!(world.cache.generation().len(), 3);
    };
    let read = |world: &World| {
        let generation = world.cache.generation();
        let table = generation.table().unwrap();
        assert!(table.find(&[1, 0]).is_err());
        assert!([0, 101].contains(&world.cache.get(&[1, 1])) && [0, 101].contains(&table.peek(&[1, 1])));
    };
    explore(8, fill, Vec::leak(vec![miss::<1> as Part, read]), first_is_there);
}

#[test]
fn profile_and_table_change_together() {
    // Before the change the first argument is the specialized one, and after it the second.
    fn call(world: &World) {
        let ticket = world.cache.ticket();
        let truth = world.truth.load(Relaxed);
        let profile = [argument(truth == 1, &[]), argument(truth == 2, &[])];
        let _ = world.cache.set_profile(ticket, profile.into_iter());
        let _ = world.cache.insert_call(ticket, &[0, 0], &[stamp(1), stamp(2)], truth);
    }
    fn change(world: &World) {
        redefine(world);
        call(world);
    }
    fn probe(world: &World) {
        let find = |a, b| world.cache.generation().dispatch(&[0, 0], &[stamp(a), stamp(b)]);
        assert!([0, 1].contains(&find(1, 3)) && [0, 2].contains(&find(3, 2)));
        assert_eq!(find(2, 1), 0);
    }
    explore(8, nothing, &[call, change, probe], |world| {
        assert_ne!(world.cache.generation().dispatch(&[0, 0], &[stamp(1), stamp(2)]), 1);
    });
}
