//! Reading and changing the attributes of files, and listing directories.

use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::handler::Path;
use super::path::{AT_SYMLINK_NOFOLLOW, resolve};
use crate::errno::{Result, ensure};
use crate::file::{CHUNK, Fd, OpenDirectory};
use crate::fs::{Change, Entry, Kind, LONGEST_NAME, Metadata};
use crate::memory::{Address, PAGE_SIZE, Ptr};
use crate::time::{GuestTime, Timespec, Timeval};
use crate::{Errno, Task};

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Stat {
    device: u64,
    inode: u64,
    links: u64,
    mode: u32,
    uid: u32,
    gid: u32,
    padding: u32,
    represents: u64,
    size: u64,
    block_size: u64,
    blocks: u64,
    /// Accessed, modified and changed.
    times: [Timespec; 3],
    reserved: [u64; 3],
}

impl Stat {
    fn of(task: &Task, metadata: Metadata) -> Self {
        let system = task.system();
        let metadata = system.files.presented(metadata);
        let Metadata { device, inode, links, size, represents, .. } = metadata;
        let (uid, gid) = metadata.owner.unwrap_or((system.config.uid, system.config.gid));
        let mode = (metadata.kind as u32) << 12 | metadata.permissions;
        let blocks = metadata.blocks.unwrap_or(size.div_ceil(PAGE_SIZE) * (PAGE_SIZE / 512));
        let (block_size, modified) = (PAGE_SIZE, metadata.modified);
        let times = [metadata.accessed.unwrap_or(modified), modified, modified].map(Into::into);
        Self {
            device,
            inode,
            links,
            mode,
            uid,
            gid,
            represents,
            size,
            block_size,
            blocks,
            times,
            ..Self::new_zeroed()
        }
    }
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Statx {
    mask: u32,
    block_size: u32,
    attributes: u64,
    links: u32,
    uid: u32,
    gid: u32,
    mode: u32,
    inode: u64,
    size: u64,
    blocks: u64,
    attributes_mask: u64,
    /// Accessed, born, changed and modified.
    times: [Timespec; 4],
    represents: [u32; 2],
    device: [u32; 2],
    reserved: [u64; 14],
}

pub fn stat(task: &Task, path: Path, out: Ptr<Stat>) -> Result<()> {
    newfstatat(task, Fd::CWD, path, out, 0)
}

pub fn lstat(task: &Task, path: Path, out: Ptr<Stat>) -> Result<()> {
    newfstatat(task, Fd::CWD, path, out, AT_SYMLINK_NOFOLLOW)
}

pub fn fstat(task: &Task, fd: Fd, out: Ptr<Stat>) -> Result<()> {
    out.write(task, &Stat::of(task, task.file(fd)?.metadata()?))
}

pub fn newfstatat(
    task: &Task,
    directory: Fd,
    path: Path,
    out: Ptr<Stat>,
    flags: u32,
) -> Result<()> {
    out.write(task, &Stat::of(task, resolve(task, directory, path, flags)?.metadata()?))
}

pub fn statx(
    task: &Task,
    directory: Fd,
    path: Path,
    flags: u32,
    _mask: u32,
    out: Ptr<Statx>,
) -> Result<()> {
    const BASIC_STATS: u32 = 0x7ff;
    let stat = Stat::of(task, resolve(task, directory, path, flags)?.metadata()?);
    let Stat { uid, gid, mode, inode, size, blocks, .. } = stat;
    let major_and_minor = |it: u64| {
        [(it >> 8 & 0xfff | it >> 32 & !0xfff) as u32, (it & 0xff | it >> 12 & 0xffff_ff00) as u32]
    };
    let statx = Statx {
        mask: BASIC_STATS,
        block_size: stat.block_size as u32,
        links: stat.links as u32,
        uid,
        gid,
        mode,
        inode,
        size,
        blocks,
        times: [0, 1, 2, 1].map(|at| stat.times[at]),
        represents: major_and_minor(stat.represents),
        device: major_and_minor(stat.device),
        ..Statx::new_zeroed()
    };
    out.write(task, &statx)
}

pub fn statfs(task: &Task, path: Path, out: Ptr<[u64; 15]>) -> Result<()> {
    describe_file_system(task, &resolve(task, Fd::CWD, path, 0)?, out)
}

pub fn fstatfs(task: &Task, fd: Fd, out: Ptr<[u64; 15]>) -> Result<()> {
    describe_file_system(task, &task.file(fd)?.into_entry(), out)
}

/// Every mount reads as an empty tmpfs.
fn describe_file_system(task: &Task, entry: &Entry, out: Ptr<[u64; 15]>) -> Result<()> {
    const TMPFS: u64 = 0x0102_1994;
    const FLAGS_ARE_VALID: u64 = 0x20;
    entry.metadata()?;
    let blocks = task.system().config.limits.file_memory / PAGE_SIZE;
    let (name, flags) = (LONGEST_NAME as u64, FLAGS_ARE_VALID | u64::from(!entry.is_writable()));
    let fields =
        [TMPFS, PAGE_SIZE, blocks, blocks, blocks, blocks, blocks, 0, name, PAGE_SIZE, flags];
    out.write(task, &std::array::from_fn(|index| fields.get(index).copied().unwrap_or(0)))
}

pub fn access(task: &Task, path: Path, mode: u32) -> Result<()> {
    faccessat2(task, Fd::CWD, path, mode, 0)
}

pub fn faccessat(task: &Task, directory: Fd, path: Path, mode: u32) -> Result<()> {
    faccessat2(task, directory, path, mode, 0)
}

pub fn faccessat2(task: &Task, directory: Fd, path: Path, mode: u32, flags: u32) -> Result<()> {
    const EXECUTE: u32 = 1;
    const WRITE: u32 = 2;
    ensure(mode <= 7, Errno::EINVAL)?;
    let entry = resolve(task, directory, path, flags)?;
    let Metadata { kind, permissions, .. } = entry.metadata()?;
    ensure(
        mode & WRITE == 0 || entry.is_writable() || kind == Kind::CharacterDevice,
        Errno::EROFS,
    )?;
    ensure(mode & EXECUTE == 0 || permissions & 0o111 != 0, Errno::EACCES)
}

pub fn chmod(task: &Task, path: Path, mode: u32) -> Result<()> {
    fchmodat(task, Fd::CWD, path, mode)
}

// A guest cannot set the set-user-id or set-group-id bit, which the host would honour.
const SETTABLE_MODE: u32 = 0o1777;

pub fn fchmod(task: &Task, fd: Fd, mode: u32) -> Result<()> {
    task.file(fd)?.into_entry().change(Change::Permissions(mode & SETTABLE_MODE))
}

pub fn fchmodat(task: &Task, directory: Fd, path: Path, mode: u32) -> Result<()> {
    resolve(task, directory, path, 0)?.change(Change::Permissions(mode & SETTABLE_MODE))
}

pub fn chown(task: &Task, path: Path) -> Result<()> {
    resolve(task, Fd::CWD, path, 0)?.metadata().map(drop)
}

pub fn lchown(task: &Task, path: Path) -> Result<()> {
    resolve(task, Fd::CWD, path, AT_SYMLINK_NOFOLLOW)?.metadata().map(drop)
}

pub fn fchown(task: &Task, fd: Fd) -> Result<()> {
    task.file(fd).map(drop)
}

pub fn fchownat(
    task: &Task,
    directory: Fd,
    path: Path,
    _user: u32,
    _group: u32,
    flags: u32,
) -> Result<()> {
    resolve(task, directory, path, flags)?.metadata().map(drop)
}

pub fn utime(task: &Task, path: Path, times: Ptr<[i64; 2]>) -> Result<()> {
    let whole = |seconds| Timeval { seconds, fraction: 0 };
    touch(
        task,
        &resolve(task, Fd::CWD, path, 0)?,
        times.read_optional(task)?.map(|it| it.map(whole)),
    )
}

pub fn utimes(task: &Task, path: Path, times: Ptr<[Timeval; 2]>) -> Result<()> {
    futimesat(task, Fd::CWD, path, times)
}

pub fn futimesat(task: &Task, directory: Fd, path: Path, times: Ptr<[Timeval; 2]>) -> Result<()> {
    touch(task, &resolve(task, directory, path, 0)?, times.read_optional(task)?)
}

pub fn utimensat(
    task: &Task,
    directory: Fd,
    path: Path,
    times: Ptr<[Timespec; 2]>,
    flags: u32,
) -> Result<()> {
    let entry = if path.0.is_null() {
        task.file(directory)?.into_entry()
    } else {
        resolve(task, directory, path, flags)?
    };
    touch(task, &entry, times.read_optional(task)?)
}

/// Sets the times of access and of modification, by default to now.
fn touch<const N: i64>(task: &Task, entry: &Entry, times: Option<[GuestTime<N>; 2]>) -> Result<()> {
    const NOW: i64 = (1 << 30) - 1;
    const OMIT: i64 = (1 << 30) - 2;
    let now = task.system().clocks.realtime();
    let [accessed, modified] = [0, 1].map(|at| match times.map(|times| times[at]) {
        None | Some(GuestTime { fraction: NOW, .. }) => Ok(Some(now)),
        Some(GuestTime { fraction: OMIT, .. }) => Ok(None),
        Some(time) => time.duration().map(Some),
    });
    entry.metadata()?;
    let changes = [accessed?.map(Change::Accessed), modified?.map(Change::Modified)];
    changes.into_iter().flatten().try_for_each(|change| entry.change(change))
}

pub fn getdents(task: &Task, fd: Fd, buffer: Address, room: u32) -> Result<usize> {
    list(task, fd, buffer, room, |body, name, kind| {
        body[..name.len()].copy_from_slice(name);
        body[body.len() - 1] = kind;
    })
}

pub fn getdents64(task: &Task, fd: Fd, buffer: Address, room: u32) -> Result<usize> {
    list(task, fd, buffer, room, |body, name, kind| {
        body[0] = kind;
        body[1..=name.len()].copy_from_slice(name);
    })
}

/// The two forms of entry differ only in where `fill` puts the name and the kind.
fn list(
    task: &Task,
    fd: Fd,
    buffer: Address,
    room: u32,
    fill: fn(&mut [u8], &[u8], u8),
) -> Result<usize> {
    const HEADER: usize = 18;
    let file = task.file(fd)?;
    let directory = file.get::<OpenDirectory>().ok_or(Errno::ENOTDIR)?;
    let records =
        directory.read_entries(task, CHUNK.min(room as usize), |name, metadata, next| {
            let length = (HEADER + name.len() + 2).next_multiple_of(8);
            let mut record =
                [[metadata.inode, next].as_bytes(), (length as u16).as_bytes()].concat();
            record.resize(length, 0);
            fill(&mut record[HEADER..], name, metadata.kind as u8);
            record
        })?;
    buffer.write(task, &records).map(|()| records.len())
}
