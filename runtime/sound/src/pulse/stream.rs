//! A playback stream: asks the client for samples as its voice uses them up.

use core::time::Duration;

use super::spec::Spec;
use super::wire::{Event, Message, NONE, Seek};
use crate::{Format, Mixer, VoiceId};

/// Full volume. A volume's cube is the factor that it stands for.
pub const NORMAL_VOLUME: u32 = 1 << 16;

/// The sizes of a stream's buffer, which PulseAudio calls maxlength, tlength, prebuf and minreq.
#[derive(Clone, Copy)]
pub struct Buffer {
    capacity: i64,
    /// How full the server keeps it.
    target: i64,
    /// How full it must be to start. With zero the stream never stops, even when it is empty.
    threshold: i64,
    smallest_request: i64,
}

impl Buffer {
    const MOST_BYTES: u32 = 4 << 20;

    /// Takes a client's wishes, in bytes, and gives sizes in frames.
    pub fn new(wishes: [u32; 4], format: &Format) -> Self {
        let frames = |bytes: u32| i64::from(bytes) / format.frame_bytes() as i64;
        let lasting = |milliseconds: i64| i64::from(format.rate) * milliseconds / 1000;
        let capacity = frames(wishes[0].min(Self::MOST_BYTES)).max(2);
        let [_, target, threshold, request] = wishes.map(|it| (it != NONE).then(|| frames(it)));
        let target = target.unwrap_or(lasting(2000));
        let request = request.unwrap_or(lasting(20).min(target / 4));
        let smallest_request = request.max(lasting(5)).min(capacity / 2);
        // A translated guest pauses more often than a native one, so it may answer this late.
        let target = target.max(smallest_request + lasting(30)).min(capacity);
        let highest = target - smallest_request;
        let threshold = threshold.map_or(highest, |wish| wish.min(highest));
        Self { capacity, target, threshold, smallest_request }
    }
}

pub struct Stream {
    pub voice: VoiceId,
    pub spec: Spec,
    pub buffer: Buffer,
    pub volumes: Vec<u32>,
    pub is_muted: bool,
    pub is_corked: bool,
    /// It waits for the buffer to reach its threshold.
    pub is_filling: bool,
    /// The tag to answer once the buffer is empty.
    pub drain: Option<u32>,
    /// Frames that the client has been asked for and has not sent.
    requested: i64,
    /// Where the voice was when samples began to flow, if they still do.
    flowing_since: Option<i64>,
    /// The start of a frame.
    partial: Vec<u8>,
}

impl Stream {
    /// The reply to its creation asks for a full buffer.
    pub fn new(voice: VoiceId, spec: Spec, buffer: Buffer) -> Self {
        Self {
            voice,
            volumes: vec![NORMAL_VOLUME; spec.positions.len()],
            spec,
            buffer,
            is_muted: false,
            is_corked: false,
            is_filling: true,
            drain: None,
            requested: buffer.target,
            flowing_since: None,
            partial: Vec::new(),
        }
    }

    pub fn channel(&self) -> u32 {
        self.voice.0
    }

    fn bytes(&self, mixer: &Mixer, frames: i64) -> i64 {
        frames * mixer[self.voice].format().frame_bytes() as i64
    }

    /// The four sizes, in bytes.
    pub fn sizes(&self, mixer: &Mixer) -> [u32; 4] {
        let Buffer { capacity, target, threshold, smallest_request } = self.buffer;
        [capacity, target, threshold, smallest_request].map(|it| self.bytes(mixer, it) as u32)
    }

