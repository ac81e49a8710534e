//! One generic function's cache: an invalidation count and a pointer to the current generation.
//!
//! Readers load the pointer once and take no lock. Writers hold the busy bit, which shares a word
//! with the count, so that checking a ticket and starting an insert are one step.
//!
//! Invariants:
//! - Every entry of the current generation was inserted under the count of its time, and since
//!   the last invalidation. Forgetting some entries raises the count too.
//! - Between two invalidations, the shape and the profile stay the same.
//! - Only the holder of the busy bit changes the pointer, a table, the site or the retired list.
//! - The attached site follows each new generation, until an invalidation detaches it.
//! - Nobody holds the busy bit while calling the host.
//! - A replaced generation stays allocated until the host says that no reader has it.

use crate::dispatch;
use crate::error::{Error, Result};
use crate::generation::{Generation, Header, Kind, NO_ONLY_SLOT, Shape};
use crate::host::Host;
use crate::profile::{Argument, MAX_KEYS, Profile};
use crate::site::Site;
use crate::stamp;
use crate::sync::{AtomicPtr, AtomicUsize, retry};
use crate::table::MAX_CAPACITY;
use std::mem::MaybeUninit;
use std::ops::ControlFlow::{Break, Continue};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

const BUSY: usize = 1;
const FIRST_CAPACITY: usize = 2;

/// The invalidation count at the time when it was taken.
pub type Ticket = usize;

/// The value that an insert found under its keys, and left there.
pub type Found = Option<usize>;

/// No count gets this far.
pub const NO_TICKET: Ticket = usize::MAX;

#[repr(C)]
pub struct Cache<H> {
    current: AtomicPtr<Header>,
    /// The current generation's `only_slot`. `ffi/peek.h` reads these first two words.
    only_slot: AtomicUsize,
    /// The invalidation count, shifted left, and the busy bit.
    state: AtomicUsize,
    retired: AtomicPtr<Header>,
    site: AtomicPtr<Site<H>>,
    host: H,
    tickets: AtomicU64,
    evictions: AtomicU32,
    /// How many of the current table's entries have no value.
    forgotten: AtomicU32,
    max_capacity: u32,
}

impl<H: Host> Cache<H> {
    pub fn new(host: H, max_capacity: usize) -> Result<Self> {
        if !max_capacity.is_power_of_two() || !(FIRST_CAPACITY..=MAX_CAPACITY).contains(&max_capacity) {
            return Err(Error::BadCapacity);
        }
        Ok(Cache {
            current: AtomicPtr::new(Generation::<H>::empty().as_ptr()),
            only_slot: AtomicUsize::new(NO_ONLY_SLOT),
            state: AtomicUsize::new(0),
            retired: AtomicPtr::new(null_mut()),
            site: AtomicPtr::new(null_mut()),
            host,
            tickets: AtomicU64::new(0),
            evictions: AtomicU32::new(0),
            forgotten: AtomicU32::new(0),
            max_capacity: max_capacity as u32,
        })
    }

