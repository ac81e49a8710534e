//! Definitions: how a host changes the watches.

use super::host::Callbacks;
use super::status::status;
use super::{GFC_NULL_ARGUMENT, gfc_domain, gfc_status, gfc_watch, gfc_word, pointers, view};
use crate::fresh::{Claim, Definition};
use std::ptr::{self, NonNull};
use std::time::Duration;

/// A change to some watches, which others see whole or not at all. One thread uses it. It must not
/// move from its first claim to its commit.
#[repr(C)]
pub struct gfc_definition {
    /// The library's.
    pub internal: [gfc_word; 10],
}

/// One definition's hold on one watch. It must not move until the commit.
#[repr(C)]
pub struct gfc_claim {
    /// Starts as the watch's word. Set it to what the commit should publish.
    pub word: gfc_word,
    /// Starts as 0. Set it before `gfc_definition_mark`.
    pub snapshot: gfc_word,
    /// Whether it ran out of patience, and went ahead of another definition.
    pub expired: bool,
    /// The library's.
    pub internal: [gfc_word; 6],
}

const _: () = assert!(size_of::<gfc_definition>() >= size_of::<Definition<Callbacks>>());
const _: () = assert!(size_of::<gfc_claim>() >= size_of::<Claim<Callbacks>>());

/// Begins a definition. `thread` is any word that tells this thread from others. `outer` is null, or
/// an open definition of this thread whose changes this one sees. Its claims wait at most
/// `patience` milliseconds, all together. A pause of the waiting thread counts as 100 at most.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_definition_begin(
    definition: *mut gfc_definition,
    domain: *mut gfc_domain,
    outer: *const gfc_definition,
    thread: gfc_word,
    patience: u32,
) -> gfc_status {
    // SAFETY: the pointers are valid or null, and outlive the definition.
    status(|| unsafe {
        let output = NonNull::new(definition).ok_or(GFC_NULL_ARGUMENT)?.cast();
        let domain = &view::<_, gfc_domain>(domain)?.0;
        output.write(Definition::new(domain, outer.cast(), thread, Duration::from_millis(patience.into())));
        Ok(())
    })
}

/// Claims `watch`, in the memory that `*claim` points to. If the definition has claimed it already,
/// `*claim` becomes that claim. It never allocates.
///
/// An `exclusive` claim waits for the earlier exclusive ones to commit. It goes ahead at once if its
/// thread has one of them, or if they wait for its thread. It also goes ahead when its patience ends,
/// and then nobody waits for those again. Of definitions that overlap, the last to commit a new word
/// wins, and the first to commit ends the others' snapshots.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_definition_claim(
    definition: *mut gfc_definition,
    watch: *mut gfc_watch,
    exclusive: bool,
    claim: *mut *mut gfc_claim,
) -> gfc_status {
    // SAFETY: the pointers are valid or null, and stay so until the commit.
    status(|| unsafe {
        let storage = claim.as_mut().filter(|storage| !storage.is_null()).ok_or(GFC_NULL_ARGUMENT)?;
        let own =
            view::<_, Definition<Callbacks>>(definition)?.claim(view(watch)?, exclusive, storage.cast());
        *storage = ptr::from_ref(own).cast_mut().cast();
        Ok(())
    })
}

/// For a host that changes objects in place: call it before the first write. It takes out of the
/// caches what depends on `count` of this definition's claims. Until the commit, readings of those
/// watches get no ticket, and other definitions and threads read each claim's `snapshot`, unless that
/// is 0. It reorders the array, and never allocates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_definition_mark(
    definition: *mut gfc_definition,
    claims: *mut *mut gfc_claim,
    count: usize,
) -> gfc_status {
    // SAFETY: the pointers are valid or null.
    status(|| unsafe {
        let definition = view::<_, Definition<Callbacks>>(definition)?;
        pointers(claims, count).map(|claims| definition.mark(claims))
    })
}

/// Publishes the claims' words in one step, takes out of the caches what depends on those that
/// changed, and ends the claims. Every later reading and probe sees it. It never allocates. A
/// reading that began earlier may still have an old word, so free those as you do old values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_definition_commit(definition: *mut gfc_definition) -> gfc_status {
    // SAFETY: the pointer is valid or null.
    status(|| unsafe { view::<_, Definition<Callbacks>>(definition) }.map(Definition::commit))
}
