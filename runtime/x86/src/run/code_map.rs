//! One address space's executable ranges.
//!
//! What is known about an address belongs to its range and goes with it, so that a library loaded
//! where another was starts afresh.

use super::image::{Compiler, Image};
use super::lock;
use crate::Memory;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

/// An image is a copy. A larger range is run as if it could change.
const MAX_IMAGE_SIZE: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeKind {
    /// Not writable, and mapped from a file.
    File,
    /// Not writable, and made at run time.
    Generated,
    /// Interpreted, with its bytes compared at each entry.
    Writable,
    /// Never run: arriving there raises [`Event::Foreign`](crate::Event::Foreign).
    Foreign,
}

struct Area {
    end: u64,
    kind: CodeKind,
    image: Option<Arc<Image>>,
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
    compiler: Arc<dyn Compiler>,
}

impl CodeMap {
    pub fn new(compiler: Arc<dyn Compiler>) -> CodeMap {
        CodeMap { areas: Mutex::default(), epoch: AtomicU64::new(0), compiler }
    }

    pub fn map(&self, range: Range<u64>, kind: CodeKind) {
        let mut areas = lock(&self.areas);
        self.remove(&mut areas, range.clone());
        areas.insert(range.start, Area { end: range.end, kind, image: None });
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
                areas.insert(rest.start, Area { end: rest.end, kind, image: None });
            }
            self.epoch.fetch_add(1, Ordering::Release);
        }
    }

    pub(super) fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::Acquire)
    }

    pub(super) fn find(&self, address: u64, memory: &impl Memory) -> Option<Found> {
        let mut areas = lock(&self.areas);
        let (&start, area) = areas.range_mut(..=address).next_back()?;
        match area.kind {
            _ if address >= area.end => return None,
            CodeKind::Foreign => return Some(Found::Foreign),
            CodeKind::File | CodeKind::Generated if area.end - start <= MAX_IMAGE_SIZE => {}
            _ => return Some(Found::Writable),
        }
        if area.image.is_none() {
            let mut bytes = vec![0; (area.end - start) as usize].into_boxed_slice();
            memory.read(start, &mut bytes).ok()?;
            let from_file = area.kind == CodeKind::File;
            area.image = Some(Arc::new(Image::new(start, bytes, from_file, self.compiler.clone())));
        }
        area.image.clone().map(Found::Image)
    }

    /// How many of the `wanted` bytes from `address` on can be run, across neighbouring ranges.
    pub(super) fn executable_length(&self, address: u64, wanted: u64) -> u64 {
        let areas = lock(&self.areas);
        let mut end = address;
        while end - address < wanted
            && let Some((_, area)) = areas.range(..=end).next_back()
            && area.end > end
        {
            end = area.end;
        }
        wanted.min(end - address)
    }
}