    #[inline(always)]
    pub fn generation(&self) -> Generation<'_, H> {
        // Acquire: pairs with the Release in `publish`, so the whole block is visible.
        // SAFETY: only `reclaim` releases generations, and its caller rules out readers.
        unsafe { Generation::from_ptr(self.current.load(Acquire)) }
    }

    pub fn ticket(&self) -> Ticket {
        self.tickets.fetch_add(1, Relaxed);
        self.invalidations()
    }

    pub fn invalidations(&self) -> usize {
        // Acquire: pairs with the Release in `unlock`, so whoever gets the new count sees the
        // change that came before the invalidation, and no generation from before it.
        self.state.load(Acquire) >> 1
    }

    /// Runs `action` with the busy bit held, if `ticket` is current and nobody else holds it.
    fn exclusively<T>(&self, ticket: Ticket, action: impl FnOnce() -> T) -> Result<T> {
        let idle = ticket.checked_mul(2).ok_or(Error::StaleTicket)?;
        // Acquire: pairs with the Release in `unlock`, so the last writer's work is visible.
        match self.state.compare_exchange(idle, idle | BUSY, Acquire, Relaxed) {
            Ok(_) => {}
            Err(state) if state >> 1 == ticket => return Err(Error::Busy),
            Err(_) => return Err(Error::StaleTicket),
        }
        let result = action();
        self.unlock(ticket);
        Ok(result)
    }

    /// Waits for the busy bit, and gives the count.
    fn lock(&self) -> usize {
        retry(|| {
            // Acquire: as in `exclusively`.
            let state = self.state.fetch_or(BUSY, Acquire);
            (state & BUSY == 0).then_some(state >> 1)
        })
    }

    fn unlock(&self, count: usize) {
        // Release: pairs with the Acquires in `invalidations`, `exclusively` and `lock`.
        self.state.swap(count << 1, Release);
    }

    /// Makes `new` current and retires the old generation. Needs the busy bit.
    fn publish(&self, new: Generation<H>) {
        let old = self.generation();
        // Release: pairs with the Acquire in `generation`.
        self.current.store(new.as_ptr(), Release);
        // Release: pairs with the Acquire in `ffi/peek.h`. The word is the whole answer, but whoever sees
        // a new one must also see the other caches that its definition emptied.
        self.only_slot.store(new.only_slot(), Release);
        self.forgotten.store(0, Relaxed);
        self.lead_site(new);
        if !old.is_empty() && !self.host.collects() {
            old.next_retired().store(self.retired.load(Relaxed), Relaxed);
            self.retired.store(old.as_ptr(), Relaxed);
        }
    }

    /// Shows `generation` to the attached site. The empty one detaches it. Needs the busy bit.
    fn lead_site(&self, generation: Generation<H>) {
        // SAFETY: a site stays in place while it is attached.
        if let Some(site) = unsafe { self.site.load(Relaxed).as_ref() } {
            site.follow(self, generation);
            if generation.is_empty() {
                self.site.store(null_mut(), Relaxed);
            }
        }
    }

    /// The attached site, which is `storage` if there was none. An empty cache has none: it has no
    /// shape yet that the host could check. Nor has a busy one, as a call never waits.
    ///
    /// # Safety
    /// `storage` is writable and unused, and stays in place while it is attached.
    pub unsafe fn attach(&self, storage: *mut Site<H>) -> Option<&Site<H>> {
        // SAFETY: the caller's contract.
        let attach = || unsafe {
            if self.site.load(Relaxed).is_null() && !self.generation().is_empty() {
                storage.write(Site::detached());
                self.site.store(storage, Relaxed);
                self.lead_site(self.generation());
            }
            self.site.load(Relaxed).as_ref()
        };
        self.exclusively(self.invalidations(), attach).ok().flatten()
    }

    /// Ends the attached site. The entries and the tickets stay good.
    pub fn detach(&self) {
        let count = self.lock();
        self.lead_site(Generation::empty());
        self.unlock(count);
    }

    /// Forgets every entry and the profile, and voids every ticket taken so far.
    pub fn invalidate(&self) {
        let count = self.lock();
        self.publish(Generation::empty());
        self.unlock(count + 1);
    }

    /// Forgets the entries that mention `stamp`, and voids every ticket. Where that takes a search
    /// of the whole table, it leaves the entries to `search`, which gives the test for a key's serial
    /// number, or nothing if that search has been made.
    pub fn forget<F: Fn(usize) -> bool>(&self, stamp: usize, search: impl FnOnce() -> Option<F>) {
        let count = self.lock();
        let generation = self.generation();
        let forgotten = match generation.has_plain_keys() {
            true => generation.forget(&[stamp]),
            false => search().map_or(0, |doomed| generation.forget_where(|key| doomed(stamp::serial(key)))),
        };
        if forgotten != 0 {
            self.forgotten.fetch_add(forgotten as u32, Relaxed);
            // Release: as in `publish`.
            self.only_slot.store(NO_ONLY_SLOT, Release);
        }
        self.unlock(count + 1);
    }

    /// Empties the cache if a writer holds it. That writer must be gone, as in the child of a fork.
    pub fn recover(&self) {
        let state = self.state.load(Relaxed);
        if state & BUSY != 0 {
            self.publish(Generation::empty());
            self.unlock((state >> 1) + 1);
        }
    }

    fn allocate<'a>(
        &self,
        shape: Shape,
        profile: Option<Profile<'a, H>>,
        capacity: usize,
    ) -> Result<Generation<'a, H>> {
        let at_cap = capacity == self.max_capacity();
        Generation::allocate(self.host, shape, profile, capacity, at_cap)
    }

    /// Gives an empty cache its profile.
    pub fn set_profile<'b>(
        &self,
        ticket: Ticket,
        arguments: impl ExactSizeIterator<Item = Argument<'b>> + Clone,
    ) -> Result<()> {
        let vacant = || self.generation().is_empty().then_some(()).ok_or(Error::HasProfile);
        self.exclusively(ticket, vacant)??;
        let profile = Profile::allocate(self.host, arguments)?;
        let shape = dispatch::shape_of(profile);
        let installed = self.allocate(shape, Some(profile), FIRST_CAPACITY).and_then(|new| {
            let install = || vacant().map(|()| self.publish(new));
            let result = self.exclusively(ticket, install).and_then(|result| result);
            // SAFETY: on failure it was never published.
            result.inspect_err(|_| unsafe { new.release(self.host) })
        });
        // SAFETY: likewise.
        installed.inspect_err(|_| unsafe { profile.release() })
    }

    /// `insert` under the spec vector that the current profile builds.
    pub fn insert_call(
        &self,
        ticket: Ticket,
        objects: &[usize],
        stamps: &[usize],
        value: usize,
    ) -> Result<Found> {
        // If this profile is not the ticket's, the ticket is stale and `insert` refuses it.
        let profile = self.generation().profile().filter(|p| p.arguments() == stamps.len());
        let Some(profile) = profile else {
            return self.exclusively(ticket, || ()).and(Err(Error::WrongShape));
        };
        if !profile.accepts(stamps) {
            return Err(Error::BadKey);
        }
        let mut keys = [MaybeUninit::uninit(); MAX_KEYS];
        self.insert(ticket, Kind::Profiled, profile.spec_vector(objects, stamps, &mut keys), value)
    }

    /// Stores `value` under `keys`. An entry that is there already keeps its value.
    pub fn insert(&self, ticket: Ticket, kind: Kind, keys: &[usize], value: usize) -> Result<Found> {
        match keys {
            _ if keys.len() > MAX_KEYS => return Err(Error::TooManyKeys),
            [] | [0, ..] => return Err(Error::BadKey),
            _ if value == 0 => return Err(Error::BadValue),
            _ => {}
        }
        let in_place = || {
            let old = self.generation();
            Ok(match self.replacement(old, kind, keys)? {
                Some(need) => Continue((need, old.profile())),
                None => Break(self.add_in_place(old, keys, value)),
            })
        };
        let ((shape, capacity), profile) = match self.exclusively(ticket, in_place)?? {
            Continue(need) => need,
            Break(found) => return Ok(found),
        };
        // The allocator may do anything to this cache, so look again afterwards.
        let new = self.allocate(shape, profile, capacity)?;
        let replace = || {
            let old = self.generation();
            if self.replacement(old, kind, keys)? != Some((shape, capacity)) {
                return Err(Error::Busy);
            }
            let evicting = capacity == old.capacity() && !self.is_sparse(old);
            new.inherit(old, if evicting { old.len() / 2 } else { old.len() });
            new.add(keys, value);
            self.evictions.fetch_add(evicting.into(), Relaxed);
            self.publish(new);
            Ok(None)
        };
        let result = self.exclusively(ticket, replace).and_then(|result| result);
        // SAFETY: on failure it was never published.
        result.inspect_err(|_| unsafe { new.release(self.host) })
    }

    /// Needs the busy bit, and room.
    fn add_in_place(&self, generation: Generation<H>, keys: &[usize], value: usize) -> Found {
        let before = generation.add(keys, value);
        if before == Some(0) {
            self.forgotten.fetch_sub(1, Relaxed);
            // Release: as in `publish`.
            self.only_slot.store(generation.only_slot(), Release);
        }
        before.filter(|&found| found != 0)
    }

    /// Whether dropping the forgotten entries makes enough room to be worth a new table.
    fn is_sparse(&self, generation: Generation<H>) -> bool {
        4 * self.forgotten() >= generation.len().max(1)
    }

    /// The shape and capacity of the generation that must replace `old` to hold `keys`, if any.
    fn replacement(&self, old: Generation<H>, kind: Kind, keys: &[usize]) -> Result<Option<(Shape, usize)>> {
        let (shape, capacity) = (old.shape(), old.capacity());
        let table = match old.table() {
            Some(table) if shape.kind == kind && keys.len() == shape.width.into() => table,
            None if kind != Kind::Profiled => {
                let shape = Shape { kind, width: keys.len() as u8, path: 0 };
                return Ok(Some((shape, FIRST_CAPACITY)));
            }
            _ => return Err(Error::WrongShape),
        };
        let Err(entry) = table.find(keys) else { return Ok(None) };
        let (larger, answers) = (self.max_capacity().min(capacity * 2), old.len() - self.forgotten());
        let full = old.len() >= capacity / 2;
        // A displaced entry costs its calls a mispredicted branch, which is worth some memory.
        let crowded = |count| count >= capacity / 8 && table.displacement(entry, keys) != 0;
        Ok(if self.is_sparse(old) {
            let fitting = (8 * answers).next_power_of_two().clamp(FIRST_CAPACITY, capacity);
            (full || crowded(old.len())).then_some((shape, fitting))
        } else {
            (full || (crowded(answers) && larger > capacity)).then(|| {
                // The same rule holds for the new table, as a function may never get another entry.
                let mut size = larger;
                while size < self.max_capacity() && answers >= size / 8 && table.would_collide(keys, size) {
                    size *= 2;
                }
                (shape, size)
            })
        })
    }

    /// The retired generations, newest first.
    pub fn retired(&self) -> impl Iterator<Item = Generation<'_, H>> {
        // SAFETY: only `reclaim` releases them, and its caller rules out other calls.
        unsafe { chain(self.retired.load(Relaxed)) }
    }

    /// Releases the retired generations, and the profiles that only they name.
    ///
    /// # Safety
    /// No other call on this cache is running or interrupted, and none of its generations is held.
    pub unsafe fn reclaim(&self) {
        let mut kept = self.generation().profile().map(Profile::as_ptr);
        // SAFETY: the caller's contract. `chain` reads each link before it yields the generation.
        unsafe {
            for generation in chain::<H>(self.retired.swap(null_mut(), Relaxed)) {
                // The generations that share a profile are neighbours in the list.
                if let Some(profile) = generation.profile().filter(|p| Some(p.as_ptr()) != kept) {
                    kept = Some(profile.as_ptr());
                    profile.release();
                }
                generation.release(self.host);
            }
        }
    }

    pub fn host(&self) -> H {
        self.host
    }

    pub fn max_capacity(&self) -> usize {
        self.max_capacity as usize
    }

    pub fn tickets(&self) -> u64 {
        self.tickets.load(Relaxed)
    }

    pub fn forgotten(&self) -> usize {
        self.forgotten.load(Relaxed) as usize
    }

    pub fn evictions(&self) -> u32 {
        self.evictions.load(Relaxed)
    }
}

/// # Safety
/// Each generation in the list from `next` is allocated until the iterator has yielded it.
unsafe fn chain<'a, H: Host + 'a>(mut next: *mut Header) -> impl Iterator<Item = Generation<'a, H>> {
    std::iter::from_fn(move || {
        // SAFETY: the caller's contract.
        let generation = (!next.is_null()).then(|| unsafe { Generation::from_ptr(next) })?;
        next = generation.next_retired().load(Relaxed);
        Some(generation)
    })
}
