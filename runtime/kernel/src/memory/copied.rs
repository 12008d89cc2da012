//! Shared mappings that are copies of their files.
//!
//! Within one process a mapping agrees with `read` and `write`. Other processes see its changes
//! after `msync`, `munmap` or exit.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::space::CHUNK;
use super::{AddressSpace, MappingInfo, PAGE_SIZE, Sharing};
use crate::errno::Result;
use crate::fs::FileId;

impl AddressSpace {
    pub fn write_back_range(&self, range: &Range<u64>) -> Result<()> {
        let map = self.view();
        map.overlapping(range).iter().try_for_each(|part| self.write_back(part))
    }

    pub fn write_back_all(&self) {
        if self.has_shared_files.load(Relaxed) {
            // The program is ending, and there is no one to tell of a failure.
            let _ = self.write_back_range(&(0..u64::MAX));
        }
    }

    /// Brings some bytes of a file up to date with the mappings of it.
    pub fn write_back_file(&self, file: FileId, bytes: Range<u64>) -> Result<()> {
        self.for_shared_pages(file, bytes, |part| self.write_back(part))
    }

    /// Brings the mappings of some bytes of a file up to date with it.
    pub fn reload_file(&self, file: FileId, bytes: Range<u64>) -> Result<()> {
        self.for_shared_pages(file, bytes, |part| self.unprotected(part, || self.copy_in(part)))
    }

    fn for_shared_pages(
        &self,
        id: FileId,
        bytes: Range<u64>,
        action: impl Fn(&MappingInfo) -> Result<()>,
    ) -> Result<()> {
        if !self.has_shared_files.load(Relaxed) {
            return Ok(());
        }
        for mapping in self.view().by_start.values().filter(|it| it.sharing != Sharing::Private) {
            let Some(file) = mapping.file.as_ref().filter(|file| file.id == id) else { continue };
            let within = |offset: u64| offset.saturating_sub(file.offset).min(mapping.length());
            let start = within(bytes.start) / PAGE_SIZE * PAGE_SIZE;
            let end = within(bytes.end).next_multiple_of(PAGE_SIZE);
            if start < end {
                action(
                    &mapping.clipped(&(mapping.range.start + start..mapping.range.start + end)),
                )?;
            }
        }
        Ok(())
    }

    /// Writes out the pages of a shared mapping that differ from its file. The map is locked.
    pub(super) fn write_back(&self, mapping: &MappingInfo) -> Result<()> {
        let may_differ = mapping.sharing == Sharing::WriteBack && !mapping.pristine;
        let Some(file) = mapping.file.as_ref().filter(|_| may_differ) else { return Ok(()) };
        if let Some(shared) = &file.shared {
            return shared.write_back(file.offset..file.offset + mapping.length());
        }
        let length = file.data.metadata()?.size.saturating_sub(file.offset).min(mapping.length());
        self.readable(mapping, || {
            for done in (0..length).step_by(CHUNK as usize) {
                let mut in_memory = vec![0; CHUNK.min(length - done) as usize];
                let mut in_file = in_memory.clone();
                self.memory.read(mapping.range.start + done, &mut in_memory)?;
                file.data.read_at(file.offset + done, &mut in_file)?;
                if in_memory != in_file {
                    file.data.write_at(file.offset + done, &in_memory)?;
                }
            }
            Ok(())
        })
    }
}
