//! Definitions: claiming watches in turn, marking them, and committing.

use super::dependents::Discards;
use super::domain::{Counts, Domain, Guard, Watch};
use crate::host::Host;
use std::cell::Cell;
use std::iter::successors;
use std::ptr::{self, null};
use std::sync::PoisonError;
use std::time::{Duration, Instant};

/// A longer circle of waiting definitions is left to the clock.
const LONGEST_CIRCLE: usize = 64;

/// A wait is made of sleeps this long, and none counts for more. So a pause of the whole process,
/// in which the other definition cannot go on either, takes little of the patience.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);

/// One definition's hold on one watch.
#[repr(C)]
pub struct Claim<H> {
    /// What the commit publishes, and what the definition itself reads.
    pub word: Cell<usize>,
    /// What others read while it is marked, or 0 for the watch's word.
    pub snapshot: Cell<usize>,
    /// Whether it ran out of patience, and went ahead of another.
    pub expired: Cell<bool>,
    first_word: Cell<usize>,
    watch: *const Watch<H>,
    pub(super) definition: *const Definition<H>,
    pub(super) next_on_watch: Cell<*const Claim<H>>,
    next_of_definition: *const Claim<H>,
    /// Whether later claims wait for it. Once one has waited in vain, none does.
    exclusive: Cell<bool>,
    pub(super) marked: Cell<bool>,
}

impl<H: Host> Claim<H> {
    fn watch(&self) -> &Watch<H> {
        // SAFETY: a claimed watch stays in place.
        unsafe { &*self.watch }
    }

    fn definition(&self) -> &Definition<H> {
        // SAFETY: so does an open definition.
        unsafe { &*self.definition }
    }

    pub(super) fn has_new_word(&self) -> bool {
        self.word.get() != self.first_word.get()
    }

    /// The earlier claims that this one must wait for.
    fn blockers(&self, counts: &Counts) -> impl Iterator<Item = &Claim<H>> {
        let (forks, earlier) =
            (counts.forks, || self.watch().claims().take_while(|&claim| !ptr::eq(claim, self)));
        let held = earlier().any(|claim| claim.definition().is_beside(self.definition()));
        earlier()
            .filter(move |claim| !held && claim.exclusive.get() && claim.definition().forks.get() == forks)
    }

    /// Whether what this claim waits for is in turn waiting for its thread.
    fn closes_a_circle(&self, counts: &Counts) -> bool {
        // SAFETY: an awaited claim is on its watch's list.
        let awaited = |claim: &Claim<H>| unsafe { claim.definition().awaited.get().as_ref() };
        let chain =
            successors(self.blockers(counts).next(), |&claim| awaited(claim)?.blockers(counts).next());
        chain.take(LONGEST_CIRCLE).any(|claim| claim.definition().is_beside(self.definition()))
    }
}

#[repr(C)]
pub struct Definition<H> {
    domain: *const Domain<H>,
    /// A definition of the same thread, whose changes this one sees.
    outer: *const Definition<H>,
    thread: usize,
    /// Newest first.
    claims: Cell<*const Claim<H>>,
    awaited: Cell<*const Claim<H>>,
    /// The domain's count, at the last claim.
    forks: Cell<usize>,
    /// How much longer its claims may wait, all together.
    patience: Cell<Duration>,
}

impl<H: Host> Definition<H> {
    /// # Safety
    /// `domain` and `outer`, unless it is null, stay in place until the commit.
    pub unsafe fn new(domain: &Domain<H>, outer: *const Self, thread: usize, patience: Duration) -> Self {
        let (claims, awaited) = (Cell::new(null()), Cell::new(null()));
        Definition {
            domain,
            outer,
            thread,
            claims,
            awaited,
            forks: Cell::new(0),
            patience: Cell::new(patience),
        }
    }

    fn domain(&self) -> &Domain<H> {
        // SAFETY: the contract of `new`.
        unsafe { &*self.domain }
    }

    fn is_beside(&self, other: &Self) -> bool {
        self.thread == other.thread && self.forks.get() == other.forks.get()
    }

    pub(super) fn sees(&self, other: *const Self) -> bool {
        // SAFETY: the contract of `new`.
        successors(Some(self), |inner| unsafe { inner.outer.as_ref() }).any(|own| ptr::eq(own, other))
    }

