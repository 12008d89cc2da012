//! The host's files, reached one name at a time from an open directory, never through a link.

use std::any::Any;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use gex_kernel::{Change, Directory, Errno, FileData, Kind, Metadata};
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, Timespec, Timestamps};
use rustix::io::{self, retry_on_intr};

use super::errno;

type Result<T> = std::result::Result<T, Errno>;

pub struct HostDirectory(OwnedFd);

pub(super) struct HostFile(pub OwnedFd);

impl HostDirectory {
    pub fn open(path: &Path) -> std::io::Result<Arc<dyn Directory>> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(Arc::new(Self(fs::open(path, flags, Mode::empty())?)))
    }

    fn open_child(&self, name: &[u8], flags: OFlags, permissions: u32) -> Result<OwnedFd> {
        let flags = flags | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        fs::openat(&self.0, name, flags, Mode::from_raw_mode(permissions)).map_err(errno)
    }

    fn peer(directory: &dyn Directory) -> Result<&Self> {
        (directory as &dyn Any).downcast_ref().ok_or(Errno::EXDEV)
    }
}

impl Directory for HostDirectory {
    fn metadata(&self, name: &[u8]) -> Result<Metadata> {
        fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW).map(metadata).map_err(errno)
    }

    fn open_directory(&self, name: &[u8]) -> Result<Arc<dyn Directory>> {
        match self.open_child(name, OFlags::PATH | OFlags::DIRECTORY, 0) {
            Ok(descriptor) => Ok(Arc::new(Self(descriptor))),
            Err(Errno::ELOOP) => Err(Errno::ENOTDIR),
            Err(error) => Err(error),
        }
    }

    fn open_file(&self, name: &[u8], write: bool) -> Result<Arc<dyn FileData>> {
        // The name may have become a pipe or a device since the kernel looked at it.
        let access = if write { OFlags::RDWR } else { OFlags::RDONLY };
        let file =
            HostFile(self.open_child(name, access | OFlags::NONBLOCK | OFlags::NOCTTY, 0)?);
        // In the host's `/proc` the guest would find gex's own memory. All files there are empty.
        let is_in_proc = || fs::fstatfs(&file.0).is_ok_and(|it| it.f_type == fs::PROC_SUPER_MAGIC);
        match file.metadata()? {
            Metadata { size: 0, .. } if is_in_proc() => Err(Errno::EACCES),
            Metadata { kind: Kind::Regular, .. } => Ok(Arc::new(file)),
            _ => Err(Errno::EACCES),
        }
    }

    fn read_link(&self, name: &[u8]) -> Result<Vec<u8>> {
        Ok(fs::readlinkat(&self.0, name, Vec::new()).map_err(errno)?.into_bytes())
    }

    fn list(&self) -> Result<Vec<Vec<u8>>> {
        let entries = fs::Dir::new(self.open_child(b".", OFlags::DIRECTORY, 0)?).map_err(errno)?;
        let names = entries.map(|entry| Ok(entry.map_err(errno)?.file_name().to_bytes().to_vec()));
        names.filter(|name| !matches!(name.as_deref(), Ok(b"." | b".."))).collect()
    }

    fn create_file(&self, name: &[u8], permissions: u32) -> Result<Arc<dyn FileData>> {
        let flags = OFlags::RDWR | OFlags::CREATE | OFlags::EXCL;
        Ok(Arc::new(HostFile(self.open_child(name, flags, permissions)?)))
    }

    fn create_directory(&self, name: &[u8], permissions: u32) -> Result<()> {
        fs::mkdirat(&self.0, name, Mode::from_raw_mode(permissions)).map_err(errno)
    }

    fn create_symlink(&self, name: &[u8], target: &[u8]) -> Result<()> {
        fs::symlinkat(target, &self.0, name).map_err(errno)
    }

    fn create_special(&self, name: &[u8], kind: Kind, permissions: u32) -> Result<()> {
        let kind = if kind == Kind::Socket { FileType::Socket } else { FileType::Fifo };
        fs::mknodat(&self.0, name, kind, Mode::from_raw_mode(permissions), 0).map_err(errno)
    }

    fn link(&self, name: &[u8], to: &dyn Directory, new_name: &[u8]) -> Result<()> {
        fs::linkat(&self.0, name, &Self::peer(to)?.0, new_name, AtFlags::empty()).map_err(errno)
    }

    fn rename(&self, name: &[u8], to: &dyn Directory, new_name: &[u8]) -> Result<()> {
        fs::renameat(&self.0, name, &Self::peer(to)?.0, new_name).map_err(errno)
    }

    fn remove_file(&self, name: &[u8]) -> Result<()> {
        fs::unlinkat(&self.0, name, AtFlags::empty()).map_err(errno)
    }

    fn remove_directory(&self, name: &[u8]) -> Result<()> {
        fs::unlinkat(&self.0, name, AtFlags::REMOVEDIR).map_err(errno)
    }

    fn change(&self, name: &[u8], change: Change) -> Result<()> {
        match change {
            Change::Modified(_) | Change::Accessed(_) => {
                fs::utimensat(&self.0, name, &timestamps(change), AtFlags::SYMLINK_NOFOLLOW)
            }
            // `fchmodat` always follows a link, so the file is first pinned by a descriptor.
            Change::Permissions(permissions) => {
                let pinned = HostFile(self.open_child(name, OFlags::PATH, 0)?);
                if pinned.metadata()?.kind == Kind::Symlink {
                    return Err(Errno::EOPNOTSUPP);
                }
                let path = format!("/proc/self/fd/{}", pinned.0.as_raw_fd());
                fs::chmod(path, Mode::from_raw_mode(permissions))
            }
        }
        .map_err(errno)
    }
}

