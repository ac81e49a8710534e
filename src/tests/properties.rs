//! The cache against a plain map, through growth, eviction, forgetting and invalidation.

use super::*;
use crate::cache::Found;
use crate::error::Error;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::HashMap;

#[derive(Clone, Debug)]
enum Step {
    /// Probes, and inserts on a miss.
    Call(Vec<usize>),
    /// Takes a ticket, invalidates, and then tries to insert.
    Overtaken(Vec<usize>),
    /// Forgets the entries that mention the stamp of this serial number.
    Forget(usize),
    Reclaim,
}

fn steps(range: usize) -> impl Strategy<Value = Vec<Step>> {
    let words = || vec(0..range, 8);
    let step = prop_oneof![
        80 => words().prop_map(Step::Call),
        1 => words().prop_map(Step::Overtaken),
        6 => (1..=3usize).prop_map(Step::Forget),
        3 => Just(Step::Reclaim),
    ];
    vec(step, 0..300)
}

/// Runs `steps`. `identity` gives the same for two calls exactly when they must share an entry.
fn compare(
    cache: &Owned,
    steps: &[Step],
    identity: impl Fn(&[usize]) -> Vec<usize>,
    probe: impl Fn(&[usize]) -> usize,
    insert: impl Fn(usize, &[usize], usize) -> Result<Found, Error>,
) {
    let (mut map, mut evictions) = (HashMap::new(), 0);
    for (fresh, step) in (1..).zip(steps) {
        match step {
            Step::Call(words) => {
                let (found, known) = (probe(words), map.get(&identity(words)).copied());
                if found == 0 {
                    assert!(known.is_none() || cache.evictions() > evictions, "only eviction loses entries");
                    assert_eq!(insert(cache.ticket(), words, fresh), Ok(None));
                    map.insert(identity(words), fresh);
                    assert_eq!(probe(words), fresh);
                } else {
                    assert_eq!(Some(found), known);
                    assert_eq!(insert(cache.ticket(), words, fresh), Ok(known));
                }
            }
            Step::Overtaken(words) => {
                let ticket = cache.ticket();
                cache.invalidate();
                assert_eq!(insert(ticket, words, fresh), Err(Error::StaleTicket));
                map.clear();
                evictions = cache.evictions();
            }
            &Step::Forget(serial) => {
                cache.forget(stamp(serial), || Some(|other| other == serial));
                map.retain(|identity, _| !identity.contains(&stamp(serial)));
            }
            // SAFETY: one thread, and no generation is held.
            Step::Reclaim => unsafe { cache.reclaim() },
        }
        check_invariants(cache);
    }
}

fn by_short_cut(cache: &Owned, objects: &[usize], stamps: &[usize]) -> Option<usize> {
    fn either<const N: usize>(cache: &Owned, objects: &[usize], stamps: &[usize]) -> Option<usize> {
        let (objects, stamps): ([_; N], [_; N]) = (objects.try_into().ok()?, stamps.try_into().ok()?);
        cache.generation().dispatch_short(stamps).or(cache.generation().dispatch_eql(objects, stamps))
    }
    [either::<1>, either::<2>, either::<3>].iter().find_map(|short| short(cache, objects, stamps))
}

/// Objects 3 and 4 are EQL without being the same word.
const OBJECTS: [usize; 7] = [0, 8, 16, BOXED + 1, BOXED + 257, BOXED + 5, BOXED + 2];

fn eql_class(object: usize) -> usize {
    if object >= BOXED { BOXED + object % 256 } else { object }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn own_keys_behave_as_a_map(width in 1..=8usize, bits in 1..9usize, steps in (2..40usize).prop_flat_map(steps)) {
        let cache = Owned::new(1 << bits);
        // Multiples of 4 collide in a small table.
        let key = |&word: &usize| if word % 5 == 1 { stamp(word / 5 + 1) } else { 4 * word + 4 };
        let keys = |words: &[usize]| words[..width].iter().map(key).collect::<Vec<_>>();
        compare(&cache, &steps, keys, |words| cache.get(&keys(words)), |ticket, words, value| {
            cache.insert(ticket, Kind::Keys, &keys(words), value)
        });
    }

    #[test]
    fn calls_behave_as_a_map(
        profile in vec((any::<bool>(), prop_oneof![Just(vec![]), vec(prop::sample::select(&OBJECTS[..]), 1..4)]), 0..=4),
        bits in 1..9usize,
        steps in steps(OBJECTS.len()),
    ) {
        let cache = Owned::new(1 << bits);
        let objects = |words: &[usize]| words[..profile.len()].iter().map(|&w| OBJECTS[w]).collect::<Vec<_>>();
        let stamps = |words: &[usize]| words[4..][..profile.len()].iter().map(|w| stamp(w % 3 + 1)).collect::<Vec<_>>();
        let identity = |words: &[usize]| {
            let columns = profile.iter().zip(objects(words)).zip(stamps(words));
            columns.flat_map(|(((specialized, eqls), object), stamp)| {
                let listed = eqls.iter().any(|&other| eql_class(other) == eql_class(object));
                let keyed = *specialized || !eqls.is_empty();
                [if keyed { stamp } else { 0 }, if listed { 1 + eql_class(object) } else { 0 }]
            }).collect()
        };
        let probe = |words: &[usize]| {
            let value = cache.generation().dispatch(&objects(words), &stamps(words));
            assert!(by_short_cut(&cache, &objects(words), &stamps(words)).is_none_or(|short| short == value));
            value
        };
        compare(&cache, &steps, identity, probe, |ticket, words, value| {
            match cache.set_profile(ticket, profile.iter().map(|(s, eqls)| argument(*s, eqls))) {
                Ok(()) | Err(Error::HasProfile) => cache.insert_call(ticket, &objects(words), &stamps(words), value),
                Err(error) => Err(error),
            }
        });
    }
}
