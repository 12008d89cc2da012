//! OpenGL for guests, with no driver of its own.
//!
//! A guest's `libGL` is the C in `guest/`, with entry points that `registry/` generates. It writes
//! calls into a batch, and hands that to [`Graphics`] through `/dev/gl`. Nothing in a batch is
//! trusted. Each call is decoded here, its pointers are replaced by checked copies and its names by
//! the driver's, and it is passed to a host's [`Backend`](backend::Backend).
//!
//! A thread locks a session's tables, then a context, then what that shares, then the [`Windows`].

pub mod backend;
mod call;
mod context;
mod device;
mod drawables;
mod guest;
mod names;
mod role;
mod session;
mod table;

pub use device::{Graphics, Windows};
pub use role::{Class, Kind, Length, Role};
pub use table::{Function, Signature, enums};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic elsewhere ends the run anyway, and must not turn into a second one here.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
