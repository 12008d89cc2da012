//! Opening files by name, and changing the tree.

use std::sync::atomic::Ordering::Relaxed;

use super::handler::Path;
use crate::errno::{Result, ensure};
use crate::file::{self, Fd, O_CREAT, O_TRUNC, O_WRONLY, OpenDirectory};
use crate::fs::{Entry, Follow, Kind, Walk};
use crate::memory::Address;
use crate::{Errno, Task};

pub const AT_SYMLINK_NOFOLLOW: u32 = 0x100;
pub const AT_EMPTY_PATH: u32 = 0x1000;
const AT_REMOVEDIR: u32 = 0x200;
const AT_SYMLINK_FOLLOW: u32 = 0x400;

/// The view in which a path given with `directory` is resolved.
fn walk<'a>(task: &'a Task, directory: Fd, path: &[u8]) -> Result<Walk<'a>> {
    let walk = Walk::for_process(&task.kernel, &task.process);
    if directory == Fd::CWD || path.starts_with(b"/") {
        return Ok(walk);
    }
    let file = task.file(directory)?;
    Ok(walk.starting_at(file.get::<OpenDirectory>().ok_or(Errno::ENOTDIR)?.location.clone()))
}

/// Resolves a path under `AT_SYMLINK_NOFOLLOW` and `AT_EMPTY_PATH`.
pub fn resolve(task: &Task, directory: Fd, path: Path, flags: u32) -> Result<Entry> {
    let path = path.read(task)?;
    let follow = if flags & AT_SYMLINK_NOFOLLOW != 0 { Follow::No } else { Follow::Yes };
    match (&path[..], directory) {
        (b"", _) if flags & AT_EMPTY_PATH == 0 => Err(Errno::ENOENT),
        (b"", Fd::CWD) => Ok(Entry::Directory(task.process.directory.get())),
        (b"", fd) => Ok(task.file(fd)?.into_entry()),
        _ => walk(task, directory, &path)?.resolve(&path, follow),
    }
}

fn resolve_name(task: &Task, directory: Fd, path: Path) -> Result<Entry> {
    resolve(task, directory, path, AT_SYMLINK_NOFOLLOW)
}

pub fn open(task: &Task, path: Path, flags: u32, mode: u32) -> Result<Fd> {
    openat(task, Fd::CWD, path, flags, mode)
}

pub fn creat(task: &Task, path: Path, mode: u32) -> Result<Fd> {
    open(task, path, O_CREAT | O_WRONLY | O_TRUNC, mode)
}

pub fn openat(task: &Task, directory: Fd, path: Path, flags: u32, mode: u32) -> Result<Fd> {
    let path = path.read(task)?;
    let file = file::open(task, &walk(task, directory, &path)?, &path, flags, mode & 0o777)?;
    task.install(&file, flags)
}

pub fn truncate(task: &Task, path: Path, size: i64) -> Result<()> {
    ensure(size >= 0, Errno::EINVAL)?;
    task.resize_file(&*resolve(task, Fd::CWD, path, 0)?.open_data(true)?, size as u64)
}

pub fn getcwd(task: &Task, buffer: Address, room: usize) -> Result<usize> {
    let mut path = task.process.directory.get().path();
    path.push(0);
    ensure(path.len() <= room, Errno::ERANGE)?;
    buffer.write(task, &path).map(|()| path.len())
}

pub fn chdir(task: &Task, path: Path) -> Result<()> {
    change_directory(task, resolve(task, Fd::CWD, path, 0)?)
}

pub fn fchdir(task: &Task, fd: Fd) -> Result<()> {
    change_directory(task, task.file(fd)?.into_entry())
}

fn change_directory(task: &Task, entry: Entry) -> Result<()> {
    task.process.directory.replace(Walk::for_process(&task.kernel, &task.process).enter(entry)?);
    Ok(())
}

pub fn umask(task: &Task, mask: u32) -> Result<u32> {
    Ok(task.process.umask.swap(mask & 0o777, Relaxed))
}

pub fn mkdir(task: &Task, path: Path, mode: u32) -> Result<()> {
    mkdirat(task, Fd::CWD, path, mode)
}

pub fn mkdirat(task: &Task, directory: Fd, path: Path, mode: u32) -> Result<()> {
    let entry = resolve_name(task, directory, path)?;
    let (directory, name) = entry.vacancy()?;
    directory.create_directory(name, mode & 0o777 & !task.process.umask.load(Relaxed))
}

pub fn mknod(task: &Task, path: Path, mode: u32) -> Result<()> {
    mknodat(task, Fd::CWD, path, mode)
}

