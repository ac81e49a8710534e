//! Caches whose keys the host builds.

use super::cache::{checked, current};
use super::status::{code, report};
use super::{GFC_TOO_MANY_KEYS, array, gfc_cache, gfc_status, gfc_ticket, gfc_word};
use crate::generation::Kind;

/// The most keys in an entry, and so the most specialized arguments.
pub const GFC_MAX_KEYS: usize = 64;

const _: () = assert!(GFC_MAX_KEYS == crate::profile::MAX_KEYS);

/// Stores `value`, which is not 0, under `count` keys, of which the first is not 0. An entry that
/// is there already keeps its value. The first insert after an invalidation sets the key count.
/// A single key is not hashed again, so its low bits should vary, as a stamp's do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_cache_insert(
    cache: *mut gfc_cache,
    ticket: gfc_ticket,
    keys: *const gfc_word,
    count: usize,
    value: gfc_word,
) -> gfc_status {
    // SAFETY: the same contract.
    unsafe { gfc_cache_put(cache, ticket, keys, count, value, &mut 0) }
}

/// `gfc_cache_insert`, which also sets `*found`: to 0 if it stored `value`, and otherwise to the
/// value that the entry had already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_cache_put(
    cache: *mut gfc_cache,
    ticket: gfc_ticket,
    keys: *const gfc_word,
    count: usize,
    value: gfc_word,
    found: *mut gfc_word,
) -> gfc_status {
    if count > GFC_MAX_KEYS {
        return GFC_TOO_MANY_KEYS;
    }
    // SAFETY: the pointers are valid or null.
    unsafe {
        report(found, || checked(cache)?.insert(ticket, Kind::Keys, array(keys, count)?, value).map_err(code))
    }
}

/// Hit path. Returns the value that `gfc_cache_insert` stored under these keys, or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_probe(cache: *const gfc_cache, keys: *const gfc_word, count: usize) -> gfc_word {
    // SAFETY: the hit path's preconditions.
    unsafe { array(keys, count).map_or(0, |keys| current(cache).probe(Kind::Keys, keys)) }
}

/// Hit path. `gfc_probe` for one key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_probe1(cache: *const gfc_cache, key: gfc_word) -> gfc_word {
    // SAFETY: the hit path's preconditions.
    unsafe { current(cache) }.probe(Kind::Keys, &[key])
}

/// Hit path. `gfc_probe` for two keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_probe2(cache: *const gfc_cache, key0: gfc_word, key1: gfc_word) -> gfc_word {
    // SAFETY: the hit path's preconditions.
    unsafe { current(cache) }.probe(Kind::Keys, &[key0, key1])
}

/// Hit path. `gfc_probe` for three keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_probe3(
    cache: *const gfc_cache,
    key0: gfc_word,
    key1: gfc_word,
    key2: gfc_word,
) -> gfc_word {
    // SAFETY: the hit path's preconditions.
    unsafe { current(cache) }.probe(Kind::Keys, &[key0, key1, key2])
}
