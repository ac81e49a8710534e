//! Stamps: class keys that carry their own hash.
//!
//! ```text
//! stamp     000 | serial (37 bits) | hash of the serial (24 bits)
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
/// Runs are up to 4096 serial numbers long.
const RUN_BITS: u32 = 12;
const EQL_BITS: u32 = 26;
pub const EQL_LIMIT: usize = 1 << EQL_BITS;

/// 2^64 divided by the golden ratio. It is odd, so multiplying by it loses nothing.
pub const SCRAMBLE: usize = 0x9E37_79B9_7F4A_7C15;

/// Each of the lowest bits is flipped by the xxh64 of the bits above it. So the serial numbers of an
/// aligned run never collide in a table that is as long, and all other pairs collide by chance only.
/// A function's classes are mostly defined together, and a collision costs a mispredicted branch.
fn hash(serial: usize) -> usize {
    let above = |bit: u32| xxh64(&(serial >> bit).to_le_bytes(), bit.into()) as usize;
    let flips =
        (0..RUN_BITS).fold(above(RUN_BITS) << RUN_BITS, |flips, bit| flips | (above(bit + 1) >> 63) << bit);
    // Scatters a run over the table, or another run that met it would have far to probe.
    (serial ^ flips).wrapping_mul(SCRAMBLE) & ((1 << HASH_BITS) - 1)
}

pub fn from_serial(serial: usize) -> Option<usize> {
    (1..SERIAL_LIMIT).contains(&serial).then(|| (serial << HASH_BITS) | hash(serial))
}

pub fn next() -> Option<usize> {
    static SERIAL: CachePadded<AtomicUsize> = CachePadded::new(AtomicUsize::new(1));
    // Relaxed: only uniqueness matters.
    from_serial(SERIAL.fetch_add(1, Relaxed))
}

pub fn is_stamp(word: usize) -> bool {
    from_serial(word >> HASH_BITS) == Some(word)
}

/// The serial number in a stamp or in an EQL key.
pub fn serial(key: usize) -> usize {
    if key >> 63 == 0 { key >> HASH_BITS } else { (key >> EQL_BITS) % SERIAL_LIMIT }
}

/// The key of EQL object `number` while its class has `stamp`. No other pair, and no stamp,
/// gives the same key, so an object that changes class changes key.
#[inline(always)]
pub fn eql_key(stamp: usize, number: usize) -> usize {
    debug_assert!(number < EQL_LIMIT);
    let low = number.wrapping_mul(SCRAMBLE).wrapping_add(stamp) & (EQL_LIMIT - 1);
    (1 << 63) | ((stamp >> HASH_BITS) << EQL_BITS) | low
}
