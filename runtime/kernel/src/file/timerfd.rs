//! `timerfd`: a timer whose expirations are read.

use std::sync::{Arc, MutexGuard};

use super::{Events, FileOps, OpenFile};
use crate::errno::{Result, ensure};
use crate::memory::Buffers;
use crate::sync::Mutex;
use crate::time::{Clocks, Countdown, TimeBase};
use crate::wait::Waiter;
use crate::{Errno, Task, WaitQueue};

pub struct TimerFd {
    pub base: TimeBase,
    clocks: Arc<Clocks>,
    state: Mutex<State>,
    changed: WaitQueue,
}

#[derive(Default)]
struct State {
    countdown: Countdown,
    unread: u64,
}

impl TimerFd {
    pub fn new(clocks: Arc<Clocks>, base: TimeBase) -> Self {
        Self { base, clocks, state: Mutex::default(), changed: WaitQueue::default() }
    }

    pub fn countdown(&self) -> Countdown {
        self.current().countdown
    }

    /// Returns the old setting.
    pub fn set(&self, countdown: Countdown) -> Countdown {
        let old = std::mem::replace(&mut *self.current(), State { countdown, unread: 0 });
        self.changed.wake_all();
        old.countdown
    }

    /// The state, with the expirations up to now counted.
    fn current(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        let expirations = state.countdown.expire(self.clocks.monotonic());
        if expirations > 0 {
            state.unread = state.unread.saturating_add(expirations);
            self.changed.wake_all();
        }
        state
    }
}

impl FileOps for TimerFd {
    fn read(&self, task: &Task, file: &OpenFile, into: &Buffers) -> Result<usize> {
        ensure(into.length() >= 8, Errno::EINVAL)?;
        let expirations = file.patience().retry(task, |waiter| {
            self.poll(waiter, Events::IN);
            let unread = std::mem::take(&mut self.state.lock().unread);
            ensure(unread > 0, Errno::EAGAIN).map(|()| unread)
        })?;
        into.scatter(task, 0, &expirations.to_le_bytes()).map(|()| 8)
    }

    fn poll(&self, waiter: &mut Waiter, _: Events) -> Events {
        let state = self.current();
        waiter.watch(&self.changed);
        waiter.wake_at(state.countdown.deadline);
        Events::IN.only_if(state.unread > 0)
    }
}