    /// Gives this definition's claim on `watch`, which it makes in `storage` if it has none yet.
    ///
    /// # Safety
    /// `self`, `watch` and `storage` stay in place until the commit.
    pub unsafe fn claim<'a>(
        &self,
        watch: &'a Watch<H>,
        exclusive: bool,
        storage: *mut Claim<H>,
    ) -> &'a Claim<H> {
        let mut counts = self.domain().lock();
        self.forks.set(counts.forks);
        if let Some(claim) = watch.claims().find(|claim| ptr::eq(claim.definition, self)) {
            return claim;
        }
        // SAFETY: the caller's contract.
        let claim = unsafe {
            storage.write(Claim {
                word: Cell::new(0),
                snapshot: Cell::new(0),
                expired: Cell::new(false),
                first_word: Cell::new(0),
                watch,
                definition: self,
                next_on_watch: Cell::new(null()),
                next_of_definition: self.claims.replace(storage),
                exclusive: Cell::new(exclusive),
                marked: Cell::new(false),
            });
            &*storage
        };
        // It queues at once, so that a thread that defines without a break starves no other.
        watch.claims().last().map_or(&watch.claims, |last| &last.next_on_watch).set(claim);
        if exclusive {
            counts = self.wait(counts, claim);
        }
        claim.word.set(watch.word.get());
        claim.first_word.set(watch.word.get());
        drop(counts);
        claim
    }

    fn wait<'a>(&self, mut counts: Guard<'a>, claim: &Claim<H>) -> Guard<'a> {
        while claim.blockers(&counts).next().is_some() && !claim.closes_a_circle(&counts) {
            if self.patience.get().is_zero() {
                claim.expired.set(true);
                // One that is waiting itself is not to blame.
                let running = claim
                    .blockers(&counts)
                    .filter(|&other| !ptr::eq(other.definition().awaited.get(), other));
                running.for_each(|overdue| overdue.exclusive.set(false));
                self.domain().committed.notify_all();
                break;
            }
            let (start, sleep) = (Instant::now(), self.patience.get().min(LONGEST_SLEEP));
            self.awaited.set(claim);
            counts.waiters += 1;
            let woken = self.domain().committed.wait_timeout(counts, sleep);
            counts = woken.unwrap_or_else(PoisonError::into_inner).0;
            counts.waiters -= 1;
            self.awaited.set(null());
            self.patience.set(self.patience.get() - start.elapsed().min(sleep));
        }
        counts
    }

    /// Lets the host change in place what `claims` stand for. It reorders them.
    pub fn mark(&self, claims: &mut [&Claim<H>]) {
        let (domain, mut discards) = (self.domain(), Discards::new());
        let mut counts = domain.lock();
        claims.iter().for_each(|claim| claim.marked.set(true));
        domain.sweep(&mut counts, claims, |claim| claim.watch(), &mut discards);
        domain.advance(claims.iter().map(|claim| claim.watch()));
        drop(counts);
        discards.release(domain.host);
    }

    /// Publishes all the claims in one step, and leaves the definition with none.
    pub fn commit(&self) {
        if self.claims.get().is_null() {
            return;
        }
        let (domain, mut discards) = (self.domain(), Discards::new());
        let mut counts = domain.lock();
        // SAFETY: the claims stay in place until this returns.
        let first = unsafe { self.claims.replace(null()).as_ref() };
        // SAFETY: likewise.
        let claims = || successors(first, |claim| unsafe { claim.next_of_definition.as_ref() });
        let changes = || claims().filter(|claim| claim.marked.get() || claim.has_new_word());
        for claim in claims() {
            let watch = claim.watch();
            let before = watch.claims().find(|other| ptr::eq(other.next_on_watch.get(), claim));
            before.map_or(&watch.claims, |before| &before.next_on_watch).set(claim.next_on_watch.get());
        }
        for claim in changes() {
            // The snapshot of a definition that overlaps this one would hide this change.
            claim.watch().claims().filter(|other| other.marked.get()).for_each(|other| other.snapshot.set(0));
            if claim.has_new_word() {
                claim.watch().word.set(claim.word.get());
            }
            if !claim.marked.get() {
                domain.sweep(&mut counts, &mut [claim], |claim| claim.watch(), &mut discards);
            }
        }
        domain.advance(changes().map(Claim::watch));
        if counts.waiters != 0 {
            domain.committed.notify_all();
        }
        drop(counts);
        discards.release(domain.host);
    }
}
