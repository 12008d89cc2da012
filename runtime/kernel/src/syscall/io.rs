//! Reading and writing.

use std::sync::Arc;

use crate::errno::{Result, ensure};
use crate::file::{CHUNK, Fd, OpenDirectory, OpenFile, Regular, Seek, transfer};
use crate::memory::{Address, Buffers, Ptr};
use crate::{Errno, Task};

fn readable(task: &Task, fd: Fd) -> Result<Arc<OpenFile>> {
    task.file(fd).ok().filter(|file| file.is_readable()).ok_or(Errno::EBADF)
}

fn writable(task: &Task, fd: Fd) -> Result<Arc<OpenFile>> {
    task.file(fd).ok().filter(|file| file.is_writable()).ok_or(Errno::EBADF)
}

fn seekable(file: &OpenFile) -> Result<&Regular> {
    ensure(file.get::<OpenDirectory>().is_none(), Errno::EISDIR)?;
    file.regular().ok_or(Errno::ESPIPE)
}

pub fn read(task: &Task, fd: Fd, address: Address, length: u64) -> Result<usize> {
    let file = readable(task, fd)?;
    file.ops().read(task, &file, &Buffers::single(address, length))
}

pub fn write(task: &Task, fd: Fd, address: Address, length: u64) -> Result<usize> {
    let file = writable(task, fd)?;
    file.ops().write(task, &file, &Buffers::single(address, length))
}

pub fn readv(task: &Task, fd: Fd, ranges: Ptr<[u64; 2]>, count: usize) -> Result<usize> {
    let file = readable(task, fd)?;
    file.ops().read(task, &file, &Buffers::vector(task, ranges, count)?)
}

pub fn writev(task: &Task, fd: Fd, ranges: Ptr<[u64; 2]>, count: usize) -> Result<usize> {
    let file = writable(task, fd)?;
    file.ops().write(task, &file, &Buffers::vector(task, ranges, count)?)
}

pub fn pread(task: &Task, fd: Fd, address: Address, length: u64, offset: u64) -> Result<usize> {
    seekable(&*readable(task, fd)?)?.read_at(task, offset, &Buffers::single(address, length))
}

pub fn pwrite(task: &Task, fd: Fd, address: Address, length: u64, offset: u64) -> Result<usize> {
    seekable(&*writable(task, fd)?)?.write_at(task, offset, &Buffers::single(address, length))
}

pub fn preadv(
    task: &Task,
    fd: Fd,
    ranges: Ptr<[u64; 2]>,
    count: usize,
    offset: u64,
) -> Result<usize> {
    seekable(&*readable(task, fd)?)?.read_at(task, offset, &Buffers::vector(task, ranges, count)?)
}

pub fn pwritev(
    task: &Task,
    fd: Fd,
    ranges: Ptr<[u64; 2]>,
    count: usize,
    offset: u64,
) -> Result<usize> {
    seekable(&*writable(task, fd)?)?.write_at(task, offset, &Buffers::vector(task, ranges, count)?)
}

pub fn sendfile(task: &Task, to: Fd, from: Fd, offset: Ptr<u64>, length: u64) -> Result<usize> {
    let (target, source) = (writable(task, to)?, readable(task, from)?);
    let (data, id) = (source.data()?, source.metadata()?.id());
    let start = offset.read_optional(task)?.map_or(source.ops().seek(Seek::Current(0)), Ok)?;
    ensure(i64::try_from(start).is_ok(), Errno::EINVAL)?;
    let total = Buffers::single(Address(0), length).length();
    let mut buffer = vec![0; total.min(CHUNK)];
    let sent = transfer(total, |done| {
        let (at, wanted) = (start + done as u64, (total - done).min(CHUNK));
        task.settle_file(id, at..at + wanted as u64)?;
        let length = data.read_at(at, &mut buffer[..wanted])?;
        target.ops().write(task, &target, &Buffers::Kernel(&buffer[..length]))
    })?;
    match start + sent as u64 {
        end if offset.is_null() => source.ops().seek(Seek::Start(end as i64)).map(|_| sent),
        end => offset.write(task, &end).map(|()| sent),
    }
}

pub fn lseek(task: &Task, fd: Fd, offset: i64, whence: u32) -> Result<u64> {
    let file = task.file(fd)?;
    file.ops().seek(match whence {
        0 => Seek::Start(offset),
        1 => Seek::Current(offset),
        2 => Seek::End(offset),
        3 => Seek::Data(offset),
        4 => Seek::Hole(offset),
        _ => return Err(Errno::EINVAL),
    })
}

pub fn ftruncate(task: &Task, fd: Fd, size: i64) -> Result<()> {
    let file = task.file(fd)?;
    ensure(size >= 0 && file.is_writable(), Errno::EINVAL)?;
    task.resize_file(&**file.data()?, size as u64)
}

pub fn fallocate(task: &Task, fd: Fd, mode: u32, offset: i64, length: i64) -> Result<()> {
    let file = writable(task, fd)?;
    ensure(mode == 0, Errno::EOPNOTSUPP)?;
    ensure(offset >= 0 && length > 0, Errno::EINVAL)?;
    let end = offset.checked_add(length).ok_or(Errno::EFBIG)? as u64;
    if end > file.metadata()?.size { file.data()?.set_size(end) } else { Ok(()) }
}

pub fn fsync(task: &Task, fd: Fd) -> Result<()> {
    task.settle_file(task.file(fd)?.metadata()?.id(), 0..u64::MAX)
}
