//! The flat table: open addressing, linear probing, every key inside the entry.
//!
//! An entry is `width` keys and then a value. Its first key is 0 while it is vacant. Its keys are
//! written once, first key last, and never removed. Its value comes after them, and is 0 until then
//! and while it is forgotten. So whoever reads a value first needs no test for a vacant entry. At most
//! half the entries are in use, so every probe ends at a match or at a vacant entry.
//!
//! Any number of readers may run beside one writer.

use crate::profile::MAX_KEYS;
use crate::stamp::{HASH_BITS, SCRAMBLE};
use crate::sync::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The hash has `HASH_BITS` good bits.
pub const MAX_CAPACITY: usize = 1 << HASH_BITS;

/// A view of a generation's entries.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    words: &'a [AtomicUsize],
    mask: usize,
    width: usize,
}

/// One key is its own hash, as a stamp carries one. Further keys may be any words.
#[inline(always)]
fn hash(keys: &[usize]) -> usize {
    match keys {
        [] => 0,
        [key] => *key,
        [first, rest @ ..] => {
            let mix = |sum: usize, key: &usize| (sum.rotate_left(23) ^ key).wrapping_mul(SCRAMBLE);
            rest.iter().fold(*first, mix) >> (usize::BITS - HASH_BITS)
        }
    }
}

impl<'a> Table<'a> {
    pub const fn words_for(capacity: usize, width: usize) -> usize {
        capacity * (width + 1)
    }

    /// # Safety
    /// `words` points to `words_for(mask + 1, width)` initialized words that live for `'a`.
    #[inline(always)]
    pub unsafe fn new(words: *const AtomicUsize, mask: usize, width: usize) -> Self {
        // SAFETY: the caller's contract.
        let words = unsafe { std::slice::from_raw_parts(words, Self::words_for(mask + 1, width)) };
        Table { words, mask, width }
    }

    #[inline(always)]
    fn word(&self, entry: usize, offset: usize) -> &'a AtomicUsize {
        debug_assert!(offset <= self.width);
        // SAFETY: the masked entry is below the capacity, and this module passes only offsets up
        // to the width.
        unsafe { self.words.get_unchecked((entry & self.mask) * (self.width + 1) + offset) }
    }

    /// The entry that holds `keys`, or else the vacant one where they belong.
    #[inline(always)]
    pub fn find(&self, keys: &[usize]) -> Result<usize, usize> {
        assert_eq!(keys.len(), self.width);
        let mut entry = hash(keys) & self.mask;
        loop {
            // Acquire: pairs with the Release in `fill`, so the other keys are visible.
            let first = self.word(entry, 0).load(Acquire);
            if first == 0 {
                return Err(entry);
            }
            let same = |i: usize| self.word(entry, i).load(Relaxed) == keys[i];
            if first == keys[0] && (1..keys.len()).all(same) {
                return Ok(entry);
            }
            entry = (entry + 1) & self.mask;
        }
    }

    /// What `gfc_site_peek` does: the value of the first entry that a probe reads, if it has `keys`.
    #[cfg(all(loom, test))]
    pub fn peek(&self, keys: &[usize]) -> usize {
        let value = self.value(hash(keys)).load(Acquire);
        if (0..keys.len()).all(|i| self.word(hash(keys), i).load(Relaxed) == keys[i]) { value } else { 0 }
    }

    /// The value of an entry that `find` or `occupied` gave.
    #[inline(always)]
    pub fn value(&self, entry: usize) -> &'a AtomicUsize {
        self.word(entry, self.width)
    }

    /// Writes the vacant entry that `find` gave for `keys`. One writer at a time.
    pub fn fill(&self, entry: usize, keys: &[usize], value: usize) {
        assert_eq!(keys.len(), self.width);
        for (offset, &key) in keys.iter().enumerate().skip(1) {
            self.word(entry, offset).store(key, Relaxed);
        }
        // Release: pairs with the Acquire in `find` and `occupied`.
        self.word(entry, 0).store(keys[0], Release);
        // Release: pairs with the Acquire in `Generation::lookup`, and in `ffi/peek.h`.
        self.value(entry).store(value, Release);
    }

    pub fn occupied(self) -> impl Iterator<Item = usize> + 'a {
        // Acquire: pairs with the Release in `fill`.
        (0..=self.mask).filter(move |&entry| self.word(entry, 0).load(Acquire) != 0)
    }

    /// The occupied entries that are not forgotten.
    pub fn answers(self) -> impl Iterator<Item = usize> + 'a {
        self.occupied().filter(move |&entry| self.value(entry).load(Relaxed) != 0)
    }

    /// Forgets an occupied entry's value, and tells whether it had one. One writer at a time.
    pub fn clear(&self, entry: usize) -> bool {
        // Relaxed: a reader that gets 0 reads nothing by it.
        self.value(entry).swap(0, Relaxed) != 0
    }

    /// Copies an occupied entry's keys to the front of `buffer`.
    pub fn keys<'b>(&self, entry: usize, buffer: &'b mut [usize]) -> &'b [usize] {
        let keys = &mut buffer[..self.width];
        for (offset, key) in keys.iter_mut().enumerate() {
            *key = self.word(entry, offset).load(Relaxed);
        }
        keys
    }

    /// Whether `keys` and an answer would start their probes at one entry, in a table of `capacity`.
    pub fn would_collide(&self, keys: &[usize], capacity: usize) -> bool {
        let mut buffer = [0; MAX_KEYS];
        self.answers().any(|entry| (hash(self.keys(entry, &mut buffer)) ^ hash(keys)) & (capacity - 1) == 0)
    }

    /// How many entries a probe for `keys` passes before it reaches `entry`.
    pub fn displacement(&self, entry: usize, keys: &[usize]) -> usize {
        entry.wrapping_sub(hash(keys)) & self.mask
    }
}
