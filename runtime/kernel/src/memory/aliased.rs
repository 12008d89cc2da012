//! Shared mappings on a host that can show the same pages in several places.
//!
//! While a file is mapped shared, its contents are in [`SharedPages`], which every such mapping
//! shows. Writes to the file go to both, and the file catches up with the pages before it is read.
//! The host never maps the file itself, so a file that shrinks cannot make it fault.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, Weak};

use super::space::CHUNK;
use super::{MappedFile, Sharing};
use crate::errno::{Result, ensure};
use crate::fs::{FileData, FileId};
use crate::sync::Mutex;
use crate::{Errno, Host, SharedPages, Task};

pub struct SharedFile {
    pub pages: Arc<dyn SharedPages>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The chunks that have been copied into the pages, by their offsets.
    loaded: BTreeSet<u64>,
    /// The way to write to the file, once a mapping may have changed the pages.
    writer: Option<Arc<dyn FileData>>,
}

/// The files that are mapped shared.
#[derive(Default)]
pub struct SharedFiles(Mutex<BTreeMap<FileId, Weak<SharedFile>>>);

impl SharedFiles {
    pub fn find(&self, id: FileId) -> Option<Arc<SharedFile>> {
        self.0.lock().get(&id)?.upgrade()
    }

    /// Gives a file that is about to be mapped shared its pages, if the host has such a thing.
    pub fn share(&self, host: &dyn Host, file: &mut MappedFile, sharing: Sharing) -> Result<()> {
        let mut files = self.0.lock();
        files.retain(|_, shared| shared.strong_count() > 0);
        file.shared = match files.get(&file.id).and_then(Weak::upgrade) {
            None => SharedFile::new(host)?,
            known => known,
        };
        if let Some(shared) = &file.shared {
            files.insert(file.id, Arc::downgrade(shared));
            if sharing == Sharing::WriteBack {
                shared.state.lock().writer = Some(file.data.clone());
            }
        }
        Ok(())
    }
}

impl SharedFile {
    /// Pages that, as they are, are never written back to any file.
    pub fn new(host: &dyn Host) -> Result<Option<Arc<Self>>> {
        let pages = host.new_shared_pages().transpose()?;
        Ok(pages.map(|pages| Arc::new(Self { pages, state: Mutex::default() })))
    }

    /// Makes some pages ready to be shown.
    pub(super) fn load(&self, file: &dyn FileData, bytes: Range<u64>) -> Result<()> {
        ensure(bytes.end < <dyn SharedPages>::SIZE - CHUNK, Errno::EINVAL)?;
        let mut state = self.state.lock();
        let mut buffer = vec![0; CHUNK as usize];
        for offset in (bytes.start - bytes.start % CHUNK..bytes.end).step_by(buffer.len()) {
            if !state.loaded.contains(&offset) {
                let length = file.read_at(offset, &mut buffer)?;
                if buffer[..length].iter().any(|byte| *byte != 0) {
                    self.pages.write(offset, &buffer[..length])?;
                }
                state.loaded.insert(offset);
            }
        }
        Ok(())
    }

    /// Brings some bytes of the file up to date with the pages.
    pub(super) fn write_back(&self, bytes: Range<u64>) -> Result<()> {
        let State { loaded, writer: Some(file) } = &*self.state.lock() else { return Ok(()) };
        let end = bytes.end.min(file.metadata()?.size).max(bytes.start);
        for chunk in loaded.range(bytes.start - bytes.start % CHUNK..end) {
            let start = bytes.start.max(*chunk);
            let mut in_memory = vec![0; (end.min(chunk + CHUNK) - start) as usize];
            let mut in_file = in_memory.clone();
            self.pages.read(start, &mut in_memory)?;
            file.read_at(start, &mut in_file)?;
            if in_memory != in_file {
                file.write_at(start, &in_memory)?;
            }
        }
        Ok(())
    }
}

/// Access to a file that agrees with its shared mappings, of either kind.
impl Task {
    /// Call it before reading these bytes.
    pub(crate) fn settle_file(&self, id: FileId, bytes: Range<u64>) -> Result<()> {
        match self.system().shared_files.find(id) {
            Some(shared) => shared.write_back(bytes),
            None => self.space().write_back_file(id, bytes),
        }
    }

    pub(crate) fn write_file(
        &self,
        id: FileId,
        file: &dyn FileData,
        offset: u64,
        bytes: &[u8],
    ) -> Result<()> {
        let Some(shared) = self.system().shared_files.find(id) else {
            let (space, range) = (self.space(), offset..offset + bytes.len() as u64);
            space.write_back_file(id, range.clone())?;
            file.write_at(offset, bytes)?;
            return space.reload_file(id, range);
        };
        let state = shared.state.lock();
        file.write_at(offset, bytes)?;
        let touched = offset - offset % CHUNK..offset + bytes.len() as u64;
        state.loaded.range(touched).take(1).try_for_each(|_| shared.pages.write(offset, bytes))
    }

    pub(crate) fn resize_file(&self, file: &dyn FileData, size: u64) -> Result<()> {
        let before = file.metadata()?;
        file.set_size(size)?;
        match self.system().shared_files.find(before.id()) {
            Some(shared) if size < before.size => shared.pages.discard(size..before.size),
            _ => Ok(()),
        }
    }
}
