//! A generation: a kind, a profile and a table, in one block that is published as a whole.
//!
//! ```text
//! header | capacity × (keys, value) | capacity × "used" tag, only at the cap
//! ```
//!
//! The header's shape never changes. Pointers between blocks are untagged and point to a block's
//! first byte, which is all that a conservative collector follows.
//!
//! Hosts have `ffi/peek.h` compiled in. It follows a cache's first word, and reads further only if
//! it knows the block's first four bytes. So a change to the layout or the hash needs new numbers
//! for the kinds. A site's host checks those bytes once, when it attaches.

use crate::error::{Error, Result};
use crate::host::Host;
use crate::profile::{Column, MAX_KEYS, Profile};
use crate::stamp::{HASH_BITS, is_stamp};
use crate::sync::AtomicUsize;
use crate::table::Table;
use std::marker::PhantomData;
use std::mem::offset_of;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    Empty,
    /// Methods, under keys that the host builds.
    Keys,
    /// Methods, under keys that the profile builds.
    Profiled,
    /// Slot locations, under one stamp.
    Slots,
}

/// What stays the same from an invalidation to the next. A probe checks it before all else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Shape {
    pub kind: Kind,
    /// Keys in an entry, from 1 to `MAX_KEYS`.
    pub width: u8,
    /// The short cut that `dispatch` may take, or 0.
    pub path: u8,
}

#[repr(C)]
pub struct Header {
    shape: Shape,
    at_cap: bool,
    len: AtomicU32,
    mask: usize,
    profile: *mut u8,
    next_retired: AtomicPtr<Header>,
}

const _: () = assert!(size_of::<Header>() == 32 && align_of::<Header>() == 8);
const _: () = assert!(offset_of!(Header, at_cap) == 3 && offset_of!(Header, mask) == 8);
const _: () = assert!(offset_of!(Header, profile) == 16);

// SAFETY: the fields that change are atomic, and a profile is immutable.
unsafe impl Sync for Header {}

/// No stamp, and not 0, is near this.
pub const NO_ONLY_SLOT: usize = 1 << 63;

#[repr(C)]
struct Empty(Header, [usize; 3]);

/// Shared by all empty caches. No probe gets past its kind. A site does not look at that, and finds
/// one vacant entry of up to two keys.
static EMPTY: Empty = Empty(
    Header {
        shape: Shape { kind: Kind::Empty, width: 0, path: 0 },
        at_cap: false,
        len: AtomicU32::new(0),
        mask: 0,
        profile: null_mut(),
        next_retired: AtomicPtr::new(null_mut()),
    },
    [0; 3],
);

/// A generation that stays allocated for `'a`.
#[derive(Clone, Copy)]
pub struct Generation<'a, H> {
    block: NonNull<Header>,
    marker: PhantomData<&'a H>,
}

fn block_bytes(capacity: usize, width: usize, at_cap: bool) -> usize {
    size_of::<Header>()
        + Table::words_for(capacity, width) * size_of::<AtomicUsize>()
        + if at_cap { capacity } else { 0 }
}

impl<'a, H: Host> Generation<'a, H> {
    pub fn empty() -> Self {
        Generation { block: NonNull::from(&EMPTY).cast(), marker: PhantomData }
    }

    /// A generation with no entries. `capacity` is a power of two, and at least 2.
    pub fn allocate(
        host: H,
        shape: Shape,
        profile: Option<Profile<'a, H>>,
        capacity: usize,
        at_cap: bool,
    ) -> Result<Self> {
        let width = usize::from(shape.width);
        assert!(capacity >= 2 && capacity.is_power_of_two() && (1..=MAX_KEYS).contains(&width));
        let bytes = block_bytes(capacity, width, at_cap);
        let block = host.allocate(bytes).ok_or(Error::NoMemory)?.cast::<Header>();
        let count = Table::words_for(capacity, width);
        // SAFETY: the block is ours, aligned, and as large as these three parts.
        unsafe {
            block.write(Header {
                shape,
                at_cap,
                len: AtomicU32::new(0),
                mask: capacity - 1,
                profile: profile.map_or(null_mut(), Profile::as_ptr),
                next_retired: AtomicPtr::new(null_mut()),
            });
            let words = block.add(1).cast::<AtomicUsize>();
            (0..count).for_each(|i| words.add(i).write(AtomicUsize::new(0)));
            if at_cap {
                words.add(count).cast::<u8>().write_bytes(0, capacity);
            }
        }
        Ok(Generation { block, marker: PhantomData })
    }

