//! The interface of a file system: the host's, the in-memory one and `/proc` all implement it.

use core::time::Duration;
use std::any::Any;
use std::sync::Arc;

use crate::Errno;
use crate::errno::{Result, ensure};

/// An open directory.
///
/// Every `name` is one component, never `..`, and is not followed if it is a symbolic link. The
/// kernel walks paths itself, which is what keeps a guest inside its mounts. Only
/// [`metadata`](Self::metadata) and [`change`](Self::change) are given `.`, for the directory itself.
pub trait Directory: Any + Send + Sync {
    fn metadata(&self, name: &[u8]) -> Result<Metadata>;
    /// Fails with `ENOTDIR` for anything but a directory, even a link to one.
    fn open_directory(&self, name: &[u8]) -> Result<Arc<dyn Directory>>;
    /// Opens a regular file.
    fn open_file(&self, name: &[u8], write: bool) -> Result<Arc<dyn FileData>>;
    /// Fails with `EINVAL` for anything but a symbolic link.
    fn read_link(&self, name: &[u8]) -> Result<Vec<u8>>;
    /// The names in the directory, in any order, without `.` and `..`.
    fn list(&self) -> Result<Vec<Vec<u8>>>;

    /// Makes a file that does not exist yet, and opens it for reading and writing.
    fn create_file(&self, _name: &[u8], _permissions: u32) -> Result<Arc<dyn FileData>> {
        Err(Errno::EROFS)
    }

    fn create_directory(&self, _name: &[u8], _permissions: u32) -> Result<()> {
        Err(Errno::EROFS)
    }

    fn create_symlink(&self, _name: &[u8], _target: &[u8]) -> Result<()> {
        Err(Errno::EROFS)
    }

    /// Makes a named pipe or the name of a socket. The kernel keeps what flows through them.
    fn create_special(&self, _name: &[u8], _kind: Kind, _permissions: u32) -> Result<()> {
        Err(Errno::EROFS)
    }

    /// Gives a file another name, in a directory of the same mount.
    fn link(&self, _name: &[u8], _to: &dyn Directory, _new_name: &[u8]) -> Result<()> {
        Err(Errno::EROFS)
    }

    /// Moves an entry within the mount, replacing what is there.
    fn rename(&self, _name: &[u8], _to: &dyn Directory, _new_name: &[u8]) -> Result<()> {
        Err(Errno::EROFS)
    }

    fn remove_file(&self, _name: &[u8]) -> Result<()> {
        Err(Errno::EROFS)
    }

    fn remove_directory(&self, _name: &[u8]) -> Result<()> {
        Err(Errno::EROFS)
    }

    fn change(&self, _name: &[u8], _change: Change) -> Result<()> {
        Err(Errno::EROFS)
    }
}

/// An open regular file.
pub trait FileData: Send + Sync {
    fn metadata(&self) -> Result<Metadata>;
    /// Reads less than was asked for only at the end of the file.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize>;

    /// Writes everything or fails.
    fn write_at(&self, _offset: u64, _bytes: &[u8]) -> Result<()> {
        Err(Errno::EROFS)
    }

    fn set_size(&self, _size: u64) -> Result<()> {
        Err(Errno::EROFS)
    }

    fn change(&self, _change: Change) -> Result<()> {
        Err(Errno::EROFS)
    }
}

/// What a guest may do in a mount.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    ReadWrite,
    /// Changes are kept in memory and end with the run.
    Overlay,
}

/// A change to a file's attributes.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Permissions(u32),
    /// Since 1970.
    Modified(Duration),
    Accessed(Duration),
}

/// The values are those of `d_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An eventfd or the like.
    Anonymous = 0,
    Fifo = 1,
    CharacterDevice = 2,
    Directory = 4,
    BlockDevice = 6,
    Regular = 8,
    Symlink = 10,
    Socket = 12,
}

#[derive(Clone, Copy, Debug)]
pub struct Metadata {
    pub kind: Kind,
    pub permissions: u32,
    /// With `inode`, identifies the file.
    pub device: u64,
    pub inode: u64,
    pub links: u64,
    /// The user and group, if they may be other than the guest's.
    pub owner: Option<(u32, u32)>,
    pub size: u64,
    /// How many units of 512 bytes it takes up, if that may not follow from its size.
    pub blocks: Option<u64>,
    /// Since 1970.
    pub modified: Duration,
    /// When it was last read, if that is not taken to be when it was modified.
    pub accessed: Option<Duration>,
    /// Which device a device file stands for.
    pub represents: u64,
}

/// A device and inode number.
pub type FileId = (u64, u64);

impl Metadata {
    /// The device of everything that the kernel keeps in memory. It is the last of the numbers
    /// that Linux gives to file systems with no disk, so that no host file has it.
    pub(crate) const OWN_DEVICE: u64 = 0xfff0_00ff;

    pub fn new(kind: Kind, permissions: u32, inode: u64) -> Self {
        Self {
            kind,
            permissions,
            device: Self::OWN_DEVICE,
            inode,
            links: 1,
            owner: None,
            size: 0,
            blocks: None,
            modified: Duration::ZERO,
            accessed: None,
            represents: 0,
        }
    }

    pub(crate) fn id(&self) -> FileId {
        (self.device, self.inode)
    }

    pub(crate) fn is_own(&self) -> bool {
        self.device == Self::OWN_DEVICE
    }

    pub(crate) fn apply(&mut self, change: Change) {
        match change {
            Change::Permissions(permissions) => self.permissions = permissions,
            Change::Modified(time) => self.modified = time,
            Change::Accessed(time) => self.accessed = Some(time),
        }
    }
}

/// Reads a whole file of at most 2 GiB.
pub fn read_all(file: &dyn FileData) -> Result<Vec<u8>> {
    let size = file.metadata()?.size;
    ensure(size <= 2 << 30, Errno::EFBIG)?;
    let mut bytes = vec![0; size as usize];
    let length = file.read_at(0, &mut bytes)?;
    bytes.truncate(length);
    Ok(bytes)
}
