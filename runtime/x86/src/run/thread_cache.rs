//! One thread's private index of the code that it has run, which it reads without a lock.

use super::code_map::{CodeMap, Found};
use super::image::Image;
use super::site::{Function, Site};
use crate::Memory;
use crate::emit::Profile;
use crate::float_mode::FloatMode;
use crate::interpret::{Program, Transfer};
use crate::lift::{Manner, lift_block};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, hash_map};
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
    heat: u32,
    /// How often its function has been found out of date. Each time doubles the wait for the next.
    setbacks: u32,
    /// Where its function will appear, once it has been asked for.
    site: Option<Arc<Site>>,
}

#[derive(Default)]
pub(super) struct ThreadCache {
    entries: FxHashMap<(u64, FloatMode), Entry>,
    /// Where snapshots start, and which of them have become functions.
    snapshots: BTreeMap<u64, bool>,
    epoch: u64,
}

impl ThreadCache {
    /// Forgets everything if any code has gone away, and says whether it did.
    pub fn refresh(&mut self, code: &CodeMap) -> bool {
        let epoch = code.epoch();
        let stale = self.epoch != epoch;
        if stale {
            *self = ThreadCache { epoch, ..ThreadCache::default() };
        }
        stale
    }

    /// There is nothing at an address that cannot be run.
    #[inline]
    pub fn get(
        &mut self,
        address: u64,
        mode: FloatMode,
        code: &CodeMap,
        memory: &impl Memory,
    ) -> Option<&mut Entry> {
        let entry = match self.entries.entry((address, mode)) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(unknown) => {
                let entry = unknown.insert(fetch(address, mode, code, memory)?);
                if let Entry::Snapshot(_) = entry {
                    self.snapshots.entry(address).or_default();
                }
                return Some(entry);
            }
        };
        if let Entry::Snapshot(snapshot) = entry
            && !snapshot.is_current(address, memory)
        {
            let setbacks = snapshot.setbacks + u32::from(snapshot.site.is_some());
            *entry = fetch(address, mode, code, memory)?;
            if let Entry::Snapshot(snapshot) = entry {
                snapshot.setbacks = setbacks;
            }
        }
        Some(entry)
    }

    /// Has a hot snapshot and the code around it translated, as they are now.
    pub fn translate(
        &mut self,
        address: u64,
        mode: FloatMode,
        how: Transfer,
        code: &CodeMap,
        memory: &impl Memory,
    ) {
        self.snapshots.insert(address, how == Transfer::Call);
        let Some(image) = code.image_around(address, mode, memory) else { return };
        let mut profile = Profile::default();
        for (&start, &is_function) in self.snapshots.range(image.range()) {
            profile.executed.insert(start);
            profile.functions.extend(is_function.then_some(start));
        }
        if let Some(Entry::Snapshot(snapshot)) = self.entries.get_mut(&(address, mode)) {
            snapshot.site = Some(image.site(address));
        }
        image.request_one(address, how, profile);
    }

    /// The function at this address has found that its code has changed.
    pub fn retire(&mut self, address: u64, mode: FloatMode) {
        if let Some(Entry::Snapshot(snapshot)) = self.entries.get_mut(&(address, mode))
            && snapshot.site.take().is_some()
        {
            (snapshot.heat, snapshot.setbacks) = (0, snapshot.setbacks + 1);
        }
    }
}

#[cold]
fn fetch(address: u64, mode: FloatMode, code: &CodeMap, memory: &impl Memory) -> Option<Entry> {
    match code.find(address, mode, memory)? {
        Found::Foreign => return Some(Entry::Foreign),
        Found::Image(image) => {
            let site = image.site(address);
            if site.way().is_some() || image.program(&site, address).is_some() {
                return Some(Entry::Image(image, site));
            }
        }
        Found::Writable => {}
    }
    let mut bytes = vec![0; code.executable_length(address, SNAPSHOT_SIZE as u64) as usize];
    memory.read(address, &mut bytes).ok()?;
    let manner = Manner::interpreted(mode, true);
    let program = Program::new(lift_block(&bytes, address, manner, |_| false)?);
    let bytes = bytes[..(program.end() - address) as usize].into();
    Some(Entry::Snapshot(Box::new(Snapshot { program, bytes, heat: 0, setbacks: 0, site: None })))
}

impl Snapshot {
    fn is_current(&self, address: u64, memory: &impl Memory) -> bool {
        let now = &mut [0; SNAPSHOT_SIZE][..self.bytes.len()];
        memory.read(address, now).is_ok() && *now == *self.bytes
    }

    pub fn function(&self) -> Option<Function> {
        Some(self.site.as_ref()?.way()?.function)
    }

    /// Counts an arrival, and says whether the block has just become hot.
    pub fn warm(&mut self, how: Transfer, threshold: u32) -> bool {
        // A function's calls return to it as often as it runs, but translating it will cover them.
        let patience = self.setbacks.min(16) + if how == Transfer::Return { 4 } else { 0 };
        self.heat = self.heat.saturating_add(1);
        let hot = threshold > 0 && self.site.is_none() && self.heat >> patience >= threshold;
        self.heat *= u32::from(!hot);
        hot
    }
}
