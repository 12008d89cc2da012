//! Waiting on several descriptors: `poll`, `select` and `epoll`.

use core::time::Duration;

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::descriptor::install_anonymous;
use crate::errno::{Result, ensure};
use crate::file::{Epoll, EpollEvent, Events, Fd, O_CLOEXEC};
use crate::fs::Kind;
use crate::memory::{Address, Ptr};
use crate::signal::SignalSet;
use crate::time::{GuestTime, Timespec, Timeval};
use crate::wait::Waiter;
use crate::{Errno, Task};

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct PollFd {
    fd: Fd,
    wanted: u16,
    ready: u16,
}

/// Waits until `count` finds something ready, and gives zero at the deadline.
fn wait(
    task: &Task,
    deadline: Option<Duration>,
    mask: Ptr<SignalSet>,
    mut count: impl FnMut(&mut Waiter) -> usize,
) -> Result<usize> {
    task.with_mask(mask.read_optional(task)?, || {
        match task.wait(deadline, |waiter| Some(count(waiter)).filter(|count| *count > 0)) {
            Err(Errno::ETIMEDOUT) => Ok(0),
            other => other.map_err(Errno::without_restart),
        }
    })
}

fn wait_for_any(
    task: &Task,
    polled: &mut [PollFd],
    deadline: Option<Duration>,
    mask: Ptr<SignalSet>,
) -> Result<usize> {
    wait(task, deadline, mask, |waiter| {
        for entry in polled.iter_mut() {
            let interest = Events(entry.wanted.into()) | Events::ERROR | Events::HANG_UP;
            let ready = match task.file(entry.fd) {
                Ok(file) => file.ops().poll(waiter, interest) & interest,
                Err(_) => Events::INVALID.only_if(entry.fd.0 >= 0),
            };
            entry.ready = ready.0 as u16;
        }
        polled.iter().filter(|entry| entry.ready != 0).count()
    })
}

fn after_milliseconds(task: &Task, timeout: i32) -> Option<Duration> {
    u64::try_from(timeout).ok().map(|timeout| task.now() + Duration::from_millis(timeout))
}

/// Runs `wait` with the deadline that a timeout names, and writes back the time that is left.
fn with_timeout<const N: i64>(
    task: &Task,
    timeout: Ptr<GuestTime<N>>,
    wait: impl FnOnce(Option<Duration>) -> Result<usize>,
) -> Result<usize> {
    let duration = timeout.read_optional(task)?.map(GuestTime::duration).transpose()?;
    let deadline = duration.map(|duration| task.now() + duration);
    let result = wait(deadline);
    if let Some(deadline) = deadline {
        // As on Linux, the timeout may be in read-only memory.
        let _ = timeout.write(task, &deadline.saturating_sub(task.now()).into());
    }
    result
}

pub fn poll(task: &Task, array: Ptr<PollFd>, count: u32, timeout: i32) -> Result<usize> {
    poll_array(task, array, count, after_milliseconds(task, timeout), Ptr::default())
}

pub fn ppoll(
    task: &Task,
    array: Ptr<PollFd>,
    count: u32,
    timeout: Ptr<Timespec>,
    mask: Ptr<SignalSet>,
) -> Result<usize> {
    with_timeout(task, timeout, |deadline| poll_array(task, array, count, deadline, mask))
}

fn poll_array(
    task: &Task,
    array: Ptr<PollFd>,
    count: u32,
    deadline: Option<Duration>,
    mask: Ptr<SignalSet>,
) -> Result<usize> {
    ensure(count as usize <= task.system().config.limits.descriptors, Errno::EINVAL)?;
    let mut polled = array.read_array(task, count as usize)?;
    let ready = wait_for_any(task, &mut polled, deadline, mask)?;
    array.write_array(task, &polled).map(|()| ready)
}

pub fn select(
    task: &Task,
    count: i32,
    read: Ptr<u64>,
    write: Ptr<u64>,
    except: Ptr<u64>,
    timeout: Ptr<Timeval>,
) -> Result<usize> {
    with_timeout(task, timeout, |until| {
        select_sets(task, count, [read, write, except], until, Ptr::default())
    })
}

