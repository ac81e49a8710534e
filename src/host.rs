//! What the core needs from the runtime that embeds it.

use std::ptr::NonNull;

/// Any of these may re-enter the library or never return, so callers hold no lock and own
/// nothing that has a destructor.
///
/// # Safety
/// `allocate` returns word-aligned memory of the size asked for, valid until it is released or,
/// with a collector, for as long as a pointer to its first byte exists.
pub unsafe trait Host: Copy {
    fn allocate(self, bytes: usize) -> Option<NonNull<u8>>;

    /// True when a collector frees blocks. Nothing then needs to list the retired ones.
    fn collects(self) -> bool;

    /// # Safety
    /// `block` came from `allocate(bytes)` and nobody uses it any more.
    unsafe fn release(self, block: NonNull<u8>, bytes: usize);

    /// The hash of an object that can be EQL to another without being the same word.
    fn boxed_hash(self, object: usize) -> Option<u64>;

    /// Whether two such objects are EQL.
    fn boxed_equal(self, a: usize, b: usize) -> bool;
}
