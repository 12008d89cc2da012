//! Pipes.

use std::sync::Arc;

use super::{Channel, Events, FileOps, Framing, O_NONBLOCK, O_RDONLY, O_WRONLY, OpenFile, Packet};
use crate::errno::Result;
use crate::fs::Kind;
use crate::kernel::System;
use crate::memory::Buffers;
use crate::wait::Waiter;
use crate::{Errno, Signal, Task};

const CAPACITY: usize = 64 << 10;

struct ReadEnd(Arc<Channel>);
struct WriteEnd(Arc<Channel>);

/// Makes a pipe, and returns the end to read and the end to write.
pub fn pipe(system: &System, flags: u32) -> [Arc<OpenFile>; 2] {
    let channel = Channel::new(Framing::Stream, CAPACITY);
    let flags = flags & O_NONBLOCK;
    let read = OpenFile::anonymous(system, ReadEnd(channel.clone()), Kind::Fifo, O_RDONLY | flags);
    let write =
        OpenFile::new(WriteEnd(channel), O_WRONLY | flags, read.path.clone(), read.metadata, true);
    [read, write]
}

impl FileOps for ReadEnd {
    fn read(&self, task: &Task, file: &OpenFile, into: &Buffers) -> Result<usize> {
        let Packet { bytes, .. } = self.0.receive(task, into.length(), false, file.patience())?;
        into.scatter(task, 0, &bytes).map(|()| bytes.len())
    }

    fn poll(&self, waiter: &mut Waiter, _: Events) -> Events {
        let events = self.0.poll_reading(waiter);
        (events & Events::IN) | Events::HANG_UP.only_if(events.intersects(Events::PEER_CLOSED))
    }

    fn available(&self) -> Result<usize> {
        Ok(self.0.unread())
    }
}

impl Drop for ReadEnd {
    fn drop(&mut self) {
        self.0.close_reading();
    }
}

impl FileOps for WriteEnd {
    fn write(&self, task: &Task, file: &OpenFile, from: &Buffers) -> Result<usize> {
        let written = self.0.send(task, from, Packet::default(), file.patience());
        if written == Err(Errno::EPIPE) {
            task.raise(Signal::PIPE);
        }
        written
    }

    fn poll(&self, waiter: &mut Waiter, _: Events) -> Events {
        self.0.poll_writing(waiter, Events::OUT)
    }

    fn available(&self) -> Result<usize> {
        Ok(self.0.unread())
    }
}

impl Drop for WriteEnd {
    fn drop(&mut self) {
        self.0.close_writing();
    }
}
