//! A watch's dependents: an open-addressed set of weak references to caches, at most half full.
//!
//! ```text
//! head | capacity × pointer to a dependent | capacity × "depends wholly" flag
//! ```
//!
//! A dependent without the flag has only entries that mention the set's stamp to lose.

use crate::cache::Cache;
use crate::host::Host;
use crate::stamp::SCRAMBLE;
use std::cell::Cell;
use std::ptr::{NonNull, null};
use std::slice;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

/// A weak reference to a cache.
#[repr(C)]
pub struct Dependent<H> {
    /// Null once the cache is gone.
    pub cache: AtomicPtr<Cache<H>>,
    owner: usize,
    /// The sets that hold it, and 1 for the host. Not kept up if a collector frees blocks.
    uses: AtomicUsize,
    /// The last sweep that has searched the whole cache.
    pub sweep: Cell<usize>,
}

impl<H: Host> Dependent<H> {
    pub fn new(cache: *const Cache<H>, owner: usize) -> Self {
        Dependent {
            cache: AtomicPtr::new(cache.cast_mut()),
            owner,
            uses: AtomicUsize::new(1),
            sweep: Cell::new(0),
        }
    }

    fn is_alive(&self) -> bool {
        !self.cache.load(Relaxed).is_null()
    }

    /// # Safety
    /// The caller gives up one of the uses of `this`, which came from `host`.
    pub unsafe fn release(this: NonNull<Self>, host: H) {
        // SAFETY: the caller's contract. AcqRel: pairs with itself, so that the other uses are over.
        unsafe {
            if this.as_ref().uses.fetch_sub(1, AcqRel) == 1 {
                host.release(this.cast(), size_of::<Self>());
            }
        }
    }
}

#[repr(C)]
pub struct Head<H> {
    count: Cell<u32>,
    capacity: u32,
    stamp: Cell<usize>,
    /// The link of a list of sets to release.
    next: Cell<Option<Set<H>>>,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Set<H>(NonNull<Head<H>>);

type Place<H> = Cell<*const Dependent<H>>;

fn block_bytes<H>(capacity: usize) -> usize {
    size_of::<Head<H>>() + capacity * (size_of::<Place<H>>() + size_of::<bool>())
}

impl<H: Host> Set<H> {
    /// An empty set with room for `count` dependents and half as many again.
    pub fn allocate(host: H, count: usize) -> Option<Self> {
        let capacity = (3 * count).next_power_of_two();
        let bytes = block_bytes::<H>(capacity);
        let capacity = u32::try_from(capacity).ok()?;
        let block = host.allocate(bytes)?;
        // SAFETY: the block is ours and aligned. Zeros are null pointers, false flags and no link.
        unsafe {
            block.write_bytes(0, bytes);
            block.cast::<Head<H>>().as_mut().capacity = capacity;
        }
        Some(Set(block.cast()))
    }

    fn head(&self) -> &Head<H> {
        // SAFETY: a set is used only until it is released.
        unsafe { self.0.as_ref() }
    }

    fn parts(&self) -> (&[Place<H>], &[Cell<bool>]) {
        let capacity = self.head().capacity as usize;
        // SAFETY: `allocate` put them after the head.
        unsafe {
            let places = self.0.add(1).cast::<Place<H>>().as_ptr();
            (
                slice::from_raw_parts(places, capacity),
                slice::from_raw_parts(places.add(capacity).cast(), capacity),
            )
        }
    }

    pub fn bytes(&self) -> usize {
        block_bytes::<H>(self.head().capacity as usize)
    }

    pub fn stamp(&self) -> usize {
        self.head().stamp.get()
    }

    /// Each dependent, and whether it depends wholly.
    pub fn members(&self) -> impl Iterator<Item = (&Dependent<H>, bool)> {
        let (places, flags) = self.parts();
        // SAFETY: the set has a use of each.
        places
            .iter()
            .zip(flags)
            .filter_map(|(place, flag)| Some((unsafe { place.get().as_ref() }?, flag.get())))
    }

    pub fn living(&self) -> usize {
        self.members().filter(|(dependent, _)| dependent.is_alive()).count()
    }

    /// Returns false if there is no room. A `stamp` of 0, or other than the set's, means wholly.
    pub fn add(&self, host: H, dependent: &Dependent<H>, stamp: usize) -> bool {
        let (head, (places, flags)) = (self.head(), self.parts());
        let mut at = (&raw const *dependent).addr().wrapping_mul(SCRAMBLE) >> 32;
        while ![null(), &raw const *dependent].contains(&places[at & (places.len() - 1)].get()) {
            at += 1;
        }
        at &= places.len() - 1;
        if places[at].get().is_null() {
            if 2 * head.count.get() >= head.capacity {
                return false;
            }
            head.count.set(head.count.get() + 1);
            places[at].set(dependent);
            if !host.collects() {
                dependent.uses.fetch_add(1, Relaxed);
            }
        }
        if head.stamp.get() == 0 {
            head.stamp.set(stamp);
        }
        if stamp == 0 || stamp != head.stamp.get() {
            flags[at].set(true);
        }
        true
    }

    /// Takes over the living members of `old`, if this empty set has room for them and one more.
    pub fn inherit(&self, host: H, old: Self) -> bool {
        let fits = 2 * old.living() < self.head().capacity as usize;
        if fits {
            for (dependent, wholly) in old.members().filter(|(dependent, _)| dependent.is_alive()) {
                self.add(host, dependent, if wholly { 0 } else { old.stamp() });
            }
        }
        fits
    }
}

/// Sets that no watch has any more. They wait here until the lock is free.
pub struct Discards<H>(Option<Set<H>>);

impl<H: Host> Discards<H> {
    pub fn new() -> Self {
        Discards(None)
    }

    pub fn push(&mut self, set: Option<Set<H>>) {
        if let Some(set) = set {
            set.head().next.set(self.0.replace(set));
        }
    }

    pub fn release(mut self, host: H) {
        while let Some(set) = self.0.filter(|_| !host.collects()) {
            self.0 = set.head().next.get();
            // SAFETY: nobody else has the set, and it has a use of each member.
            unsafe {
                for dependent in set.parts().0.iter().filter_map(|place| NonNull::new(place.get().cast_mut()))
                {
                    Dependent::release(dependent, host);
                }
                host.release(set.0.cast(), set.bytes());
            }
        }
    }
}
