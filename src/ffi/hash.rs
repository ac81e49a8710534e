//! Hashes and stamps.

use super::{array, gfc_word};
use crate::stamp;
use std::ffi::c_void;

/// Returns the xxh64 hash of `length` bytes. Null counts as no bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_hash(bytes: *const c_void, length: usize, seed: u64) -> u64 {
    // SAFETY: the pointer is valid or null.
    let bytes = unsafe { array(bytes.cast::<u8>(), length) };
    xxhash_rust::xxh64::xxh64(bytes.unwrap_or_default(), seed)
}

/// Returns the stamp with this serial number, or 0 unless that is from 1 to 2^37 - 1. A stamp is
/// the serial number above 24 bits of its hash, so it is never 0 and is below 2^61.
#[unsafe(no_mangle)]
pub extern "C" fn gfc_stamp_from_serial(serial: usize) -> gfc_word {
    stamp::from_serial(serial).unwrap_or(0)
}

/// Returns a stamp that this function has not returned before, or 0 when none is left. It counts
/// from serial number 1, so do not mix it with serial numbers of your own.
#[unsafe(no_mangle)]
pub extern "C" fn gfc_stamp_next() -> gfc_word {
    stamp::next().unwrap_or(0)
}
