//! Readings: how a miss sees the watches.

use super::host::Callbacks;
use super::status::status;
use super::{
    GFC_NULL_ARGUMENT, gfc_definition, gfc_dependent, gfc_domain, gfc_status, gfc_ticket, gfc_watch,
    gfc_word, view,
};
use crate::fresh::Reading;
use std::ptr::NonNull;

/// A ticket that every insert refuses.
pub const GFC_NO_TICKET: gfc_ticket = 0xFFFF_FFFF_FFFF_FFFF;

/// One miss's view of the watches. It holds nothing, so you may drop it at any time.
#[repr(C)]
pub struct gfc_reading {
    /// For the insert. It becomes `GFC_NO_TICKET` if the answer must not be cached.
    pub ticket: gfc_ticket,
    /// Whether a watch has changed since the reading began. What you read may then be half old and
    /// half new, so begin again.
    pub overtaken: bool,
    /// The library's.
    pub internal: [gfc_word; 4],
}

const _: () = assert!(GFC_NO_TICKET == crate::cache::NO_TICKET);
const _: () = assert!(size_of::<gfc_reading>() == size_of::<Reading<Callbacks>>());

/// Begins a reading for the cache of `dependent`, and takes its ticket. With a null `dependent` it
/// is for no cache. `definition` is null, or this thread's open one, whose changes it then sees.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_reading_begin(
    reading: *mut gfc_reading,
    domain: *mut gfc_domain,
    dependent: *const gfc_dependent,
    definition: *const gfc_definition,
) -> gfc_status {
    // SAFETY: the pointers are valid or null, and outlive the reading.
    status(|| unsafe {
        let output = NonNull::new(reading).ok_or(GFC_NULL_ARGUMENT)?.cast();
        output.write(Reading::new(
            &view::<_, gfc_domain>(domain)?.0,
            view(dependent).ok(),
            view(definition).ok(),
        ));
        Ok(())
    })
}

/// Returns the word of `watch`, or while another definition has it marked, that one's snapshot.
/// Neither pointer may be null.
///
/// A change to the watch will take from the cache the entries that have `stamp` among their keys, or
/// for a `stamp` of 0 all entries. A watch knows one stamp at a time, and takes any other for 0. If
/// the allocator fails, the reading loses its ticket.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_read(
    reading: *mut gfc_reading,
    watch: *mut gfc_watch,
    stamp: gfc_word,
) -> gfc_word {
    // SAFETY: the preconditions.
    unsafe { (*reading.cast::<Reading<Callbacks>>()).read(&*watch.cast(), stamp) }
}

/// For a host that changes objects in place: call it after you have read the object of `watch`. It
/// returns false, and sets `overtaken`, if you must begin again. Neither pointer may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_reading_confirm(reading: *mut gfc_reading, watch: *const gfc_watch) -> bool {
    // SAFETY: the preconditions.
    unsafe { (*reading.cast::<Reading<Callbacks>>()).confirm(&*watch.cast()) }
}
