//! `/dev/snd/pcmC0D0p`: the calls that play a stream. Each open file has a voice of its own.

use core::time::Duration;
use std::sync::Arc;

use gex_sound::Mixer;
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::buffers::{ChannelInfo, Ring, read_written};
use super::control::PcmInfo;
use super::parameters::{Parameters, Setup};
use super::stream::{State, Stream};
use super::{SoundCard, split_request};
use crate::errno::{Result, ensure};
use crate::file::{Events, FileOps, OpenFile, transfer};
use crate::fs::FileData;
use crate::memory::{Address, Ptr};
use crate::sync::Mutex;
use crate::time::Timespec;
use crate::wait::Waiter;
use crate::{Errno, Task, WaitQueue};

const PROTOCOL_VERSION: u32 = 0x02_00_0c;

const VERSION: u8 = 0x00;
const INFO: u8 = 0x01;
const SET_STAMP_CLOCK: u8 = 0x03;
const REFINE: u8 = 0x10;
const SET_HARDWARE: u8 = 0x11;
const FREE_HARDWARE: u8 = 0x12;
const SET_SOFTWARE: u8 = 0x13;
const STATUS: u8 = 0x20;
const DELAY: u8 = 0x21;
const SYNC_HARDWARE: u8 = 0x22;
const SYNC_POINTERS: u8 = 0x23;
const CHANNEL_INFO: u8 = 0x32;
const PREPARE: u8 = 0x40;
const RESET: u8 = 0x41;
const START: u8 = 0x42;
const DROP: u8 = 0x43;
const DRAIN: u8 = 0x44;
const PAUSE: u8 = 0x45;
const REWIND: u8 = 0x46;
const RESUME: u8 = 0x47;
const UNDERRUN: u8 = 0x48;
const FORWARD: u8 = 0x49;
const WRITE_INTERLEAVED: u8 = 0x50;
const WRITE_PLANAR: u8 = 0x52;

/// `struct snd_pcm_sw_params`, without its reserved end.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Thresholds {
    unused: [u32; 4],
    room_to_wake: u64,
    alignment: u64,
    queued_to_start: u64,
    room_to_stop: u64,
    silence: [u64; 2],
    boundary: i64,
    version: u32,
    stamp_clock: u32,
}

/// `struct snd_pcm_status`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Status {
    state: u64,
    triggered: Timespec,
    now: Timespec,
    written: i64,
    read: i64,
    delay: i64,
    room: i64,
    most_room: i64,
    rest: [u64; 9],
}

/// `struct snd_pcm_sync_ptr`, without its reserved end.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Pointers {
    flags: [u32; 2],
    state: u64,
    read: i64,
    now: Timespec,
    rest_of_status: [u64; 4],
    written: i64,
    room_to_wake: i64,
}

/// `struct snd_xferi` or `struct snd_xfern`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Transfer {
    done: u64,
    /// The frames, or else an address for each channel.
    samples: Address,
    frames: u64,
}

pub struct Pcm {
    card: SoundCard,
    stream: Mutex<Stream>,
    /// For what a call changes. What time changes is waited for by its moment.
    changed: WaitQueue,
}

impl Pcm {
    pub fn open(card: SoundCard) -> Result<Self> {
        let stream = Mutex::new(Stream::new(&mut card.mixer())?);
        Ok(Self { card, stream, changed: WaitQueue::default() })
    }

    /// Acts on the stream as it is now.
    fn with<T>(&self, action: impl FnOnce(&mut Stream, &mut Mixer) -> T) -> T {
        let (mut stream, mut mixer) = (self.stream.lock(), self.card.mixer());
        stream.settle(&mixer);
        let signs = |stream: &Stream, mixer: &Mixer| {
            (stream.state, stream.room_to_wake, stream.room_to_stop, stream.room(mixer))
        };
        let before = signs(&stream, &mixer);
        let result = action(&mut stream, &mut mixer);
        if stream.state != before.0 {
            stream.triggered = self.card.clocks.monotonic();
        }
        if signs(&stream, &mixer) != before {
            self.changed.wake_all();
        }
        result
    }

    /// A moment, on the clock that the program has chosen.
    fn stamp(&self, stream: &Stream, moment: Duration) -> Timespec {
        let clocks = &self.card.clocks;
        let boot = || clocks.realtime().saturating_sub(clocks.monotonic());
        if stream.stamps_monotonic { moment } else { boot() + moment }.into()
    }

