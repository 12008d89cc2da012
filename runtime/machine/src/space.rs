//! One address space: its bytes, and what the processor and the providers know about them.

use crate::objects::Objects;
use crate::providers::{Extensions, Residents};
use crate::{LinearMemory, Platform, lock};
use gex_kernel::{BadAddress, CodeMapping, GuestMemory, Protection, SharedPages};
use gex_provider::Manifest;
use gex_x86::{CodeKind, CodeMap, ImagePool, Memory, Width};
use std::ops::Range;
use std::sync::{Arc, Mutex};

pub(crate) struct Space<P: Platform> {
    pub memory: P::Memory,
    pub code: CodeMap,
    pub objects: Mutex<Objects>,
    pub residents: Residents,
    /// By provider.
    pub extensions: Vec<Extensions<P>>,
}

impl<P: Platform> Space<P> {
    pub fn new(memory: P::Memory, images: Arc<ImagePool>, providers: Arc<[Manifest]>) -> Self {
        Space {
            memory,
            code: CodeMap::new(images),
            residents: Residents::new(providers.len()),
            extensions: providers.iter().map(Extensions::new).collect(),
            objects: Mutex::new(Objects::new(providers)),
        }
    }
}

impl<P: Platform> GuestMemory for Space<P> {
    fn read(&self, address: u64, buffer: &mut [u8]) -> Result<(), BadAddress> {
        self.memory.read(address, buffer).map_err(|_| BadAddress)
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), BadAddress> {
        self.memory.write(address, bytes).map_err(|_| BadAddress)
    }

    fn load_u32(&self, address: u64) -> Result<u32, BadAddress> {
        self.memory.load(address, Width::W32).map(|value| value as u32).map_err(|_| BadAddress)
    }

    fn compare_exchange_u32(
        &self,
        address: u64,
        current: u32,
        new: u32,
    ) -> Result<u32, BadAddress> {
        let found = self.memory.compare_exchange(address, Width::W32, current.into(), new.into());
        found.map(|value| value as u32).map_err(|_| BadAddress)
    }

    fn protect(&self, range: Range<u64>, protection: Protection) -> Result<(), BadAddress> {
        self.memory.protect(range, protection)
    }

    fn discard(&self, range: Range<u64>) {
        self.memory.discard(range);
    }

    fn share(
        &self,
        range: Range<u64>,
        pages: &dyn SharedPages,
        offset: u64,
    ) -> Result<(), BadAddress> {
        self.memory.share(range, pages, offset)
    }

    fn unshare(&self, range: Range<u64>) -> Result<(), BadAddress> {
        self.memory.unshare(range)
    }

    fn code_mapped(&self, mapping: &CodeMapping) {
        let kind = match &mapping.file {
            Some(file) if lock(&self.objects).add(&mapping.range, file) => CodeKind::Foreign,
            _ if mapping.protection.is_writable() => CodeKind::Writable,
            Some(file) if file.is_aliased() => CodeKind::Writable,
            Some(_) if mapping.pristine => CodeKind::File,
            _ => CodeKind::Generated,
        };
        self.code.map(mapping.range.clone(), kind);
        self.memory.code_mapped(mapping);
    }

    fn code_unmapped(&self, range: Range<u64>) {
        lock(&self.objects).remove(&range);
        self.code.unmap(range);
    }
}
