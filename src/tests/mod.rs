//! Tests of the core. The C ABI has its own, in `c-tests/`.

#[cfg(loom)]
mod commits;
#[cfg(loom)]
mod model;
#[cfg(not(loom))]
mod properties;
#[cfg(loom)]
mod sites;
#[cfg(not(loom))]
mod unit;

use crate::cache::Cache;
use crate::generation::Kind;
use crate::host::Host;
use crate::profile::{Argument, MAX_KEYS};
use std::alloc::{self, Layout};
use std::collections::HashSet;
use std::ptr::NonNull;

/// Objects from here on stand for boxed numbers: they are EQL when their low bytes are equal.
const BOXED: usize = 1 << 20;

/// Allocates from the Rust heap, and poisons what it frees.
#[derive(Clone, Copy)]
struct Heap;

// SAFETY: the blocks are aligned to 8, and live until `release`.
unsafe impl Host for Heap {
    fn allocate(self, bytes: usize) -> Option<NonNull<u8>> {
        // SAFETY: the core never asks for 0 bytes.
        NonNull::new(unsafe { alloc::alloc(Layout::from_size_align(bytes, 8).unwrap()) })
    }

    fn collects(self) -> bool {
        false
    }

    unsafe fn release(self, block: NonNull<u8>, bytes: usize) {
        // SAFETY: the caller's contract.
        unsafe {
            block.write_bytes(0xAA, bytes);
            alloc::dealloc(block.as_ptr(), Layout::from_size_align(bytes, 8).unwrap());
        }
    }

    fn boxed_hash(self, object: usize) -> Option<u64> {
        (object >= BOXED).then_some(object as u64 % 4)
    }

    fn boxed_equal(self, a: usize, b: usize) -> bool {
        a as u8 == b as u8
    }
}

/// A cache that frees itself.
struct Owned(Cache<Heap>);

impl Owned {
    fn new(max_capacity: usize) -> Self {
        Owned(Cache::new(Heap, max_capacity).unwrap())
    }

    fn put(&self, keys: &[usize], value: usize) {
        self.insert(self.ticket(), Kind::Keys, keys, value).unwrap();
    }

    fn get(&self, keys: &[usize]) -> usize {
        self.generation().probe(Kind::Keys, keys)
    }
}

impl std::ops::Deref for Owned {
    type Target = Cache<Heap>;
    fn deref(&self) -> &Cache<Heap> {
        &self.0
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.invalidate();
            // SAFETY: `&mut self` rules out other calls.
            unsafe { self.reclaim() }
        }
    }
}

/// Runs `parts` in a thread each, to their ends.
#[cfg(loom)]
fn side_by_side<W: 'static>(world: &loom::sync::Arc<W>, parts: &[fn(&W)]) {
    let spawn = |&part: &fn(&W)| {
        let world = world.clone();
        loom::thread::spawn(move || part(&world))
    };
    let threads: Vec<_> = parts.iter().map(spawn).collect();
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

fn stamp(serial: usize) -> usize {
    crate::stamp::from_serial(serial).unwrap()
}

fn argument(specialized: bool, eql_objects: &[usize]) -> Argument<'_> {
    Argument { specialized, eql_objects }
}

/// Checks what `table.rs` and `cache.rs` promise of a quiet cache. It sets no "used" tag.
fn check_invariants(cache: &Cache<Heap>) {
    let generation = cache.generation();
    let Some(table) = generation.table() else {
        assert_eq!((generation.len(), generation.bytes()), (0, 0));
        return;
    };
    assert!(generation.capacity().is_power_of_two() && generation.capacity() <= cache.max_capacity());
    assert!(generation.len() <= generation.capacity() / 2);
    assert_eq!(generation.profile().is_some(), generation.shape().kind == Kind::Profiled);
    let mut seen = HashSet::new();
    for entry in table.occupied() {
        let keys = table.keys(entry, &mut [0; MAX_KEYS]).to_vec();
        assert_eq!(table.find(&keys), Ok(entry), "every entry is reachable");
        assert!(seen.insert(keys), "no keys occur twice");
    }
    assert_eq!(seen.len(), generation.len());
    assert_eq!(table.answers().count() + cache.forgotten(), generation.len());
    assert!(cache.retired().all(|old| old.as_ptr() != generation.as_ptr()));
}