    /// # Safety
    /// This generation is not the empty one, came from `host`, and is out of everyone's reach.
    pub unsafe fn release(self, host: H) {
        // SAFETY: the caller's contract.
        unsafe { host.release(self.block.cast(), self.bytes()) }
    }

    /// # Safety
    /// `pointer` came from `as_ptr`, and is not released during `'a`.
    #[inline(always)]
    pub unsafe fn from_ptr(pointer: *mut Header) -> Self {
        debug_assert!(!pointer.is_null());
        // SAFETY: `as_ptr` never gives null.
        Generation { block: unsafe { NonNull::new_unchecked(pointer) }, marker: PhantomData }
    }

    /// If the table is full with one local slot, its stamp XOR its index. That gives the index back
    /// for the same stamp, and a number of more than `HASH_BITS` bits for any other.
    pub fn only_slot(self) -> usize {
        let table = self.table().filter(|_| self.shape().kind == Kind::Slots && self.capacity() == 2);
        let word = table.and_then(|table| {
            let entry = table.occupied().next()?;
            let (stamp, location) = (table.keys(entry, &mut [0])[0], table.value(entry).load(Relaxed));
            let fits = is_stamp(stamp) && location % 2 == 1 && location / 2 < 1 << HASH_BITS;
            fits.then_some(stamp ^ (location / 2))
        });
        word.unwrap_or(NO_ONLY_SLOT)
    }

    /// What a site may read. A table at its cap must see each use, to set its tags.
    pub fn for_sites(self) -> Self {
        if self.header().at_cap { Self::empty() } else { self }
    }

    pub fn as_ptr(self) -> *mut Header {
        self.block.as_ptr()
    }

