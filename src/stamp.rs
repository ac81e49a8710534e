//! Stamps: class keys that carry their own hash.
//!
//! ```text
//! stamp     000 | serial (37 bits) | xxh64 of the serial (24 bits)
//! EQL key     1 | serial (37 bits) | the object's number, scrambled (26 bits)
//! ```
//!
//! The serial number makes a stamp unique, and the hash lets a one-key probe get by with a mask.
//! Three clear bits keep a stamp within a positive fixnum that has two tag bits.

use crossbeam_utils::CachePadded;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use xxhash_rust::xxh64::xxh64;

pub const HASH_BITS: u32 = 24;
const SERIAL_LIMIT: usize = 1 << 37;
const EQL_BITS: u32 = 26;
pub const EQL_LIMIT: usize = 1 << EQL_BITS;

/// 2^64 divided by the golden ratio. It is odd, so multiplying by it loses nothing.
pub const SCRAMBLE: usize = 0x9E37_79B9_7F4A_7C15;

pub fn from_serial(serial: usize) -> Option<usize> {
    (1..SERIAL_LIMIT).contains(&serial).then(|| {
        let hash = xxh64(&serial.to_le_bytes(), 0) as usize;
        (serial << HASH_BITS) | (hash & ((1 << HASH_BITS) - 1))
    })
}

pub fn next() -> Option<usize> {
    static SERIAL: CachePadded<AtomicUsize> = CachePadded::new(AtomicUsize::new(1));
    // Relaxed: only uniqueness matters.
    from_serial(SERIAL.fetch_add(1, Relaxed))
}

pub fn is_stamp(word: usize) -> bool {
    from_serial(word >> HASH_BITS) == Some(word)
}

/// The key of EQL object `number` while its class has `stamp`. No other pair, and no stamp,
/// gives the same key, so an object that changes class changes key.
#[inline(always)]
pub fn eql_key(stamp: usize, number: usize) -> usize {
    debug_assert!(number < EQL_LIMIT);
    let low = number.wrapping_mul(SCRAMBLE).wrapping_add(stamp) & (EQL_LIMIT - 1);
    (1 << 63) | ((stamp >> HASH_BITS) << EQL_BITS) | low
}
