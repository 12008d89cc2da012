//! Scenarios, and playing one on a kernel. This is the part of the harness that also runs in the page.
//!
//! A [`Stage`] gives the game its input, answers it on the network, and tells [`Records`] of all
//! that it sees. Only [`Scenario::load`] and [`scenario::read_source`] touch the host's files.

pub mod event;
mod image;
pub mod peer;
mod play;
pub mod scenario;

pub use image::Image;
pub use play::{FILM_FOLDER, Prompter, Records, SOUND_FILE, Stage, wav_header};
pub use scenario::Scenario;

/// The hash that snapshots use.
pub fn hash_bytes(bytes: &[u8]) -> String {
    format!("{:016x}", twox_hash::XxHash3_64::oneshot(bytes))
}
