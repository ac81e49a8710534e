//! The specialization profile, and the spec vectors that it builds.
//!
//! A profile lists the specialized arguments. One that has EQL specializers also has a hash table
//! of their objects, at most half full. All of it is one immutable block:
//!
//! ```text
//! head | one column per specialized argument | the buckets of every column
//! ```

use crate::error::{Error, Result};
use crate::host::Host;
use crate::stamp::{self, EQL_LIMIT, SCRAMBLE};
use std::marker::PhantomData;
use std::mem::{MaybeUninit, offset_of};
use std::ptr::NonNull;
use std::slice;

pub const MAX_KEYS: usize = 64;

/// The whole spec vector of a function that specializes no argument.
pub const NO_ARGUMENT_KEY: usize = 1;

/// One required argument, as the host describes it.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub specialized: bool,
    pub eql_objects: &'a [usize],
}

#[repr(C)]
struct Head<H> {
    host: H,
    arguments: usize,
    columns: u32,
    buckets: u32,
}

#[repr(C)]
pub struct Column {
    pub position: usize,
    first_bucket: u32,
    /// Log2 of the number of buckets, or 0 without EQL specializers.
    bits: u8,
    /// Whether any object needs the host's hash and equality.
    pub boxed: bool,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Bucket {
    object: usize,
    /// The object's place among its column's, from 1. A vacant bucket has 0.
    number: u32,
    boxed: bool,
}

// `ffi/peek.h` reads these.
const _: () =
    assert!(size_of::<Head<usize>>() == 24 && size_of::<Column>() == 16 && size_of::<Bucket>() == 16);
const _: () = assert!(offset_of!(Column, bits) == 12 && offset_of!(Bucket, number) == 8);

#[derive(Clone, Copy)]
pub struct Profile<'a, H> {
    block: NonNull<Head<H>>,
    marker: PhantomData<&'a H>,
}

fn bucket_count(objects: usize) -> usize {
    if objects == 0 { 0 } else { (objects * 3).next_power_of_two() }
}

fn block_bytes<H>(columns: usize, buckets: usize) -> usize {
    size_of::<Head<H>>() + columns * size_of::<Column>() + buckets * size_of::<Bucket>()
}

/// The bucket that holds an object for which `matches` is true, or else the first vacant one.
#[inline(always)]
fn search(buckets: &[Bucket], hash: usize, matches: impl Fn(&Bucket) -> bool) -> usize {
    let mask = buckets.len() - 1;
    let mut index = (hash.wrapping_mul(SCRAMBLE) >> 32) & mask;
    while buckets[index].number != 0 && !matches(&buckets[index]) {
        index = (index + 1) & mask;
    }
    index
}

#[inline(always)]
fn search_word(buckets: &[Bucket], object: usize) -> usize {
    search(buckets, object, |bucket| bucket.object == object)
}

/// As `search_word`, but with the host's say. Also tells whether `object` is boxed.
#[inline(never)]
fn search_boxed<H: Host>(host: H, buckets: &[Bucket], object: usize) -> (usize, bool) {
    let Some(hash) = host.boxed_hash(object) else {
        return (search_word(buckets, object), false);
    };
    let equal = |bucket: &Bucket| bucket.boxed && host.boxed_equal(bucket.object, object);
    (search(buckets, hash as usize, equal), true)
}

impl Column {
    #[inline(always)]
    pub fn has_eql(&self) -> bool {
        self.bits != 0
    }
}

