//! Pages that several guest mappings show: a sparse file in the host's memory.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use gex_kernel::{Errno, SharedPages};
use rustix::fs::{self, FallocateFlags, MemfdFlags};

use super::{errno, io_errno};

pub struct Pages(pub File);

impl Pages {
    /// It has its full size from the start, so that no access to a mapping of it can fault.
    pub fn create() -> Result<Arc<dyn SharedPages>, Errno> {
        let file = fs::memfd_create("gex", MemfdFlags::CLOEXEC).map_err(errno)?;
        fs::ftruncate(&file, <dyn SharedPages>::SIZE).map_err(errno)?;
        Ok(Arc::new(Self(file.into())))
    }
}

impl SharedPages for Pages {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Errno> {
        self.0.read_exact_at(buffer, offset).map_err(io_errno)
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), Errno> {
        self.0.write_all_at(bytes, offset).map_err(io_errno)
    }

    fn discard(&self, range: Range<u64>) -> Result<(), Errno> {
        let hole = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        fs::fallocate(&self.0, hole, range.start, range.end - range.start).map_err(errno)
    }
}