    #[inline(always)]
    fn header(self) -> &'a Header {
        // SAFETY: the block lives for 'a.
        unsafe { self.block.as_ref() }
    }

    #[inline(always)]
    pub fn shape(self) -> Shape {
        self.header().shape
    }

    pub fn is_empty(self) -> bool {
        self.shape().kind == Kind::Empty
    }

    #[inline(always)]
    pub fn profile(self) -> Option<Profile<'a, H>> {
        // SAFETY: a profile is released no earlier than the last generation that names it.
        NonNull::new(self.header().profile).map(|block| unsafe { Profile::from_ptr(block) })
    }

    pub fn len(self) -> usize {
        self.header().len.load(Relaxed) as usize
    }

    pub fn capacity(self) -> usize {
        if self.is_empty() { 0 } else { self.header().mask + 1 }
    }

    pub fn bytes(self) -> usize {
        let width = self.shape().width.into();
        if self.is_empty() { 0 } else { block_bytes(self.capacity(), width, self.header().at_cap) }
    }

    /// The link of the cache's list of retired generations.
    pub fn next_retired(self) -> &'a AtomicPtr<Header> {
        &self.header().next_retired
    }

    /// # Safety
    /// The generation is not empty, and `width` is its shape's.
    #[inline(always)]
    unsafe fn table_of_width(self, width: usize) -> Table<'a> {
        debug_assert!(!self.is_empty() && width == self.shape().width.into());
        // SAFETY: `allocate` put that many words after the header.
        unsafe { Table::new(self.block.add(1).cast().as_ptr(), self.header().mask, width) }
    }

    pub fn table(self) -> Option<Table<'a>> {
        // SAFETY: checked here.
        (!self.is_empty()).then(|| unsafe { self.table_of_width(self.shape().width.into()) })
    }

    /// An entry's "used" tag. Only a table at its cap has them.
    #[inline(always)]
    fn tag(self, entry: usize) -> Option<&'a AtomicBool> {
        let header = self.header();
        header.at_cap.then(|| {
            let tags = block_bytes(header.mask + 1, header.shape.width.into(), false);
            // SAFETY: `allocate` put one cleared tag per entry there.
            unsafe { self.block.byte_add(tags + (entry & header.mask)).cast().as_ref() }
        })
    }

    /// The value under `keys`, or 0.
    ///
    /// # Safety
    /// The generation is not empty, and its width is the number of keys.
    #[inline(always)]
    pub unsafe fn lookup(self, keys: &[usize]) -> usize {
        // SAFETY: the caller's contract.
        let table = unsafe { self.table_of_width(keys.len()) };
        let Ok(entry) = table.find(keys) else { return 0 };
        // Acquire: pairs with the Releases in `add` and `Table::fill`.
        let value = table.value(entry).load(Acquire);
        // Relaxed: a tag is only a hint to eviction.
        if let Some(tag) = self.tag(entry).filter(|tag| !tag.load(Relaxed)) {
            tag.store(true, Relaxed);
        }
        value
    }

    /// The value under `keys`, or 0. A probe of the wrong kind or key count misses.
    #[inline(always)]
    pub fn probe(self, kind: Kind, keys: &[usize]) -> usize {
        let shape = self.shape();
        if kind == Kind::Empty || shape.kind != kind || usize::from(shape.width) != keys.len() {
            return 0;
        }
        // SAFETY: checked above.
        unsafe {
            // Each arm compiles to a loop of its own, with the width a constant.
            match *keys {
                [a] => self.lookup(&[a]),
                [a, b] => self.lookup(&[a, b]),
                [a, b, c] => self.lookup(&[a, b, c]),
                _ => self.lookup(keys),
            }
        }
    }

    /// Stores `value` unless `keys` have one. Gives what their entry held, if they had an entry.
    /// The caller is the only writer, and made room.
    pub fn add(self, keys: &[usize], value: usize) -> Option<usize> {
        let table = self.table()?;
        match table.find(keys) {
            Ok(entry) => {
                let before = table.value(entry).load(Relaxed);
                if before == 0 {
                    // Release: pairs with the Acquire in `lookup`.
                    table.value(entry).store(value, Release);
                }
                Some(before)
            }
            Err(entry) => {
                assert!(self.len() < self.capacity() / 2);
                table.fill(entry, keys, value);
                self.header().len.fetch_add(1, Relaxed);
                None
            }
        }
    }

    /// Whether a stamp can be mentioned in one way only: as an entry's whole key.
    pub fn has_plain_keys(self) -> bool {
        self.shape().width <= 1 && !self.profile().is_some_and(|p| p.columns().iter().any(Column::has_eql))
    }

    /// Takes the value from the entry of `keys`, and counts it. The caller is the only writer.
    pub fn forget(self, keys: &[usize]) -> usize {
        self.table().is_some_and(|table| table.find(keys).is_ok_and(|entry| table.clear(entry))).into()
    }

    /// Likewise for each entry with a key that is `doomed`.
    pub fn forget_where(self, doomed: impl Fn(usize) -> bool) -> usize {
        let Some(table) = self.table() else { return 0 };
        let mut buffer = [0; MAX_KEYS];
        let chosen = |&entry: &usize| table.keys(entry, &mut buffer).iter().any(|&key| doomed(key));
        table.answers().filter(chosen).map(|entry| usize::from(table.clear(entry))).sum()
    }

    /// Copies up to `keep` of `old`'s answers, those with the "used" tag first.
    pub fn inherit(self, old: Self, keep: usize) {
        let Some(table) = old.table() else { return };
        let used = |entry| old.tag(entry).is_some_and(|tag| tag.load(Relaxed));
        let mut buffer = [0; MAX_KEYS];
        for wanted in [true, false] {
            let group = || table.answers().filter(|&entry| used(entry) == wanted);
            let (size, room) = (group().count(), keep - self.len());
            // Taking the first that fit would crowd one end of the table, so take them evenly.
            let mut credit = 0;
            for entry in group() {
                credit += room;
                if credit >= size && self.len() < keep {
                    credit -= size;
                    self.add(table.keys(entry, &mut buffer), table.value(entry).load(Relaxed));
                }
            }
        }
    }

    /// For each answer, how many entries a probe for it reads.
    pub fn probe_depths(self) -> impl Iterator<Item = usize> + 'a {
        self.table().into_iter().flat_map(|table| {
            let mut buffer = [0; MAX_KEYS];
            let depth = move |entry| 1 + table.displacement(entry, table.keys(entry, &mut buffer));
            table.answers().map(depth)
        })
    }
}
