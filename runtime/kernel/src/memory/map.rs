//! The bookkeeping of an address space: which ranges are mapped, and where there is room.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{
    Address, Budget, FIRST_MAPPINGS, LATER_MAPPINGS, LOWEST_ADDRESS, MEMORY_SIZE, MappingInfo,
    PAGE_SIZE, PROGRAM_BASE, Protection, Ptr,
};
use crate::Errno;
use crate::errno::{Result, ensure};

/// Linux's default for `vm.max_map_count`.
pub const MOST_MAPPINGS: usize = 65_530;

#[derive(Clone, Copy)]
pub enum Placement {
    Anywhere,
    /// There if it is free, and otherwise anywhere.
    Near(Address),
    /// In the low 2 GiB.
    Low,
    /// There, or `EEXIST`.
    Exactly(Address),
    Replacing(Address),
}

/// Mappings by their first address. Neighbours that are alike are merged.
pub struct Map {
    pub by_start: BTreeMap<u64, MappingInfo>,
    pub budget: Budget,
}

impl Map {
    pub fn containing(&self, address: u64) -> Option<&MappingInfo> {
        let (_, mapping) = self.by_start.range(..=address).next_back()?;
        mapping.range.contains(&address).then_some(mapping)
    }

    /// Fails with `EFAULT` unless some bytes are all mapped with a protection that is `allowed`.
    pub fn check(
        &self,
        address: Address,
        length: usize,
        allowed: fn(Protection) -> bool,
    ) -> Result<()> {
        let mut at = address.0;
        while at - address.0 < length as u64 {
            let mapping = self.containing(at).filter(|mapping| allowed(mapping.protection));
            at = mapping.ok_or(Errno::EFAULT)?.range.end;
        }
        Ok(())
    }

    pub fn check_word(&self, word: Ptr<u32>, allowed: fn(Protection) -> bool) -> Result<u64> {
        ensure(word.address().0.is_multiple_of(4), Errno::EINVAL)?;
        self.check(word.address(), 4, allowed).map(|()| word.address().0)
    }

    /// The parts of mappings that lie in `range`, in order.
    pub fn overlapping(&self, range: &Range<u64>) -> Vec<MappingInfo> {
        if range.is_empty() {
            return Vec::new();
        }
        let first = self.containing(range.start).map_or(range.start, |it| it.range.start);
        self.by_start.range(first..range.end).map(|(_, mapping)| mapping.clipped(range)).collect()
    }

    /// The same, or `ENOMEM` if they leave a gap.
    pub fn covering(&self, range: &Range<u64>) -> Result<Vec<MappingInfo>> {
        let parts = self.overlapping(range);
        let mapped: u64 = parts.iter().map(MappingInfo::length).sum();
        ensure(mapped == range.end - range.start, Errno::ENOMEM).map(|()| parts)
    }

    pub fn is_free(&self, range: &Range<u64>) -> bool {
        let last = self.by_start.range(..range.end).next_back();
        range.start >= LOWEST_ADDRESS
            && range.end <= MEMORY_SIZE
            && last.is_none_or(|(_, mapping)| mapping.range.end <= range.start)
    }

    /// Chooses the range for a new mapping of whole pages.
    pub fn place(&self, placement: Placement, length: u64) -> Result<Range<u64>> {
        ensure(self.by_start.len() < MOST_MAPPINGS, Errno::ENOMEM)?;
        let first = || self.highest_gap(FIRST_MAPPINGS, length);
        let above_heap = || self.highest_gap(PROGRAM_BASE..LATER_MAPPINGS, length);
        match placement {
            Placement::Anywhere => first()
                .or_else(|| self.lowest_gap(LATER_MAPPINGS..MEMORY_SIZE, length))
                .or_else(|| self.highest_gap(PROGRAM_BASE..MEMORY_SIZE, length))
                .ok_or(Errno::ENOMEM),
            Placement::Low => first().or_else(above_heap).ok_or(Errno::ENOMEM),
            Placement::Near(hint) => {
                let start = hint.0 - hint.0 % PAGE_SIZE;
                let range = start..start.saturating_add(length);
                if self.is_free(&range) {
                    Ok(range)
                } else {
                    self.place(Placement::Anywhere, length)
                }
            }
            Placement::Exactly(address) | Placement::Replacing(address) => {
                let range = address.0..address.plus(length).0;
                ensure(range.start.is_multiple_of(PAGE_SIZE), Errno::EINVAL)?;
                ensure(range.start >= LOWEST_ADDRESS, Errno::EPERM)?;
                ensure(range.end <= MEMORY_SIZE, Errno::ENOMEM)?;
                let replaces = matches!(placement, Placement::Replacing(_));
                ensure(replaces || self.is_free(&range), Errno::EEXIST).map(|()| range)
            }
        }
    }

    fn highest_gap(&self, within: Range<u64>, length: u64) -> Option<Range<u64>> {
        let mut end = within.end;
        for (_, below) in self.by_start.range(..end).rev() {
            if below.range.end + length <= end {
                break;
            }
            end = below.range.start;
        }
        (end >= within.start + length).then(|| end - length..end)
    }

    fn lowest_gap(&self, within: Range<u64>, length: u64) -> Option<Range<u64>> {
        let mut start = self.containing(within.start).map_or(within.start, |it| it.range.end);
        for (_, above) in self.by_start.range(start..) {
            if start + length <= above.range.start {
                break;
            }
            start = above.range.end;
        }
        (start + length <= within.end).then(|| start..start + length)
    }

    /// Removes a range that lies within one mapping.
    pub fn cut(&mut self, range: &Range<u64>) {
        let Some(whole) = self.containing(range.start).cloned() else { return };
        self.budget.give_back(whole.clipped(range).cost());
        self.by_start.remove(&whole.range.start);
        for rest in [whole.range.start..range.start, range.end..whole.range.end] {
            if !rest.is_empty() {
                self.by_start.insert(rest.start, whole.clipped(&rest));
            }
        }
    }

    /// Adds a mapping in a free range.
    pub fn add(&mut self, mut mapping: MappingInfo) {
        self.budget.take(mapping.cost());
        let end = mapping.range.end;
        if let Some(next) = self.by_start.get(&end).filter(|next| mapping.continues_into(next)) {
            mapping.range.end = next.range.end;
            self.by_start.remove(&end);
        }
        match self.by_start.range_mut(..mapping.range.start).next_back() {
            Some((_, previous)) if previous.continues_into(&mapping) => {
                previous.range.end = mapping.range.end;
            }
            _ => drop(self.by_start.insert(mapping.range.start, mapping)),
        }
    }
}
