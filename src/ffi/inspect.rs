//! Looking into a cache: statistics, and the words that it holds.

use super::cache::checked;
use super::host::check_size;
use super::status::status;
use super::{GFC_NULL_ARGUMENT, gfc_cache, gfc_status, gfc_word};
use crate::generation::Kind;
use crate::profile::MAX_KEYS;
use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;

/// A cache's figures. Gathering them adds nothing to a hit.
#[repr(C)]
pub struct gfc_stats {
    /// Set it to `sizeof(gfc_stats)` before the call.
    pub size: usize,
    /// Keys in each entry, or 0 for an empty cache.
    pub keys: usize,
    /// Answers in the table.
    pub entries: usize,
    /// Places in the table.
    pub capacity: usize,
    /// The most places that it may have.
    pub max_capacity: usize,
    /// Memory of the cache, its table and its profile, without retired generations.
    pub bytes: usize,
    /// The most places that a hit reads.
    pub max_probe_depth: usize,
    /// The places that one hit on each entry reads, added up.
    pub total_probe_depth: usize,
    /// Tickets taken.
    pub misses: u64,
    /// Calls of `gfc_cache_invalidate`, and times that a watch took entries away.
    pub invalidations: u64,
    /// Times that the table was full at its cap, modulo 2^32.
    pub evictions: u64,
}

/// Fills `*stats`. It reads the whole table.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_cache_stats(cache: *const gfc_cache, stats: *mut gfc_stats) -> gfc_status {
    if stats.is_null() {
        return GFC_NULL_ARGUMENT;
    }
    // SAFETY: the pointers are valid or null.
    status(|| unsafe {
        let cache = checked(cache)?;
        check_size(stats)?;
        let generation = cache.generation();
        let profile_bytes = generation.profile().map_or(0, |profile| profile.bytes());
        stats.write(gfc_stats {
            size: size_of::<gfc_stats>(),
            keys: generation.shape().width.into(),
            entries: generation.probe_depths().count(),
            capacity: generation.capacity(),
            max_capacity: cache.max_capacity(),
            bytes: size_of::<gfc_cache>() + generation.bytes() + profile_bytes,
            max_probe_depth: generation.probe_depths().max().unwrap_or(0),
            total_probe_depth: generation.probe_depths().sum(),
            misses: cache.tickets(),
            invalidations: cache.invalidations() as u64,
            evictions: cache.evictions().into(),
        });
        Ok(())
    })
}

/// What a visited word is.
pub type gfc_role = u32;
/// A stored value.
pub const GFC_ROLE_VALUE: gfc_role = 0;
/// The address of a shared slot's cell.
pub const GFC_ROLE_CELL: gfc_role = 1;
/// An EQL object of the profile.
pub const GFC_ROLE_EQL_OBJECT: gfc_role = 2;

/// Calls `visit` with each of the host's words that the cache holds, for a precise collector.
/// It leaves out the host's own keys: see `gfc_cache_visit_keys`.
/// It covers retired generations, so a word may come more than once. No call may be changing the
/// cache meanwhile, and `visit` must not change it.
///
/// `visit` returns the word, or its new address if it moved. Moving needs a quiet cache. A moved
/// value or cell is updated in place. A moved EQL object invalidates the cache, which then holds
/// the old word until `gfc_cache_reclaim`: call that before the next visit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_cache_visit(
    cache: *mut gfc_cache,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, role: gfc_role, word: gfc_word) -> gfc_word>,
    context: *mut c_void,
) -> gfc_status {
    // SAFETY: the pointers are valid or null, and the visitor takes the host's own words.
    status(|| unsafe {
        let (cache, visit) = (checked(cache)?, visit.ok_or(GFC_NULL_ARGUMENT)?);
        let mut rehash = false;
        for generation in std::iter::once(cache.generation()).chain(cache.retired()) {
            let Some(table) = generation.table() else { continue };
            let slots = generation.shape().kind == Kind::Slots;
            for place in table.answers().map(|entry| table.value(entry)) {
                let word = place.load(Relaxed);
                let moved = match slots {
                    true if word % 2 == 1 => word,
                    true => visit(context, GFC_ROLE_CELL, word),
                    false => visit(context, GFC_ROLE_VALUE, word),
                };
                if moved != word {
                    place.store(moved, Relaxed);
                }
            }
            for object in generation.profile().iter().flat_map(|profile| profile.eql_objects()) {
                rehash |= visit(context, GFC_ROLE_EQL_OBJECT, object) != object;
            }
        }
        if rehash {
            cache.invalidate();
        }
        Ok(())
    })
}

/// Like `gfc_cache_visit`, for the keys that `gfc_cache_insert` and `gfc_cache_put` stored.
/// `position` is the key's place among those of its entry, from 0. A moved key acts as a moved EQL
/// object does there, so visit the values first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_cache_visit_keys(
    cache: *mut gfc_cache,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, position: usize, key: gfc_word) -> gfc_word>,
    context: *mut c_void,
) -> gfc_status {
    // SAFETY: the pointers are valid or null, and the visitor takes the host's own words.
    status(|| unsafe {
        let (cache, visit) = (checked(cache)?, visit.ok_or(GFC_NULL_ARGUMENT)?);
        let generations = std::iter::once(cache.generation()).chain(cache.retired());
        let (mut rehash, mut buffer) = (false, [0; MAX_KEYS]);
        for table in generations.filter(|g| g.shape().kind == Kind::Keys).filter_map(|g| g.table()) {
            for entry in table.answers() {
                for (position, &key) in table.keys(entry, &mut buffer).iter().enumerate() {
                    rehash |= visit(context, position, key) != key;
                }
            }
        }
        if rehash {
            cache.invalidate();
        }
        Ok(())
    })
}
