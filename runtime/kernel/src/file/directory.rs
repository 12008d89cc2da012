//! Open directories.

use std::sync::Arc;

use super::{FileOps, OpenFile, Seek};
use crate::errno::{Result, ensure};
use crate::fs::{Location, Metadata, Walk};
use crate::memory::Buffers;
use crate::sync::Mutex;
use crate::{Errno, Task};

pub struct OpenDirectory {
    pub location: Arc<Location>,
    cursor: Mutex<Cursor>,
}

#[derive(Default)]
struct Cursor {
    /// Listed by each read from the start.
    names: Option<Vec<Vec<u8>>>,
    next: usize,
}

impl OpenDirectory {
    pub(super) fn new(location: Arc<Location>) -> Self {
        Self { location, cursor: Mutex::default() }
    }

    /// Encodes as many of the next entries as fit in `room` bytes.
    pub fn read_entries(
        &self,
        task: &Task,
        room: usize,
        encode: impl Fn(&[u8], &Metadata, u64) -> Vec<u8>,
    ) -> Result<Vec<u8>> {
        let walk = Walk::for_process(&task.kernel, &task.process);
        let Cursor { names, next } = &mut *self.cursor.lock();
        let names = match names {
            Some(names) if *next > 0 => names,
            _ => names.insert(walk.list(&self.location)?),
        };
        let mut records = Vec::new();
        while let Some(name) = names.get(*next) {
            // An entry that has gone since the listing is left out.
            if let Ok(metadata) = walk.lookup(&self.location, name).and_then(|it| it.metadata()) {
                let record =
                    encode(name, &task.system().files.presented(metadata), *next as u64 + 1);
                if records.len() + record.len() > room {
                    ensure(!records.is_empty(), Errno::EINVAL)?;
                    break;
                }
                records.extend(record);
            }
            *next += 1;
        }
        Ok(records)
    }
}

impl FileOps for OpenDirectory {
    fn read(&self, _: &Task, _: &OpenFile, _: &Buffers) -> Result<usize> {
        Err(Errno::EISDIR)
    }

    fn seek(&self, seek: Seek) -> Result<u64> {
        let mut cursor = self.cursor.lock();
        match seek {
            Seek::Start(index) => cursor.next = index.try_into().map_err(|_| Errno::EINVAL)?,
            Seek::Current(0) => {}
            _ => return Err(Errno::EINVAL),
        }
        Ok(cursor.next as u64)
    }

    fn metadata(&self) -> Option<Result<Metadata>> {
        Some(self.location.metadata())
    }
}
