//! Waiting: every blocking syscall is a condition that [`Task::wait`] retries after each wake.

use core::time::Duration;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use crate::errno::Result;
use crate::process::Thread;
use crate::sync::Mutex;
use crate::{Errno, Task};

/// The threads to wake when something changes. Clones share the queue.
#[derive(Clone, Default)]
pub struct WaitQueue(Arc<Mutex<Watchers>>);

#[derive(Default)]
struct Watchers {
    threads: Vec<Arc<Thread>>,
    wakes: u64,
}

impl WaitQueue {
    pub fn wake_all(&self) {
        let mut watchers = self.0.lock();
        watchers.wakes += 1;
        for thread in watchers.threads.drain(..) {
            thread.wake();
        }
    }
}

/// Collects what may change the answer of a condition. A condition watches first and then looks,
/// so that no change is missed.
pub struct Waiter<'a> {
    pub task: &'a Task,
    /// Not so for a look that no sleep will follow.
    may_sleep: bool,
    queues: Vec<WaitQueue>,
    deadline: Option<Duration>,
    /// Grows with each event of whatever was watched. Edge-triggered `epoll` compares it.
    pub activity: u64,
}

impl<'a> Waiter<'a> {
    pub fn glance(task: &'a Task) -> Self {
        Self { task, may_sleep: false, queues: Vec::new(), deadline: None, activity: 0 }
    }

    fn sleeper(task: &'a Task) -> Self {
        Self { task, may_sleep: true, queues: Vec::new(), deadline: None, activity: 0 }
    }

    pub fn watch(&mut self, queue: &WaitQueue) {
        let mut watchers = queue.0.lock();
        self.activity += watchers.wakes;
        if self.may_sleep {
            watchers.threads.push(self.task.thread.clone());
            self.queues.push(queue.clone());
        }
    }

    /// Asks for another look no later than `moment`.
    pub fn wake_at(&mut self, moment: Option<Duration>) {
        self.deadline = self.deadline.into_iter().chain(moment).min();
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        for queue in &self.queues {
            queue.0.lock().threads.retain(|other| !Arc::ptr_eq(other, &self.task.thread));
        }
    }
}

impl Task {
    /// Sleeps until `condition` gives a value. Fails with `ETIMEDOUT` at the deadline, with
    /// `ERESTARTSYS` when a signal handler is due, and with `EINTR` when the thread must end.
    pub(crate) fn wait<T>(
        &self,
        deadline: Option<Duration>,
        mut condition: impl FnMut(&mut Waiter) -> Option<T>,
    ) -> Result<T> {
        if let Some(value) = condition(&mut Waiter::glance(self)) {
            return Ok(value);
        }
        let system = self.system();
        loop {
            self.fire_timers();
            let mut waiter = Waiter::sleeper(self);
            if let Some(value) = condition(&mut waiter) {
                return Ok(value);
            }
            self.check_interruption()?;
            if deadline.is_some_and(|deadline| deadline <= self.now()) {
                return Err(Errno::ETIMEDOUT);
            }
            waiter.wake_at(deadline);
            waiter.wake_at(self.process.timers.next_deadline());
            waiter.wake_at(system.alarms.next_deadline());
            self.sleep(waiter.deadline);
        }
    }

    /// Sleeps until a wake or the deadline, or for no reason.
    pub(crate) fn sleep(&self, deadline: Option<Duration>) {
        let scheduler = &self.system().scheduler;
        if scheduler.sleep(&self.thread, deadline).is_err() {
            self.kernel.stop_deadlocked();
        }
        self.slice.set(scheduler.await_turn(&self.thread));
    }

    /// Fails as [`wait`](Self::wait) does if the thread must not sleep.
    pub(crate) fn check_interruption(&self) -> Result<()> {
        self.take_default_actions();
        self.check_alive().map_err(|_| Errno::EINTR)?;
        if self.interruptible.get() && self.thread.interrupted.swap(false, SeqCst) {
            return Err(Errno::EINTR);
        }
        if self.handler_is_due() { Err(Errno::ERESTARTSYS) } else { Ok(()) }
    }

    /// Sleeps until the deadline, or an interruption as in [`wait`](Self::wait).
    pub(crate) fn sleep_until(&self, deadline: Option<Duration>) -> Result<()> {
        match self.wait(deadline, |_| None) {
            Err(Errno::ETIMEDOUT) => Ok(()),
            other => other.map_err(Errno::without_restart),
        }
    }
}
