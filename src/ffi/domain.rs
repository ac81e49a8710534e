//! Domains, watches and dependents.

use super::cache::checked;
use super::host::{Callbacks, check_size};
use super::status::status;
use super::{
    GFC_BAD_HOST, GFC_BUSY, GFC_NO_MEMORY, GFC_NULL_ARGUMENT, gfc_cache, gfc_host, gfc_status, gfc_word,
    pointers, view,
};
use crate::fresh::{Dependent, Domain, Reading, Weak};
use crate::host::Host;
use std::ffi::c_void;
use std::ptr::{self, NonNull};

/// What a host's watches and caches share: one short lock, and the order of their changes.
///
/// A miss makes a `gfc_reading` of each `gfc_watch` that its answer depends on. A `gfc_definition`
/// changes watches in one step, and takes those answers out of the caches. A reading never waits
/// for a definition, and sees all of it or none.
pub struct gfc_domain(pub(super) Domain<Callbacks>);

/// How to create a domain.
#[repr(C)]
pub struct gfc_domain_config {
    /// `sizeof(gfc_domain_config)`.
    pub size: usize,
    /// As in `gfc_config`.
    pub host: *const gfc_host,
    /// For a collector with weak references, and otherwise null: allocates a `gfc_dependent`, in
    /// memory that it frees but does not scan. It gets the host's `context`.
    pub allocate_weak: Option<unsafe extern "C" fn(context: *mut c_void, bytes: usize) -> *mut c_void>,
    /// Goes with `allocate_weak`. Calls `action(data)`, and meanwhile lets the collector free nothing
    /// that a weak reference still points to. It runs under the domain's lock.
    pub hold_weak: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            action: unsafe extern "C" fn(data: *mut c_void),
            data: *mut c_void,
        ),
    >,
}

/// Something that answers depend on, such as a class. Put one in your object, zeroed. It must not
/// move while it is claimed. Before you free it, call `gfc_watch_empty`.
#[repr(C)]
pub struct gfc_watch {
    /// Null, or a cache that depends on it wholly and lives as long. That saves a set of
    /// dependents. Set it while no call can be reading or changing the watch.
    pub cache: *mut gfc_cache,
    /// What the last commit left, such as a pointer to an immutable description. Use it directly
    /// only while no other thread can reach the watch.
    pub word: gfc_word,
    /// The library's.
    pub internal: [gfc_word; 3],
}

/// A weak reference to a cache, which watches hold.
#[repr(C)]
pub struct gfc_dependent {
    /// With `allocate_weak`, have your collector set this to null when the cache dies.
    pub cache: *mut gfc_cache,
    /// Yours.
    pub owner: gfc_word,
    /// The library's.
    pub internal: [gfc_word; 2],
}

#[cfg(not(loom))]
const _: () = assert!(size_of::<gfc_watch>() == size_of::<crate::fresh::Watch<Callbacks>>());
const _: () = assert!(size_of::<gfc_dependent>() == size_of::<Dependent<Callbacks>>());

/// Creates a domain and stores it in `*domain`. The two `_weak` functions need each other and a host
/// with a collector, or the status is `GFC_BAD_HOST`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_domain_create(
    config: *const gfc_domain_config,
    domain: *mut *mut gfc_domain,
) -> gfc_status {
    if config.is_null() || domain.is_null() {
        return GFC_NULL_ARGUMENT;
    }
    // SAFETY: the pointers are valid by the header's rules, and the new block fits a domain.
    status(|| unsafe {
        check_size(config)?;
        let config = &*config;
        let host = Callbacks::new(config.host)?;
        let weak = match (config.allocate_weak, config.hold_weak) {
            (None, None) => None,
            (Some(allocate), Some(hold)) if host.collects() => {
                Some(Weak { context: (*config.host).context, allocate, hold })
            }
            _ => return Err(GFC_BAD_HOST),
        };
        let block = host.allocate(size_of::<gfc_domain>()).ok_or(GFC_NO_MEMORY)?.cast();
        block.write(gfc_domain(Domain::new(host, weak)));
        domain.write(block.as_ptr());
        Ok(())
    })
}

/// Frees a domain, after its watches are emptied and its dependents destroyed. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_domain_destroy(domain: *mut gfc_domain) {
    let Some(block) = NonNull::new(domain) else { return };
    // SAFETY: the domain is not used again.
    unsafe { block.read().0.host().release(block.cast(), size_of::<gfc_domain>()) }
}

