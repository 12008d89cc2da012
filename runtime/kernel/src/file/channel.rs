//! A one-way queue of bytes or messages: a pipe, or one direction of a socket.

use core::time::Duration;
use std::collections::VecDeque;
use std::sync::Arc;

use super::{CHUNK, Events, OpenFile, Patience, transfer};
use crate::errno::{Result, ensure};
use crate::memory::Buffers;
use crate::net::SocketAddress;
use crate::sync::Mutex;
use crate::wait::Waiter;
use crate::{Errno, Task, WaitQueue};

/// A write of up to this many bytes is never split.
const ATOMIC_WRITE: usize = 4096;
/// Bounds the memory that tiny messages take.
const MOST_PACKETS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    Stream,
    Messages,
}

#[derive(Clone, Default)]
pub struct Packet {
    pub bytes: Vec<u8>,
    /// Descriptors in flight, and what counts them against the limit on those.
    pub files: Option<(Vec<Arc<OpenFile>>, Arc<()>)>,
    pub sender: Option<SocketAddress>,
}

pub struct Channel {
    pub framing: Framing,
    capacity: usize,
    state: Mutex<State>,
    readable: WaitQueue,
    writable: WaitQueue,
    reminder: Mutex<Option<Reminder>>,
}

/// A writer that is to be called once a reader looks at the channel at that moment, or after it.
pub type Reminder = (Duration, Box<dyn FnOnce() + Send>);

#[derive(Default)]
struct State {
    packets: VecDeque<Packet>,
    /// How much of the first packet has been read.
    consumed: usize,
    unread: usize,
    is_closed: bool,
}

impl Channel {
    pub fn new(framing: Framing, capacity: usize) -> Arc<Self> {
        let (state, readable, writable, reminder) = Default::default();
        Arc::new(Self { framing, capacity, state, readable, writable, reminder })
    }

    pub fn unread(&self) -> usize {
        self.state.lock().unread
    }

    /// While a channel is closed, writes fail, and reads give end-of-file after what is left.
    pub fn set_closed(&self, is_closed: bool) {
        self.state.lock().is_closed = is_closed;
        self.readable.wake_all();
        self.writable.wake_all();
    }

    /// Closes the channel and drops what is in it, since nobody will read it.
    pub fn abandon(&self) {
        self.state.replace(State { is_closed: true, ..State::default() });
        self.set_closed(true);
    }

    pub fn set_reminder(&self, reminder: Reminder) {
        let moment = reminder.0;
        if self.reminder.replace(Some(reminder)).is_none_or(|(old, _)| moment < old) {
            self.readable.wake_all();
        }
    }

    fn watch_reading(&self, waiter: &mut Waiter) {
        let due = self.reminder.lock().take_if(|(moment, _)| *moment <= waiter.task.now());
        due.into_iter().for_each(|(_, writer)| writer());
        waiter.watch(&self.readable);
        waiter.wake_at(self.reminder.lock().as_ref().map(|(moment, _)| *moment));
    }

    /// `IN` if there is something to read, and `PEER_CLOSED` if no more will come.
    pub fn poll_reading(&self, waiter: &mut Waiter) -> Events {
        self.watch_reading(waiter);
        let state = self.state.lock();
        Events::IN.only_if(!state.packets.is_empty()) | Events::PEER_CLOSED.only_if(state.is_closed)
    }

    /// `OUT` if a write would make progress, and `ERROR` if it would fail.
    pub fn poll_writing(&self, waiter: &mut Waiter, interest: Events) -> Events {
        // A thread that waits only to read is not woken whenever its peer reads.
        if interest.intersects(Events::OUT) {
            waiter.watch(&self.writable);
        }
        let state = self.state.lock();
        Events::OUT.only_if(self.room(&state) >= ATOMIC_WRITE)
            | Events::ERROR.only_if(state.is_closed)
    }

    fn room(&self, state: &State) -> usize {
        if state.packets.len() >= MOST_PACKETS {
            0
        } else {
            self.capacity.saturating_sub(state.unread)
        }
    }

