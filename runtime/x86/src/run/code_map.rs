//! One address space's executable ranges.
//!
//! What is known about an address belongs to its range and goes with it, so that a library loaded
//! where another was starts afresh.

use super::compiler::{Compiler, care, threshold};
use super::image::Image;
use super::{ImagePool, lock};
use crate::Memory;
use crate::abi::Embedding;
use crate::emit::Care;
use crate::float_mode::FloatMode;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

/// An image is a copy. A larger range is run as if it could change.
const MAX_IMAGE_SIZE: u64 = 1 << 30;

/// How far a function in writable code may reach, either way from its entry.
const WRITABLE_REACH: u64 = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeKind {
    /// Not writable, and mapped from a file.
    File,
    /// Not writable, and made at run time.
    Generated,
    /// Each block's bytes are compared whenever it runs.
    Writable,
    /// Never run: arriving there raises [`Event::Foreign`](crate::Event::Foreign).
    Foreign,
}

struct Area {
    end: u64,
    kind: CodeKind,
    /// They share one copy of its bytes, made when it first runs.
    images: FxHashMap<FloatMode, Arc<Image>>,
}

impl Area {
    fn new(end: u64, kind: CodeKind) -> Area {
        Area { end, kind, images: Default::default() }
    }
}

pub(super) enum Found {
    Image(Arc<Image>),
    Writable,
    Foreign,
}

pub struct CodeMap {
    areas: Mutex<BTreeMap<u64, Area>>,
    /// Counts the times that code went away.
    epoch: AtomicU64,
    pool: Arc<ImagePool>,
}

impl CodeMap {
    pub fn new(pool: Arc<ImagePool>) -> CodeMap {
        CodeMap { areas: Mutex::default(), epoch: AtomicU64::new(0), pool }
    }

    pub fn map(&self, range: Range<u64>, kind: CodeKind) {
        let mut areas = lock(&self.areas);
        self.remove(&mut areas, range.clone());
        areas.insert(range.start, Area::new(range.end, kind));
    }

    /// Threads stop using the range at their next event.
    pub fn unmap(&self, range: Range<u64>) {
        self.remove(&mut lock(&self.areas), range);
    }

    fn remove(&self, areas: &mut BTreeMap<u64, Area>, range: Range<u64>) {
        while let Some((&start, &Area { end, kind, .. })) = areas.range(..range.end).next_back()
            && end > range.start
        {
            areas.remove(&start);
            let remainders = [start..range.start, range.end..end];
            for rest in remainders.into_iter().filter(|rest| !rest.is_empty()) {
                areas.insert(rest.start, Area::new(rest.end, kind));
            }
            self.epoch.fetch_add(1, Ordering::Release);
        }
    }

    #[inline]
    pub(super) fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::Acquire)
    }

    pub(super) fn find(
        &self,
        address: u64,
        mode: FloatMode,
        memory: &impl Memory,
    ) -> Option<Found> {
        let mut areas = lock(&self.areas);
        let (&start, area) = areas.range_mut(..=address).next_back()?;
        match area.kind {
            _ if address >= area.end => return None,
            CodeKind::Foreign => return Some(Found::Foreign),
            CodeKind::File | CodeKind::Generated if area.end - start <= MAX_IMAGE_SIZE => {}
            _ => return Some(Found::Writable),
        }
        let known = area.images.values().next().map(|image| image.bytes.clone());
        let bytes = known.or_else(|| copy(start..area.end, memory))?;
        let new = || self.pool.image(start, bytes, area.kind, mode);
        Some(Found::Image(area.images.entry(mode).or_insert_with(new).clone()))
    }

    /// An image of what the writable code around an address is now.
    pub(super) fn image_around(
        &self,
        address: u64,
        mode: FloatMode,
        memory: &impl Memory,
    ) -> Option<Arc<Image>> {
        let area_start = *lock(&self.areas).range(..=address).next_back()?.0;
        let start = area_start.max(address.saturating_sub(WRITABLE_REACH));
        let bytes = copy(start..address + self.executable_length(address, WRITABLE_REACH), memory)?;
        Some(self.pool.image(start, bytes, CodeKind::Writable, mode))
    }

    /// Changes whenever a compiled function is replaced by a better one.
    #[inline]
    pub(super) fn replacements(&self) -> u64 {
        self.pool.tiering.replacements.load(Ordering::Relaxed)
    }

    fn compiler(&self) -> &dyn Compiler {
        &*self.pool.tiering.compiler
    }

    pub(super) fn embedding(&self) -> Embedding {
        self.compiler().embedding()
    }

    pub(super) fn threshold(&self, mode: FloatMode) -> u32 {
        threshold(self.compiler(), mode)
    }

    pub(super) fn checks_alignment(&self) -> bool {
        self.compiler().exact_faults()
    }

    /// Whether the thread's state is complete when the function for this address traps on memory.
    pub fn has_exact_faults(&self, entry: u64) -> bool {
        let areas = lock(&self.areas);
        let area = areas.range(..=entry).next_back().filter(|(_, area)| entry < area.end);
        area.is_some_and(|(_, area)| care(self.compiler(), area.kind) != Care::Fast)
    }

    /// How many of the `wanted` bytes from `address` on can be run, across neighbouring ranges.
    pub(super) fn executable_length(&self, address: u64, wanted: u64) -> u64 {
        let areas = lock(&self.areas);
        let mut end = address;
        while end - address < wanted
            && let Some((_, area)) = areas.range(..=end).next_back()
            && area.end > end
            && area.kind != CodeKind::Foreign
        {
            end = area.end;
        }
        wanted.min(end - address)
    }
}

fn copy(range: Range<u64>, memory: &impl Memory) -> Option<Arc<[u8]>> {
    let mut bytes: Arc<[u8]> = std::iter::repeat_n(0, (range.end - range.start) as usize).collect();
    memory.read(range.start, Arc::get_mut(&mut bytes)?).ok()?;
    Some(bytes)
}