    fn status(&self, task: &Task, stream: &Stream, mixer: &Mixer) -> Status {
        let (voice, room) = (&mixer[stream.voice], stream.room(mixer));
        Status {
            state: stream.state as u64,
            triggered: self.stamp(stream, stream.triggered),
            now: self.stamp(stream, task.now()),
            written: voice.write_position(),
            read: voice.read_position(),
            delay: if voice.is_playing { voice.queued() } else { 0 },
            room,
            most_room: room,
            ..Status::new_zeroed()
        }
    }

    /// What libasound calls in place of the status and control pages, which it cannot map.
    fn sync_pointers(&self, task: &Task, pointer: Ptr<Pointers>) -> Result<()> {
        let asked = pointer.read(task)?;
        let [checks_state, keeps_written, keeps_room] =
            [1, 2, 4].map(|it| asked.flags[0] & it != 0);
        let answer = self.with(|stream, mixer| {
            if checks_state {
                stream.check_active()?;
            }
            if !keeps_written {
                stream.seek(task, mixer, asked.written)?;
            }
            if !keeps_room {
                stream.room_to_wake = asked.room_to_wake.max(1);
            }
            let Status { state, read, now, written, .. } = self.status(task, stream, mixer);
            let room_to_wake = stream.room_to_wake;
            Ok(Pointers { state, read, now, written, room_to_wake, ..asked })
        });
        answer.and_then(|answer| pointer.write(task, &answer))
    }

    fn write(&self, task: &Task, file: &OpenFile, call: u8, pointer: Ptr<Transfer>) -> Result<()> {
        let Transfer { samples, frames, .. } = pointer.read(task)?;
        let attempt = |waiter: &mut Waiter, done: usize| {
            waiter.watch(&self.changed);
            self.with(|stream, mixer| {
                ensure(stream.setup.is_interleaved == (call == WRITE_INTERLEAVED), Errno::EINVAL)?;
                let left = frames as usize - done;
                let read = |setup: &Setup, count| read_written(task, setup, samples, done, count);
                let written = stream.write(mixer, left, read);
                let wanted = stream.room_to_wake.min(left.min(stream.setup.buffer as usize) as i64);
                waiter.wake_at(stream.moment_of_room(mixer, wanted));
                written
            })
        };
        let done = transfer(frames as usize, |done| {
            file.patience().retry(task, |waiter| attempt(waiter, done))
        })?;
        pointer.write(task, &Transfer { done: done as u64, samples, frames })
    }

    fn drain(&self, task: &Task, file: &OpenFile) -> Result<()> {
        self.with(Stream::begin_draining)?;
        file.patience().retry(task, |waiter| {
            waiter.watch(&self.changed);
            self.with(|stream, mixer| {
                waiter.wake_at(mixer.moment_of(stream.voice, i64::MAX));
                ensure(stream.state != State::Draining, Errno::EAGAIN)
            })
        })
    }
}

fn set_thresholds(stream: &mut Stream, mixer: &mut Mixer, asked: &mut Thresholds) -> Result<()> {
    ensure(stream.state != State::Open, Errno::EBADFD)?;
    ensure(asked.room_to_wake > 0, Errno::EINVAL)?;
    let wishes = [asked.room_to_wake, asked.queued_to_start, asked.room_to_stop];
    [stream.room_to_wake, stream.queued_to_start, stream.room_to_stop] =
        wishes.map(|frames| frames.try_into().unwrap_or(i64::MAX));
    if asked.version >= PROTOCOL_VERSION {
        stream.stamps_monotonic = asked.stamp_clock != 0;
    }
    asked.boundary = stream.boundary();
    stream.enter(mixer, stream.state);
    Ok(())
}

/// Moves the write position by up to `frames`, and says how far it went.
fn shift(
    task: &Task,
    stream: &Stream,
    mixer: &mut Mixer,
    frames: u64,
    is_forward: bool,
) -> Result<u64> {
    stream.check_active()?;
    let most = if is_forward { stream.room(mixer) } else { mixer[stream.voice].queued() };
    let moved = frames.min(most.max(0).cast_unsigned()).cast_signed();
    let position = mixer[stream.voice].write_position() + if is_forward { moved } else { -moved };
    stream.seek(task, mixer, position).map(|()| moved.cast_unsigned())
}