impl FileData for HostFile {
    fn metadata(&self) -> Result<Metadata> {
        fs::fstat(&self.0).map(metadata).map_err(errno)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let mut done = 0;
        while done < buffer.len() {
            let read = || io::pread(&self.0, &mut buffer[done..], offset + done as u64);
            match retry_on_intr(read).map_err(errno)? {
                0 => break,
                count => done += count,
            }
        }
        Ok(done)
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        let mut done = 0;
        while done < bytes.len() {
            let write = || io::pwrite(&self.0, &bytes[done..], offset + done as u64);
            done += retry_on_intr(write).map_err(errno)?;
        }
        Ok(())
    }

    fn set_size(&self, size: u64) -> Result<()> {
        fs::ftruncate(&self.0, size).map_err(errno)
    }

    fn change(&self, change: Change) -> Result<()> {
        match change {
            Change::Modified(_) | Change::Accessed(_) => fs::futimens(&self.0, &timestamps(change)),
            Change::Permissions(permissions) => {
                fs::fchmod(&self.0, Mode::from_raw_mode(permissions))
            }
        }
        .map_err(errno)
    }
}

fn timestamps(change: Change) -> Timestamps {
    let kept = Timespec { tv_sec: 0, tv_nsec: fs::UTIME_OMIT };
    let (last_access, last_modification) = match change {
        Change::Accessed(time) => (time.try_into().unwrap_or(kept), kept),
        Change::Modified(time) => (kept, time.try_into().unwrap_or(kept)),
        Change::Permissions(_) => (kept, kept),
    };
    Timestamps { last_access, last_modification }
}

fn metadata(stat: fs::Stat) -> Metadata {
    let kind = match FileType::from_raw_mode(stat.st_mode) {
        FileType::RegularFile => Kind::Regular,
        FileType::Directory => Kind::Directory,
        FileType::Symlink => Kind::Symlink,
        FileType::Fifo => Kind::Fifo,
        FileType::Socket => Kind::Socket,
        FileType::CharacterDevice => Kind::CharacterDevice,
        FileType::BlockDevice => Kind::BlockDevice,
        FileType::Unknown => Kind::Anonymous,
    };
    Metadata {
        kind,
        permissions: stat.st_mode & 0o7777,
        device: stat.st_dev,
        inode: stat.st_ino,
        links: stat.st_nlink as _,
        owner: Some((stat.st_uid, stat.st_gid)),
        size: stat.st_size as u64,
        blocks: Some(stat.st_blocks as u64),
        modified: Duration::new(stat.st_mtime.max(0) as u64, stat.st_mtime_nsec as u32),
        accessed: Some(Duration::new(stat.st_atime.max(0) as u64, stat.st_atime_nsec as u32)),
        represents: stat.st_rdev,
    }
}
