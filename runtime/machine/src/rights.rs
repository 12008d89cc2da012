//! What may be done with each page, for the accesses that a host makes on a guest's behalf.

use gex_kernel::{BadAddress, MEMORY_SIZE, PAGE_SIZE, Protection};
use gex_x86::BadAccess;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Each allows all that the one before it does.
#[derive(Clone, Copy, PartialEq)]
pub enum Right {
    None,
    Read,
    Write,
}

impl From<Protection> for Right {
    fn from(protection: Protection) -> Right {
        match protection {
            _ if protection.is_writable() => Right::Write,
            _ if protection.is_readable() => Right::Read,
            _ => Right::None,
        }
    }
}

pub struct Rights(Box<[AtomicU8]>);

impl Default for Rights {
    fn default() -> Rights {
        Rights((0..MEMORY_SIZE / PAGE_SIZE).map(|_| AtomicU8::new(Right::None as u8)).collect())
    }
}

impl Rights {
    /// Succeeds if all of the bytes lie within the memory and allow this access.
    #[inline]
    pub fn check(&self, address: u64, length: usize, needed: Right) -> Result<(), BadAccess> {
        let mut at = address;
        while at - address < length as u64 {
            match self.0.get((at / PAGE_SIZE) as usize) {
                Some(page) if page.load(Relaxed) >= needed as u8 => at = (at | (PAGE_SIZE - 1)) + 1,
                _ => return Err(BadAccess { address: at, write: needed == Right::Write }),
            }
        }
        Ok(())
    }

    pub fn set(&self, range: &Range<u64>, right: Right) -> Result<(), BadAddress> {
        let pages = (range.start / PAGE_SIZE) as usize..range.end.div_ceil(PAGE_SIZE) as usize;
        let pages = self.0.get(pages).ok_or(BadAddress)?;
        pages.iter().for_each(|page| page.store(right as u8, Relaxed));
        Ok(())
    }
}
