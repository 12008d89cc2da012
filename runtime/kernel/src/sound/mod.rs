//! The sound card: a mixer that follows the guest's clock, and ALSA's devices for it in `/dev/snd`.
//!
//! A stream's status and control pages cannot be mapped, since nothing would keep them current.
//! libasound then asks by `ioctl`, as it does on most processors but x86.

mod buffers;
mod control;
mod interval;
mod parameters;
mod pcm;
mod stream;

use std::sync::{Arc, MutexGuard};

use gex_sound::Mixer;

use crate::errno::Result;
use crate::file::FileOps;
use crate::sync::Mutex;
use crate::time::Clocks;
use crate::{Errno, Task};

// Linux's device numbers.
const CONTROL: u64 = 116 << 8;
const PLAYBACK: u64 = CONTROL | 16;

pub const DEVICES: [(&str, u64); 2] = [("controlC0", CONTROL), ("pcmC0D0p", PLAYBACK)];

/// A handle on the run's sound card. Clones share it.
#[derive(Clone)]
pub struct SoundCard {
    clocks: Arc<Clocks>,
    mixer: Arc<Mutex<Mixer>>,
}

impl SoundCard {
    pub(crate) fn new(clocks: Arc<Clocks>) -> Self {
        Self { clocks, mixer: Arc::default() }
    }

    /// Locks the mixer, and brings it up to the present.
    pub fn mixer(&self) -> MutexGuard<'_, Mixer> {
        let mut mixer = self.mixer.lock();
        mixer.advance(self.clocks.monotonic());
        mixer
    }

    /// Gives the speakers all that has been played so far. Any thread may call it at any time,
    /// and a seeded run stays the same.
    pub fn catch_up(&self) {
        drop(self.mixer());
    }
}

pub fn owns(number: u64) -> bool {
    DEVICES.iter().any(|(_, own)| *own == number)
}

pub fn open(task: &Task, number: u64) -> Result<Box<dyn FileOps>> {
    match number {
        CONTROL => Ok(Box::new(control::Control)),
        PLAYBACK => Ok(Box::new(pcm::Pcm::open(task.kernel.sound_card())?)),
        _ => Err(Errno::ENXIO),
    }
}

/// The letter and the number of an `ioctl`, without the size of its argument.
fn split_request(request: u32) -> (u8, u8) {
    ((request >> 8) as u8, request as u8)
}

/// A field of text, padded with zero bytes.
fn padded<const N: usize>(text: &str) -> [u8; N] {
    std::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(0))
}
