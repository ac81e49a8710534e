//! A site: what compiled code holds of a cache, so that a hit needs neither the function nor a
//! check of the table's shape.
//!
//! It is attached to one cache once, and follows that cache's generations, which all have one shape.
//! Once it is detached it points to nothing of the cache, and every peek through it misses.

use crate::cache::Cache;
use crate::generation::{Generation, Header};
use crate::host::Host;
use crate::sync::AtomicPtr;
use std::ptr::{self, null_mut};
use std::sync::atomic::Ordering::Release;

#[repr(C)]
pub struct Site<H> {
    pub table: AtomicPtr<Header>,
    /// Null once it is detached.
    pub cache: AtomicPtr<Cache<H>>,
}

impl<H: Host> Site<H> {
    pub fn detached() -> Self {
        Site { table: AtomicPtr::new(Generation::<H>::empty().as_ptr()), cache: AtomicPtr::new(null_mut()) }
    }

    /// `cache` has published `generation`. Needs its busy bit.
    pub fn follow(&self, cache: &Cache<H>, generation: Generation<H>) {
        // Release: pairs with the Acquire in `ffi/peek.h`, so the whole block is visible.
        self.table.store(generation.for_sites().as_ptr(), Release);
        // Release: pairs with the host's load. Whoever finds an entry from after the invalidation
        // has acquired this null with it, by way of the busy bit.
        self.cache
            .store(if generation.is_empty() { null_mut() } else { ptr::from_ref(cache).cast_mut() }, Release);
    }
}
