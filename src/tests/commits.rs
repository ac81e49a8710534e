//! `loom` runs readings and definitions against each other, and against probes and inserts.
//!
//! The host has two objects, each with a watch. An answer is made of both, and each definition
//! changes both, so an answer of unequal digits is neither the old one nor the new.

use super::*;
use crate::fresh::{Claim, Definition, Dependent, Domain, Reading, Watch};
use loom::sync::Arc;
use loom::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::mem::MaybeUninit;
use std::ptr::null;
use std::time::Duration;

type Part = fn(&World);

struct World {
    cache: Box<Owned>,
    domain: Domain<Heap>,
    dependent: NonNull<Dependent<Heap>>,
    watches: [Watch<Heap>; 2],
    /// The objects, for a watch whose word is 0. Only the library's orderings protect them.
    in_place: [AtomicUsize; 2],
}

impl Drop for World {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.domain.empty(&mut self.watches.each_ref());
            // SAFETY: it is not used again.
            unsafe { self.domain.destroy_dependent(self.dependent) }
        }
    }
}

/// Both watches start with `word`, and both objects with 1.
fn explore(word: usize, before: Part, parts: &'static [Part], after: Part) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(if parts.len() > 2 { 1 } else { 2 });
    builder.check(move || {
        let (cache, domain) = (Box::new(Owned::new(8)), Domain::new(Heap, None));
        let dependent = domain.new_dependent(&cache, 0).unwrap();
        let (watches, in_place) = ([word; 2].map(Watch::new), [1; 2].map(AtomicUsize::new));
        let world = Arc::new(World { cache, domain, dependent, watches, in_place });
        before(&world);
        side_by_side(&world, parts);
        check_invariants(&world.cache);
        after(&world);
    });
}

/// A hit, or else a miss. The entry depends on each watch by its stamp.
fn call(world: &World) -> usize {
    let hit = world.cache.get(&[stamp(1)]);
    if hit != 0 {
        return hit;
    }
    loop {
        // SAFETY: the world outlives the reading.
        let mut reading = unsafe { Reading::new(&world.domain, Some(world.dependent.as_ref()), None) };
        let [tens, ones] = [0, 1].map(|i| {
            let word = reading.read(&world.watches[i], stamp(1));
            let value = if word != 0 { word } else { world.in_place[i].load(Relaxed) };
            reading.confirm(&world.watches[i]);
            value
        });
        if !reading.overtaken {
            let _ = world.cache.insert(reading.ticket, Kind::Keys, &[stamp(1)], 10 * tens + ones);
            return 10 * tens + ones;
        }
        loom::thread::yield_now();
    }
}

/// Claims the watches in `order`, lets `change` use the claims, and commits.
fn define(world: &World, order: [usize; 2], change: impl FnOnce(&Definition<Heap>, [&Claim<Heap>; 2])) {
    let mut storage = [const { MaybeUninit::uninit() }; 2];
    // SAFETY: all of it stays in place until the commit.
    unsafe {
        let definition =
            Definition::new(&world.domain, null(), storage.as_ptr().addr(), Duration::from_secs(3600));
        change(
            &definition,
            order.map(|i| definition.claim(&world.watches[i], true, storage[i].as_mut_ptr())),
        );
        definition.commit();
    }
}

fn count_up(_: &Definition<Heap>, claims: [&Claim<Heap>; 2]) {
    claims.iter().for_each(|claim| claim.word.set(claim.word.get() + 1));
}

fn publish_words(world: &World) {
    define(world, [0, 1], count_up);
    is_new(world);
}

fn change_in_place(world: &World) {
    define(world, [0, 1], |definition, mut claims| {
        claims.iter().for_each(|claim| claim.snapshot.set(1));
        definition.mark(&mut claims);
        // The first value is one that no call may see.
        world
            .in_place
            .iter()
            .for_each(|object| [7, 2].into_iter().for_each(|value| object.store(value, Relaxed)));
    });
    is_new(world);
}

fn nothing(_: &World) {}

fn warm(world: &World) {
    assert_eq!((call(world), world.cache.get(&[stamp(1)])), (11, 11));
}

fn old_then_new(world: &World) {
    assert!(matches!([call(world), call(world)], [11, 11 | 22] | [22, 22]));
}

fn old_or_new(world: &World) {
    assert!(matches!(call(world), 11 | 22));
}

fn is_new(world: &World) {
    assert_eq!(call(world), 22);
}

#[test]
fn racing_call_gets_the_old_words_or_the_new() {
    explore(1, nothing, &[publish_words, old_then_new], is_new);
    explore(1, warm, &[publish_words, old_then_new], is_new);
}

#[test]
fn racing_call_sees_no_write_in_place_before_the_commit() {
    explore(0, nothing, &[change_in_place, old_then_new], is_new);
    explore(0, warm, &[change_in_place, old_then_new], is_new);
}

#[test]
fn racing_inserts_leave_no_old_answer() {
    explore(1, nothing, &[publish_words, old_or_new, old_or_new], is_new);
    explore(0, nothing, &[change_in_place, old_or_new, old_or_new], is_new);
}

#[test]
fn definitions_of_one_watch_take_turns() {
    fn count(world: &World) {
        define(world, [0, 1], count_up);
    }
    let whole = |world: &World| assert!(matches!(call(world), 11 | 22 | 33));
    explore(1, warm, Vec::leak(vec![count as Part, count, whole]), |world| assert_eq!(call(world), 33));
}

#[test]
fn definitions_that_claim_in_opposite_orders_both_end() {
    // Loom's waits have no clock, so it reports a deadlock unless one of them sees the circle.
    let (forwards, backwards): (Part, Part) =
        (|w| define(w, [0, 1], count_up), |w| define(w, [1, 0], count_up));
    explore(1, warm, Vec::leak(vec![forwards, backwards]), |world| {
        let words = world.watches.each_ref().map(|watch| watch.word.get());
        assert!(words.iter().all(|&word| word > 1));
        assert_eq!(call(world), 10 * words[0] + words[1]);
    });
}
