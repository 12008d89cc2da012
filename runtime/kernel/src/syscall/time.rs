//! Clocks, sleeping and timers.

use core::time::Duration;
use std::sync::atomic::Ordering::Relaxed;

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::descriptor::install_anonymous;
use crate::errno::{Result, ensure};
use crate::file::{Fd, O_CLOEXEC, O_NONBLOCK, TimerFd};
use crate::fs::Kind;
use crate::memory::Ptr;
use crate::signal::{Notification, Timer, TimerId};
use crate::time::{Countdown, GuestTime, TimeBase, Timespec, Timeval, duration_of_ticks};
use crate::{Clock, Errno, Signal, Task};

/// The flag that makes a time a reading of its clock, for sleeps and for both kinds of timer.
const ABSOLUTE: u32 = 1;

/// A timer's interval and its first expiration.
type Setting<const N: i64 = 1_000_000_000> = [GuestTime<N>; 2];

pub fn processor_time(task: &Task, clock: Clock) -> Duration {
    match (task.system().is_seeded(), clock) {
        (false, _) => task.system().host.now(clock),
        (true, Clock::ThreadCpu) => duration_of_ticks(task.ticks.get()),
        (true, _) => duration_of_ticks(task.process.ticks.load(Relaxed)),
    }
}

fn read_clock(task: &Task, id: i32) -> Result<Duration> {
    const PROCESS: i32 = 2;
    const THREAD: i32 = 3;
    // A negative id encodes a process, or with this bit a thread.
    const OF_THREAD: i32 = 4;
    Ok(match id {
        ..0 if id & OF_THREAD != 0 => processor_time(task, Clock::ThreadCpu),
        THREAD => processor_time(task, Clock::ThreadCpu),
        ..0 | PROCESS => processor_time(task, Clock::ProcessCpu),
        _ => match TimeBase::from_clock_id(id)? {
            TimeBase::Realtime => task.system().clocks.realtime(),
            TimeBase::Monotonic => task.now(),
        },
    })
}

pub fn clock_gettime(task: &Task, id: i32, out: Ptr<Timespec>) -> Result<()> {
    out.write(task, &read_clock(task, id)?.into())
}

pub fn clock_getres(task: &Task, id: i32, out: Ptr<Timespec>) -> Result<()> {
    read_clock(task, id)?;
    out.write_optional(task, &Duration::from_nanos(1).into())
}

pub fn gettimeofday(task: &Task, out: Ptr<Timeval>, zone: Ptr<u64>) -> Result<()> {
    zone.write_optional(task, &0)?;
    out.write_optional(task, &task.system().clocks.realtime().into())
}

pub fn time(task: &Task, out: Ptr<i64>) -> Result<i64> {
    let system = task.system();
    let now = system.config.fixed_time.unwrap_or_else(|| system.clocks.realtime().as_secs() as i64);
    out.write_optional(task, &now).map(|()| now)
}

pub fn nanosleep(task: &Task, time: Ptr<Timespec>, left: Ptr<Timespec>) -> Result<()> {
    clock_nanosleep(task, 1, 0, time, left)
}

pub fn clock_nanosleep(
    task: &Task,
    id: i32,
    flags: u32,
    time: Ptr<Timespec>,
    left: Ptr<Timespec>,
) -> Result<()> {
    let base = absolute_base(TimeBase::from_clock_id(id)?, flags);
    let time = time.read(task)?.duration()?;
    let deadline = task.system().clocks.deadline(time, base);
    if time.is_zero() {
        return super::thread::sched_yield(task);
    }
    let result = task.sleep_until(Some(deadline));
    if result.is_err() && base.is_none() {
        left.write_optional(task, &deadline.saturating_sub(task.now()).into())?;
    }
    result
}

fn absolute_base(base: TimeBase, flags: u32) -> Option<TimeBase> {
    (flags & ABSOLUTE != 0).then_some(base)
}

fn read_setting<const N: i64>(
    task: &Task,
    setting: Ptr<Setting<N>>,
    base: Option<TimeBase>,
) -> Result<Countdown> {
    let [interval, value] = setting.read(task)?;
    Ok(Countdown::set(&task.system().clocks, value.duration()?, interval.duration()?, base))
}

