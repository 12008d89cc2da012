//! Anything in memory that is not a directory. A symbolic link's contents are its target.

use std::sync::Arc;

use super::Storage;
use crate::errno::Result;
use crate::fs::{Change, FileData, Kind, Metadata};
use crate::sync::Mutex;

pub struct MemoryFile {
    storage: Arc<Storage>,
    state: Mutex<State>,
}

struct State {
    metadata: Metadata,
    /// Up to the last byte written. The rest of the file's size is zeroes.
    bytes: Vec<u8>,
}

impl MemoryFile {
    /// Makes an empty file that has no name yet.
    pub fn new(storage: &Arc<Storage>, kind: Kind, permissions: u32) -> Arc<Self> {
        let metadata = Metadata { links: 0, ..storage.new_metadata(kind, permissions) };
        let state = Mutex::new(State { metadata, bytes: Vec::new() });
        Arc::new(Self { storage: storage.clone(), state })
    }

    pub fn edit_metadata(&self, edit: impl FnOnce(&mut Metadata)) {
        edit(&mut self.state.lock().metadata);
    }
}

impl FileData for MemoryFile {
    fn metadata(&self) -> Result<Metadata> {
        Ok(self.state.lock().metadata)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let state = self.state.lock();
        let length = state.metadata.size.saturating_sub(offset).min(buffer.len() as u64) as usize;
        let stored = state.bytes.get(offset as usize..).unwrap_or_default();
        let stored = &stored[..stored.len().min(length)];
        buffer[..stored.len()].copy_from_slice(stored);
        buffer[stored.len()..length].fill(0);
        Ok(length)
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        let mut state = self.state.lock();
        let end = offset.saturating_add(bytes.len() as u64);
        if let Some(growth) = end.checked_sub(state.bytes.len() as u64) {
            self.storage.reserve(growth)?;
            state.bytes.resize(end as usize, 0);
        }
        state.bytes[offset as usize..end as usize].copy_from_slice(bytes);
        state.metadata.size = state.metadata.size.max(end);
        state.metadata.modified = self.storage.clocks.realtime();
        Ok(())
    }

    fn set_size(&self, size: u64) -> Result<()> {
        let mut state = self.state.lock();
        if let Some(excess) = (state.bytes.len() as u64).checked_sub(size) {
            self.storage.release(excess);
            state.bytes.truncate(size as usize);
            state.bytes.shrink_to_fit();
        }
        state.metadata.size = size;
        state.metadata.modified = self.storage.clocks.realtime();
        Ok(())
    }

    fn change(&self, change: Change) -> Result<()> {
        self.edit_metadata(|metadata| metadata.apply(change));
        Ok(())
    }
}

impl Drop for MemoryFile {
    fn drop(&mut self) {
        self.storage.release(self.state.lock().bytes.len() as u64);
    }
}
