//! `signalfd`: the reader's pending signals, as a file.

use zerocopy::IntoBytes;

use super::{Events, FileOps, OpenFile, Patience, transfer};
use crate::errno::{Result, ensure};
use crate::memory::Buffers;
use crate::signal::{AtomicSignalSet, SignalInfo};
use crate::wait::Waiter;
use crate::{Errno, Task};

const RECORD_SIZE: usize = size_of::<SignalInfo>();

#[derive(Default)]
pub struct SignalFd {
    pub wanted: AtomicSignalSet,
}

impl FileOps for SignalFd {
    fn read(&self, task: &Task, file: &OpenFile, into: &Buffers) -> Result<usize> {
        ensure(into.length() >= RECORD_SIZE, Errno::EINVAL)?;
        transfer(into.length() / RECORD_SIZE * RECORD_SIZE, |done| {
            let patience = if done == 0 { file.patience() } else { Patience::None };
            let info = patience.retry(task, |waiter| {
                waiter.watch(&task.process.signalled);
                task.take_signal(self.wanted.get()).ok_or(Errno::EAGAIN)
            })?;
            into.scatter(task, done, info.flattened().as_bytes()).map(|()| RECORD_SIZE)
        })
    }

    fn poll(&self, waiter: &mut Waiter, _: Events) -> Events {
        let task = waiter.task;
        waiter.watch(&task.process.signalled);
        Events::IN.only_if(!(task.pending_signals() & self.wanted.get()).is_empty())
    }
}
