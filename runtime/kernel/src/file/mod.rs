//! Open files. Each kind implements [`FileOps`] in a module of its own.

mod channel;
mod device;
mod directory;
mod driver;
mod epoll;
mod eventfd;
mod locks;
mod open;
mod pipe;
mod regular;
mod signalfd;
mod stdio;
mod table;
mod timerfd;

use core::time::Duration;
use once_cell::sync::OnceCell;
use std::any::Any;
use std::ops::{BitAnd, BitOr};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

pub use channel::{Channel, Framing, Packet};
pub use device::Device;
pub use directory::OpenDirectory;
pub use driver::{Driver, Handle};
pub use epoll::{Epoll, EpollEvent};
pub use eventfd::EventFd;
pub use locks::{FileLocks, Lock, LockOwner};
pub use open::open;
pub use pipe::{NamedPipes, PIPE_CAPACITY, PipeEnd, pipe};
pub use regular::Regular;
pub use signalfd::SignalFd;
pub use stdio::{Stdio, standard_files};
pub use table::{Fd, FileTable};
pub use timerfd::TimerFd;

use crate::errno::Result;
use crate::fs::{Entry, FileData, Kind, Metadata};
use crate::kernel::System;
use crate::memory::{Address, Buffers};
use crate::wait::Waiter;
use crate::{Errno, Task};

pub const O_RDONLY: u32 = 0;
pub const O_WRONLY: u32 = 1;
pub const O_RDWR: u32 = 2;
pub const O_ACCMODE: u32 = 3;
pub const O_CREAT: u32 = 0o100;
pub const O_EXCL: u32 = 0o200;
pub const O_TRUNC: u32 = 0o1000;
pub const O_APPEND: u32 = 0o2000;
pub const O_NONBLOCK: u32 = 0o4000;
pub const O_LARGEFILE: u32 = 0o100_000;
pub const O_DIRECTORY: u32 = 0o200_000;
pub const O_NOFOLLOW: u32 = 0o400_000;
pub const O_CLOEXEC: u32 = 0o2_000_000;
pub const O_PATH: u32 = 0o10_000_000;
pub const O_TMPFILE: u32 = 0o20_000_000;

/// How much of a read or a write passes through the kernel at a time.
pub const CHUNK: usize = 256 << 10;

/// What a file is ready for, in the bits of `poll` and `epoll`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Events(pub u32);

impl Events {
    pub const NONE: Self = Self(0);
    pub const IN: Self = Self(0x41);
    pub const PRIORITY: Self = Self(0x2);
    pub const OUT: Self = Self(0x104);
    pub const ERROR: Self = Self(0x8);
    pub const HANG_UP: Self = Self(0x10);
    pub const INVALID: Self = Self(0x20);
    pub const PEER_CLOSED: Self = Self(0x2000);

