//! A process's descriptors.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{O_CLOEXEC, OpenFile};
use crate::errno::{Result, ensure};
use crate::{Errno, Task};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Fd(pub i32);

impl Fd {
    /// Stands for the working directory.
    pub const CWD: Self = Self(-100);
}

/// Files leave the table by being returned, so that they close with its lock released.
#[derive(Clone)]
pub struct FileTable {
    slots: BTreeMap<Fd, Slot>,
    /// One more than the highest descriptor allowed.
    pub limit: usize,
}

#[derive(Clone)]
struct Slot {
    file: Arc<OpenFile>,
    close_on_exec: bool,
}

impl FileTable {
    pub fn new(limit: usize) -> Self {
        Self { slots: BTreeMap::new(), limit }
    }

    pub fn get(&self, fd: Fd) -> Result<Arc<OpenFile>> {
        self.slots.get(&fd).map(|slot| slot.file.clone()).ok_or(Errno::EBADF)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Fd, &Arc<OpenFile>)> {
        self.slots.iter().map(|(fd, slot)| (*fd, &slot.file))
    }

    pub fn close_on_exec(&mut self, fd: Fd) -> Result<&mut bool> {
        self.slots.get_mut(&fd).map(|slot| &mut slot.close_on_exec).ok_or(Errno::EBADF)
    }

    /// Gives a file the lowest free descriptor from `lowest` up.
    pub fn add(&mut self, file: &Arc<OpenFile>, lowest: Fd, close_on_exec: bool) -> Result<Fd> {
        let taken = self.slots.range(lowest..).zip(lowest.0..=i32::MAX);
        let fd = Fd(lowest.0 + taken.take_while(|((fd, _), next)| fd.0 == *next).count() as i32);
        self.put(fd, file, close_on_exec).map(|_| fd).map_err(|_| Errno::EMFILE)
    }

    /// Returns the file that had this descriptor.
    pub fn put(
        &mut self,
        fd: Fd,
        file: &Arc<OpenFile>,
        close_on_exec: bool,
    ) -> Result<Option<Arc<OpenFile>>> {
        ensure(usize::try_from(fd.0).is_ok_and(|fd| fd < self.limit), Errno::EBADF)?;
        Ok(self.slots.insert(fd, Slot { file: file.clone(), close_on_exec }).map(|slot| slot.file))
    }

    pub fn take(&mut self, range: RangeInclusive<Fd>) -> Vec<Arc<OpenFile>> {
        self.slots.extract_if(range, |_, _| true).map(|(_, slot)| slot.file).collect()
    }

    pub fn take_close_on_exec(&mut self) -> Vec<Arc<OpenFile>> {
        self.slots.extract_if(.., |_, slot| slot.close_on_exec).map(|(_, slot)| slot.file).collect()
    }
}

impl Task {
    pub(crate) fn file(&self, fd: Fd) -> Result<Arc<OpenFile>> {
        self.process.files.lock().get(fd)
    }

    /// Gives a file a descriptor. Of `flags` only `O_CLOEXEC` counts.
    pub(crate) fn install(&self, file: &Arc<OpenFile>, flags: u32) -> Result<Fd> {
        self.process.files.lock().add(file, Fd(0), flags & O_CLOEXEC != 0)
    }

    /// Finishes closing a file that has left the table.
    pub(crate) fn close(&self, file: Arc<OpenFile>) {
        self.system().locks.release_process(self.pid(), Some(file.metadata.id()));
    }
}
