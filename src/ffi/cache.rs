//! A cache's life: create, ticket, invalidate, reclaim, destroy.

use super::host::{Callbacks, check_size};
use super::status::{code, status};
use super::{GFC_NO_MEMORY, GFC_NULL_ARGUMENT, gfc_host, gfc_status};
use crate::cache::Cache;
use crate::generation::Generation;
use crate::host::Host;
use std::ptr::NonNull;

/// The largest `max_capacity`.
pub const GFC_MAX_CAPACITY: usize = 16777216;
/// The cap of a cache whose config gives 0.
pub const GFC_DEFAULT_CAPACITY: usize = 32768;

const _: () = assert!(GFC_MAX_CAPACITY == crate::table::MAX_CAPACITY);
#[cfg(not(loom))]
const _: () = assert!(size_of::<gfc_cache>() == 72 && align_of::<gfc_cache>() == 8);

/// One generic function's cache.
pub struct gfc_cache(Cache<Callbacks>);

/// Proof that no invalidation came between the start of a computation and its insert.
pub type gfc_ticket = usize;

/// How to create a cache.
#[repr(C)]
pub struct gfc_config {
    /// `sizeof(gfc_config)`.
    pub size: usize,
    /// The host, or null for `malloc`, `free` and no boxed objects.
    pub host: *const gfc_host,
    /// The most places that the table may have, of which it fills half: a power of two, or 0 for
    /// `GFC_DEFAULT_CAPACITY`.
    pub max_capacity: usize,
}

/// The cache behind the handle of a set-up call.
///
/// # Safety
/// `cache` is null or live.
pub(super) unsafe fn checked<'a>(cache: *const gfc_cache) -> Result<&'a Cache<Callbacks>, gfc_status> {
    // SAFETY: the caller's contract.
    unsafe { cache.as_ref() }.map(|cache| &cache.0).ok_or(GFC_NULL_ARGUMENT)
}

/// The current generation behind the handle of a hit-path call.
///
/// # Safety
/// `cache` is live.
#[inline(always)]
pub(super) unsafe fn current<'a>(cache: *const gfc_cache) -> Generation<'a, Callbacks> {
    debug_assert!(!cache.is_null());
    // SAFETY: the caller's contract.
    unsafe { (*cache).0.generation() }
}

/// Creates an empty cache and stores it in `*cache`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_cache_create(
    config: *const gfc_config,
    cache: *mut *mut gfc_cache,
) -> gfc_status {
    if config.is_null() || cache.is_null() {
        return GFC_NULL_ARGUMENT;
    }
    // SAFETY: the pointers are valid by the header's rules, and the new block fits a cache.
    status(|| unsafe {
        check_size(config)?;
        let host = Callbacks::new((*config).host)?;
        let cap = Some((*config).max_capacity).filter(|&cap| cap != 0);
        let new = Cache::new(host, cap.unwrap_or(GFC_DEFAULT_CAPACITY)).map_err(code)?;
        let block = host.allocate(size_of::<gfc_cache>()).ok_or(GFC_NO_MEMORY)?.cast();
        block.write(gfc_cache(new));
        cache.write(block.as_ptr());
        Ok(())
    })
}

/// Frees a cache and all that it owns. The cache must be quiet. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_cache_destroy(cache: *mut gfc_cache) {
    let Some(block) = NonNull::new(cache) else { return };
    // SAFETY: the cache is quiet, and is not used again.
    unsafe {
        let cache = &block.as_ref().0;
        cache.invalidate();
        cache.reclaim();
        cache.host().release(block.cast(), size_of::<gfc_cache>());
    }
}

/// Stores a ticket in `*ticket`, and counts a miss. Take it before you read anything that the
/// answer depends on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_cache_ticket(cache: *const gfc_cache, ticket: *mut gfc_ticket) -> gfc_status {
    // SAFETY: the pointers are valid or null.
    status(|| unsafe {
        let output = NonNull::new(ticket).ok_or(GFC_NULL_ARGUMENT)?;
        output.write(checked(cache)?.ticket());
        Ok(())
    })
}

/// Forgets every entry and the profile, and voids every ticket. Call it after the last write of a
/// change. It never allocates, and fails only for null. It waits for an insert that is writing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_cache_invalidate(cache: *mut gfc_cache) -> gfc_status {
    // SAFETY: the pointer is valid or null.
    status(|| unsafe { checked(cache) }.map(Cache::invalidate))
}

/// Frees the generations that growth, eviction and invalidation have retired. The cache must be
/// quiet. A host with a collector has no need of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_cache_reclaim(cache: *mut gfc_cache) -> gfc_status {
    // SAFETY: the pointer is valid or null, and the cache is quiet.
    status(|| unsafe { checked(cache).map(|cache| cache.reclaim()) })
}

/// For the child of a `fork`, before it starts a thread: empties the cache if another thread of the
/// parent was changing it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_cache_after_fork(cache: *mut gfc_cache) -> gfc_status {
    // SAFETY: the pointer is valid or null.
    status(|| unsafe { checked(cache) }.map(Cache::recover))
}