    pub fn intersects(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Events {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Events {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

#[derive(Clone, Copy)]
pub enum Seek {
    Start(i64),
    Current(i64),
    End(i64),
    Data(i64),
    Hole(i64),
}

/// The behaviour of one kind of open file. The defaults are those of a file that can do nothing.
pub trait FileOps: Any + Send + Sync {
    fn read(&self, _task: &Task, _file: &OpenFile, _into: &Buffers) -> Result<usize> {
        Err(Errno::EINVAL)
    }

    fn write(&self, _task: &Task, _file: &OpenFile, _from: &Buffers) -> Result<usize> {
        Err(Errno::EINVAL)
    }

    /// Watches whatever could change the events of `interest`, and says what is ready now.
    fn poll(&self, _waiter: &mut Waiter, _interest: Events) -> Events {
        Events::IN | Events::OUT
    }

    fn seek(&self, _seek: Seek) -> Result<u64> {
        Err(Errno::ESPIPE)
    }

    /// How many bytes can be read at once.
    fn available(&self) -> Result<usize> {
        Err(Errno::ENOTTY)
    }

    fn ioctl(
        &self,
        _task: &Task,
        _file: &OpenFile,
        _request: u32,
        _argument: Address,
    ) -> Result<()> {
        Err(Errno::ENOTTY)
    }

    /// What a device shows to a mapping that starts at `offset`.
    fn mapped_at(&self, _offset: u64) -> Option<Arc<dyn FileData>> {
        None
    }

    /// Its metadata, if that can change while it is open.
    fn metadata(&self) -> Option<Result<Metadata>> {
        None
    }
}

/// An open file description, which duplicated descriptors share.
pub struct OpenFile {
    /// What `/proc/self/fd` shows.
    pub path: Vec<u8>,
    pub on_writable_mount: bool,
    ops: Box<dyn FileOps>,
    flags: AtomicU32,
    metadata: Metadata,
    /// Set once it has taken a lock.
    locks: OnceCell<Arc<FileLocks>>,
}

impl OpenFile {
    fn new(
        ops: Box<dyn FileOps>,
        flags: u32,
        path: Vec<u8>,
        metadata: Metadata,
        on_writable_mount: bool,
    ) -> Arc<Self> {
        let flags = AtomicU32::new(flags & !(O_CREAT | O_EXCL | O_TRUNC | O_CLOEXEC));
        let locks = OnceCell::new();
        Arc::new(Self { path, on_writable_mount, ops, flags, metadata, locks })
    }

    /// Opens something that is in no directory.
    pub fn anonymous(system: &System, ops: impl FileOps, kind: Kind, flags: u32) -> Arc<Self> {
        let inode = system.files.storage.new_inode();
        let class = match kind {
            Kind::Fifo => "pipe",
            Kind::Socket => "socket",
            _ => "anon_inode",
        };
        let path = format!("{class}:[{inode}]").into();
        Self::new(Box::new(ops), flags, path, Metadata::new(kind, 0o600, inode), true)
    }

    pub fn ops(&self) -> &dyn FileOps {
        &*self.ops
    }

    /// The file as a `T`, if it is of that kind.
    pub fn get<T: FileOps>(&self) -> Option<&T> {
        (self.ops() as &dyn Any).downcast_ref()
    }

    /// The file as a regular one, which a standard stream may also be.
    pub fn regular(&self) -> Option<&Regular> {
        self.get().or_else(|| self.get::<Stdio>()?.contents.as_ref())
    }

    pub fn data(&self) -> Result<&Arc<dyn FileData>> {
        self.regular().map(Regular::data).ok_or(Errno::EINVAL)
    }

    pub fn into_entry(self: Arc<Self>) -> Entry {
        match (self.get::<OpenDirectory>(), self.get::<open::PathOnly>()) {
            (Some(directory), _) => Entry::Directory(directory.location.clone()),
            (_, Some(named)) => named.0.clone(),
            _ => Entry::Descriptor(self),
        }
    }

    pub fn metadata(&self) -> Result<Metadata> {
        self.ops.metadata().unwrap_or(Ok(self.metadata))
    }

    pub fn flags(&self) -> u32 {
        self.flags.load(Relaxed)
    }

    /// Sets those flags that can change after opening.
    pub fn set_flags(&self, flags: u32) {
        const SETTABLE: u32 = O_APPEND | O_NONBLOCK;
        self.flags.store((self.flags() & !SETTABLE) | (flags & SETTABLE), Relaxed);
    }

    pub fn is_readable(&self) -> bool {
        matches!(self.flags() & (O_ACCMODE | O_PATH), O_RDONLY | O_RDWR)
    }

    pub fn is_writable(&self) -> bool {
        matches!(self.flags() & (O_ACCMODE | O_PATH), O_WRONLY | O_RDWR)
    }

    /// How long this file waits when nothing else is said.
    pub fn patience(&self) -> Patience {
        if self.flags() & O_NONBLOCK != 0 { Patience::None } else { Patience::Until(None) }
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        if let Some(locks) = self.locks.get() {
            locks.release_description(self);
        }
    }
}

/// How long an operation waits before it gives `EAGAIN`.
#[derive(Clone, Copy)]
pub enum Patience {
    None,
    Until(Option<Duration>),
}

impl Patience {
    /// Repeats `attempt` while it gives `EAGAIN`.
    pub fn retry<T>(
        self,
        task: &Task,
        mut attempt: impl FnMut(&mut Waiter) -> Result<T>,
    ) -> Result<T> {
        let Self::Until(deadline) = self else { return attempt(&mut Waiter::glance(task)) };
        let condition = |waiter: &mut Waiter| match attempt(waiter) {
            Err(Errno::EAGAIN) => None,
            done => Some(done),
        };
        match task.wait(deadline, condition) {
            Err(Errno::ETIMEDOUT) => Err(Errno::EAGAIN),
            other => other?,
        }
    }
}

/// Moves `total` bytes by steps, each given how many are done, until one moves none.
/// An error after some progress is a short count.
pub fn transfer(total: usize, mut step: impl FnMut(usize) -> Result<usize>) -> Result<usize> {
    let mut done = 0;
    while done < total {
        match step(done) {
            Ok(0) => break,
            Ok(count) => done += count,
            Err(_) if done > 0 => break,
            Err(error) => return Err(error),
        }
    }
    Ok(done)
}
