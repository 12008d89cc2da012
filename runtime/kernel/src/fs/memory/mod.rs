//! Files in memory, alone or as an overlay on another directory.

mod directory;
mod file;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub use directory::MemoryDirectory;
pub use file::MemoryFile;

use super::{Kind, Metadata};
use crate::Errno;
use crate::errno::Result;
use crate::sync::Mutex;
use crate::time::Clocks;

/// What each name counts against the limit, so that empty files are bounded too.
const ENTRY_COST: u64 = 1024;

/// What all in-memory files share.
pub struct Storage {
    clocks: Arc<Clocks>,
    last_inode: AtomicU64,
    free: AtomicU64,
    /// Held for every change to a directory, since some involve two.
    tree: Mutex<()>,
}

impl Storage {
    pub fn new(clocks: Arc<Clocks>, capacity: u64) -> Arc<Self> {
        let (last_inode, free) = (AtomicU64::new(1), AtomicU64::new(capacity));
        Arc::new(Self { clocks, last_inode, free, tree: Mutex::default() })
    }

    pub fn new_inode(&self) -> u64 {
        self.last_inode.fetch_add(1, Relaxed) + 1
    }

    fn new_metadata(&self, kind: Kind, permissions: u32) -> Metadata {
        let modified = self.clocks.realtime();
        Metadata { modified, ..Metadata::new(kind, permissions, self.new_inode()) }
    }

    fn reserve(&self, bytes: u64) -> Result<()> {
        let reserved = self.free.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes));
        reserved.map(drop).map_err(|_| Errno::ENOSPC)
    }

    fn release(&self, bytes: u64) {
        self.free.fetch_add(bytes, Relaxed);
    }
}
