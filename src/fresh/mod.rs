//! Staying fresh: what answers depend on, and how it changes.
//!
//! A **watch** stands for one of the host's objects, and holds a word that describes it. A miss
//! makes a **reading** of watches, which leaves its cache among their **dependents**. A
//! **definition** claims watches, and its commit changes them all in one step. The watches and
//! caches that meet in this way share a **domain**, which has the lock and the **epoch**.
//!
//! Invariants:
//! - A cache holds no answer that was read from a watch since changed or marked. Changing or marking
//!   empties the dependents under the lock, and a reading of a marked watch gets no ticket.
//! - A reading that is not overtaken has seen each watch as it was at one epoch.
//! - A reading never waits for a definition. Only a claim waits, for as long as the host allows.
//! - Every `Cell` here is used under the lock, or by the one thread that can reach it.
//! - The host is not called under the lock, but for its `hold_weak` and its visitor.
//!
//! Watches, claims and definitions lie in the host's memory and point to each other. The callers of
//! the `unsafe` functions promise that each stays in place while it is in use.

mod definition;
mod dependents;
mod domain;
mod reading;

pub use definition::{Claim, Definition};
pub use dependents::Dependent;
#[cfg(any(not(loom), test))]
pub use domain::Watch;
pub use domain::{Domain, Weak};
pub use reading::Reading;
