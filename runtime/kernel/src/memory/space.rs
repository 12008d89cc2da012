//! One address space: its map, kept in step with the embedder's memory. Unmapped pages are always zero.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::map::{MOST_MAPPINGS, Map, Placement};
use super::{
    Address, Budget, MappedFile, MappingInfo, PAGE_SIZE, Protection, Ptr, SharedFile, Sharing,
    round_up,
};
use crate::errno::{Result, ensure};
use crate::sync::Mutex;
use crate::{CodeMapping, Errno, GuestMemory};

/// How much is copied at a time. It fits the processor's cache.
pub(super) const CHUNK: u64 = 128 << 10;

pub struct Request {
    pub placement: Placement,
    pub length: u64,
    pub protection: Protection,
    pub file: Option<MappedFile>,
    pub sharing: Sharing,
    pub label: &'static str,
}

impl Request {
    pub fn anonymous(placement: Placement, length: u64, protection: Protection) -> Self {
        Self { placement, length, protection, file: None, sharing: Sharing::Private, label: "" }
    }
}

pub struct AddressSpace {
    pub memory: Arc<dyn GuestMemory>,
    /// From the start of the heap to the program break.
    pub heap: Mutex<Range<u64>>,
    /// Spares ordinary reads and writes of files a search of the map.
    pub(super) has_shared_files: AtomicBool,
    map: RwLock<Map>,
}

impl AddressSpace {
    pub fn new(memory: Arc<dyn GuestMemory>, budget: Budget) -> Self {
        Self {
            memory,
            heap: Mutex::default(),
            has_shared_files: AtomicBool::new(false),
            map: RwLock::new(Map { by_start: Default::default(), budget }),
        }
    }

    pub(super) fn view(&self) -> RwLockReadGuard<'_, Map> {
        self.map.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn edit(&self) -> RwLockWriteGuard<'_, Map> {
        self.map.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn read(&self, address: Address, buffer: &mut [u8]) -> Result<()> {
        let map = self.view();
        map.check(address, buffer.len(), Protection::is_readable)?;
        if buffer.is_empty() { Ok(()) } else { Ok(self.memory.read(address.0, buffer)?) }
    }

    pub fn write(&self, address: Address, bytes: &[u8]) -> Result<()> {
        let map = self.view();
        map.check(address, bytes.len(), Protection::is_writable)?;
        if bytes.is_empty() { Ok(()) } else { Ok(self.memory.write(address.0, bytes)?) }
    }

    pub fn load(&self, word: Ptr<u32>) -> Result<u32> {
        let map = self.view();
        Ok(self.memory.load_u32(map.check_word(word, Protection::is_readable)?)?)
    }

    /// Changes a word atomically and returns its old value.
    pub fn update(&self, word: Ptr<u32>, change: impl Fn(u32) -> u32) -> Result<u32> {
        let map = self.view();
        let address = map.check_word(word, Protection::is_writable)?;
        loop {
            let old = self.memory.load_u32(address)?;
            if self.memory.compare_exchange_u32(address, old, change(old))? == old {
                return Ok(old);
            }
        }
    }

    pub fn mapping_at(&self, address: Address) -> Option<MappingInfo> {
        self.view().containing(address.0).cloned()
    }

    /// The shared pages that an address is in, and its offset in them.
    pub fn shared_place(&self, address: Address) -> Option<(Arc<SharedFile>, u64)> {
        let map = self.has_shared_files.load(Relaxed).then(|| self.view())?;
        let mapping = map.containing(address.0)?;
        let (shared, file) = mapping.aliased()?;
        Some((shared.clone(), file.offset + (address.0 - mapping.range.start)))
    }

    /// The size of all mappings together.
    pub fn size(&self) -> u64 {
        self.view().by_start.values().map(MappingInfo::length).sum()
    }

    pub fn mappings(&self) -> Vec<MappingInfo> {
        self.view().by_start.values().cloned().collect()
    }

    /// Fails with `ENOMEM` unless all of some pages are mapped.
    pub fn check_mapped(&self, address: Address, length: u64) -> Result<Range<u64>> {
        let range = pages(address, length)?;
        self.view().covering(&range).map(|_| range)
    }

    pub fn map(&self, request: Request) -> Result<Address> {
        let Request { placement, length, protection, file, sharing, label } = request;
        ensure(length > 0, Errno::EINVAL)?;
        let mut map = self.edit();
        let range = map.place(placement, round_up(length)?)?;
        self.remove(&mut map, &range)?;
        let pristine = !protection.is_writable();
        let mapping = MappingInfo { range, protection, file, pristine, sharing, label };
        self.insert(&mut map, &mapping, || self.copy_in(&mapping))?;
        drop(map);
        self.announce(&mapping);
        Ok(Address(mapping.range.start))
    }

    pub fn unmap(&self, address: Address, length: u64) -> Result<()> {
        let range = pages(address, length).map_err(|_| Errno::EINVAL)?;
        ensure(!range.is_empty(), Errno::EINVAL)?;
        self.remove(&mut self.edit(), &range)
    }