/// Takes the domain's lock, so that the child of a `fork` does not inherit it from another thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_domain_before_fork(domain: *mut gfc_domain) -> gfc_status {
    // SAFETY: the pointer is valid or null.
    status(|| unsafe { view::<_, gfc_domain>(domain) }.map(|domain| domain.0.before_fork()))
}

/// Frees that lock, in the parent and in the child. In the child, nobody waits for the definitions
/// that were open, and they stay uncommitted. Call `gfc_cache_after_fork` there too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_domain_after_fork(domain: *mut gfc_domain, in_child: bool) -> gfc_status {
    // SAFETY: the pointer is valid or null.
    status(|| unsafe { view::<_, gfc_domain>(domain) }.map(|domain| domain.0.after_fork(in_child)))
}

/// Creates the weak reference by which watches know `cache`, and stores it in `*dependent`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_dependent_create(
    domain: *mut gfc_domain,
    cache: *mut gfc_cache,
    owner: gfc_word,
    dependent: *mut *mut gfc_dependent,
) -> gfc_status {
    // SAFETY: the pointers are valid or null.
    status(|| unsafe {
        let output = NonNull::new(dependent).ok_or(GFC_NULL_ARGUMENT)?;
        let new = view::<_, gfc_domain>(domain)?.0.new_dependent(checked(cache)?, owner);
        output.write(new.ok_or(GFC_NO_MEMORY)?.cast().as_ptr());
        Ok(())
    })
}

/// Makes the watches forget a cache. Call it before you destroy that cache. A host whose collector
/// clears the reference has no need of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_dependent_destroy(
    domain: *mut gfc_domain,
    dependent: *mut gfc_dependent,
) -> gfc_status {
    // SAFETY: the pointers are valid or null, and the dependent is not used again.
    status(|| unsafe {
        let dependent = NonNull::new(dependent).ok_or(GFC_NULL_ARGUMENT)?;
        view::<_, gfc_domain>(domain).map(|domain| domain.0.destroy_dependent(dependent.cast()))
    })
}

/// Makes all of a cache depend on `watch`, as `gfc_read` with a stamp of 0 does, but outside a
/// miss: it takes no ticket. Gives `GFC_BUSY` if the watch is being changed or there is no memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_watch_add(
    domain: *mut gfc_domain,
    watch: *mut gfc_watch,
    dependent: *const gfc_dependent,
) -> gfc_status {
    // SAFETY: the pointers are valid or null, and the host keeps the cache alive during the call.
    status(|| unsafe {
        let domain = view::<_, gfc_domain>(domain)?;
        Reading::add(&domain.0, view(dependent)?, view(watch)?).then_some(()).ok_or(GFC_BUSY)
    })
}

/// Takes out of the caches what depends on `count` watches, and frees their sets of dependents.
/// It reorders the array, and never allocates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_watch_empty(
    domain: *mut gfc_domain,
    watches: *mut *mut gfc_watch,
    count: usize,
) -> gfc_status {
    // SAFETY: the pointers are valid or null.
    status(|| unsafe {
        let domain = view::<_, gfc_domain>(domain)?;
        pointers(watches, count).map(|watches| domain.0.empty(watches))
    })
}

/// Stores in `*bytes` the memory of the watch's set of dependents.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_watch_bytes(
    domain: *mut gfc_domain,
    watch: *const gfc_watch,
    bytes: *mut usize,
) -> gfc_status {
    // SAFETY: the pointers are valid or null.
    status(|| unsafe {
        let output = NonNull::new(bytes).ok_or(GFC_NULL_ARGUMENT)?;
        output.write(view::<_, gfc_domain>(domain)?.0.bytes(view(watch)?));
        Ok(())
    })
}

/// Calls `visit` with each dependent of `watch` whose cache is alive. It runs under the domain's
/// lock and inside `hold_weak`, so it must not allocate or call the domain. It may invalidate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_watch_visit(
    domain: *mut gfc_domain,
    watch: *const gfc_watch,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, dependent: *const gfc_dependent)>,
    context: *mut c_void,
) -> gfc_status {
    // SAFETY: the pointers are valid or null.
    status(|| unsafe {
        let (domain, visit) = (view::<_, gfc_domain>(domain)?, visit.ok_or(GFC_NULL_ARGUMENT)?);
        domain.0.visit(view(watch)?, |dependent| visit(context, ptr::from_ref(dependent).cast()));
        Ok(())
    })
}
