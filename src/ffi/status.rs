//! Status codes and their messages.

use crate::cache::Found;
use crate::error::Error;
use std::ffi::c_char;

/// The result of a call that can fail. With any status but `GFC_OK`, nothing has changed.
pub type gfc_status = i32;

/// Success.
pub const GFC_OK: gfc_status = 0;
/// A pointer that is required was null.
pub const GFC_NULL_ARGUMENT: gfc_status = 1;
/// A struct's `size` field is not one that this library knows.
pub const GFC_BAD_SIZE: gfc_status = 2;
/// `max_capacity` is not a power of two from 2 to `GFC_MAX_CAPACITY`.
pub const GFC_BAD_CAPACITY: gfc_status = 3;
/// There are more than `GFC_MAX_KEYS` keys or specialized arguments.
pub const GFC_TOO_MANY_KEYS: gfc_status = 4;
/// The allocator returned null. The cache is still valid.
pub const GFC_NO_MEMORY: gfc_status = 5;
/// The cache was invalidated after the ticket was taken.
pub const GFC_STALE_TICKET: gfc_status = 6;
/// Another call was changing the cache, and this one gave up.
pub const GFC_BUSY: gfc_status = 7;
/// The cache holds another kind of entry, or another number of keys or arguments, or has no profile.
pub const GFC_WRONG_SHAPE: gfc_status = 8;
/// The cache has a profile or entries already.
pub const GFC_HAS_PROFILE: gfc_status = 9;
/// There are no keys, the first key is 0, or a specialized argument's stamp is not a stamp.
pub const GFC_BAD_KEY: gfc_status = 10;
/// The value is 0, the slot index is too large, or the cell's address is odd.
pub const GFC_BAD_VALUE: gfc_status = 11;
/// The profile has 2^26 EQL objects or more.
pub const GFC_TOO_MANY_EQL_OBJECTS: gfc_status = 12;
/// The host has `release` without `allocate`, or only one function of a pair.
pub const GFC_BAD_HOST: gfc_status = 13;

/// Returns a static message for `status`, also for one that it does not know.
#[unsafe(no_mangle)]
pub extern "C" fn gfc_status_message(status: gfc_status) -> *const c_char {
    match status {
        GFC_OK => c"success",
        GFC_NULL_ARGUMENT => c"a required pointer is null",
        GFC_BAD_SIZE => c"the struct's size field is not a size that this library knows",
        GFC_BAD_CAPACITY => c"max_capacity must be a power of two from 2 to 2^24",
        GFC_TOO_MANY_KEYS => c"more than 64 keys or specialized arguments",
        GFC_NO_MEMORY => c"the allocator returned null",
        GFC_STALE_TICKET => c"the cache was invalidated after the ticket was taken",
        GFC_BUSY => c"another call was changing the cache",
        GFC_WRONG_SHAPE => c"the call does not fit the cache's kind, key count or profile",
        GFC_HAS_PROFILE => c"the cache has a profile or entries already",
        GFC_BAD_KEY => c"no keys, a first key of 0, or a class key that is not a stamp",
        GFC_BAD_VALUE => c"a value of 0, a slot index that is too large, or an odd cell address",
        GFC_TOO_MANY_EQL_OBJECTS => c"a profile must have fewer than 2^26 EQL objects",
        GFC_BAD_HOST => c"release needs allocate, and boxed_hash and boxed_equal need each other, as do the weak pair and a collector",
        _ => c"unknown status",
    }
    .as_ptr()
}

pub(super) fn code(error: Error) -> gfc_status {
    match error {
        Error::BadCapacity => GFC_BAD_CAPACITY,
        Error::TooManyKeys => GFC_TOO_MANY_KEYS,
        Error::NoMemory => GFC_NO_MEMORY,
        Error::StaleTicket => GFC_STALE_TICKET,
        Error::Busy => GFC_BUSY,
        Error::WrongShape => GFC_WRONG_SHAPE,
        Error::HasProfile => GFC_HAS_PROFILE,
        Error::BadKey => GFC_BAD_KEY,
        Error::BadValue => GFC_BAD_VALUE,
        Error::TooManyEqlObjects => GFC_TOO_MANY_EQL_OBJECTS,
    }
}

/// Runs a function body that may fail with `?`.
pub(super) fn status(body: impl FnOnce() -> Result<(), gfc_status>) -> gfc_status {
    body().err().unwrap_or(GFC_OK)
}

/// Runs an insert, and stores what it found.
///
/// # Safety
/// `found` is valid or null.
pub(super) unsafe fn report(
    found: *mut usize,
    insert: impl FnOnce() -> Result<Found, gfc_status>,
) -> gfc_status {
    if found.is_null() {
        return GFC_NULL_ARGUMENT;
    }
    // SAFETY: the caller's contract.
    status(|| insert().map(|value| unsafe { found.write(value.unwrap_or(0)) }))
}
