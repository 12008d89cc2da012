//! Keeps a run's sound: all of it as a hash, and its beginning as a WAV file.

use std::hash::Hasher;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use gex_kernel::Kernel;
use gex_machine::lock;
use gex_sound::{RATE, Sample, Speaker};
use twox_hash::XxHash3_64;

use super::Records;

/// A place in it is the guest's time. A run that is silent leaves none.
pub const SOUND_FILE: &str = "sound.wav";

const FRAME_BYTES: u32 = size_of::<Sample>() as u32;
const HEADER_BYTES: u32 = 44;
/// Twenty minutes are 230 MB.
const MOST_FRAMES: u64 = 20 * 60 * RATE as u64;
const BATCH_BYTES: usize = 1 << 16;

/// The start of a sound file that is this long in all. While its length is unknown, it claims the
/// greatest, so that what a killed run leaves can be played.
pub fn wav_header(file_length: Option<u64>) -> Vec<u8> {
    const INTEGERS_IN_STEREO: u32 = 1 | 2 << 16;
    let length = file_length.and_then(|it| it.try_into().ok()).unwrap_or(u32::MAX);
    let length = length.max(HEADER_BYTES);
    let format = [16, INTEGERS_IN_STEREO, RATE, RATE * FRAME_BYTES, FRAME_BYTES | 16 << 16];
    let start = [*b"RIFF", (length - 8).to_le_bytes(), *b"WAVE", *b"fmt "];
    let end = [*b"data", (length - HEADER_BYTES).to_le_bytes()];
    [&start[..], &format.map(u32::to_le_bytes), &end].concat().into_flattened()
}

/// Clones share the recording.
#[derive(Clone)]
pub struct Tape(Arc<Mutex<Reel>>);

/// Silence counts only once sound follows it, so nothing depends on when the mixer was asked.
struct Reel {
    records: Arc<dyn Records>,
    /// The first frame that is not silent, and the one after the last.
    span: Option<(u64, u64)>,
    hash: XxHash3_64,
    /// The frames in the file, with those that wait in `batch`.
    kept: u64,
    batch: Vec<u8>,
    has_file: bool,
    failure: Result<()>,
}

impl Tape {
    pub fn new(records: Arc<dyn Records>) -> Self {
        let (span, hash, kept, batch, has_file) = Default::default();
        let reel = Reel { records, span, hash, kept, batch, has_file, failure: Ok(()) };
        Self(Arc::new(Mutex::new(reel)))
    }

    /// The length and the hash of the sound so far, from its first frame that is not silent to its last.
    pub fn describe(&self, kernel: &Kernel) -> String {
        kernel.sound_card().catch_up();
        let reel = lock(&self.0);
        reel.span.map_or("no sound".into(), |(start, end)| {
            let seconds = (end - start) as f64 / f64::from(RATE);
            format!("{seconds:.3} s of sound, hash {:016x}", reel.hash.finish())
        })
    }

    pub fn finish(&self, kernel: &Kernel) -> Result<()> {
        kernel.sound_card().catch_up();
        let mut reel = lock(&self.0);
        reel.flush();
        std::mem::replace(&mut reel.failure, Ok(())).context("the sound could not be kept")
    }
}

impl Speaker for Tape {
    fn play(&mut self, position: u64, samples: &[Sample]) {
        let mut reel = lock(&self.0);
        let sounding = (position..).zip(samples).filter(|(_, sample)| **sample != [0; 2]);
        sounding.for_each(|(position, sample)| {
            reel.add(position, sample.map(i16::to_le_bytes).as_flattened())
        });
    }
}

impl Reel {
    fn add(&mut self, position: u64, frame: &[u8]) {
        let (start, end) = self.span.unwrap_or((position, position));
        self.span = Some((start, position + 1));
        // A gap may last for years, so it goes in as one silent frame and its length.
        if position > end {
            self.hash.write(&[0; FRAME_BYTES as usize]);
            self.hash.write(&(position - end).to_le_bytes());
        }
        self.hash.write(frame);
        if position < MOST_FRAMES {
            (self.kept..position).for_each(|_| self.keep(&[0; FRAME_BYTES as usize]));
            self.keep(frame);
        }
    }

    fn keep(&mut self, frame: &[u8]) {
        self.kept += 1;
        self.batch.extend(frame);
        if self.batch.len() >= BATCH_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let batch = std::mem::take(&mut self.batch);
        if self.failure.is_ok() && !batch.is_empty() {
            self.failure = match std::mem::replace(&mut self.has_file, true) {
                true => self.records.append(SOUND_FILE, &batch),
                false => self.records.write(SOUND_FILE, &[wav_header(None), batch].concat()),
            };
        }
    }
}
