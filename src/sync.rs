//! The atomics, the lock and the wait loop, which `--cfg loom` swaps for the model checker's.

#[cfg(all(loom, test))]
pub use loom::sync::{
    Condvar, Mutex, MutexGuard,
    atomic::{AtomicPtr, AtomicUsize, fence},
};
#[cfg(not(all(loom, test)))]
pub use std::sync::{
    Condvar, Mutex, MutexGuard,
    atomic::{AtomicPtr, AtomicUsize, fence},
};

/// Calls `attempt` until it gives a value, backing off in between.
pub fn retry<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let backoff = crossbeam_utils::Backoff::new();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        backoff.snooze();
        #[cfg(all(loom, test))]
        loom::thread::yield_now();
    }
}
