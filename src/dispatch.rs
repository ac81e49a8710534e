//! The hit path of a profiled cache: build the spec vector and probe, on one generation.
//!
//! Functions that specialize only their first four arguments, and none by EQL, have a short cut.
//! Their shape's `path` holds the number of arguments and a bit for each specialized one, so that
//! one comparison both checks the shape and picks the keys, which stay in registers.
//!
//! Other functions with one or two keys, and no boxed EQL specializer, have a path that is their
//! number of arguments alone. It calls nothing, and so needs no stack frame.

use crate::generation::{Generation, Kind, Shape};
use crate::host::Host;
use crate::profile::{Column, MAX_KEYS, NO_ARGUMENT_KEY, Profile};
use std::mem::MaybeUninit;

const fn path(arguments: usize, specialized: u8) -> u8 {
    ((arguments as u8) << 4) | specialized
}

pub fn shape_of<H: Host>(profile: Profile<H>) -> Shape {
    let columns = profile.columns();
    let path = match profile.arguments() {
        count @ 1..16 if columns.iter().all(|c| c.position < 4 && !c.has_eql()) => {
            path(count, columns.iter().map(|column| 1 << column.position).sum())
        }
        count @ 1..16 if columns.len() <= 2 && columns.iter().all(|column| !column.boxed) => count as u8,
        _ => 0,
    };
    Shape { kind: Kind::Profiled, width: columns.len().max(1) as u8, path }
}

impl<H: Host> Generation<'_, H> {
    /// The value for one object and one stamp per required argument, or 0.
    #[inline(always)]
    pub fn dispatch(self, objects: &[usize], stamps: &[usize]) -> usize {
        let Some(profile) = self.profile().filter(|p| p.arguments() == stamps.len()) else {
            return 0;
        };
        let key = |index| profile.key(index, objects, stamps);
        // SAFETY: a generation with a profile is as wide as that profile's spec vectors.
        unsafe {
            match profile.columns().len() {
                1 => self.lookup(&[key(0)]),
                2 => self.lookup(&[key(0), key(1)]),
                _ => self.dispatch_wide(profile, objects, stamps),
            }
        }
    }

    #[inline(never)]
    fn dispatch_wide(self, profile: Profile<H>, objects: &[usize], stamps: &[usize]) -> usize {
        let mut keys = [MaybeUninit::uninit(); MAX_KEYS];
        self.probe(Kind::Profiled, profile.spec_vector(objects, stamps, &mut keys))
    }

    /// `dispatch` by the path for unboxed EQL specializers, or `None` if this generation has another.
    #[inline(always)]
    pub fn dispatch_eql<const N: usize>(self, objects: [usize; N], stamps: [usize; N]) -> Option<usize> {
        let profile = self.profile().filter(|_| usize::from(self.shape().path) == N)?;
        let key = |column: &Column| {
            let position = column.position.min(N - 1);
            profile.column_key::<false>(column, objects[position], stamps[position])
        };
        // SAFETY: as in `dispatch`.
        unsafe {
            match profile.columns() {
                [only] => Some(self.lookup(&[key(only)])),
                [first, second] if N > 1 => Some(self.lookup(&[key(first), key(second)])),
                _ => None,
            }
        }
    }

    /// `dispatch` by the short cut, or `None` if this generation has none for `N` arguments.
    #[inline(always)]
    pub fn dispatch_short<const N: usize>(self, stamps: [usize; N]) -> Option<usize> {
        let own = self.shape().path;
        let is = |specialized: u8| specialized < 1 << N && own == path(N, specialized);
        let s = |index: usize| stamps[index % N];
        // SAFETY: `shape_of` gives a path only to a table with one key for each of its bits.
        unsafe {
            Some(match () {
                _ if is(0b001) => self.lookup(&[s(0)]),
                _ if is(0b011) => self.lookup(&[s(0), s(1)]),
                _ if is(0b010) => self.lookup(&[s(1)]),
                _ if is(0b111) => self.lookup(&[s(0), s(1), s(2)]),
                _ if is(0b101) => self.lookup(&[s(0), s(2)]),
                _ if is(0b110) => self.lookup(&[s(1), s(2)]),
                _ if is(0b100) => self.lookup(&[s(2)]),
                _ if is(0b000) => self.lookup(&[NO_ARGUMENT_KEY]),
                _ => return None,
            })
        }
    }
}
