//! The C ABI. It checks and converts; the work is done in the core.
//!
//! Doc comments here are for the C programmer: cbindgen copies them to `include/gfcache.h`.

#![allow(non_camel_case_types)]
// The contracts are the rules at the top of the header, and each function's preconditions.
#![allow(clippy::missing_safety_doc)]

mod cache;
mod definition;
mod domain;
mod hash;
mod host;
mod inspect;
mod probe;
mod profile;
mod reading;
mod site;
mod slot;
mod status;

pub use self::{
    cache::*, definition::*, domain::*, hash::*, host::*, inspect::*, probe::*, profile::*, reading::*,
    site::*, slot::*, status::*,
};

/// The version of the ABI that this header describes. Later releases only add to it.
pub const GFC_ABI_VERSION: u32 = 1;

/// A key, a value or one of the host's objects.
pub type gfc_word = usize;

/// Returns the ABI version of the library that is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn gfc_abi_version() -> u32 {
    GFC_ABI_VERSION
}

/// Returns the release of the library that is loaded, as three numbers with dots. `GFC_VERSION` is the header's.
#[unsafe(no_mangle)]
pub extern "C" fn gfc_version() -> *const std::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// A C array as a slice. Null is an array only of nothing.
///
/// # Safety
/// A `pointer` that is not null points to `count` items that live for `'a`.
#[inline(always)]
unsafe fn array<'a, T>(pointer: *const T, count: usize) -> Result<&'a [T], gfc_status> {
    match pointer.is_null() {
        true if count == 0 => Ok(&[]),
        true => Err(GFC_NULL_ARGUMENT),
        // SAFETY: the caller's contract.
        false => Ok(unsafe { std::slice::from_raw_parts(pointer, count) }),
    }
}

/// The core's struct behind a pointer to the header's.
///
/// # Safety
/// A `pointer` that is not null points to a `T` that lives for `'a`.
unsafe fn view<'a, C, T>(pointer: *const C) -> Result<&'a T, gfc_status> {
    // SAFETY: the caller's contract.
    unsafe { pointer.cast::<T>().as_ref() }.ok_or(GFC_NULL_ARGUMENT)
}

/// `view` of each item in a C array of pointers.
///
/// # Safety
/// As for `array` and `view`, and nobody else uses the array during `'a`.
unsafe fn pointers<'a, C, T>(items: *mut *mut C, count: usize) -> Result<&'a mut [&'a T], gfc_status> {
    // SAFETY: the caller's contract. A pointer that is not null has the layout of a reference.
    unsafe {
        match array(items, count)? {
            [] => Ok(&mut []),
            all if all.iter().any(|item| item.is_null()) => Err(GFC_NULL_ARGUMENT),
            _ => Ok(std::slice::from_raw_parts_mut(items.cast(), count)),
        }
    }
}
