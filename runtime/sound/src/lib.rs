//! A mixer and a PulseAudio server, with no I/O and no clock of their own.
//!
//! Nothing here runs by itself. Whoever touches a [`Voice`] first brings the [`Mixer`] up to the
//! present, and asks it when there will be more to do. What comes out depends on the moments of
//! those changes alone, and not on how often the mixer was brought up to date in between.

mod format;
mod mixer;
pub mod pulse;
mod resample;
mod voice;

pub use format::{Encoding, Format, Order, Placement};
pub use mixer::{Mixer, Sample, Speaker, VoiceId};
pub use voice::Voice;

/// The mixer's frames in a second.
pub const RATE: u32 = 48_000;

/// A frame while it is being mixed: left and right, at full scale from -1 to 1.
type Stereo = [f32; 2];
