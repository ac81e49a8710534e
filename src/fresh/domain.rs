//! The domain and its watches, and emptying what depends on them.

use super::definition::Claim;
use super::dependents::{Dependent, Discards, Set};
use crate::cache::Cache;
use crate::host::Host;
use crate::stamp::serial;
use crate::sync::{AtomicUsize, Condvar, Mutex, MutexGuard, fence};
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};
use std::sync::PoisonError;
use std::sync::atomic::Ordering::{Relaxed, Release};

type Action = unsafe extern "C" fn(data: *mut c_void);

/// A collector's part in weak references. See `gfc_domain_config`.
#[derive(Clone, Copy)]
pub struct Weak {
    pub context: *mut c_void,
    pub allocate: unsafe extern "C" fn(context: *mut c_void, bytes: usize) -> *mut c_void,
    pub hold: unsafe extern "C" fn(context: *mut c_void, action: Action, data: *mut c_void),
}

/// All zeros are a watch that nothing depends on.
#[repr(C)]
pub struct Watch<H> {
    /// A cache that depends on it wholly, without being among the dependents.
    pub cache: *const Cache<H>,
    /// What the last commit left.
    pub word: Cell<usize>,
    /// The claims of open definitions, oldest first.
    pub(super) claims: Cell<*const Claim<H>>,
    pub(super) dependents: Cell<Option<Set<H>>>,
    /// The epoch at which it was last marked or committed.
    pub(super) changed: AtomicUsize,
}

impl<H: Host> Watch<H> {
    #[cfg(all(loom, test))]
    pub fn new(word: usize) -> Self {
        let (claims, dependents) = (Cell::new(std::ptr::null()), Cell::new(None));
        Watch {
            cache: std::ptr::null(),
            word: Cell::new(word),
            claims,
            dependents,
            changed: AtomicUsize::new(0),
        }
    }

    pub(super) fn claims(&self) -> impl Iterator<Item = &Claim<H>> {
        // SAFETY: a claim stays in place until its commit takes it off this list.
        unsafe {
            std::iter::successors(self.claims.get().as_ref(), |claim| claim.next_on_watch.get().as_ref())
        }
    }

    fn serial(&self) -> usize {
        self.dependents.get().map_or(0, |set| serial(set.stamp()))
    }
}

#[derive(Default)]
pub struct Counts {
    sweeps: usize,
    /// Definitions from before the last fork have no thread here that could end them.
    pub forks: usize,
    pub waiters: usize,
}

pub type Guard<'a> = MutexGuard<'a, Counts>;

pub struct Domain<H> {
    pub(super) host: H,
    weak: Option<Weak>,
    lock: Mutex<Counts>,
    pub(super) committed: Condvar,
    /// Counts marks and commits. It changes under the lock.
    pub(super) epoch: AtomicUsize,
    held_for_fork: Cell<Option<Guard<'static>>>,
}

impl<H: Host> Domain<H> {
    pub fn new(host: H, weak: Option<Weak>) -> Self {
        let (lock, committed) = (Mutex::new(Counts::default()), Condvar::new());
        Domain { host, weak, lock, committed, epoch: AtomicUsize::new(0), held_for_fork: Cell::new(None) }
    }

    pub fn host(&self) -> H {
        self.host
    }

    pub(super) fn lock(&self) -> Guard<'_> {
        self.lock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn before_fork(&'static self) {
        let guard = self.lock();
        self.held_for_fork.set(Some(guard));
    }

    pub fn after_fork(&self, in_child: bool) {
        if let Some(mut counts) = self.held_for_fork.take().filter(|_| in_child) {
            counts.forks += 1;
            counts.waiters = 0;
        }
    }

    pub fn new_dependent(&self, cache: &Cache<H>, owner: usize) -> Option<NonNull<Dependent<H>>> {
        let bytes = size_of::<Dependent<H>>();
        // SAFETY: the host's function takes any size, and its block is ours and aligned.
        unsafe {
            let weak = |weak: Weak| NonNull::new((weak.allocate)(weak.context, bytes).cast());
            let block = self.weak.map_or_else(|| self.host.allocate(bytes), weak)?.cast();
            block.write(Dependent::new(cache, owner));
            Some(block)
        }
    }