pub fn alarm(task: &Task, seconds: u32) -> Result<u64> {
    let value = Duration::from_secs(seconds.into());
    let countdown = Countdown::set(&task.system().clocks, value, Duration::ZERO, None);
    let old = task.process.set_timer(TimerId::Interval(0), countdown)?;
    let [_, left] = old.setting::<Duration>(task.now());
    Ok((left + Duration::from_millis(500)).as_secs().max(old.deadline.is_some().into()))
}

pub fn getitimer(task: &Task, which: u32, out: Ptr<Setting<1_000_000>>) -> Result<()> {
    let timer = task.process.timers.get(TimerId::Interval(which))?;
    out.write(task, &timer.countdown.setting(task.now()))
}

pub fn setitimer(
    task: &Task,
    which: u32,
    new: Ptr<Setting<1_000_000>>,
    old: Ptr<Setting<1_000_000>>,
) -> Result<()> {
    let previous =
        task.process.set_timer(TimerId::Interval(which), read_setting(task, new, None)?)?;
    old.write_optional(task, &previous.setting(task.now()))
}

/// The start of `struct sigevent`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C, packed)]
pub struct SignalEvent {
    value: u64,
    signal: i32,
    how: i32,
    thread: i32,
}

pub fn timer_create(task: &Task, clock: i32, event: Ptr<SignalEvent>, out: Ptr<i32>) -> Result<()> {
    const TO_PROCESS: i32 = 0;
    const SILENT: i32 = 1;
    const TO_THREAD: i32 = 4;
    let notification = match event.read_optional(task)? {
        None => Some(Notification { signal: Signal::ALRM, value: None, thread: None }),
        Some(SignalEvent { how: SILENT, .. }) => None,
        Some(SignalEvent { value, signal, how: how @ (TO_PROCESS | TO_THREAD), thread }) => {
            let thread = (how == TO_THREAD).then_some(thread);
            Some(Notification { signal: Signal::new(signal)?, value: Some(value), thread })
        }
        Some(_) => return Err(Errno::EINVAL),
    };
    let timer = Timer::new(TimeBase::from_clock_id(clock)?, notification);
    out.write(task, &task.process.timers.create(timer)?)
}

pub fn timer_settime(
    task: &Task,
    id: i32,
    flags: u32,
    new: Ptr<Setting>,
    old: Ptr<Setting>,
) -> Result<()> {
    let id = TimerId::Posix(id);
    let countdown =
        read_setting(task, new, absolute_base(task.process.timers.get(id)?.base, flags))?;
    old.write_optional(task, &task.process.set_timer(id, countdown)?.setting(task.now()))
}

pub fn timer_gettime(task: &Task, id: i32, out: Ptr<Setting>) -> Result<()> {
    out.write(task, &task.process.timers.get(TimerId::Posix(id))?.countdown.setting(task.now()))
}

pub fn timer_getoverrun(task: &Task, id: i32) -> Result<i32> {
    Ok(task.process.timers.get(TimerId::Posix(id))?.overruns)
}

pub fn timer_delete(task: &Task, id: i32) -> Result<()> {
    task.process.timers.delete(id)
}

pub fn timerfd_create(task: &Task, clock: i32, flags: u32) -> Result<Fd> {
    ensure(flags & !(O_CLOEXEC | O_NONBLOCK) == 0, Errno::EINVAL)?;
    let timer = TimerFd::new(task.system().clocks.clone(), TimeBase::from_clock_id(clock)?);
    install_anonymous(task, timer, Kind::Anonymous, flags)
}

pub fn timerfd_settime(
    task: &Task,
    fd: Fd,
    flags: u32,
    new: Ptr<Setting>,
    old: Ptr<Setting>,
) -> Result<()> {
    let file = task.file(fd)?;
    let timer = file.get::<TimerFd>().ok_or(Errno::EINVAL)?;
    let previous = timer.set(read_setting(task, new, absolute_base(timer.base, flags))?);
    old.write_optional(task, &previous.setting(task.now()))
}

pub fn timerfd_gettime(task: &Task, fd: Fd, out: Ptr<Setting>) -> Result<()> {
    let countdown = task.file(fd)?.get::<TimerFd>().ok_or(Errno::EINVAL)?.countdown();
    out.write(task, &countdown.setting(task.now()))
}
