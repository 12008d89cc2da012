//! Timers that send signals. No thread is set aside for them: each thread of the process fires
//! those that are due at its checkpoints, and never sleeps past the next one.

use core::time::Duration;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use super::{Signal, SignalInfo};
use crate::Errno;
use crate::errno::Result;
use crate::process::{Pid, Process};
use crate::sync::Mutex;
use crate::time::{Clocks, Countdown, TimeBase, to_nanoseconds};

const MOST_TIMERS: i32 = 1024;
const NEVER: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TimerId {
    /// One of the three of `setitimer`.
    Interval(u32),
    Posix(i32),
}

#[derive(Clone, Copy)]
pub struct Timer {
    pub base: TimeBase,
    pub countdown: Countdown,
    pub notification: Option<Notification>,
    /// The expirations that its latest signal stood for, less one.
    pub overruns: i32,
}

#[derive(Clone, Copy)]
pub struct Notification {
    pub signal: Signal,
    /// Absent for the timer's own id.
    pub value: Option<u64>,
    pub thread: Option<Pid>,
}

impl Timer {
    pub fn new(base: TimeBase, notification: Option<Notification>) -> Self {
        Self { base, countdown: Countdown::default(), notification, overruns: 0 }
    }
}

pub struct Timers {
    table: Mutex<BTreeMap<TimerId, Timer>>,
    /// The earliest deadline in nanoseconds, so that a checkpoint needs no lock.
    next: AtomicU64,
}

impl Default for Timers {
    fn default() -> Self {
        let signals = (0..).zip([Signal::ALRM, Signal::VTALRM, Signal::PROF]);
        let table = signals.map(|(which, signal)| {
            let notification = Notification { signal, value: None, thread: None };
            (TimerId::Interval(which), Timer::new(TimeBase::Monotonic, Some(notification)))
        });
        Self { table: Mutex::new(table.collect()), next: AtomicU64::new(NEVER) }
    }
}

impl Timers {
    pub fn next_deadline(&self) -> Option<Duration> {
        let next = self.next.load(SeqCst);
        (next != NEVER).then(|| Duration::from_nanos(next))
    }

    pub fn get(&self, id: TimerId) -> Result<Timer> {
        self.table.lock().get(&id).copied().ok_or(Errno::EINVAL)
    }

    pub fn create(&self, timer: Timer) -> Result<i32> {
        self.edit(|table| {
            let free = (0..MOST_TIMERS).find(|id| !table.contains_key(&TimerId::Posix(*id)));
            let id = free.ok_or(Errno::EAGAIN)?;
            table.insert(TimerId::Posix(id), timer);
            Ok(id)
        })
    }

    pub fn delete(&self, id: i32) -> Result<()> {
        self.edit(|table| table.remove(&TimerId::Posix(id)).map(drop).ok_or(Errno::EINVAL))
    }

    pub fn delete_posix_timers(&self) {
        self.edit(|table| table.retain(|id, _| matches!(id, TimerId::Interval(_))));
    }

    fn edit<T>(&self, edit: impl FnOnce(&mut BTreeMap<TimerId, Timer>) -> T) -> T {
        let mut table = self.table.lock();
        let result = edit(&mut table);
        let next = table.values().filter_map(|timer| timer.countdown.deadline).min();
        self.next.store(next.map_or(NEVER, to_nanoseconds), SeqCst);
        result
    }
}

impl Process {
    /// Returns the old setting.
    pub fn set_timer(&self, id: TimerId, countdown: Countdown) -> Result<Countdown> {
        let old = self.timers.edit(|table| {
            table.get_mut(&id).map(|timer| std::mem::replace(&mut timer.countdown, countdown))
        });
        // The sleepers may be all that is left when the deadline comes.
        self.all_threads().iter().for_each(|thread| thread.wake());
        old.ok_or(Errno::EINVAL)
    }

    pub fn fire_timers(&self, clocks: &Clocks) {
        let Some(next) = self.timers.next_deadline() else { return };
        let now = clocks.monotonic();
        if now < next {
            return;
        }
        let mut fired = Vec::new();
        self.timers.edit(|table| {
            for (id, timer) in table {
                if let Some(overruns) = timer.countdown.expire(now).checked_sub(1) {
                    timer.overruns = overruns.try_into().unwrap_or(i32::MAX);
                    fired.extend(timer.notification.map(|it| (*id, timer.overruns, it)));
                }
            }
        });
        for (id, overruns, Notification { signal, value, thread }) in fired {
            let info = match id {
                TimerId::Interval(_) => SignalInfo::from_kernel(signal),
                TimerId::Posix(id) => {
                    let (id, overruns) = (id as u64, overruns as u64);
                    let value = value.unwrap_or(id);
                    SignalInfo::new(signal, SignalInfo::FROM_TIMER, id | overruns << 32, value)
                }
            };
            match thread.map(|tid| self.threads.lock().get(&tid).cloned()) {
                None => self.send(info),
                Some(Some(thread)) => self.send_to_thread(&thread, info),
                Some(None) => {}
            }
        }
    }
}
