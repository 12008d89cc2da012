//! Making, copying, controlling and closing descriptors.

use std::sync::Arc;

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::handler::Path;
use crate::errno::{Result, ensure};
use crate::file::{
    self, EventFd, Fd, Lock, LockOwner, O_CLOEXEC, O_NONBLOCK, O_RDWR, OpenFile, PIPE_CAPACITY,
    Patience, PipeEnd, Regular, Seek,
};
use crate::fs::Kind;
use crate::memory::{Address, Ptr};
use crate::{Errno, Task};

pub fn close(task: &Task, fd: Fd) -> Result<()> {
    let file = task.process.files.lock().take(fd..=fd).pop();
    file.map(|file| task.close(file)).ok_or(Errno::EBADF)
}

pub fn close_range(task: &Task, first: u32, last: u32, flags: u32) -> Result<()> {
    const ON_EXEC: u32 = 4;
    ensure(first <= last && flags & !ON_EXEC == 0, Errno::EINVAL)?;
    let [first, last] = [first, last].map(|fd| Fd(fd.try_into().unwrap_or(i32::MAX)));
    let mut files = task.process.files.lock();
    if flags == ON_EXEC {
        let open: Vec<_> =
            files.iter().map(|(fd, _)| fd).filter(|fd| (first..=last).contains(fd)).collect();
        return open
            .into_iter()
            .try_for_each(|fd| files.close_on_exec(fd).map(|flag| *flag = true));
    }
    let closed = files.take(first..=last);
    drop(files);
    closed.into_iter().for_each(|file| task.close(file));
    Ok(())
}

pub fn dup(task: &Task, fd: Fd) -> Result<Fd> {
    task.install(&task.file(fd)?, 0)
}

pub fn dup2(task: &Task, old: Fd, new: Fd) -> Result<Fd> {
    if old == new { task.file(old).map(|_| new) } else { dup3(task, old, new, 0) }
}

pub fn dup3(task: &Task, old: Fd, new: Fd, flags: u32) -> Result<Fd> {
    ensure(old != new && flags & !O_CLOEXEC == 0, Errno::EINVAL)?;
    let file = task.file(old)?;
    let replaced = task.process.files.lock().put(new, &file, flags != 0)?;
    replaced.into_iter().for_each(|file| task.close(file));
    Ok(new)
}

pub fn pipe(task: &Task, ends: Ptr<[Fd; 2]>) -> Result<()> {
    pipe2(task, ends, 0)
}

pub fn pipe2(task: &Task, ends: Ptr<[Fd; 2]>, flags: u32) -> Result<()> {
    ensure(flags & !(O_CLOEXEC | O_NONBLOCK) == 0, Errno::EINVAL)?;
    install_pair(task, file::pipe(task.system(), flags), flags, ends)
}

/// Gives two files descriptors, or neither.
pub fn install_pair(
    task: &Task,
    files: [Arc<OpenFile>; 2],
    flags: u32,
    out: Ptr<[Fd; 2]>,
) -> Result<()> {
    let [first, second] = files.each_ref().map(|file| task.install(file, flags));
    let result = first.and_then(|first| out.write(task, &[first, second?]));
    if result.is_err() {
        [first, second].into_iter().flatten().try_for_each(|fd| close(task, fd))?;
    }
    result
}

pub fn eventfd(task: &Task, count: u32) -> Result<Fd> {
    eventfd2(task, count, 0)
}

pub fn eventfd2(task: &Task, count: u32, flags: u32) -> Result<Fd> {
    const SEMAPHORE: u32 = 1;
    ensure(flags & !(SEMAPHORE | O_CLOEXEC | O_NONBLOCK) == 0, Errno::EINVAL)?;
    let counter = EventFd::new(count.into(), flags & SEMAPHORE != 0);
    install_anonymous(task, counter, Kind::Anonymous, flags)
}

/// Of `flags`, `O_CLOEXEC` and `O_NONBLOCK` count.
pub fn install_anonymous(
    task: &Task,
    ops: impl file::FileOps,
    kind: Kind,
    flags: u32,
) -> Result<Fd> {
    task.install(
        &OpenFile::anonymous(task.system(), ops, kind, O_RDWR | (flags & O_NONBLOCK)),
        flags,
    )
}

pub fn memfd_create(task: &Task, name: Path, flags: u32) -> Result<Fd> {
    const CLOSE_ON_EXEC: u32 = 1;
    let label = [&b"/memfd:"[..], &name.read(task)?, b" (deleted)"].concat();
    let file = Regular::unnamed(task.system(), label)?;
    task.install(&file, if flags & CLOSE_ON_EXEC != 0 { O_CLOEXEC } else { 0 })
}

pub fn ioctl(task: &Task, fd: Fd, request: u32, argument: Address) -> Result<()> {
    const FIONREAD: u32 = 0x541b;
    const FIONBIO: u32 = 0x5421;
    const FIONCLEX: u32 = 0x5450;
    const FIOCLEX: u32 = 0x5451;
    let file = task.file(fd)?;
    match request {
        FIONREAD => argument.cast().write(task, &(file.ops().available()? as i32))?,
        FIONBIO => match argument.cast::<i32>().read(task)? {
            0 => file.set_flags(file.flags() & !O_NONBLOCK),
            _ => file.set_flags(file.flags() | O_NONBLOCK),
        },
        FIONCLEX | FIOCLEX => *task.process.files.lock().close_on_exec(fd)? = request == FIOCLEX,
        _ => file.ops().ioctl(task, &file, request, argument)?,
    }
    Ok(())
}

