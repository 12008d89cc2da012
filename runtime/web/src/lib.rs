//! gex in a web page.
//!
//! Built for wasm64, this is the runtime that every Worker instantiates on one shared memory. Built
//! for anything else, it is only the formats that the page shares with whoever serves and drives it.

mod coverage;
#[cfg(target_family = "wasm")]
mod host;
mod notice;
mod plan;
mod tree;

pub use coverage::{Coverage, Methods};
pub use notice::Notice;
pub use plan::{Plan, Provider, Settings};
pub use tree::{Content, Entry, GuestPath, Item, Tree};
