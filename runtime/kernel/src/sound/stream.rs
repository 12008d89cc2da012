//! The states that an ALSA stream goes through, on a voice of the mixer.

use core::time::Duration;

use gex_sound::{Mixer, Voice, VoiceId};

use super::buffers::Ring;
use super::parameters::Setup;
use crate::errno::{Result, ensure};
use crate::{Errno, Task};

/// The values are Linux's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Open = 0,
    Setup = 1,
    Prepared = 2,
    Running = 3,
    Underrun = 4,
    Draining = 5,
    Paused = 6,
}

/// Sizes and positions are in frames.
pub struct Stream {
    pub voice: VoiceId,
    pub state: State,
    /// It means nothing while the state is `Open`.
    pub setup: Setup,
    pub ring: Option<Ring>,
    /// How much room there must be for a writer to be woken.
    pub room_to_wake: i64,
    /// How much must be queued for it to start by itself.
    pub queued_to_start: i64,
    /// How much room counts as an underrun.
    pub room_to_stop: i64,
    /// When it was last started, stopped or paused.
    pub triggered: Duration,
    pub stamps_monotonic: bool,
}

impl Stream {
    pub fn new(mixer: &mut Mixer) -> Result<Self> {
        let setup = Setup {
            format: Default::default(),
            is_interleaved: true,
            is_mapped: false,
            period: 1,
            buffer: 1,
        };
        Ok(Self {
            voice: mixer.add(Voice::new(setup.format.clone())).ok_or(Errno::EBUSY)?,
            state: State::Open,
            setup,
            ring: None,
            room_to_wake: 1,
            queued_to_start: 1,
            room_to_stop: 1,
            triggered: Duration::ZERO,
            stamps_monotonic: false,
        })
    }

    /// Notices that the voice has run out.
    pub fn settle(&mut self, mixer: &Mixer) {
        self.state = match (self.state, mixer[self.voice].is_playing) {
            (State::Running, false) => State::Underrun,
            (State::Draining, false) => State::Setup,
            (state, _) => state,
        };
    }

    /// Makes the voice do what the state asks for.
    pub fn enter(&mut self, mixer: &mut Mixer, state: State) {
        self.state = state;
        let voice = &mut mixer[self.voice];
        voice.is_playing = matches!(state, State::Running | State::Draining);
        let margin =
            if state == State::Draining { 0 } else { self.room_to_stop - self.setup.buffer };
        voice.margin = Some(margin);
    }

    pub fn expect(&self, states: &[State]) -> Result<()> {
        ensure(states.contains(&self.state), Errno::EBADFD)
    }

    /// Fails unless its positions mean something.
    pub fn check_active(&self) -> Result<()> {
        ensure(self.state != State::Underrun, Errno::EPIPE)?;
        self.expect(&[State::Prepared, State::Running, State::Paused, State::Draining])
    }

    /// Where programs take positions to wrap, which no run lives to see.
    pub fn boundary(&self) -> i64 {
        self.setup.buffer << (self.setup.buffer.leading_zeros() - 1)
    }

    pub fn room(&self, mixer: &Mixer) -> i64 {
        self.setup.buffer - mixer[self.voice].queued()
    }

    /// When there will be this much room. As with a real card, that is at the end of a period.
    pub fn moment_of_room(&self, mixer: &Mixer, room: i64) -> Option<Duration> {
        const NEVER: i64 = 1 << 60;
        let Setup { period, buffer, .. } = self.setup;
        let position = mixer[self.voice].write_position() - buffer + room.min(NEVER);
        mixer.moment_of(self.voice, (position + period - 1).div_euclid(period) * period)
    }

    pub fn configure(&mut self, mixer: &mut Mixer, setup: Setup, ring: Option<Ring>) {
        (self.room_to_wake, self.queued_to_start, self.room_to_stop) =
            (setup.period, 1, setup.buffer);
        (self.setup, self.ring) = (setup, ring);
        self.restart(mixer, State::Setup);
    }

    pub fn restart(&mut self, mixer: &mut Mixer, state: State) {
        mixer[self.voice] = Voice::new(self.setup.format.clone());
        self.enter(mixer, state);
    }

    pub fn start(&mut self, mixer: &mut Mixer) -> Result<()> {
        self.expect(&[State::Prepared])?;
        let never_stops = self.room_to_stop >= self.boundary();
        ensure(mixer[self.voice].queued() > 0 || never_stops, Errno::EPIPE)?;
        self.enter(mixer, State::Running);
        Ok(())
    }

    pub fn begin_draining(&mut self, mixer: &mut Mixer) -> Result<()> {
        ensure(self.state != State::Open, Errno::EBADFD)?;
        let has_more = self.check_active().is_ok() && mixer[self.voice].queued() > 0;
        self.enter(mixer, if has_more { State::Draining } else { State::Setup });
        Ok(())
    }

    /// Moves the write position. Going forward, it queues what is in the ring, or else silence.
    pub fn seek(&self, task: &Task, mixer: &mut Mixer, position: i64) -> Result<()> {
        let voice = &mut mixer[self.voice];
        ensure((0..=voice.read_position() + self.setup.buffer).contains(&position), Errno::EINVAL)?;
        let start = voice.write_position().max(voice.read_position()).min(position);
        match &self.ring {
            Some(ring) if start < position => {
                let frames = ring.read(task, &self.setup, start, (position - start) as usize)?;
                voice.seek(start);
                voice.write(&frames);
            }
            _ => voice.seek(position),
        }
        Ok(())
    }

    /// Queues as many as it can of `frames`, which `read` gives the bytes of. Says how many.
    pub fn write(
        &mut self,
        mixer: &mut Mixer,
        frames: usize,
        read: impl FnOnce(&Setup, usize) -> Result<Vec<u8>>,
    ) -> Result<usize> {
        self.check_active()?;
        ensure(self.state != State::Draining, Errno::EBADFD)?;
        let count = frames.min(self.room(mixer).clamp(0, self.setup.buffer) as usize);
        ensure(count > 0, Errno::EAGAIN)?;
        mixer[self.voice].write(&read(&self.setup, count)?);
        if self.state == State::Prepared && mixer[self.voice].queued() >= self.queued_to_start {
            self.enter(mixer, State::Running);
        }
        Ok(count)
    }
}
