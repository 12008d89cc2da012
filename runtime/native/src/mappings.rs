//! Which file each piece of code came from. It is kept only for a profile or for precompiling.

use gex_kernel::{CodeMapping, MappedFile};
use gex_x86::Code;
use std::ops::Range;
use std::sync::Mutex;

struct Mapping {
    /// Tells address spaces apart.
    space: u32,
    range: Range<u64>,
    file: MappedFile,
}

/// Oldest first.
#[derive(Default)]
pub(crate) struct Mappings(Mutex<Vec<Mapping>>);

impl Mappings {
    pub fn add(&self, space: u32, CodeMapping { range, file, .. }: &CodeMapping) {
        let mapping = file.clone().map(|file| Mapping { space, range: range.clone(), file });
        self.0.lock().unwrap().extend(mapping);
    }

    /// The file that was last at an address, and the offset in it. No space stands for any.
    pub fn find(&self, space: Option<u32>, address: u64) -> Option<(MappedFile, u64)> {
        self.latest(address, |mapping, _| space.is_none_or(|space| space == mapping.space))
    }

    /// The file that some code is from, and its offset there.
    pub fn source_of(&self, code: Code) -> Option<(MappedFile, u64)> {
        self.latest(code.address, |mapping, offset| {
            let found = mapping.file.read_at(offset, code.bytes.len()).unwrap_or_default();
            !found.is_empty() && code.bytes.starts_with(&found)
        })
    }

    fn latest(
        &self,
        address: u64,
        is_wanted: impl Fn(&Mapping, u64) -> bool,
    ) -> Option<(MappedFile, u64)> {
        let all = self.0.lock().unwrap();
        all.iter().rev().filter(|it| it.range.contains(&address)).find_map(|mapping| {
            let offset = mapping.file.offset + (address - mapping.range.start);
            is_wanted(mapping, offset).then(|| (mapping.file.clone(), offset))
        })
    }
}
