//! Caches whose keys a profile builds from a call's arguments.

use super::cache::{checked, current};
use super::host::Callbacks;
use super::status::{code, report, status};
use super::{GFC_MAX_KEYS, array, gfc_cache, gfc_status, gfc_ticket, gfc_word};
use crate::generation::{Generation, Kind};
use crate::profile::Argument;
use std::mem::MaybeUninit;

/// How a generic function's methods specialize one required argument.
#[repr(C)]
pub struct gfc_argument {
    /// Whether the argument's class matters. EQL objects imply that it does.
    pub specialized: bool,
    /// The objects of its EQL specializers. The library copies them. Repeats do no harm.
    pub eql_objects: *const gfc_word,
    /// The number of `eql_objects`.
    pub eql_count: usize,
}

/// A cache's profile and table at one moment.
pub struct gfc_generation(());

/// Gives an empty cache its profile: one `gfc_argument` for each of `count` required arguments.
/// The profile lasts until the next invalidation. `GFC_HAS_PROFILE` says that an earlier miss has
/// set it, and costs no allocation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_cache_set_profile(
    cache: *mut gfc_cache,
    ticket: gfc_ticket,
    arguments: *const gfc_argument,
    count: usize,
) -> gfc_status {
    // SAFETY: the pointers are valid or null.
    status(|| unsafe {
        let (cache, arguments) = (checked(cache)?, array(arguments, count)?);
        let objects = |argument: &gfc_argument| array(argument.eql_objects, argument.eql_count);
        arguments.iter().try_for_each(|argument| objects(argument).map(drop))?;
        let arguments = arguments.iter().map(|argument| Argument {
            specialized: argument.specialized,
            eql_objects: objects(argument).unwrap_or_default(),
        });
        cache.set_profile(ticket, arguments).map_err(code)
    })
}

/// Stores `value`, which is not 0, as the answer to a call. `objects` are its `count` required
/// arguments, and `stamps` their classes' stamps. An entry that is there already keeps its value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_dispatch_insert(
    cache: *mut gfc_cache,
    ticket: gfc_ticket,
    objects: *const gfc_word,
    stamps: *const gfc_word,
    count: usize,
    value: gfc_word,
) -> gfc_status {
    // SAFETY: the same contract.
    unsafe { gfc_dispatch_put(cache, ticket, objects, stamps, count, value, &mut 0) }
}

/// `gfc_dispatch_insert`, which also sets `*found` as `gfc_cache_put` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_dispatch_put(
    cache: *mut gfc_cache,
    ticket: gfc_ticket,
    objects: *const gfc_word,
    stamps: *const gfc_word,
    count: usize,
    value: gfc_word,
    found: *mut gfc_word,
) -> gfc_status {
    // SAFETY: the pointers are valid or null.
    unsafe {
        report(found, || {
            let (objects, stamps) = (array(objects, count)?, array(stamps, count)?);
            checked(cache)?.insert_call(ticket, objects, stamps, value).map_err(code)
        })
    }
}

/// Hit path. Returns the answer that `gfc_dispatch_insert` stored for such a call, or 0. Each
/// stamp is a real one or 0. That of an unspecialized argument is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_dispatch(
    cache: *const gfc_cache,
    objects: *const gfc_word,
    stamps: *const gfc_word,
    count: usize,
) -> gfc_word {
    // SAFETY: the hit path's preconditions.
    unsafe {
        let (Ok(objects), Ok(stamps)) = (array(objects, count), array(stamps, count)) else {
            return 0;
        };
        current(cache).dispatch(objects, stamps)
    }
}

/// Defines the longer paths of a `gfc_dispatchN` as functions with the same registers, so that
/// each saves only those that it needs itself.
macro_rules! longer_paths {
    ($eql:ident, $general:ident: $($object:ident $stamp:ident),+) => {
        #[inline(never)]
        unsafe extern "C" fn $eql(
            cache: *const gfc_cache, $($object: gfc_word,)+ $($stamp: gfc_word,)+
        ) -> gfc_word {
            // SAFETY: the hit path's preconditions.
            unsafe {
                let found = current(cache).dispatch_eql([$($object),+], [$($stamp),+]);
                found.unwrap_or_else(|| $general(cache, $($object,)+ $($stamp,)+))
            }
        }

        #[inline(never)]
        unsafe extern "C" fn $general(
            cache: *const gfc_cache, $($object: gfc_word,)+ $($stamp: gfc_word,)+
        ) -> gfc_word {
            // SAFETY: the hit path's preconditions.
            unsafe { current(cache) }.dispatch(&[$($object),+], &[$($stamp),+])
        }
    };
}