    pub fn write(&mut self, mixer: &mut Mixer, seek: Seek, bytes: &[u8], output: &mut Vec<u8>) {
        const EARLIEST: i64 = -(1 << 40);
        let voice = &mut mixer[self.voice];
        let size = voice.format().frame_bytes() as i64;
        let (read, written) = (voice.read_position(), voice.write_position());
        let (base, offset) = match seek {
            Seek::Relative(offset) => (written, offset),
            Seek::Absolute(offset) => (0, offset),
            Seek::FromRead(offset) => (read, offset),
            Seek::FromEnd(offset) => (written.max(read), offset),
        };
        let limit = (read + self.buffer.capacity).max(written);
        let position = base.saturating_add(offset / size).clamp(EARLIEST, limit);
        voice.seek(position);

        self.partial.extend(bytes);
        let frames = self.partial.len() as i64 / size;
        let fitting = frames.min(limit - position);
        voice.write(&self.partial[..(fitting * size) as usize]);
        self.partial.drain(..(frames * size) as usize);
        if fitting < frames {
            Message::event(Event::Overflow, self.channel()).send(output);
        }
        // The client counts only this kind of seek against what it was asked for.
        let skipped = if let Seek::Relative(_) = seek { position - written } else { 0 };
        self.requested = self.requested.saturating_sub(skipped + frames);
    }

    pub fn flush(&mut self, mixer: &mut Mixer) {
        let voice = &mut mixer[self.voice];
        voice.seek(voice.read_position());
        self.partial.clear();
    }

    /// Starts or stops the voice, and tells the client its news. Returns when there will be more.
    pub fn update(&mut self, mixer: &mut Mixer, output: &mut Vec<u8>) -> Option<Duration> {
        let (channel, buffer) = (self.channel(), self.buffer);
        let gain = self.gain(mixer[self.voice].format());
        let voice = &mut mixer[self.voice];
        let (read, queued) = (voice.read_position(), voice.queued());
        self.is_filling = (self.is_filling || queued <= 0) && queued.max(0) < buffer.threshold;
        voice.is_playing = !self.is_corked && !self.is_filling;
        voice.margin = (buffer.threshold > 0).then_some(0);
        voice.gain = gain;

        let is_flowing = voice.is_playing && queued > 0;
        let drain = self.drain.take_if(|_| queued <= 0);
        match (self.flowing_since, is_flowing) {
            (None, true) => Message::event(Event::Started, channel).send(output),
            (Some(_), false) if queued <= 0 && drain.is_none() => {
                Message::event(Event::Underflow, channel).send(output);
            }
            _ => {}
        }
        self.flowing_since = is_flowing.then(|| self.flowing_since.unwrap_or(read));
        drain.into_iter().for_each(|tag| Message::reply(tag).send(output));

        let mut missing = (buffer.target - queued).saturating_sub(self.requested);
        if missing >= if self.is_filling { 1 } else { buffer.smallest_request } {
            let frames = missing.min(buffer.capacity);
            Message::event(Event::Request, channel)
                .u32(self.bytes(mixer, frames) as u32)
                .send(output);
            self.requested += frames;
            missing -= frames;
        }
        let to_request = buffer.smallest_request.saturating_sub(missing);
        let to_news = if is_flowing { to_request.min(queued) } else { to_request };
        mixer.moment_of(self.voice, read.saturating_add(to_news))
    }

    /// Each side takes the loudest of the channels that it carries.
    fn gain(&self, format: &Format) -> [f32; 2] {
        [0, 1].map(|side| {
            let channels = format.channels.iter().zip(&self.volumes);
            let heard = channels.filter(|(placement, _)| placement.weights()[side] > 0.0);
            let volume = heard.map(|(_, volume)| *volume).max().filter(|_| !self.is_muted);
            let level = volume.unwrap_or(0) as f32 / NORMAL_VOLUME as f32;
            level * level * level
        })
    }

    /// Adds what a client works out its latency from. The sink itself has none.
    pub fn add_timing_to(&self, message: Message, mixer: &Mixer, dates: [Duration; 2]) -> Message {
        let voice = &mixer[self.voice];
        let flowed = self.flowing_since.map_or(0, |start| voice.read_position() - start);
        message
            .microseconds(0)
            .microseconds(0)
            .flag(self.flowing_since.is_some())
            .date(dates[0])
            .date(dates[1])
            .i64(self.bytes(mixer, voice.write_position()))
            .i64(self.bytes(mixer, voice.read_position()))
            .u64(self.bytes(mixer, (-voice.queued()).max(0)).cast_unsigned())
            .u64(self.bytes(mixer, flowed).cast_unsigned())
    }
}
