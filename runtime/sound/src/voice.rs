//! One stream of a guest's: a queue that the mixer empties at the stream's rate.

use std::collections::VecDeque;

use crate::resample::Resampler;
use crate::{Format, Stereo};

/// Positions count the stream's own frames from its start.
pub struct Voice {
    pub is_playing: bool,
    /// It stops playing once it has read this far past what was written, and plays silence until
    /// then. Without a margin it never stops.
    pub margin: Option<i64>,
    pub(crate) gain: Stereo,
    format: Format,
    read: i64,
    written: i64,
    /// The frames from `read` up to `written`.
    queue: VecDeque<Stereo>,
    resampler: Resampler,
}

impl Voice {
    pub fn new(format: Format) -> Self {
        Self {
            is_playing: false,
            margin: Some(0),
            gain: [1.0; 2],
            read: 0,
            written: 0,
            queue: VecDeque::new(),
            resampler: Resampler::new(format.rate),
            format,
        }
    }

    pub fn format(&self) -> &Format {
        &self.format
    }

    pub(crate) fn set_rate(&mut self, rate: u32) {
        self.format.rate = rate;
        self.resampler.set_rate(rate);
    }

    pub fn read_position(&self) -> i64 {
        self.read
    }

    pub fn write_position(&self) -> i64 {
        self.written
    }

    /// It is negative once the voice has played past what was written.
    pub fn queued(&self) -> i64 {
        self.written - self.read
    }

    /// Adds whole frames, of which any that come too late are lost. The caller bounds the queue.
    pub fn write(&mut self, bytes: &[u8]) {
        let frames = bytes.chunks_exact(self.format.frame_bytes());
        let late = usize::try_from(-self.queued()).unwrap_or(0);
        self.written += frames.len() as i64;
        self.queue.extend(frames.skip(late).map(|frame| self.format.decode(frame)));
    }

    /// Moves the write position: back over frames, which are dropped, or on over silence.
    pub fn seek(&mut self, position: i64) {
        self.written = position;
        self.queue.resize(usize::try_from(self.queued()).unwrap_or(0), [0.0; 2]);
    }

    /// Where it stops, unless more is written.
    pub fn end(&self) -> i64 {
        self.margin.map_or(i64::MAX, |margin| self.written.saturating_add(margin))
    }

    /// How many of the mixer's frames it takes to read up to `position`.
    pub(crate) fn time_to(&self, position: i64) -> u64 {
        self.resampler.outputs_for(position.saturating_sub(self.read).max(0).cast_unsigned())
    }

    pub(crate) fn is_audible(&self) -> bool {
        self.is_playing && !(self.queue.is_empty() && self.resampler.is_silent())
    }

    /// Adds its next frames to `mix`.
    pub(crate) fn render(&mut self, mix: &mut [Stereo]) {
        let end = self.end();
        let count = self.time_to(end).min(mix.len() as u64) as usize;
        for [left, right] in &mut mix[..count] {
            let frame = self.resampler.next(|| {
                if self.read >= end {
                    return [0.0; 2];
                }
                self.read += 1;
                self.queue.pop_front().unwrap_or_default()
            });
            *left += frame[0] * self.gain[0];
            *right += frame[1] * self.gain[1];
        }
        self.is_playing = self.read < end;
    }

    /// Does what `render` would for a voice that is not audible, in no time however long it is.
    pub(crate) fn idle(&mut self, frames: u64) {
        let end = self.end().max(self.read);
        let inputs = self.resampler.skip(frames.min(self.time_to(end)));
        self.read = self.read.saturating_add_unsigned(inputs).min(end);
        self.is_playing = self.read < end;
    }
}
