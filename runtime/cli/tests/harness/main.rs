//! The harness as a user meets it, on projects of their own that share this one's pins.

mod extensions;
mod failures;
mod features;
mod guest_mono;
mod project;
mod provider;
mod reproducing;
mod reviewing;
#[path = "../browser/tab.rs"]
#[expect(dead_code, reason = "the browser's tests use the rest")]
mod tab;
