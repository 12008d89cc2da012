//! Regular files.

use std::sync::Arc;

use super::{CHUNK, FileOps, O_APPEND, O_LARGEFILE, O_RDWR, OpenFile, Seek, transfer};
use crate::errno::{Result, ensure};
use crate::fs::{FileData, FileId, Kind, MemoryFile, Metadata};
use crate::kernel::{System, Watcher};
use crate::memory::Buffers;
use crate::sync::Mutex;
use crate::{Errno, Task};

pub struct Regular {
    data: Arc<dyn FileData>,
    id: FileId,
    position: Mutex<u64>,
    watchers: Vec<Watcher>,
}

impl Regular {
    pub(super) fn new(data: Arc<dyn FileData>, id: FileId, watchers: Vec<Watcher>) -> Self {
        Self { data, id, position: Mutex::new(0), watchers }
    }

    /// Opens a new in-memory file that is in no directory.
    pub fn unnamed(system: &System, label: Vec<u8>) -> Result<Arc<OpenFile>> {
        let data = MemoryFile::new(&system.files.storage, Kind::Regular, 0o777);
        let metadata = data.metadata()?;
        let regular = Self::new(data, metadata.id(), Vec::new());
        Ok(OpenFile::new(Box::new(regular), O_RDWR | O_LARGEFILE, label, metadata, true))
    }

    pub(super) fn data(&self) -> &Arc<dyn FileData> {
        &self.data
    }

    pub fn read_at(&self, task: &Task, offset: u64, into: &Buffers) -> Result<usize> {
        let total = into.length();
        task.settle_file(self.id, offset..end_of(offset, total)?)?;
        let mut buffer = vec![0; total.min(CHUNK)];
        let mut at_end = false;
        transfer(total, |done| {
            let wanted = if at_end { return Ok(0) } else { (total - done).min(CHUNK) };
            let length = self.data.read_at(offset + done as u64, &mut buffer[..wanted])?;
            at_end = length < wanted;
            into.scatter(task, done, &buffer[..length]).map(|()| length)
        })
    }

    pub fn write_at(&self, task: &Task, offset: u64, from: &Buffers) -> Result<usize> {
        let written = self.store(task, offset, from)?;
        self.tell_watchers(task, from, written)
    }

    fn store(&self, task: &Task, offset: u64, from: &Buffers) -> Result<usize> {
        end_of(offset, from.length())?;
        transfer(from.length(), |done| {
            let bytes = from.gather(task, done, CHUNK)?;
            task.write_file(self.id, &*self.data, offset + done as u64, &bytes)?;
            Ok(bytes.len())
        })
    }

    fn tell_watchers(&self, task: &Task, from: &Buffers, written: usize) -> Result<usize> {
        for watcher in &self.watchers {
            for done in (0..written).step_by(CHUNK) {
                watcher(&task.kernel, &from.gather(task, done, CHUNK.min(written - done))?);
            }
        }
        Ok(written)
    }
}

fn end_of(offset: u64, length: usize) -> Result<u64> {
    let end = offset.saturating_add(length as u64);
    ensure(i64::try_from(end).is_ok(), Errno::EINVAL).map(|()| end)
}

impl FileOps for Regular {
    fn read(&self, task: &Task, _: &OpenFile, into: &Buffers) -> Result<usize> {
        let mut position = self.position.lock();
        self.read_at(task, *position, into).inspect(|count| *position += *count as u64)
    }

    fn write(&self, task: &Task, file: &OpenFile, from: &Buffers) -> Result<usize> {
        let mut position = self.position.lock();
        let appending =
            (file.flags() & O_APPEND != 0).then(|| task.system().files.appending.lock());
        if appending.is_some() {
            *position = self.data.metadata()?.size;
        }
        let written = self.store(task, *position, from)?;
        *position += written as u64;
        drop((appending, position));
        self.tell_watchers(task, from, written)
    }

    fn seek(&self, seek: Seek) -> Result<u64> {
        let mut position = self.position.lock();
        let (base, offset) = match seek {
            Seek::Start(offset) => (0, offset),
            Seek::Current(offset) => (*position, offset),
            Seek::End(offset) => (self.data.metadata()?.size, offset),
            // A file system may report no holes but the one at the end.
            Seek::Data(offset) | Seek::Hole(offset) => {
                let size = self.data.metadata()?.size;
                ensure((offset as u64) < size, Errno::ENXIO)?;
                if let Seek::Hole(_) = seek { (size, 0) } else { (0, offset) }
            }
        };
        *position = end_of(base.checked_add_signed(offset).ok_or(Errno::EINVAL)?, 0)?;
        Ok(*position)
    }

    fn available(&self) -> Result<usize> {
        Ok(self.data.metadata()?.size.saturating_sub(self.position.get()) as usize)
    }

    fn metadata(&self) -> Option<Result<Metadata>> {
        Some(self.data.metadata())
    }
}
