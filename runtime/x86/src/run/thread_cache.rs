//! One thread's private index of the code that it has run, which it reads without a lock.

use super::code_map::{CodeMap, Found};
use super::image::{Image, Site};
use crate::Memory;
use crate::interpret::Program;
use crate::lift::{Tier, lift_block};
use rustc_hash::FxHashMap;
use std::collections::hash_map;
use std::sync::Arc;

/// The longest block of code that may change.
const SNAPSHOT_SIZE: usize = 256;

pub(super) enum Entry {
    Image(Arc<Image>, Arc<Site>),
    Snapshot(Box<Snapshot>),
    Foreign,
}

/// A block from outside any image, and the bytes that it was lifted from.
pub(super) struct Snapshot {
    pub program: Program,
    bytes: Box<[u8]>,
}

#[derive(Default)]
pub(super) struct ThreadCache {
    entries: FxHashMap<u64, Entry>,
    epoch: u64,
}

impl ThreadCache {
    /// Forgets everything if any code has gone away, and says whether it did.
    pub fn refresh(&mut self, code: &CodeMap) -> bool {
        let epoch = code.epoch();
        let stale = std::mem::replace(&mut self.epoch, epoch) != epoch;
        if stale {
            self.entries.clear();
        }
        stale
    }

    /// There is nothing at an address that cannot be run.
    #[inline]
    pub fn get(&mut self, address: u64, code: &CodeMap, memory: &impl Memory) -> Option<&Entry> {
        let entry = match self.entries.entry(address) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(unknown) => unknown.insert(fetch(address, code, memory)?),
        };
        if let Entry::Snapshot(snapshot) = entry
            && !snapshot.is_current(address, memory)
        {
            *entry = fetch(address, code, memory)?;
        }
        Some(entry)
    }
}

#[cold]
fn fetch(address: u64, code: &CodeMap, memory: &impl Memory) -> Option<Entry> {
    match code.find(address, memory)? {
        Found::Foreign => return Some(Entry::Foreign),
        Found::Image(image) => {
            let site = image.site(address);
            if site.function.get().is_some() || image.program(&site, address).is_some() {
                return Some(Entry::Image(image, site));
            }
        }
        Found::Writable => {}
    }
    let mut bytes = vec![0; code.executable_length(address, SNAPSHOT_SIZE as u64) as usize];
    memory.read(address, &mut bytes).ok()?;
    let program = Program::new(lift_block(&bytes, address, Tier::Interpreted, |_| false)?);
    bytes.truncate((program.end() - address) as usize);
    Some(Entry::Snapshot(Box::new(Snapshot { program, bytes: bytes.into() })))
}

impl Snapshot {
    fn is_current(&self, address: u64, memory: &impl Memory) -> bool {
        let now = &mut [0; SNAPSHOT_SIZE][..self.bytes.len()];
        memory.read(address, now).is_ok() && *now == *self.bytes
    }
}