pub fn pselect6(
    task: &Task,
    count: i32,
    read: Ptr<u64>,
    write: Ptr<u64>,
    except: Ptr<u64>,
    timeout: Ptr<Timespec>,
    mask: Ptr<Address>,
) -> Result<usize> {
    let mask = mask.read_optional(task)?.unwrap_or_default().cast();
    with_timeout(task, timeout, |until| {
        select_sets(task, count, [read, write, except], until, mask)
    })
}

fn select_sets(
    task: &Task,
    count: i32,
    sets: [Ptr<u64>; 3],
    deadline: Option<Duration>,
    mask: Ptr<SignalSet>,
) -> Result<usize> {
    let count = usize::try_from(count).map_err(|_| Errno::EINVAL)?;
    let count = count.min(task.system().config.limits.descriptors);
    let events = [Events::IN, Events::OUT, Events::PRIORITY].map(|events| events.0 as u16);
    let sets = || sets.into_iter().zip(events).filter(|(set, _)| !set.is_null());

    // A descriptor has an entry for each set that it is in.
    let mut polled = Vec::new();
    for (set, wanted) in sets() {
        let words = set.read_array(task, count.div_ceil(64))?;
        for fd in (0..count).filter(|fd| words[fd / 64] >> (fd % 64) & 1 != 0) {
            let fd = Fd(fd as i32);
            polled.push(task.file(fd).map(|_| PollFd { fd, wanted, ready: 0 })?);
        }
    }
    let ready = wait(task, deadline, mask, |waiter| {
        for entry in &mut polled {
            let interest = match Events(entry.wanted.into()) {
                Events::PRIORITY => Events::PRIORITY,
                other => other | Events::ERROR | Events::HANG_UP,
            };
            let events = task.file(entry.fd).map(|file| file.ops().poll(waiter, interest));
            entry.ready = (events.unwrap_or_default() & interest).0 as u16;
        }
        polled.iter().filter(|entry| entry.ready != 0).count()
    })?;
    for (set, wanted) in sets() {
        let mut words = vec![0; count.div_ceil(64)];
        for entry in polled.iter().filter(|entry| entry.wanted == wanted && entry.ready != 0) {
            words[entry.fd.0 as usize / 64] |= 1 << (entry.fd.0 % 64);
        }
        set.write_array(task, &words)?;
    }
    Ok(ready)
}

pub fn epoll_create(task: &Task, size: i32) -> Result<Fd> {
    ensure(size > 0, Errno::EINVAL)?;
    epoll_create1(task, 0)
}

pub fn epoll_create1(task: &Task, flags: u32) -> Result<Fd> {
    ensure(flags & !O_CLOEXEC == 0, Errno::EINVAL)?;
    install_anonymous(task, Epoll::default(), Kind::Anonymous, flags)
}

pub fn epoll_ctl(
    task: &Task,
    set: Fd,
    operation: u32,
    fd: Fd,
    event: Ptr<EpollEvent>,
) -> Result<()> {
    const ADD: u32 = 1;
    const REMOVE: u32 = 2;
    const MODIFY: u32 = 3;
    let (set, file) = (task.file(set)?, task.file(fd)?);
    let set = set.get::<Epoll>().ok_or(Errno::EINVAL)?;
    match operation {
        ADD => set.add(fd, &file, event.read(task)?),
        REMOVE => set.remove(fd, &file),
        MODIFY => set.modify(fd, &file, event.read(task)?),
        _ => Err(Errno::EINVAL),
    }
}

pub fn epoll_wait(
    task: &Task,
    set: Fd,
    out: Ptr<EpollEvent>,
    room: i32,
    timeout: i32,
) -> Result<usize> {
    epoll_pwait(task, set, out, room, timeout, Ptr::default())
}

pub fn epoll_pwait(
    task: &Task,
    set: Fd,
    out: Ptr<EpollEvent>,
    room: i32,
    timeout: i32,
    mask: Ptr<SignalSet>,
) -> Result<usize> {
    let set = task.file(set)?;
    let set = set.get::<Epoll>().filter(|_| room > 0).ok_or(Errno::EINVAL)?;
    let mut ready = Vec::new();
    let count = wait(task, after_milliseconds(task, timeout), mask, |waiter| {
        ready = set.take_ready(waiter, room as usize);
        ready.len()
    })?;
    out.write_array(task, &ready).map(|()| count)
}