    pub fn protect(&self, address: Address, length: u64, protection: Protection) -> Result<()> {
        let range = pages(address, length)?;
        let mut map = self.edit();
        let mut parts = map.covering(&range)?;
        let forbidden = |part: &MappingInfo| part.sharing == Sharing::ReadOnly;
        ensure(!(protection.is_writable() && parts.iter().any(forbidden)), Errno::EACCES)?;
        ensure(map.by_start.len() < MOST_MAPPINGS, Errno::ENOMEM)?;
        parts.retain(|part| part.protection != protection);
        if protection.is_writable() {
            map.budget.check(parts.iter().map(|part| part.length() - part.cost()).sum())?;
        }
        for part in &mut parts {
            if part.protection.is_executable() {
                self.memory.code_unmapped(part.range.clone());
            }
            self.memory.protect(part.range.clone(), protection).map_err(|_| Errno::ENOMEM)?;
            part.protection = protection;
            part.pristine &= !protection.is_writable();
            map.cut(&part.range);
            map.add(part.clone());
        }
        drop(map);
        parts.iter().for_each(|part| self.announce(part));
        Ok(())
    }

    /// Gives private pages back their first contents.
    pub fn discard(&self, address: Address, length: u64) -> Result<()> {
        let range = pages(address, length)?;
        let map = self.edit();
        let mut parts = map.covering(&range)?;
        parts.retain(|part| part.sharing == Sharing::Private && !part.pristine);
        for part in &parts {
            if part.protection.is_executable() {
                self.memory.code_unmapped(part.range.clone());
            }
            self.memory.discard(part.range.clone());
            if part.file.is_some() {
                self.unprotected(part, || self.copy_in(part))?;
            }
        }
        drop(map);
        parts.iter().for_each(|part| self.announce(part));
        Ok(())
    }

    /// Resizes a mapping. If it cannot grow where it is, it moves as `placement` allows.
    pub fn remap(
        &self,
        address: Address,
        old_length: u64,
        length: u64,
        placement: Option<Placement>,
    ) -> Result<Address> {
        let old = pages(address, old_length).map_err(|_| Errno::EINVAL)?;
        let length = round_up(length)?;
        ensure(length > 0 && !old.is_empty(), Errno::EINVAL)?;
        let mut map = self.edit();
        let parts = map.covering(&old).map_err(|_| Errno::EFAULT)?;
        let is_fixed = matches!(placement, Some(Placement::Replacing(_)));
        if length <= old.end - old.start && !is_fixed {
            self.remove(&mut map, &(old.start + length..old.end))?;
            return Ok(address);
        }
        let alike = |part: &MappingInfo| part.protection == parts[0].protection;
        ensure(parts.iter().all(alike), Errno::EFAULT)?;
        let pristine = parts.iter().all(|part| part.pristine);
        let source = MappingInfo { range: old.clone(), pristine, ..parts[0].clone() };

        let in_place = old.start..old.start + length;
        let new = if !is_fixed && map.is_free(&(old.end..in_place.end)) {
            let added =
                MappingInfo { range: in_place.clone(), ..source }.clipped(&(old.end..in_place.end));
            self.insert(&mut map, &added, || self.copy_in(&added))?;
            added
        } else {
            let range = map.place(placement.ok_or(Errno::ENOMEM)?, length)?;
            ensure(range.end <= old.start || old.end <= range.start, Errno::EINVAL)?;
            self.remove(&mut map, &range)?;
            let moved = MappingInfo { range, ..source.clone() };
            let kept = source.clipped(&in_place);
            self.insert(&mut map, &moved, || {
                self.copy_in(&moved)?;
                self.memory.discard(moved.range.start..moved.range.start + kept.length());
                self.copy_out(&kept, &*self.memory, moved.range.start)
            })?;
            self.remove(&mut map, &old)?;
            moved
        };
        drop(map);
        self.announce(&new);
        Ok(if new.range.end == in_place.end { address } else { Address(new.range.start) })
    }

    /// Moves the program break if it can, and returns where it then is.
    pub fn set_break(&self, wanted: Address) -> Address {
        let mut heap = self.heap.lock();
        let resize = || {
            ensure(wanted.0 >= heap.start, Errno::EINVAL)?;
            let (old, new) = (round_up(heap.end)?, round_up(wanted.0)?);
            if new > old {
                let placement = Placement::Exactly(Address(old));
                let request = Request::anonymous(placement, new - old, Protection::READ_WRITE);
                self.map(Request { label: "[heap]", ..request })?;
            }
            self.remove(&mut self.edit(), &(new..old))
        };
        if resize().is_ok() {
            heap.end = wanted.0;
        }
        Address(heap.end)
    }

    /// Copies the whole space into `memory`.
    pub fn fork(&self, memory: Arc<dyn GuestMemory>) -> Result<Self> {
        let child = Self::new(memory, self.view().budget.share());
        child.heap.replace(self.heap.get());
        for mapping in self.edit().by_start.values() {
            let copy = || self.copy_out(mapping, &*child.memory, mapping.range.start);
            child.insert(&mut child.edit(), mapping, copy)?;
        }
        child.mappings().iter().for_each(|mapping| child.announce(mapping));
        Ok(child)
    }