impl<'a, H: Host> Profile<'a, H> {
    pub fn allocate<'b>(
        host: H,
        arguments: impl ExactSizeIterator<Item = Argument<'b>> + Clone,
    ) -> Result<Self> {
        let count = arguments.len();
        let keyed = arguments.enumerate().filter(|(_, a)| a.specialized || !a.eql_objects.is_empty());
        let columns = keyed.clone().count();
        if columns > MAX_KEYS {
            return Err(Error::TooManyKeys);
        }
        let sizes = keyed.clone().map(|(_, argument)| argument.eql_objects.len());
        if sizes.clone().fold(0, usize::saturating_add) >= EQL_LIMIT {
            return Err(Error::TooManyEqlObjects);
        }
        let buckets = sizes.map(bucket_count).sum();
        let bytes = block_bytes::<H>(columns, buckets);
        let block = host.allocate(bytes).ok_or(Error::NoMemory)?.cast::<Head<H>>();
        let head = Head { host, arguments: count, columns: columns as u32, buckets: buckets as u32 };
        // SAFETY: the block is ours, aligned, and as large as its three parts.
        let (first_column, all) = unsafe {
            block.write(head);
            let first_column = block.add(1).cast::<Column>();
            let first_bucket = first_column.add(columns).cast::<Bucket>();
            (0..buckets).for_each(|i| first_bucket.add(i).write(Bucket::default()));
            (first_column, slice::from_raw_parts_mut(first_bucket.as_ptr(), buckets))
        };
        let mut first_bucket = 0;
        for (index, (position, argument)) in keyed.enumerate() {
            let own = &mut all[first_bucket..][..bucket_count(argument.eql_objects.len())];
            for (number, &object) in (1..).zip(argument.eql_objects) {
                let (at, boxed) = search_boxed(host, own, object);
                own[at] = Bucket { object, number, boxed };
            }
            let column = Column {
                position,
                first_bucket: first_bucket as u32,
                bits: own.len().checked_ilog2().unwrap_or(0) as u8,
                boxed: own.iter().any(|bucket| bucket.boxed),
            };
            // SAFETY: `index` is below `columns`.
            unsafe { first_column.add(index).write(column) };
            first_bucket += own.len();
        }
        Ok(Profile { block, marker: PhantomData })
    }

    /// # Safety
    /// The profile is out of everyone's reach.
    pub unsafe fn release(self) {
        // SAFETY: the caller's contract; the block came from this host.
        unsafe { self.head().host.release(self.block.cast(), self.bytes()) }
    }

    /// # Safety
    /// `block` came from `as_ptr`, and is not released during `'a`.
    #[inline(always)]
    pub unsafe fn from_ptr(block: NonNull<u8>) -> Self {
        Profile { block: block.cast(), marker: PhantomData }
    }

    pub fn as_ptr(self) -> *mut u8 {
        self.block.as_ptr().cast()
    }

    #[inline(always)]
    fn head(self) -> &'a Head<H> {
        // SAFETY: the block lives for 'a.
        unsafe { self.block.as_ref() }
    }

    #[inline(always)]
    pub fn columns(self) -> &'a [Column] {
        let count = self.head().columns as usize;
        // SAFETY: `allocate` wrote them after the head.
        unsafe { slice::from_raw_parts(self.block.add(1).cast().as_ptr(), count) }
    }

    /// # Safety
    /// The range lies within the block's buckets.
    #[inline(always)]
    unsafe fn buckets(self, first: usize, count: usize) -> &'a [Bucket] {
        debug_assert!(first + count <= self.head().buckets as usize);
        // SAFETY: `allocate` wrote them after the columns.
        unsafe {
            let all = self.block.add(1).cast::<Column>().add(self.columns().len());
            slice::from_raw_parts(all.cast::<Bucket>().add(first).as_ptr(), count)
        }
    }

    /// The number of required arguments.
    #[inline(always)]
    pub fn arguments(self) -> usize {
        self.head().arguments
    }

    pub fn bytes(self) -> usize {
        block_bytes::<H>(self.columns().len(), self.head().buckets as usize)
    }

    pub fn eql_objects(self) -> impl Iterator<Item = usize> + 'a {
        // SAFETY: the whole range.
        let all = unsafe { self.buckets(0, self.head().buckets as usize) };
        all.iter().filter(|bucket| bucket.number != 0).map(|bucket| bucket.object)
    }

    /// The key of the `index`-th specialized argument.
    #[inline(always)]
    pub fn key(self, index: usize, objects: &[usize], stamps: &[usize]) -> usize {
        let column = &self.columns()[index];
        self.column_key::<true>(column, objects[column.position], stamps[column.position])
    }

    /// The key of one of this profile's columns. Without `ASK_HOST`, it must have no boxed object.
    #[inline(always)]
    pub fn column_key<const ASK_HOST: bool>(self, column: &Column, object: usize, stamp: usize) -> usize {
        debug_assert!(ASK_HOST || !column.boxed);
        if !column.has_eql() {
            return stamp;
        }
        // SAFETY: `allocate` gave the column this range.
        let buckets = unsafe { self.buckets(column.first_bucket as usize, 1 << column.bits) };
        let at = match ASK_HOST && column.boxed {
            true => search_boxed(self.head().host, buckets, object).0,
            false => search_word(buckets, object),
        };
        match buckets[at & (buckets.len() - 1)].number {
            0 => stamp,
            number => stamp::eql_key(stamp, number as usize),
        }
    }

    /// Writes the spec vector for one object and one stamp per required argument. `keys` has room
    /// for every specialized argument, and for at least one key.
    #[inline(always)]
    pub fn spec_vector<'k>(
        self,
        objects: &[usize],
        stamps: &[usize],
        keys: &'k mut [MaybeUninit<usize>],
    ) -> &'k [usize] {
        let count = self.columns().len();
        keys[0].write(NO_ARGUMENT_KEY);
        for (index, key) in keys[..count].iter_mut().enumerate() {
            key.write(self.key(index, objects, stamps));
        }
        // SAFETY: written above.
        unsafe { slice::from_raw_parts(keys.as_ptr().cast(), count.max(1)) }
    }

    /// Whether every specialized argument has a real stamp. Only then are the keys unique.
    pub fn accepts(self, stamps: &[usize]) -> bool {
        self.columns().iter().all(|column| stamp::is_stamp(stamps[column.position]))
    }
}