pub fn mknodat(task: &Task, directory: Fd, path: Path, mode: u32) -> Result<()> {
    let entry = resolve_name(task, directory, path)?;
    let (directory, name) = entry.vacancy()?;
    let permissions = mode & 0o777 & !task.process.umask.load(Relaxed);
    let kinds = [Kind::Anonymous, Kind::Regular, Kind::Fifo, Kind::Socket];
    match kinds.into_iter().find(|kind| *kind as u32 == mode >> 12).ok_or(Errno::EPERM)? {
        Kind::Anonymous | Kind::Regular => directory.create_file(name, permissions).map(drop),
        kind => directory.create_special(name, kind, permissions),
    }
}

pub fn rmdir(task: &Task, path: Path) -> Result<()> {
    unlinkat(task, Fd::CWD, path, AT_REMOVEDIR)
}

pub fn unlink(task: &Task, path: Path) -> Result<()> {
    unlinkat(task, Fd::CWD, path, 0)
}

pub fn unlinkat(task: &Task, directory: Fd, path: Path, flags: u32) -> Result<()> {
    let entry = resolve_name(task, directory, path)?;
    let (directory, name) = entry.slot()?;
    match flags {
        0 => directory.remove_file(name),
        AT_REMOVEDIR => directory.remove_directory(name),
        _ => Err(Errno::EINVAL),
    }
}

pub fn symlink(task: &Task, target: Path, path: Path) -> Result<()> {
    symlinkat(task, target, Fd::CWD, path)
}

pub fn symlinkat(task: &Task, target: Path, directory: Fd, path: Path) -> Result<()> {
    let target = target.read(task)?;
    ensure(!target.is_empty(), Errno::ENOENT)?;
    let entry = resolve_name(task, directory, path)?;
    entry.vacancy().and_then(|(directory, name)| directory.create_symlink(name, &target))
}

pub fn readlink(task: &Task, path: Path, buffer: Address, room: i32) -> Result<usize> {
    readlinkat(task, Fd::CWD, path, buffer, room)
}

pub fn readlinkat(
    task: &Task,
    directory: Fd,
    path: Path,
    buffer: Address,
    room: i32,
) -> Result<usize> {
    ensure(room > 0, Errno::EINVAL)?;
    let flags = AT_SYMLINK_NOFOLLOW | if directory == Fd::CWD { 0 } else { AT_EMPTY_PATH };
    let mut target = resolve(task, directory, path, flags)?.read_link()?;
    target.truncate(room as usize);
    buffer.write(task, &target).map(|()| target.len())
}

pub fn link(task: &Task, old: Path, new: Path) -> Result<()> {
    linkat(task, Fd::CWD, old, Fd::CWD, new, 0)
}

pub fn linkat(
    task: &Task,
    old_directory: Fd,
    old: Path,
    new_directory: Fd,
    new: Path,
    flags: u32,
) -> Result<()> {
    let flags = if flags & AT_SYMLINK_FOLLOW != 0 { 0 } else { AT_SYMLINK_NOFOLLOW };
    let old = resolve(task, old_directory, old, flags)?;
    let new = resolve_name(task, new_directory, new)?;
    check_same_mount(&old, &new)?;
    let ((from, name), (to, new_name)) = (old.slot()?, new.vacancy()?);
    from.link(name, to, new_name)
}

pub fn rename(task: &Task, old: Path, new: Path) -> Result<()> {
    renameat(task, Fd::CWD, old, Fd::CWD, new)
}

pub fn renameat(
    task: &Task,
    old_directory: Fd,
    old: Path,
    new_directory: Fd,
    new: Path,
) -> Result<()> {
    renameat2(task, old_directory, old, new_directory, new, 0)
}

pub fn renameat2(
    task: &Task,
    old_directory: Fd,
    old: Path,
    new_directory: Fd,
    new: Path,
    flags: u32,
) -> Result<()> {
    const NO_REPLACE: u32 = 1;
    let old = resolve_name(task, old_directory, old)?;
    let new = resolve_name(task, new_directory, new)?;
    check_same_mount(&old, &new)?;
    let (to, new_name) = match flags {
        0 => new.slot()?,
        NO_REPLACE => new.vacancy()?,
        _ => return Err(Errno::EINVAL),
    };
    old.slot().and_then(|(from, name)| from.rename(name, to, new_name))
}

fn check_same_mount(old: &Entry, new: &Entry) -> Result<()> {
    old.metadata()?;
    match (old, new) {
        (Entry::Child { parent: old, .. }, Entry::Child { parent: new, .. }) => {
            ensure(old.shares_mount_with(new), Errno::EXDEV)
        }
        _ => Ok(()),
    }
}
