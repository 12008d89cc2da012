//! The one limit on what clients can make the server keep.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, Result};

/// Charged on top of each lease, for the table entry that holds it.
const OVERHEAD: usize = 256;

/// The bytes that are still free.
pub struct Budget(Arc<AtomicUsize>);

/// A share of the budget, which goes back when this is dropped.
pub struct Lease {
    free: Arc<AtomicUsize>,
    bytes: usize,
}

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Self(Arc::new(AtomicUsize::new(bytes)))
    }

    pub fn lease(&self, bytes: usize) -> Result<Lease> {
        let bytes = bytes.saturating_add(OVERHEAD);
        let taken = self.0.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes));
        taken.map(|_| Lease { free: self.0.clone(), bytes }).map_err(|_| Error::Alloc)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.free.fetch_add(self.bytes, Relaxed);
    }
}
