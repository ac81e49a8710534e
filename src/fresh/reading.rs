//! A reading: one miss's view of the watches.

use super::definition::Definition;
use super::dependents::{Dependent, Discards, Set};
use super::domain::{Domain, Guard, Watch};
use crate::cache::{Cache, NO_TICKET, Ticket};
use crate::host::Host;
use crate::sync::fence;
use std::ptr::{self, null};
use std::sync::atomic::Ordering::{Acquire, Relaxed};

#[repr(C)]
pub struct Reading<H> {
    /// `NO_TICKET` once the answer must not be cached.
    pub ticket: Ticket,
    /// Whether a watch has changed since it began, so that what it read may be half of each.
    pub overtaken: bool,
    domain: *const Domain<H>,
    dependent: *const Dependent<H>,
    definition: *const Definition<H>,
    epoch: usize,
}

impl<H: Host> Reading<H> {
    /// # Safety
    /// The arguments outlive the reading, and so does the dependent's cache.
    pub unsafe fn new(
        domain: &Domain<H>,
        dependent: Option<&Dependent<H>>,
        definition: Option<&Definition<H>>,
    ) -> Self {
        // SAFETY: the caller's contract.
        unsafe { Self::with_ticket(domain, dependent, definition, Cache::ticket) }
    }

    /// Makes `dependent` depend wholly on `watch`, and counts no miss. Returns false if it could not.
    ///
    /// # Safety
    /// The dependent's cache outlives the call.
    pub unsafe fn add(domain: &Domain<H>, dependent: &Dependent<H>, watch: &Watch<H>) -> bool {
        // SAFETY: the caller's contract.
        let mut reading = unsafe { Self::with_ticket(domain, Some(dependent), None, Cache::invalidations) };
        reading.read(watch, 0);
        reading.ticket != NO_TICKET
    }

    /// # Safety
    /// As for `new`.
    unsafe fn with_ticket(
        domain: &Domain<H>,
        dependent: Option<&Dependent<H>>,
        definition: Option<&Definition<H>>,
        take: fn(&Cache<H>) -> Ticket,
    ) -> Self {
        // SAFETY: the caller's contract.
        let cache = dependent.and_then(|dependent| unsafe { dependent.cache.load(Relaxed).as_ref() });
        Reading {
            ticket: cache.map_or(NO_TICKET, take),
            overtaken: false,
            domain,
            dependent: dependent.map_or(null(), ptr::from_ref),
            definition: definition.map_or(null(), ptr::from_ref),
            epoch: domain.epoch.load(Relaxed),
        }
    }

    /// The word of `watch`. Entries that mention `stamp` depend on it from now on, or for 0 all do.
    pub fn read(&mut self, watch: &Watch<H>, stamp: usize) -> usize {
        // SAFETY: the contract of `new`.
        let (domain, definition) = unsafe { (&*self.domain, self.definition.as_ref()) };
        let mut discards = Discards::new();
        let guard = self.depend(domain, watch, stamp, &mut discards);
        let own = watch.claims().filter(|claim| definition.is_some_and(|own| own.sees(claim.definition)));
        let own = own.filter(|claim| claim.marked.get() || claim.has_new_word()).last();
        let marks = || watch.claims().filter(|claim| claim.marked.get());
        if own.is_some() || marks().next().is_some() {
            self.ticket = NO_TICKET;
        }
        let snapshot = || marks().map(|claim| claim.snapshot.get()).find(|&snapshot| snapshot != 0);
        let word = own.map(|claim| claim.word.get()).or_else(snapshot).unwrap_or(watch.word.get());
        self.confirm(watch);
        drop(guard);
        discards.release(domain.host);
        word
    }

    /// Makes the cache a dependent of `watch`, or else gives up the ticket. Returns with the lock.
    fn depend<'a>(
        &mut self,
        domain: &'a Domain<H>,
        watch: &Watch<H>,
        stamp: usize,
        discards: &mut Discards<H>,
    ) -> Guard<'a> {
        let host = domain.host;
        let mut guard = domain.lock();
        // SAFETY: the contract of `new`.
        let dependent = unsafe { self.dependent.as_ref() }.filter(|_| self.ticket != NO_TICKET);
        let Some(dependent) = dependent.filter(|own| !ptr::eq(own.cache.load(Relaxed), watch.cache)) else {
            return guard;
        };
        // A reading that is about to lose its ticket may have the wrong stamp.
        let is_steady =
            || watch.changed.load(Relaxed) <= self.epoch && !watch.claims().any(|claim| claim.marked.get());
        while is_steady() && !watch.dependents.get().is_some_and(|set| set.add(host, dependent, stamp)) {
            let count = watch.dependents.get().map_or(0, |set| set.living());
            drop(guard);
            let larger = Set::allocate(host, count + 1);
            guard = domain.lock();
            let Some(larger) = larger else {
                self.ticket = NO_TICKET;
                break;
            };
            // The allocator may have done anything to this watch.
            let fits = watch.dependents.get().is_none_or(|old| larger.inherit(host, old));
            discards.push(if fits { watch.dependents.replace(Some(larger)) } else { Some(larger) });
        }
        guard
    }

    /// Whether `watch` and those read before are unchanged since the reading began.
    pub fn confirm(&mut self, watch: &Watch<H>) -> bool {
        // Acquire: pairs with the fence in `Domain::advance`. Whoever has read a write that the host
        // made after a mark, sees the mark here.
        fence(Acquire);
        if watch.changed.load(Relaxed) > self.epoch {
            self.overtaken = true;
            self.ticket = NO_TICKET;
        }
        !self.overtaken
    }
}
