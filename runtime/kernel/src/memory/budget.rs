//! The limit on the memory of all processes together.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::Errno;
use crate::errno::{Result, ensure};

/// What one address space has used of the run's memory. It is given back when this is dropped.
pub struct Budget {
    limit: u64,
    used_by_all: Arc<AtomicU64>,
    used: u64,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self { limit, used_by_all: Arc::default(), used: 0 }
    }

    /// Another address space's share of the same limit.
    pub fn share(&self) -> Self {
        Self { limit: self.limit, used_by_all: self.used_by_all.clone(), used: 0 }
    }

    pub fn check(&self, wanted: u64) -> Result<()> {
        ensure(wanted == 0 || self.used_by_all.load(Relaxed) + wanted <= self.limit, Errno::ENOMEM)
    }

    pub fn take(&mut self, bytes: u64) {
        self.used += bytes;
        self.used_by_all.fetch_add(bytes, Relaxed);
    }

    pub fn give_back(&mut self, bytes: u64) {
        self.used -= bytes;
        self.used_by_all.fetch_sub(bytes, Relaxed);
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        self.give_back(self.used);
    }
}
