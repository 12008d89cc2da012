//! `eventfd`: a counter that can be waited on.

use super::{Events, FileOps, OpenFile};
use crate::errno::{Result, ensure};
use crate::memory::Buffers;
use crate::sync::Mutex;
use crate::wait::Waiter;
use crate::{Errno, Task, WaitQueue};

pub struct EventFd {
    count: Mutex<u64>,
    is_semaphore: bool,
    raised: WaitQueue,
    lowered: WaitQueue,
}

impl EventFd {
    pub fn new(count: u64, is_semaphore: bool) -> Self {
        let (raised, lowered) = Default::default();
        Self { count: Mutex::new(count), is_semaphore, raised, lowered }
    }
}

impl FileOps for EventFd {
    fn read(&self, task: &Task, file: &OpenFile, into: &Buffers) -> Result<usize> {
        ensure(into.length() >= 8, Errno::EINVAL)?;
        let taken = file.patience().retry(task, |waiter| {
            waiter.watch(&self.raised);
            let mut count = self.count.lock();
            ensure(*count > 0, Errno::EAGAIN)?;
            let taken = if self.is_semaphore { 1 } else { *count };
            *count -= taken;
            Ok(taken)
        })?;
        self.lowered.wake_all();
        into.scatter(task, 0, &taken.to_le_bytes()).map(|()| 8)
    }

    fn write(&self, task: &Task, file: &OpenFile, from: &Buffers) -> Result<usize> {
        let added = from.gather(task, 0, 8)?.try_into().map_err(|_| Errno::EINVAL)?;
        let added = u64::from_le_bytes(added);
        ensure(added != u64::MAX, Errno::EINVAL)?;
        file.patience().retry(task, |waiter| {
            waiter.watch(&self.lowered);
            let mut count = self.count.lock();
            ensure(added < u64::MAX - *count, Errno::EAGAIN).map(|()| *count += added)
        })?;
        self.raised.wake_all();
        Ok(8)
    }

    fn poll(&self, waiter: &mut Waiter, interest: Events) -> Events {
        waiter.watch(&self.raised);
        if interest.intersects(Events::OUT) {
            waiter.watch(&self.lowered);
        }
        let count = self.count.get();
        Events::IN.only_if(count > 0) | Events::OUT.only_if(count < u64::MAX - 1)
    }
}