    pub fn push_unbounded(&self, packet: Packet) {
        let mut state = self.state.lock();
        if !state.is_closed && !packet.bytes.is_empty() {
            state.push(self.framing, packet);
            drop(state);
            self.readable.wake_all();
        }
    }

    /// Sends the bytes of `from`. What else `extras` holds goes with the first of them.
    pub fn send(
        &self,
        task: &Task,
        from: &Buffers,
        mut extras: Packet,
        patience: Patience,
    ) -> Result<usize> {
        let total = from.length();
        let mut push = |done: usize| {
            let mut bytes = from.gather(task, done, self.capacity.min(CHUNK))?;
            let splits = self.framing == Framing::Stream && total > ATOMIC_WRITE;
            let least = if splits { 1 } else { bytes.len().max(1) };
            patience.retry(task, |waiter| {
                waiter.watch(&self.writable);
                let mut state = self.state.lock();
                ensure(!state.is_closed, Errno::EPIPE)?;
                ensure(self.room(&state) >= least, Errno::EAGAIN)?;
                bytes.truncate(self.room(&state));
                let packet =
                    Packet { bytes: std::mem::take(&mut bytes), ..std::mem::take(&mut extras) };
                let length = packet.bytes.len();
                state.push(self.framing, packet);
                drop(state);
                self.readable.wake_all();
                Ok(length)
            })
        };
        match self.framing {
            Framing::Stream => transfer(total, push),
            Framing::Messages if total > self.capacity.min(CHUNK) => Err(Errno::EMSGSIZE),
            Framing::Messages => push(0),
        }
    }

    /// Takes a whole message, or up to `limit` bytes of a stream. At the end it is empty.
    pub fn receive(
        &self,
        task: &Task,
        limit: usize,
        peek: bool,
        patience: Patience,
    ) -> Result<Packet> {
        if limit == 0 && self.framing == Framing::Stream {
            return Ok(Packet::default());
        }
        patience.retry(task, |waiter| {
            self.watch_reading(waiter);
            let mut state = self.state.lock();
            let Some(first) = state.packets.front() else {
                return ensure(state.is_closed, Errno::EAGAIN).map(|()| Packet::default());
            };
            let packet = match self.framing {
                Framing::Messages => first.clone(),
                Framing::Stream => state.peek_stream(limit),
            };
            if !peek {
                state.consume(packet.bytes.len());
                drop(state);
                self.writable.wake_all();
            }
            Ok(packet)
        })
    }
}

impl State {
    fn push(&mut self, framing: Framing, packet: Packet) {
        self.unread += packet.bytes.len();
        let merges = framing == Framing::Stream && packet.files.is_none();
        match self.packets.back_mut() {
            Some(last) if merges && last.files.is_none() && last.bytes.len() < ATOMIC_WRITE => {
                last.bytes.extend(packet.bytes);
            }
            _ => self.packets.push_back(packet),
        }
    }

    /// Joins packets, up to and including the first that carries descriptors.
    fn peek_stream(&self, limit: usize) -> Packet {
        let mut joined = Packet::default();
        let mut skip = self.consumed;
        for packet in &self.packets {
            let rest = &packet.bytes[std::mem::take(&mut skip)..];
            joined.bytes.extend(&rest[..rest.len().min(limit - joined.bytes.len())]);
            joined.files = packet.files.clone();
            if joined.files.is_some() || joined.bytes.len() == limit {
                break;
            }
        }
        joined
    }

    fn consume(&mut self, length: usize) {
        self.unread -= length;
        self.consumed += length;
        while let Some(first) = self.packets.front_mut() {
            // The reader has its own references to these.
            first.files = None;
            let Some(beyond) = self.consumed.checked_sub(first.bytes.len()) else { break };
            self.packets.pop_front();
            self.consumed = beyond;
            if beyond == 0 {
                break;
            }
        }
    }
}
