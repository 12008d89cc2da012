//! A guest's address space in a wasmtime shared memory.
//!
//! The interpreter and the kernel check a table of page protections. Emitted code is stopped by the
//! host's own protections, which mirror that table. Guest threads race on these bytes as they would
//! on a real machine, so they are only ever copied or accessed atomically, never borrowed.

#![expect(unsafe_code)]

use crate::host::pages::Pages;
use crate::mappings::Mappings;
use gex_kernel::{BadAddress, CodeMapping, Protection, SharedPages};
use gex_machine::{LinearMemory, Right, Rights};
use gex_x86::abi::MEMORY_SIZE;
use gex_x86::{BadAccess, Width};
use portable_atomic::AtomicU128;
use rustix::mm::{Advice, MapFlags, MprotectFlags, ProtFlags};
use std::any::Any;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex};
use wasmtime::{Engine, MemoryTypeBuilder, SharedMemory};

const WASM_PAGE_SIZE: u64 = 1 << 16;

pub(crate) struct Memory {
    pub shared: SharedMemory,
    base: usize,
    /// Tells a run's memories apart.
    pub id: u32,
    mappings: Option<Arc<Mappings>>,
    rights: Rights,
    /// Stands in for x86's bus lock, for the atomics that cross a 16-byte boundary.
    split_lock: Mutex<()>,
}

impl Memory {
    pub fn new(engine: &Engine, mappings: Option<Arc<Mappings>>) -> wasmtime::Result<Memory> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        let id = NEXT_ID.fetch_add(1, SeqCst);
        let size = MEMORY_SIZE / WASM_PAGE_SIZE;
        let ty = MemoryTypeBuilder::new()
            .memory64(true)
            .shared(true)
            .min(size)
            .max(Some(size))
            .build()?;
        let shared = SharedMemory::new(engine, ty)?;
        let base = shared.data().as_ptr().expose_provenance();
        let (rights, split_lock) = Default::default();
        let memory = Memory { shared, base, id, mappings, rights, split_lock };
        memory.protect_on_host(&(0..MEMORY_SIZE), Right::None)?;
        Ok(memory)
    }

    /// The guest address that a host address stands for, if any.
    pub fn guest_address(&self, host: usize) -> Option<u64> {
        Some(host.wrapping_sub(self.base) as u64).filter(|&address| address < MEMORY_SIZE)
    }

    fn pointer(&self, address: u64) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.base + address as usize)
    }

    /// A pointer to `length` bytes that lie within the memory and allow this access.
    #[inline]
    fn check(&self, address: u64, length: usize, needed: Right) -> Result<*mut u8, BadAccess> {
        self.rights.check(address, length, needed)?;
        Ok(self.pointer(address.min(MEMORY_SIZE)))
    }

    /// Where some pages are on the host, if they lie within the memory.
    fn extent(&self, range: &Range<u64>) -> Result<(*mut std::ffi::c_void, usize), BadAddress> {
        let length = range.end.checked_sub(range.start).filter(|_| range.end <= MEMORY_SIZE);
        let length = length.ok_or(BadAddress)? as usize;
        Ok((self.pointer(range.start).cast(), length))
    }

    fn protect_on_host(&self, range: &Range<u64>, right: Right) -> rustix::io::Result<()> {
        let (start, length) = self.extent(range).map_err(|_| rustix::io::Errno::INVAL)?;
        let flags = match right {
            Right::None => MprotectFlags::empty(),
            Right::Read => MprotectFlags::READ,
            Right::Write => MprotectFlags::READ | MprotectFlags::WRITE,
        };
        // SAFETY: the range is within the memory, which Rust holds no references into.
        unsafe { rustix::mm::mprotect(start, length, flags) }
    }
}

