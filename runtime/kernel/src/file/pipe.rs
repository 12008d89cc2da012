//! Pipes, with or without a name. A named pipe joins guest processes only.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::{
    Channel, Events, FileOps, Framing, O_ACCMODE, O_NONBLOCK, O_RDONLY, O_WRONLY, OpenFile, Packet,
};
use crate::errno::{Result, ensure};
use crate::fs::{FileId, Kind};
use crate::kernel::System;
use crate::memory::Buffers;
use crate::sync::Mutex;
use crate::wait::Waiter;
use crate::{Errno, Signal, Task, WaitQueue};

pub const PIPE_CAPACITY: usize = 64 << 10;

struct Pipe {
    channel: Arc<Channel>,
    ends: Mutex<Ends>,
    opened: WaitQueue,
}

#[derive(Clone, Copy, Default)]
struct Ends {
    readers: usize,
    writers: usize,
    /// How many there have ever been, since one may open and close while another sleeps.
    readers_ever: u64,
    writers_ever: u64,
}

pub struct PipeEnd {
    pipe: Arc<Pipe>,
    reads: bool,
    writes: bool,
}

/// The named pipes that are open.
#[derive(Default)]
pub struct NamedPipes(Mutex<BTreeMap<FileId, Weak<Pipe>>>);

/// Makes a pipe, and returns the end to read and the end to write.
pub fn pipe(system: &System, flags: u32) -> [Arc<OpenFile>; 2] {
    let pipe = Pipe::new();
    let [reading, writing] = [O_RDONLY, O_WRONLY].map(|access| access | (flags & O_NONBLOCK));
    let read = OpenFile::anonymous(system, pipe.open(reading), Kind::Fifo, reading);
    let end = Box::new(pipe.open(writing));
    let write = OpenFile::new(end, writing, read.path.clone(), read.metadata, true);
    [read, write]
}

impl NamedPipes {
    /// Opens one end, and waits for the other unless `flags` says not to.
    pub(super) fn open(&self, task: &Task, id: FileId, flags: u32) -> Result<PipeEnd> {
        let mut pipes = self.0.lock();
        pipes.retain(|_, pipe| pipe.strong_count() > 0);
        let pipe = pipes.get(&id).and_then(Weak::upgrade).unwrap_or_else(Pipe::new);
        pipes.insert(id, Arc::downgrade(&pipe));
        drop(pipes);

        let before = pipe.ends.get();
        if flags & O_NONBLOCK != 0 {
            ensure(flags & O_ACCMODE != O_WRONLY || before.readers > 0, Errno::ENXIO)?;
            return Ok(pipe.open(flags));
        }
        let end = pipe.open(flags);
        task.wait(None, |waiter| {
            waiter.watch(&pipe.opened);
            let now = pipe.ends.get();
            let has_reader = before.readers > 0 || now.readers_ever > before.readers_ever;
            let has_writer = before.writers > 0 || now.writers_ever > before.writers_ever;
            (has_reader && has_writer).then_some(())
        })?;
        Ok(end)
    }
}

impl Pipe {
    fn new() -> Arc<Self> {
        let channel = Channel::new(Framing::Stream, PIPE_CAPACITY);
        Arc::new(Self { channel, ends: Mutex::default(), opened: WaitQueue::default() })
    }

    fn open(self: &Arc<Self>, flags: u32) -> PipeEnd {
        let (reads, writes) = (flags & O_ACCMODE != O_WRONLY, flags & O_ACCMODE != O_RDONLY);
        self.count(|ends| {
            ends.readers += usize::from(reads);
            ends.writers += usize::from(writes);
            ends.readers_ever += u64::from(reads);
            ends.writers_ever += u64::from(writes);
        });
        self.opened.wake_all();
        PipeEnd { pipe: self.clone(), reads, writes }
    }

    fn count(&self, change: impl FnOnce(&mut Ends)) {
        let mut ends = self.ends.lock();
        change(&mut ends);
        self.channel.set_closed(ends.readers == 0 || ends.writers == 0);
    }
}

impl FileOps for PipeEnd {
    fn read(&self, task: &Task, file: &OpenFile, into: &Buffers) -> Result<usize> {
        let packet = self.pipe.channel.receive(task, into.length(), false, file.patience())?;
        into.scatter(task, 0, &packet.bytes).map(|()| packet.bytes.len())
    }

    fn write(&self, task: &Task, file: &OpenFile, from: &Buffers) -> Result<usize> {
        let written = self.pipe.channel.send(task, from, Packet::default(), file.patience());
        if written == Err(Errno::EPIPE) {
            task.raise(Signal::PIPE);
        }
        written
    }

    fn poll(&self, waiter: &mut Waiter, _: Events) -> Events {
        let Pipe { channel, ends, .. } = &*self.pipe;
        let mut events = Events::NONE;
        if self.reads {
            let reading = channel.poll_reading(waiter);
            let has_ended = reading.intersects(Events::PEER_CLOSED) && ends.get().writers_ever > 0;
            events = (reading & Events::IN) | Events::HANG_UP.only_if(has_ended);
        }
        if self.writes { events | channel.poll_writing(waiter, Events::OUT) } else { events }
    }

    fn available(&self) -> Result<usize> {
        Ok(self.pipe.channel.unread())
    }
}

impl Drop for PipeEnd {
    fn drop(&mut self) {
        self.pipe.count(|ends| {
            ends.readers -= usize::from(self.reads);
            ends.writers -= usize::from(self.writes);
        });
    }
}