    /// # Safety
    /// `dependent` came from `new_dependent`, and the host does not use it again.
    pub unsafe fn destroy_dependent(&self, dependent: NonNull<Dependent<H>>) {
        let guard = self.lock();
        // SAFETY: the caller's contract.
        unsafe {
            dependent.as_ref().cache.store(null_mut(), Relaxed);
            drop(guard);
            Dependent::release(dependent, self.host);
        }
    }

    /// Runs `action` while the collector clears no weak reference, and frees nothing behind one.
    fn holding_weak<F: FnMut()>(&self, mut action: F) {
        unsafe extern "C" fn call<F: FnMut()>(data: *mut c_void) {
            // SAFETY: `data` is the closure below.
            unsafe { (*data.cast::<F>())() }
        }
        match self.weak {
            // SAFETY: the host calls `call` once, with this pointer.
            Some(weak) => unsafe { (weak.hold)(weak.context, call::<F>, (&raw mut action).cast()) },
            None => action(),
        }
    }

    /// Calls `visit` with each dependent of `watch` whose cache is alive, under the lock.
    pub fn visit(&self, watch: &Watch<H>, mut visit: impl FnMut(&Dependent<H>)) {
        let _guard = self.lock();
        if let Some(set) = watch.dependents.get() {
            let living = || set.members().filter(|(dependent, _)| !dependent.cache.load(Relaxed).is_null());
            self.holding_weak(|| living().for_each(|(dependent, _)| visit(dependent)));
        }
    }

    pub fn bytes(&self, watch: &Watch<H>) -> usize {
        let _guard = self.lock();
        watch.dependents.get().map_or(0, |set| set.bytes())
    }

    /// Takes from the caches what depends on `watches`, which it reorders.
    pub fn empty(&self, watches: &mut [&Watch<H>]) {
        let mut discards = Discards::new();
        self.sweep(&mut self.lock(), watches, |watch| watch, &mut discards);
        discards.release(self.host);
    }

    /// `empty`, under the lock. It searches no table more than once, however many watches there are.
    pub(super) fn sweep<T>(
        &self,
        counts: &mut Counts,
        items: &mut [T],
        watch_of: impl Fn(&T) -> &Watch<H>,
        discards: &mut Discards<H>,
    ) {
        counts.sweeps += 1;
        items.sort_unstable_by_key(|item| watch_of(item).serial());
        let watches = || items.iter().map(&watch_of);
        let doomed = |serial| {
            serial != 0 && items.binary_search_by_key(&serial, |item| watch_of(item).serial()).is_ok()
        };
        let empty = |set: Set<H>| {
            for (dependent, wholly) in set.members() {
                let search = || (dependent.sweep.replace(counts.sweeps) != counts.sweeps).then_some(&doomed);
                // SAFETY: a cache goes only after its dependent is cleared, under one of the two locks.
                match unsafe { dependent.cache.load(Relaxed).as_ref() } {
                    Some(cache) if wholly => cache.invalidate(),
                    Some(cache) => cache.forget(set.stamp(), search),
                    None => {}
                }
            }
        };
        if watches().any(|watch| watch.dependents.get().is_some()) {
            self.holding_weak(|| watches().filter_map(|watch| watch.dependents.get()).for_each(&empty));
        }
        for watch in watches() {
            discards.push(watch.dependents.take());
            // SAFETY: a watch's own cache lives as long as it does.
            if let Some(cache) = unsafe { watch.cache.as_ref() } {
                cache.invalidate();
            }
        }
    }

    /// Overtakes the readings of `watches` that have begun. Needs the lock.
    pub(super) fn advance<'a>(&self, watches: impl Iterator<Item = &'a Watch<H>>)
    where
        H: 'a,
    {
        let epoch = self.epoch.load(Relaxed) + 1;
        watches.for_each(|watch| watch.changed.store(epoch, Relaxed));
        // Relaxed: a reading takes the lock after it has loaded this, and before it uses it.
        self.epoch.store(epoch, Relaxed);
        // Release: pairs with the fence in `Reading::confirm`, across the host's writes in place.
        fence(Release);
    }
}
