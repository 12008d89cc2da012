//! Adds the voices up, as far as the clock has come.

use core::time::Duration;
use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use crate::{RATE, Voice};

const BLOCK: usize = 1024;
const NANOSECONDS: u128 = 1_000_000_000;

/// One frame of the mixer's output: left and right.
pub type Sample = [i16; 2];

/// Whoever listens. It is called with the mixer locked, so it must not wait for the guest.
pub trait Speaker: Send {
    /// A guest has opened a stream, so there may soon be sound.
    fn prepare(&mut self) {}

    /// `position` counts frames from the start of the run. Silence may be left out.
    fn play(&mut self, position: u64, samples: &[Sample]);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VoiceId(pub(crate) u32);

#[derive(Default)]
pub struct Mixer {
    /// How many frames have been mixed.
    position: u64,
    voices: BTreeMap<VoiceId, Voice>,
    speakers: Vec<Box<dyn Speaker>>,
}

impl Mixer {
    pub const MOST_VOICES: u32 = 64;

    pub fn connect(&mut self, speaker: Box<dyn Speaker>) {
        self.speakers.push(speaker);
    }

    /// Adds a voice, unless there are too many.
    pub fn add(&mut self, voice: Voice) -> Option<VoiceId> {
        let id = (0..Self::MOST_VOICES).map(VoiceId).find(|id| !self.voices.contains_key(id))?;
        self.voices.insert(id, voice);
        self.speakers.iter_mut().for_each(|speaker| speaker.prepare());
        Some(id)
    }

    pub fn remove(&mut self, id: VoiceId) {
        self.voices.remove(&id);
    }

    /// Plays all that lies before `now`, which is the time since the start of the run.
    pub fn advance(&mut self, now: Duration) {
        let end = (now.as_nanos() * u128::from(RATE) / NANOSECONDS) as u64;
        while self.position < end && self.voices.values().any(Voice::is_audible) {
            let mix = &mut [[0.0; 2]; BLOCK][..BLOCK.min((end - self.position) as usize)];
            self.playing().for_each(|voice| voice.render(mix));
            // The cast clips.
            let quantise = |level: f32| (level * 32768.0).round_ties_even() as i16;
            let samples: Vec<_> = mix.iter().map(|frame| frame.map(quantise)).collect();
            self.speakers.iter_mut().for_each(|speaker| speaker.play(self.position, &samples));
            self.position += samples.len() as u64;
        }
        if self.position < end {
            let frames = end - std::mem::replace(&mut self.position, end);
            self.playing().for_each(|voice| voice.idle(frames));
        }
    }

    fn playing(&mut self) -> impl Iterator<Item = &mut Voice> {
        self.voices.values_mut().filter(|voice| voice.is_playing)
    }

    /// When a voice that is playing will have read up to `position`, or else have stopped.
    /// It is always a moment to come.
    pub fn moment_of(&self, id: VoiceId, position: i64) -> Option<Duration> {
        let voice = Some(&self[id]).filter(|voice| voice.is_playing)?;
        let frames = voice.time_to(position.min(voice.end())).max(1);
        let frame = u128::from(self.position) + u128::from(frames);
        (frame * NANOSECONDS).div_ceil(RATE.into()).try_into().ok().map(Duration::from_nanos)
    }
}

impl Index<VoiceId> for Mixer {
    type Output = Voice;

    fn index(&self, id: VoiceId) -> &Voice {
        &self.voices[&id]
    }
}

impl IndexMut<VoiceId> for Mixer {
    fn index_mut(&mut self, id: VoiceId) -> &mut Voice {
        self.voices.get_mut(&id).expect("only its owner removes a voice")
    }
}
