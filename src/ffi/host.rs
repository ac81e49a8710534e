//! The host's callbacks.

use super::{GFC_BAD_HOST, GFC_BAD_SIZE, gfc_status, gfc_word};
use crate::host::Host;
use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};

/// A runtime's allocator and its view of EQL. It must outlive its caches, unchanged.
#[repr(C)]
pub struct gfc_host {
    /// `sizeof(gfc_host)`.
    pub size: usize,
    /// Passed to each function below.
    pub context: *mut c_void,
    /// Returns `bytes` of memory aligned to 8, or null. Null here selects `malloc` and `free`.
    pub allocate: Option<unsafe extern "C" fn(context: *mut c_void, bytes: usize) -> *mut c_void>,
    /// Frees a block. Null beside an `allocate` says that a collector frees blocks. It must scan
    /// them and the stacks; the library points only to a block's first byte from other blocks.
    pub release: Option<unsafe extern "C" fn(context: *mut c_void, block: *mut c_void, bytes: usize)>,
    /// For an object that can be EQL to a different word, such as a boxed number, stores its hash
    /// and returns true. Otherwise returns false. Null says that there are no such objects.
    pub boxed_hash:
        Option<unsafe extern "C" fn(context: *mut c_void, object: gfc_word, hash: *mut u64) -> bool>,
    /// Whether two objects that `boxed_hash` accepted are EQL.
    pub boxed_equal: Option<unsafe extern "C" fn(context: *mut c_void, a: gfc_word, b: gfc_word) -> bool>,
}

/// A checked `gfc_host`.
#[derive(Clone, Copy)]
pub(crate) struct Callbacks(&'static gfc_host);

const LIBC: &gfc_host = &gfc_host {
    size: size_of::<gfc_host>(),
    context: null_mut(),
    allocate: None,
    release: None,
    boxed_hash: None,
    boxed_equal: None,
};

/// Reads the leading `size` field alone, as a struct of another size may end right after it.
///
/// # Safety
/// `pointer` points to a struct that starts with its size.
pub(super) unsafe fn check_size<T>(pointer: *const T) -> Result<(), gfc_status> {
    // SAFETY: the caller's contract.
    let size = unsafe { pointer.cast::<usize>().read() };
    if size == size_of::<T>() { Ok(()) } else { Err(GFC_BAD_SIZE) }
}

impl Callbacks {
    /// # Safety
    /// `host` is null, or keeps the contract of `gfc_host`.
    pub(super) unsafe fn new(host: *const gfc_host) -> Result<Self, gfc_status> {
        if host.is_null() {
            return Ok(Callbacks(LIBC));
        }
        // SAFETY: the caller's contract.
        let host = unsafe { check_size(host).map(|()| &*host) }?;
        let stray_release = host.release.is_some() && host.allocate.is_none();
        if stray_release || host.boxed_hash.is_some() != host.boxed_equal.is_some() {
            return Err(GFC_BAD_HOST);
        }
        Ok(Callbacks(host))
    }
}

// SAFETY: `gfc_host` demands of the C functions what `Host` promises.
unsafe impl Host for Callbacks {
    fn allocate(self, bytes: usize) -> Option<NonNull<u8>> {
        // SAFETY: either function takes any size.
        let block = unsafe {
            match self.0.allocate {
                Some(allocate) => allocate(self.0.context, bytes),
                None => libc::malloc(bytes),
            }
        };
        NonNull::new(block.cast())
    }

    fn collects(self) -> bool {
        self.0.allocate.is_some() && self.0.release.is_none()
    }

    unsafe fn release(self, block: NonNull<u8>, bytes: usize) {
        // SAFETY: the block came from the matching allocator.
        unsafe {
            match self.0.release {
                Some(release) => release(self.0.context, block.as_ptr().cast(), bytes),
                None if self.collects() => {}
                None => libc::free(block.as_ptr().cast()),
            }
        }
    }

    fn boxed_hash(self, object: usize) -> Option<u64> {
        let mut hash = 0;
        // SAFETY: the object is one that the host gave us.
        unsafe { self.0.boxed_hash?(self.0.context, object, &mut hash) }.then_some(hash)
    }

    fn boxed_equal(self, a: usize, b: usize) -> bool {
        // SAFETY: as above.
        self.0.boxed_equal.is_some_and(|equal| unsafe { equal(self.0.context, a, b) })
    }
}
