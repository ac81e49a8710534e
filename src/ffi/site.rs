//! Sites, for hosts that compile a peek into each call.

use super::cache::checked;
use super::status::status;
use super::{GFC_NULL_ARGUMENT, gfc_cache, gfc_status, gfc_word};

/// What compiled code holds in place of a function and its cache. All callers share one. It follows
/// the cache's table until the cache is invalidated or `gfc_site_detach` is called. From then on
/// each peek through it misses, and it keeps nothing alive. Load its fields with acquire ordering.
#[repr(C)]
pub struct gfc_site {
    /// For `gfc_site_peek`.
    pub table: *const gfc_word,
    /// The cache, or null once the site is detached.
    pub cache: *mut gfc_cache,
}

#[cfg(not(loom))]
const _: () = assert!(size_of::<gfc_site>() == size_of::<crate::site::Site<super::host::Callbacks>>());

/// Stores the cache's site in `*site`, or null if the cache is empty or another thread is writing
/// it. If it had none, `storage` becomes it. That must not have been a site before, and stays in
/// place until it is detached and no caller has it. Check afterwards, not before, whatever else a
/// hit takes for granted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_site_attach(
    cache: *mut gfc_cache,
    storage: *mut gfc_site,
    site: *mut *const gfc_site,
) -> gfc_status {
    if storage.is_null() || site.is_null() {
        return GFC_NULL_ARGUMENT;
    }
    // SAFETY: the pointers are valid by the header's rules, and the two structs have one layout.
    status(|| unsafe {
        let attached = checked(cache)?.attach(storage.cast());
        site.write(attached.map_or(std::ptr::null(), std::ptr::from_ref).cast());
        Ok(())
    })
}

/// Detaches the cache's site, if it has one, as when its function's name is bound to another. The
/// cache keeps its entries, and tickets stay good.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_site_detach(cache: *mut gfc_cache) -> gfc_status {
    // SAFETY: the pointer is valid or null.
    status(|| unsafe { checked(cache) }.map(|cache| cache.detach()))
}
