//! Assembles the processor, the kernel, the providers and the display into one machine.
//!
//! Everything here is the same natively and in the page. A host adds a [`Platform`] for memories and
//! threads, and on each thread an [`Engine`] that calls into wasm.

mod events;
mod host;
mod machine;
mod objects;
mod parking;
mod providers;
mod pulse;
mod report;
mod rights;
mod screen;
mod space;
mod symbols;
mod thread;
mod tier;

pub use host::{Engine, LinearMemory, Placement, Platform, Trap, TrapFrame};
pub use machine::Machine;
pub use parking::Parking;
pub use providers::{AheadOfTime, ProviderSettings, call_import};
pub use pulse::PulseAudio;
pub use rights::{Right, Rights};
pub use screen::{Screen, Viewer};
pub use symbols::Functions;
pub use thread::{Outcome, Thread, run, serve, with_memory_of};
pub use tier::Tier;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic elsewhere ends the run anyway, and must not turn into a second one here.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
