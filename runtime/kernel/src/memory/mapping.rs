//! What is known about a range of guest memory.

use std::ops::{BitOr, Range};
use std::sync::Arc;

use super::SharedFile;
use crate::errno::Result;
use crate::fs::{self, FileData, FileId};

/// What guest code may do with a page. The bits are those of `mmap`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Protection(pub(crate) u8);

impl Protection {
    pub const NONE: Self = Self(0);
    pub const READ: Self = Self(1);
    pub const WRITE: Self = Self(2);
    pub const EXECUTE: Self = Self(4);
    pub const READ_WRITE: Self = Self(3);

    /// On x86 any page that can be used at all can be read.
    pub fn is_readable(self) -> bool {
        self != Self::NONE
    }

    pub fn is_writable(self) -> bool {
        self.0 & Self::WRITE.0 != 0
    }

    pub fn is_executable(self) -> bool {
        self.0 & Self::EXECUTE.0 != 0
    }
}

impl BitOr for Protection {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The part of a file behind a mapping.
#[derive(Clone)]
pub struct MappedFile {
    /// The guest path under which the file was opened, with links resolved.
    pub path: Arc<str>,
    /// The offset in the file of the mapping's first byte.
    pub offset: u64,
    pub(crate) data: Arc<dyn FileData>,
    pub(crate) id: FileId,
    /// The pages of a shared mapping, on a host that can share them.
    pub(crate) shared: Option<Arc<SharedFile>>,
}

impl MappedFile {
    pub(crate) fn new(path: &[u8], data: Arc<dyn FileData>) -> Result<Self> {
        let id = data.metadata()?.id();
        Ok(Self { path: String::from_utf8_lossy(path).into(), offset: 0, data, id, shared: None })
    }

    /// Identifies the file within this run.
    pub fn id(&self) -> (u64, u64) {
        self.id
    }

    /// Whether a store through another mapping changes this one.
    pub fn is_aliased(&self) -> bool {
        self.shared.is_some()
    }

    /// Reads from an offset in the file. There are fewer bytes than `size` only at its end.
    pub fn read_at(&self, offset: u64, size: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; size];
        let count = self.data.read_at(offset, &mut bytes)?;
        bytes.truncate(count);
        Ok(bytes)
    }

    /// Reads the whole file, not only the mapped part.
    pub fn read_all(&self) -> Result<Vec<u8>> {
        fs::read_all(&*self.data)
    }
}

/// A range of pages that are alike.
#[derive(Clone)]
pub struct MappingInfo {
    pub range: Range<u64>,
    pub protection: Protection,
    pub file: Option<MappedFile>,
    /// The range has never been writable.
    pub pristine: bool,
    pub(crate) sharing: Sharing,
    /// How `/proc/self/maps` names anonymous memory.
    pub(crate) label: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Private,
    /// Shared, through a descriptor that cannot write.
    ReadOnly,
    /// Changes are written back to the file, if there is one.
    WriteBack,
}

impl MappingInfo {
    /// The part of this mapping that lies in `range`, which must overlap it.
    pub(super) fn clipped(&self, range: &Range<u64>) -> Self {
        let mut part = self.clone();
        part.range = self.range.start.max(range.start)..self.range.end.min(range.end);
        if let Some(file) = &mut part.file {
            file.offset += part.range.start - self.range.start;
        }
        part
    }

    pub(super) fn length(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// What it counts against the limit on memory. A range that is only reserved is free.
    pub(super) fn cost(&self) -> u64 {
        if self.pristine && self.file.is_none() { 0 } else { self.length() }
    }

    /// The shared pages that it shows, and the file that they stand for.
    pub(super) fn aliased(&self) -> Option<(&Arc<SharedFile>, &MappedFile)> {
        self.file.as_ref().and_then(|file| Some((file.shared.as_ref()?, file)))
    }

    /// Whether `next` can become part of this mapping.
    pub(super) fn continues_into(&self, next: &Self) -> bool {
        let same_backing = match (&self.file, &next.file) {
            (None, None) => true,
            (Some(file), Some(next)) => {
                Arc::ptr_eq(&file.data, &next.data) && file.offset + self.length() == next.offset
            }
            _ => false,
        };
        same_backing
            && self.range.end == next.range.start
            && (self.protection, self.pristine, self.sharing, self.label)
                == (next.protection, next.pristine, next.sharing, next.label)
    }
}
