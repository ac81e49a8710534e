//! Caches of slot locations, for readers and writers.

use super::cache::{checked, current};
use super::status::{code, report};
use super::{GFC_BAD_VALUE, GFC_NULL_ARGUMENT, gfc_cache, gfc_status, gfc_ticket, gfc_word};
use crate::generation::Kind;

/// Where a slot is: 0 for a miss, `2 * index + 1` for a slot in the instance, and otherwise the
/// address of a shared slot's cell.
pub type gfc_location = usize;

/// Records that instances with `stamp` have the slot at `location`, and sets `*found` as
/// `gfc_cache_put` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_slot_put(
    cache: *mut gfc_cache,
    ticket: gfc_ticket,
    stamp: gfc_word,
    location: gfc_location,
    found: *mut gfc_location,
) -> gfc_status {
    // SAFETY: the pointers are valid or null.
    unsafe { report(found, || checked(cache)?.insert(ticket, Kind::Slots, &[stamp], location).map_err(code)) }
}

/// Records that instances with `stamp` hold the slot at `index`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_slot_insert_index(
    cache: *mut gfc_cache,
    ticket: gfc_ticket,
    stamp: gfc_word,
    index: usize,
) -> gfc_status {
    let Some(twice) = index.checked_mul(2) else { return GFC_BAD_VALUE };
    // SAFETY: the pointer is valid or null.
    unsafe { gfc_slot_put(cache, ticket, stamp, twice + 1, &mut 0) }
}

/// Records that instances with `stamp` share the slot at `cell`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_slot_insert_cell(
    cache: *mut gfc_cache,
    ticket: gfc_ticket,
    stamp: gfc_word,
    cell: *mut gfc_word,
) -> gfc_status {
    match cell.expose_provenance() {
        0 => GFC_NULL_ARGUMENT,
        address if address % 2 == 1 => GFC_BAD_VALUE,
        // SAFETY: the pointer is valid or null.
        address => unsafe { gfc_slot_put(cache, ticket, stamp, address, &mut 0) },
    }
}

/// Hit path. Returns the location of the slot in instances with `stamp`, or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_slot_location(cache: *const gfc_cache, stamp: gfc_word) -> gfc_location {
    // SAFETY: the hit path's preconditions. A generation of slots is always one key wide.
    unsafe {
        let generation = current(cache);
        if generation.shape().kind == Kind::Slots { generation.lookup(&[stamp]) } else { 0 }
    }
}

/// Hit path. Returns the address to read or write, for an instance with `stamp` whose slots are
/// the words at `slots`. Returns null for a miss.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_slot_address(
    cache: *const gfc_cache,
    stamp: gfc_word,
    slots: *mut gfc_word,
) -> *mut gfc_word {
    // SAFETY: the hit path's preconditions.
    match unsafe { gfc_slot_location(cache, stamp) } {
        location if location % 2 == 1 => slots.wrapping_add(location / 2),
        cell => std::ptr::with_exposed_provenance_mut(cell),
    }
}