const F_DUPFD: u32 = 0;
const F_GETFD: u32 = 1;
const F_SETFD: u32 = 2;
const F_GETFL: u32 = 3;
const F_SETFL: u32 = 4;
const F_GETLK: u32 = 5;
const F_SETLKW: u32 = 7;
const F_OFD_GETLK: u32 = 36;
const F_OFD_SETLKW: u32 = 38;
const F_DUPFD_CLOEXEC: u32 = 1030;
const F_SETPIPE_SZ: u32 = 1031;
const F_GETPIPE_SZ: u32 = 1032;

pub fn fcntl(task: &Task, fd: Fd, command: u32, argument: u64) -> Result<u32> {
    let file = task.file(fd)?;
    let files = || task.process.files.lock();
    match command {
        F_DUPFD | F_DUPFD_CLOEXEC => {
            ensure(argument < files().limit as u64, Errno::EINVAL)?;
            return files()
                .add(&file, Fd(argument as i32), command != F_DUPFD)
                .map(|fd| fd.0 as u32);
        }
        F_GETFD => return Ok((*files().close_on_exec(fd)?).into()),
        F_GETFL => return Ok(file.flags()),
        F_SETPIPE_SZ if argument > PIPE_CAPACITY as u64 => return Err(Errno::EPERM),
        F_GETPIPE_SZ | F_SETPIPE_SZ => {
            return file.get::<PipeEnd>().map(|_| PIPE_CAPACITY as u32).ok_or(Errno::EBADF);
        }
        F_SETFD => *files().close_on_exec(fd)? = argument & 1 != 0,
        F_SETFL => file.set_flags(argument as u32),
        F_GETLK..=F_SETLKW | F_OFD_GETLK..=F_OFD_SETLKW => {
            record_lock(task, &file, command, Address(argument).cast())?;
        }
        _ => return Err(Errno::EINVAL),
    }
    Ok(0)
}

/// `struct flock`.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct RecordLock {
    kind: u16,
    whence: u16,
    padding: u32,
    start: i64,
    length: i64,
    pid: i32,
    more_padding: u32,
}

fn record_lock(task: &Task, file: &OpenFile, command: u32, pointer: Ptr<RecordLock>) -> Result<()> {
    const EXCLUSIVE: u16 = 1;
    const UNLOCKED: u16 = 2;
    let mut record = pointer.read(task)?;
    ensure(record.kind <= UNLOCKED, Errno::EINVAL)?;
    let base = match record.whence {
        0 => 0,
        1 => file.ops().seek(Seek::Current(0))?,
        2 => file.metadata()?.size,
        _ => return Err(Errno::EINVAL),
    };
    let start = base.checked_add_signed(record.start).ok_or(Errno::EINVAL)?;
    let other_end = match record.length {
        0 => u64::MAX,
        length => start.checked_add_signed(length).ok_or(Errno::EINVAL)?,
    };
    let owner = match command {
        F_GETLK..=F_SETLKW => LockOwner::Process(task.pid()),
        _ => LockOwner::Description(file.lock_identity()),
    };
    let range = start.min(other_end)..start.max(other_end);
    let lock = Lock { owner, range, is_exclusive: record.kind == EXCLUSIVE };

    let locks = &task.system().locks;
    match command {
        F_GETLK | F_OFD_GETLK => {
            record.kind = UNLOCKED;
            if let Some(Lock { owner, range, is_exclusive }) = locks.obstacle(file, &lock) {
                (record.kind, record.whence, record.start) =
                    (is_exclusive.into(), 0, range.start as i64);
                record.length =
                    if range.end == u64::MAX { 0 } else { (range.end - range.start) as i64 };
                record.pid = if let LockOwner::Process(pid) = owner { pid } else { -1 };
            }
            pointer.write(task, &record)
        }
        _ if record.kind == UNLOCKED => locks.unlock(file, &lock),
        F_SETLKW | F_OFD_SETLKW => locks.lock(task, file, &lock, Patience::Until(None)),
        _ => locks.lock(task, file, &lock, Patience::None),
    }
}

pub fn flock(task: &Task, fd: Fd, operation: u32) -> Result<()> {
    const SHARED: u32 = 1;
    const EXCLUSIVE: u32 = 2;
    const DO_NOT_WAIT: u32 = 4;
    const UNLOCK: u32 = 8;
    let file = task.file(fd)?;
    let owner = LockOwner::WholeFile(file.lock_identity());
    let lock = Lock { owner, range: 0..u64::MAX, is_exclusive: operation & EXCLUSIVE != 0 };
    let patience =
        if operation & DO_NOT_WAIT != 0 { Patience::None } else { Patience::Until(None) };
    match operation & !DO_NOT_WAIT {
        SHARED | EXCLUSIVE => task.system().locks.lock(task, &file, &lock, patience),
        UNLOCK => task.system().locks.unlock(&file, &lock),
        _ => Err(Errno::EINVAL),
    }
}
