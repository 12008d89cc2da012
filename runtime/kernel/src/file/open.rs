//! Opening what a path names.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{
    Device, FileOps, O_ACCMODE, O_CREAT, O_DIRECTORY, O_EXCL, O_LARGEFILE, O_NOFOLLOW, O_PATH,
    O_RDONLY, O_TMPFILE, O_TRUNC, OpenDirectory, OpenFile, Regular, Stdio,
};
use crate::errno::{Result, ensure};
use crate::fs::{Entry, Follow, Kind, Walk};
use crate::{Errno, Output, Task, sound, terminal};

/// A file opened with `O_PATH`, which can only be named.
pub(super) struct PathOnly(pub Entry);

impl FileOps for PathOnly {}

pub fn open(
    task: &Task,
    walk: &Walk,
    path: &[u8],
    flags: u32,
    permissions: u32,
) -> Result<Arc<OpenFile>> {
    let flags = match flags & O_PATH {
        0 => flags | O_LARGEFILE,
        _ => flags & (O_PATH | O_DIRECTORY | O_NOFOLLOW),
    };
    let has = |flag: u32| flags & flag == flag;
    ensure(!has(O_TMPFILE), Errno::EOPNOTSUPP)?;
    let must_create = has(O_CREAT | O_EXCL);
    let writes = flags & O_ACCMODE != O_RDONLY;
    let follow = if has(O_NOFOLLOW) || must_create { Follow::No } else { Follow::Yes };
    let entry = walk.resolve(path, follow)?;
    let (full_path, on_writable_mount) = (entry.path(), entry.is_writable());

    let data = match entry.metadata() {
        Err(Errno::ENOENT) if has(O_CREAT) => {
            ensure(!path.ends_with(b"/"), Errno::EISDIR)?;
            let (directory, name) = entry.vacancy()?;
            match directory.create_file(name, permissions & !task.process.umask.load(Relaxed)) {
                // Another thread has just made it.
                Err(Errno::EEXIST) if !must_create => {
                    walk.resolve(path, follow)?.open_data(writes)?
                }
                created => created?,
            }
        }
        Err(error) => return Err(error),
        Ok(_) if must_create => return Err(Errno::EEXIST),
        Ok(metadata) => {
            macro_rules! opened {
                ($ops:expr) => {
                    Ok(OpenFile::new(Box::new($ops), flags, full_path, metadata, on_writable_mount))
                };
            }
            match (metadata.kind, entry) {
                (Kind::Directory, _) if writes || has(O_CREAT) => return Err(Errno::EISDIR),
                (Kind::Directory, entry) => return opened!(OpenDirectory::new(walk.enter(entry)?)),
                _ if has(O_DIRECTORY) => return Err(Errno::ENOTDIR),
                (_, entry) if has(O_PATH) => return opened!(PathOnly(entry)),
                // Opened afresh, it would lose its place in the file, which the host shares.
                (_, Entry::Descriptor(file)) if file.get::<Stdio>().is_some() => return Ok(file),
                (Kind::Regular, entry) => {
                    let data = entry.open_data(writes || has(O_TRUNC))?;
                    if has(O_TRUNC) {
                        task.resize_file(&*data, 0)?;
                    }
                    data
                }
                (_, Entry::Descriptor(file)) => return Ok(file),
                (Kind::Fifo, _) => {
                    return opened!(task.system().named_pipes.open(task, metadata.id(), flags)?);
                }
                (Kind::Symlink, _) => return Err(Errno::ELOOP),
                // The host's device files lead nowhere.
                (Kind::CharacterDevice, _) if metadata.is_own() => {
                    let ops = match Device::numbered(metadata.represents) {
                        Some(device) => Box::new(device),
                        None if sound::owns(metadata.represents) => {
                            sound::open(task, metadata.represents)?
                        }
                        None => super::driver::open(task, metadata.represents)
                            .unwrap_or_else(|| terminal::open(task, metadata.represents, flags))?,
                    };
                    return Ok(OpenFile::new(ops, flags, full_path, metadata, on_writable_mount));
                }
                _ => return Err(Errno::ENXIO),
            }
        }
    };
    let metadata = data.metadata()?;
    let watchers = task.system().watchers_of(&Output::File(full_path.clone()));
    let regular = Regular::new(data, metadata.id(), watchers);
    Ok(OpenFile::new(Box::new(regular), flags, full_path, metadata, on_writable_mount))
}
