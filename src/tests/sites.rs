//! `loom` runs a call site against growth, forgetting, invalidation and the rebinding of its name.

use super::*;
use crate::generation::Generation;
use crate::site::Site;
use loom::sync::Arc;
use loom::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use loom::sync::atomic::{AtomicPtr, AtomicUsize};

type Part = fn(&World);

struct World {
    cache: Owned,
    /// The host's definitions, and whether the name has been bound to another function.
    truth: AtomicUsize,
    rebound: AtomicUsize,
    /// The word in compiled code.
    site: AtomicPtr<Site<Heap>>,
    storage: *mut Site<Heap>,
}

fn explore(parts: &'static [Part], after: Part) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(2);
    builder.check(move || {
        let mut storage = std::mem::MaybeUninit::uninit();
        let world = Arc::new(World {
            cache: Owned::new(8),
            truth: AtomicUsize::new(1),
            rebound: AtomicUsize::new(0),
            site: AtomicPtr::new(std::ptr::null_mut()),
            storage: storage.as_mut_ptr(),
        });
        miss::<1>(&world);
        side_by_side(&world, parts);
        check_invariants(&world.cache);
        after(&world);
    });
}

fn miss<const KEY: usize>(world: &World) {
    let ticket = world.cache.ticket();
    let _ = world.cache.insert(ticket, Kind::Keys, &[KEY], 100 * KEY + world.truth.load(Relaxed));
}

fn attach(world: &World) {
    // SAFETY: each model attaches once, and the storage outlives the cache.
    if let Some(site) = unsafe { world.cache.attach(world.storage) }
        && world.rebound.load(Relaxed) == 0
    {
        world.site.store(std::ptr::from_ref(site).cast_mut(), Release);
    }
}

fn peek(world: &World, key: usize) -> usize {
    // SAFETY: the site is in the storage, and no generation is reclaimed before the end.
    unsafe {
        let table = |site: &Site<Heap>| Generation::<Heap>::from_ptr(site.table.load(Acquire)).table();
        world.site.load(Acquire).as_ref().and_then(table).map_or(0, |table| table.peek(&[key]))
    }
}

fn none_is_stale(world: &World) {
    assert!((1..=2).all(|key| [0, 100 * key + 2].contains(&peek(world, key))));
}

fn old_or_new(world: &World) {
    attach(world);
    assert!([0, 101, 102].contains(&peek(world, 1)));
}

#[test]
fn site_never_outlives_an_invalidation() {
    fn redefine(world: &World) {
        world.truth.store(2, Relaxed);
        world.cache.invalidate();
        none_is_stale(world);
    }
    explore(&[old_or_new, miss::<2>, redefine], none_is_stale);
}

#[test]
fn site_keeps_no_table_that_growth_has_replaced() {
    fn forget(world: &World) {
        world.truth.store(2, Relaxed);
        (1..=2).for_each(|key| world.cache.forget(key, || None::<fn(usize) -> bool>));
        none_is_stale(world);
    }
    explore(&[old_or_new, miss::<2>, forget], none_is_stale);
}

#[test]
fn site_never_outlives_its_name() {
    fn is_silent(world: &World) {
        assert_eq!(peek(world, 1), 0);
    }
    fn rebind(world: &World) {
        world.rebound.store(1, Relaxed);
        world.cache.detach();
        is_silent(world);
    }
    explore(&[old_or_new, miss::<2>, rebind], is_silent);
}

#[test]
fn key_of_zero_never_finds_an_entry_that_is_being_filled() {
    loom::model(|| {
        let words = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
        fn table(words: &[AtomicUsize; 2]) -> crate::table::Table<'_> {
            // SAFETY: two words are one entry of one key.
            unsafe { crate::table::Table::new(words.as_ptr(), 0, 1) }
        }
        side_by_side(&words, &[|w| table(w).fill(0, &[8], 801), |w| assert_eq!(table(w).peek(&[0]), 0)]);
    });
}

#[test]
fn site_answers_through_growth() {
    fn grow(world: &World) {
        attach(world);
        miss::<2>(world);
    }
    explore(&[grow, |world| assert!([0, 101].contains(&peek(world, 1)))], |world| {
        assert_eq!((peek(world, 1), peek(world, 2)), (101, 201));
    });
}