longer_paths!(eql1, general1: a s);
longer_paths!(eql2, general2: a s, b t);
longer_paths!(eql3, general3: a s, b t, c u);

/// Hit path. `gfc_dispatch` for one required argument.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_dispatch1(
    cache: *const gfc_cache,
    object: gfc_word,
    stamp: gfc_word,
) -> gfc_word {
    // SAFETY: the hit path's preconditions.
    unsafe { current(cache).dispatch_short([stamp]).unwrap_or_else(|| eql1(cache, object, stamp)) }
}

/// Hit path. `gfc_dispatch` for two required arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_dispatch2(
    cache: *const gfc_cache,
    object0: gfc_word,
    object1: gfc_word,
    stamp0: gfc_word,
    stamp1: gfc_word,
) -> gfc_word {
    // SAFETY: the hit path's preconditions.
    unsafe {
        let short = current(cache).dispatch_short([stamp0, stamp1]);
        short.unwrap_or_else(|| eql2(cache, object0, object1, stamp0, stamp1))
    }
}

/// Hit path. `gfc_dispatch` for three required arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_dispatch3(
    cache: *const gfc_cache,
    object0: gfc_word,
    object1: gfc_word,
    object2: gfc_word,
    stamp0: gfc_word,
    stamp1: gfc_word,
    stamp2: gfc_word,
) -> gfc_word {
    // SAFETY: the hit path's preconditions.
    unsafe {
        let short = current(cache).dispatch_short([stamp0, stamp1, stamp2]);
        short.unwrap_or_else(|| eql3(cache, object0, object1, object2, stamp0, stamp1, stamp2))
    }
}

/// Hit path. Returns the current generation, for a host that takes the two steps of
/// `gfc_dispatch` apart. Use one generation for both steps, and for one call only.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_cache_generation(cache: *const gfc_cache) -> *const gfc_generation {
    // SAFETY: the hit path's preconditions.
    unsafe { current(cache) }.as_ptr().cast()
}

/// # Safety
/// `generation` came from `gfc_cache_generation`, and has not been reclaimed.
unsafe fn held<'a>(generation: *const gfc_generation) -> Generation<'a, Callbacks> {
    // SAFETY: the caller's contract.
    unsafe { Generation::from_ptr(generation.cast_mut().cast()) }
}

/// Hit path. Writes a call's spec vector to `keys`, which has room for `GFC_MAX_KEYS`, and returns
/// its length. That is the number of specialized arguments, or 1 if there are none. Returns 0 if
/// the generation has no profile for `count` arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_spec_vector(
    generation: *const gfc_generation,
    objects: *const gfc_word,
    stamps: *const gfc_word,
    count: usize,
    keys: *mut gfc_word,
) -> usize {
    debug_assert!(!keys.is_null());
    // SAFETY: the hit path's preconditions.
    unsafe {
        let profile = held(generation).profile().filter(|p| p.arguments() == count);
        let (Some(profile), Ok(objects), Ok(stamps)) = (profile, array(objects, count), array(stamps, count))
        else {
            return 0;
        };
        let keys = &mut *keys.cast::<[MaybeUninit<gfc_word>; GFC_MAX_KEYS]>();
        profile.spec_vector(objects, stamps, keys).len()
    }
}

/// Hit path. Returns the answer under a spec vector that this generation built, or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gfc_generation_probe(
    generation: *const gfc_generation,
    keys: *const gfc_word,
    count: usize,
) -> gfc_word {
    // SAFETY: the hit path's preconditions.
    unsafe { array(keys, count).map_or(0, |keys| held(generation).probe(Kind::Profiled, keys)) }
}