    /// Adds a mapping in a free range. `fill` writes its contents, if it can have any.
    fn insert(
        &self,
        map: &mut Map,
        mapping: &MappingInfo,
        fill: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let range = || mapping.range.clone();
        let protect = |to| self.memory.protect(range(), to).map_err(|_| Errno::ENOMEM);
        map.budget.check(mapping.cost())?;
        let filled = match mapping.aliased() {
            Some((shared, file)) => {
                shared.load(&*file.data, file.offset..file.offset + mapping.length())?;
                self.memory
                    .share(range(), &*shared.pages, file.offset)
                    .map_err(|_| Errno::ENOMEM)?;
                protect(mapping.protection)
            }
            // Allocators reserve much and give it back, and a host may have to scan what was ever writable.
            None if mapping.pristine && mapping.file.is_none() => protect(mapping.protection),
            None => protect(Protection::READ_WRITE).and_then(|()| fill()).and_then(|()| {
                let is_right = mapping.protection == Protection::READ_WRITE;
                if is_right { Ok(()) } else { protect(mapping.protection) }
            }),
        };
        if filled.is_err() {
            return self.clear(mapping).and(filled);
        }
        if mapping.sharing != Sharing::Private && mapping.file.is_some() {
            self.has_shared_files.store(true, Relaxed);
        }
        map.add(mapping.clone());
        Ok(())
    }

    fn remove(&self, map: &mut Map, range: &Range<u64>) -> Result<()> {
        for part in map.overlapping(range) {
            ensure(map.by_start.len() <= MOST_MAPPINGS, Errno::ENOMEM)?;
            if part.protection.is_executable() {
                self.memory.code_unmapped(part.range.clone());
            }
            // `munmap` has no way to report that the file could not be written.
            let _ = self.write_back(&part);
            self.clear(&part)?;
            map.cut(&part.range);
        }
        Ok(())
    }

    /// Leaves a mapping's pages as unmapped ones are.
    fn clear(&self, mapping: &MappingInfo) -> Result<()> {
        let range = mapping.range.clone();
        self.memory.protect(range.clone(), Protection::NONE).map_err(|_| Errno::ENOMEM)?;
        match mapping.aliased() {
            Some(_) => self.memory.unshare(range).map_err(|_| Errno::ENOMEM)?,
            None => self.memory.discard(range),
        }
        Ok(())
    }

    fn announce(&self, mapping: &MappingInfo) {
        let MappingInfo { range, protection, file, pristine, .. } = mapping.clone();
        if protection.is_executable() {
            self.memory.code_mapped(&CodeMapping { range, protection, file, pristine });
        }
    }

    /// Runs `body` while a mapping can be read and written.
    pub(super) fn unprotected(
        &self,
        mapping: &MappingInfo,
        body: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if mapping.protection.is_writable() {
            return body();
        }
        self.memory.protect(mapping.range.clone(), mapping.protection | Protection::READ_WRITE)?;
        let result = body();
        self.memory.protect(mapping.range.clone(), mapping.protection)?;
        result
    }

    /// Runs `body` while a mapping can be read.
    pub(super) fn readable(
        &self,
        mapping: &MappingInfo,
        body: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if mapping.protection.is_readable() { body() } else { self.unprotected(mapping, body) }
    }

    /// Copies a mapping's file into its pages, which are writable.
    pub(super) fn copy_in(&self, mapping: &MappingInfo) -> Result<()> {
        let Some(file) = &mapping.file else { return Ok(()) };
        let mut buffer = vec![0; CHUNK.min(mapping.length()) as usize];
        for done in (0..mapping.length()).step_by(CHUNK as usize) {
            let wanted = CHUNK.min(mapping.length() - done) as usize;
            let length = file.data.read_at(file.offset + done, &mut buffer[..wanted])?;
            self.memory.write(mapping.range.start + done, &buffer[..length])?;
            if length < wanted {
                break;
            }
        }
        Ok(())
    }

    /// Copies a mapping to zeroed, writable pages. Those that stay zero are not touched.
    fn copy_out(&self, mapping: &MappingInfo, to: &dyn GuestMemory, address: u64) -> Result<()> {
        const ZERO_PAGE: [u8; PAGE_SIZE as usize] = [0; _];
        if mapping.pristine && mapping.file.is_none() {
            return Ok(());
        }
        self.readable(mapping, || {
            let mut page = ZERO_PAGE;
            for offset in (0..mapping.length()).step_by(page.len()) {
                self.memory.read(mapping.range.start + offset, &mut page)?;
                if page != ZERO_PAGE {
                    to.write(address + offset, &page)?;
                }
            }
            Ok(())
        })
    }
}

/// The pages from an aligned address on.
fn pages(address: Address, length: u64) -> Result<Range<u64>> {
    ensure(address.0.is_multiple_of(PAGE_SIZE), Errno::EINVAL)?;
    Ok(address.0..round_up(address.plus(length).0)?)
}
