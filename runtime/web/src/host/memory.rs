//! A guest's address space in a `WebAssembly.Memory`.
//!
//! The interpreter and the kernel check each page's rights. Nothing stops emitted code but the
//! memory's bounds and its own test for NULL.

use super::accessors::Accessors;
use super::{js, outbox};
use crate::Notice;
use gex_kernel::{BadAddress, CodeMapping, MEMORY_SIZE, PAGE_SIZE, PROGRAM_BASE, Protection};
use gex_machine::{LinearMemory, Right, Rights, lock};
use gex_x86::{BadAccess, Width};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

const ZERO_PAGE: [u8; PAGE_SIZE as usize] = [0; _];

/// A memory grows in steps of this, and stays a step ahead of its mappings: for a moment after it
/// has grown, another Worker's `memory.copy` may still check against the old size.
const STEP: u64 = 32 << 20;

fn size_for(end: u64) -> u64 {
    (end.next_multiple_of(STEP) + STEP).min(MEMORY_SIZE)
}

pub struct Memory {
    /// The script's name for it. It is never zero.
    pub id: u32,
    size: Mutex<u64>,
    rights: Rights,
    /// Writable here are the pages that may hold anything but zeros.
    used: Rights,
    /// Stands in for x86's bus lock, for the atomics that wasm cannot do in one step.
    split_lock: Mutex<()>,
}

impl Memory {
    pub fn new() -> Result<Memory, String> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let size = size_for(PROGRAM_BASE);
        if !js::new_memory(id, size) {
            return Err(format!("cannot reserve guest memory: {}", js::failure().cause));
        }
        let (rights, used, split_lock) = Default::default();
        Ok(Memory { id, size: Mutex::new(size), rights, used, split_lock })
    }

    fn grow_past(&self, end: u64) -> Result<(), BadAddress> {
        let (mut size, wanted) = (lock(&self.size), size_for(end));
        if wanted > *size {
            if !js::grow_memory(self.id, wanted) {
                outbox::send(Notice::Trouble { text: js::failure().cause });
                return Err(BadAddress);
            }
            *size = wanted;
        }
        Ok(())
    }

    #[inline]
    fn reach(&self, address: u64, length: usize, right: Right) -> Result<Accessors, BadAccess> {
        self.rights.check(address, length, right)?;
        Accessors::of(self.id).ok_or(BadAccess { address, write: right == Right::Write })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        Accessors::forget(self.id);
    }
}

impl gex_x86::Memory for Memory {
    fn read(&self, address: u64, into: &mut [u8]) -> Result<(), BadAccess> {
        // An empty access is allowed anywhere, but would trap beyond the memory's end.
        if !into.is_empty() {
            self.reach(address, into.len(), Right::Read)?.read(address, into);
        }
        Ok(())
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), BadAccess> {
        if !bytes.is_empty() {
            self.reach(address, bytes.len(), Right::Write)?.write(address, bytes);
        }
        Ok(())
    }

    #[inline]
    fn load(&self, address: u64, width: Width) -> Result<u128, BadAccess> {
        let memory = self.reach(address, width.bytes(), Right::Read)?;
        let high = if width == Width::W128 { memory.load(address + 8, Width::W64) } else { 0 };
        Ok(u128::from(high) << 64 | u128::from(memory.load(address, width.min(Width::W64))))
    }

    #[inline]
    fn store(&self, address: u64, width: Width, value: u128) -> Result<(), BadAccess> {
        let memory = self.reach(address, width.bytes(), Right::Write)?;
        memory.store(address, width.min(Width::W64), value as u64);
        if width == Width::W128 {
            memory.store(address + 8, Width::W64, (value >> 64) as u64);
        }
        Ok(())
    }

    fn compare_exchange(
        &self,
        address: u64,
        width: Width,
        expected: u128,
        new: u128,
    ) -> Result<u128, BadAccess> {
        let memory = self.reach(address, width.bytes(), Right::Write)?;
        let within = address % 8;
        if within + width as u64 > 8 {
            let _bus = lock(&self.split_lock);
            let found = self.load(address, width)?;
            if found == expected {
                self.store(address, width, new)?;
            }
            return Ok(found);
        }
        let change = (((expected ^ new) & width.mask()) as u64) << (8 * within);
        loop {
            let word = memory.load(address - within, Width::W64);
            let found = u128::from(word >> (8 * within)) & width.mask();
            let replacement = if found == expected { word ^ change } else { word };
            if memory.compare_exchange(address - within, word, replacement) == word {
                return Ok(found);
            }
        }
    }
}

impl LinearMemory for Memory {
    fn protect(&self, range: Range<u64>, protection: Protection) -> Result<(), BadAddress> {
        if protection != Protection::NONE {
            self.grow_past(range.end)?;
        }
        if protection.is_writable() {
            self.used.set(&range, Right::Write)?;
        }
        self.rights.set(&range, protection.into())
    }

    /// wasm cannot give a page back, and writing to one that was never touched would take it.
    fn discard(&self, range: Range<u64>) {
        let Some(memory) = Accessors::of(self.id) else { return };
        let mut bytes = ZERO_PAGE;
        let is_used = |&page: &u64| self.used.check(page, 1, Right::Write).is_ok();
        for page in range.step_by(ZERO_PAGE.len()).filter(is_used) {
            memory.read(page, &mut bytes);
            if bytes.iter().fold(0, |all, byte| all | byte) != 0 {
                memory.write(page, &ZERO_PAGE);
            }
            if self.rights.check(page, 1, Right::Write).is_err() {
                _ = self.used.set(&(page..page + 1), Right::None);
            }
        }
    }

    fn code_mapped(&self, CodeMapping { range, file, .. }: &CodeMapping) {
        if let Some(file) = file {
            let (path, offset) = (file.path.to_string(), file.offset);
            super::tally::mapped(range, &path, offset);
            outbox::send(Notice::Code { path, offset, start: range.start, end: range.end });
        }
    }
}