/// Carries out a call that takes no address.
fn command(stream: &mut Stream, mixer: &mut Mixer, call: u8, is_on: bool) -> Result<()> {
    use State::*;
    let (from, to): (&[_], _) = match call {
        START => return stream.start(mixer),
        SYNC_HARDWARE => return stream.check_active(),
        PREPARE => {
            ensure(stream.state != Open, Errno::EBADFD)?;
            ensure(!mixer[stream.voice].is_playing, Errno::EBUSY)?;
            stream.restart(mixer, Prepared);
            return Ok(());
        }
        FREE_HARDWARE => (&[Setup, Prepared], Open),
        DROP => (&[Setup, Prepared, Running, Underrun, Draining, Paused], Setup),
        PAUSE if is_on => (&[Running], Paused),
        PAUSE => (&[Paused], Running),
        UNDERRUN => (&[Running, Underrun], Underrun),
        RESUME => return Err(Errno::ENOSYS),
        _ => return Err(Errno::ENOTTY),
    };
    stream.expect(from).map(|()| stream.enter(mixer, to))
}

impl FileOps for Pcm {
    fn poll(&self, waiter: &mut Waiter, _: Events) -> Events {
        waiter.watch(&self.changed);
        self.with(|stream, mixer| match stream.state {
            State::Prepared | State::Running | State::Paused => {
                let is_ready = stream.room(mixer) >= stream.room_to_wake;
                if !is_ready {
                    waiter.wake_at(stream.moment_of_room(mixer, stream.room_to_wake));
                }
                Events::OUT.only_if(is_ready)
            }
            State::Draining => {
                waiter.wake_at(mixer.moment_of(stream.voice, i64::MAX));
                Events::NONE
            }
            State::Open | State::Setup | State::Underrun => Events::OUT | Events::ERROR,
        })
    }

    fn mapped_at(&self, offset: u64) -> Option<Arc<dyn FileData>> {
        self.stream.lock().ring.as_ref().filter(|_| offset == 0).map(|ring| ring.0.clone())
    }

    fn ioctl(&self, task: &Task, file: &OpenFile, request: u32, argument: Address) -> Result<()> {
        let (b'A', call) = split_request(request) else { return Err(Errno::ENOTTY) };
        match call {
            VERSION => argument.cast().write(task, &PROTOCOL_VERSION),
            INFO => argument.cast().write(task, &PcmInfo::of_playback()),
            SET_STAMP_CLOCK => {
                self.stream.lock().stamps_monotonic = argument.cast::<u32>().read(task)? != 0;
                Ok(())
            }
            REFINE => edit(task, argument, Parameters::refine),
            SET_HARDWARE => edit(task, argument, |parameters: &mut Parameters| {
                let setup = parameters.choose()?;
                let ring = setup.is_mapped.then(|| Ring::new(task, &setup)).transpose()?;
                self.with(|stream, mixer| {
                    stream.expect(&[State::Open, State::Setup, State::Prepared])?;
                    stream.configure(mixer, setup, ring);
                    Ok(())
                })
            }),
            SET_SOFTWARE => edit(task, argument, |asked| {
                self.with(|stream, mixer| set_thresholds(stream, mixer, asked))
            }),
            STATUS => {
                argument.cast().write(task, &self.with(|it, mixer| self.status(task, it, mixer)))
            }
            DELAY => {
                let delay =
                    self.with(|it, mixer| it.check_active().map(|()| mixer[it.voice].queued()));
                argument.cast().write(task, &delay?)
            }
            CHANNEL_INFO => {
                edit(task, argument, |info: &mut ChannelInfo| info.fill(&self.stream.lock().setup))
            }
            RESET => self.with(|it, mixer| shift(task, it, mixer, u64::MAX, false).map(drop)),
            SYNC_POINTERS => self.sync_pointers(task, argument.cast()),
            REWIND | FORWARD => edit(task, argument, |frames: &mut u64| {
                *frames =
                    self.with(|it, mixer| shift(task, it, mixer, *frames, call == FORWARD))?;
                Ok(())
            }),
            WRITE_INTERLEAVED | WRITE_PLANAR => self.write(task, file, call, argument.cast()),
            DRAIN => self.drain(task, file),
            _ => self.with(|stream, mixer| command(stream, mixer, call, argument.0 as u32 != 0)),
        }
    }
}

/// Reads an argument, changes it and writes it back.
fn edit<T: FromBytes + IntoBytes + Immutable>(
    task: &Task,
    argument: Address,
    change: impl FnOnce(&mut T) -> Result<()>,
) -> Result<()> {
    let mut value = argument.cast().read(task)?;
    change(&mut value).and_then(|()| argument.cast().write(task, &value))
}

impl Drop for Pcm {
    fn drop(&mut self) {
        let voice = self.stream.lock().voice;
        self.card.mixer().remove(voice);
    }
}