impl gex_x86::Memory for Memory {
    fn read(&self, address: u64, into: &mut [u8]) -> Result<(), BadAccess> {
        let from = self.check(address, into.len(), Right::Read)?;
        // SAFETY: `check` vouches for the source, and the buffer is the host's own.
        unsafe { from.copy_to_nonoverlapping(into.as_mut_ptr(), into.len()) };
        Ok(())
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), BadAccess> {
        let to = self.check(address, bytes.len(), Right::Write)?;
        // SAFETY: `check` vouches for the destination, and the bytes are the host's own.
        unsafe { to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    #[inline]
    fn load(&self, address: u64, width: Width) -> Result<u128, BadAccess> {
        let from = self.check(address, width.bytes(), Right::Read)?;
        let aligned = address & (width as u64 - 1) == 0;
        // SAFETY: `check` vouches for the bytes, and the atomics are used only when aligned.
        Ok(unsafe {
            match width {
                Width::W8 => AtomicU8::from_ptr(from).load(Acquire).into(),
                Width::W16 if aligned => AtomicU16::from_ptr(from.cast()).load(Acquire).into(),
                Width::W32 if aligned => AtomicU32::from_ptr(from.cast()).load(Acquire).into(),
                Width::W64 if aligned => AtomicU64::from_ptr(from.cast()).load(Acquire).into(),
                Width::W16 => from.cast::<u16>().read_unaligned().into(),
                Width::W32 => from.cast::<u32>().read_unaligned().into(),
                Width::W64 => from.cast::<u64>().read_unaligned().into(),
                Width::W128 => from.cast::<u128>().read_unaligned(),
            }
        })
    }

    #[inline]
    fn store(&self, address: u64, width: Width, value: u128) -> Result<(), BadAccess> {
        let to = self.check(address, width.bytes(), Right::Write)?;
        let aligned = address & (width as u64 - 1) == 0;
        // SAFETY: as in `load`.
        unsafe {
            match width {
                Width::W8 => AtomicU8::from_ptr(to).store(value as u8, Release),
                Width::W16 if aligned => {
                    AtomicU16::from_ptr(to.cast()).store(value as u16, Release)
                }
                Width::W32 if aligned => {
                    AtomicU32::from_ptr(to.cast()).store(value as u32, Release)
                }
                Width::W64 if aligned => {
                    AtomicU64::from_ptr(to.cast()).store(value as u64, Release)
                }
                Width::W16 => to.cast::<u16>().write_unaligned(value as u16),
                Width::W32 => to.cast::<u32>().write_unaligned(value as u32),
                Width::W64 => to.cast::<u64>().write_unaligned(value as u64),
                Width::W128 => to.cast::<u128>().write_unaligned(value),
            }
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
        self.check(address, width.bytes(), Right::Write)?;
        let within = address % 16;
        if within + width as u64 > 16 {
            let _bus = self.split_lock.lock();
            let found = self.load(address, width)?;
            return self
                .store(address, width, if found == expected { new } else { found })
                .map(|()| found);
        }
        // SAFETY: the aligned 16 bytes around the operand are in the page that was just checked.
        let chunk = unsafe { AtomicU128::from_ptr(self.pointer(address - within).cast()) };
        let operand = |chunk: u128| chunk >> (8 * within) & width.mask();
        let change = ((expected ^ new) & width.mask()) << (8 * within);
        let (Ok(old) | Err(old)) = chunk
            .fetch_update(SeqCst, SeqCst, |old| (operand(old) == expected).then_some(old ^ change));
        Ok(operand(old))
    }
}

impl LinearMemory for Memory {
    fn protect(&self, range: Range<u64>, protection: Protection) -> Result<(), BadAddress> {
        self.protect_on_host(&range, protection.into()).map_err(|_| BadAddress)?;
        self.rights.set(&range, protection.into())
    }

    fn share(
        &self,
        range: Range<u64>,
        pages: &dyn SharedPages,
        offset: u64,
    ) -> Result<(), BadAddress> {
        let Pages(file) = (pages as &dyn Any).downcast_ref().ok_or(BadAddress)?;
        let (start, length) = self.extent(&range)?;
        let flags = MapFlags::SHARED | MapFlags::FIXED;
        // SAFETY: the range is within the memory, which Rust holds no references into.
        let mapped =
            unsafe { rustix::mm::mmap(start, length, ProtFlags::empty(), flags, file, offset) };
        mapped.map(drop).map_err(|_| BadAddress)
    }

    fn unshare(&self, range: Range<u64>) -> Result<(), BadAddress> {
        let (start, length) = self.extent(&range)?;
        let flags = MapFlags::PRIVATE | MapFlags::FIXED | MapFlags::NORESERVE;
        // SAFETY: as in `share`.
        let mapped =
            unsafe { rustix::mm::mmap_anonymous(start, length, ProtFlags::empty(), flags) };
        mapped.map(drop).map_err(|_| BadAddress)
    }

    fn code_mapped(&self, mapping: &CodeMapping) {
        self.mappings.iter().for_each(|mappings| mappings.add(self.id, mapping));
    }

    fn discard(&self, range: Range<u64>) {
        if let Ok((start, length)) = self.extent(&range) {
            // SAFETY: the range is within the memory, which Rust holds no references into.
            _ = unsafe { rustix::mm::madvise(start, length, Advice::LinuxDontNeed) };
        }
    }
}
