//! Providers: wasm64 modules that share a guest's memory and stand in for its libraries.
//!
//! This crate knows what a provider's module says about itself, which guest addresses lead into it,
//! and how a call's arguments cross. `docs/providers.md` has the interface that a module sees.

mod callbacks;
mod extension;
mod frame;
mod library;
mod manifest;
mod memory;
mod prototype;
mod soname;

pub use callbacks::{Callback, Callbacks, Stub};
pub use extension::{TABLE_BASE, TABLE_LIMIT, extension_slots};
pub use frame::Frame;
pub use library::{Library, Symbol};
pub use manifest::{Export, Import, Manifest};
pub use memory::with_whole_memory;
pub use prototype::Prototype;
pub use soname::soname;
