//! A dispatch cache per generic function, for language runtimes.
//!
//! The cache maps a vector of key words to a value word. It never computes an answer: a miss
//! returns to the host, which takes a ticket, finds the answer and inserts it.
//!
//! The interface is the C ABI, which Rust hosts call as well. Its threading and ownership rules
//! stand at the top of `include/gfcache.h`.

#[cfg(not(target_pointer_width = "64"))]
compile_error!("gfcache needs 64-bit words: a stamp holds a serial number and a hash");

mod cache;
mod dispatch;
mod error;
mod ffi;
mod fresh;
mod generation;
mod host;
mod profile;
mod site;
mod stamp;
mod sync;
mod table;
#[cfg(test)]
mod tests;

pub use ffi::*;
