//! System V shared memory. A segment is an in-memory file, and attaching it maps that file.
//! While it is attached its true contents are in the guest's memory, where services read them.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::{Address, AddressSpace, MappedFile, Placement, Protection, Request, Sharing};
use crate::Errno;
use crate::errno::{Result, ensure};
use crate::sync::Mutex;

const MOST_SEGMENTS: usize = 4096;

#[derive(Default)]
pub struct Segments(Mutex<Table>);

#[derive(Default)]
struct Table {
    by_id: BTreeMap<i32, Segment>,
    last_id: i32,
}

#[derive(Clone)]
pub struct Segment {
    /// Zero for a private segment and for a removed one.
    pub key: i32,
    pub size: u64,
    pub permissions: u32,
    /// A removed segment lasts until its last attachment is gone.
    pub is_removed: bool,
    file: MappedFile,
    attachments: Vec<(Weak<AddressSpace>, Address)>,
}

impl Segment {
    pub fn attachment_count(&self) -> usize {
        self.attachments.len()
    }

    fn oldest_attachment(&self) -> Option<(Arc<AddressSpace>, Address)> {
        self.attachments.iter().find_map(|(space, address)| Some((space.upgrade()?, *address)))
    }

    fn check_range(&self, offset: u64, length: usize) -> Result<()> {
        ensure(offset.saturating_add(length as u64) <= self.size, Errno::EINVAL)
    }
}

impl Table {
    /// Forgets attachments that have been unmapped, and the removed segments that they kept.
    fn collect_garbage(&mut self) {
        self.by_id.retain(|_, segment| {
            segment.attachments.retain(|(space, address)| {
                let mapping = space.upgrade().and_then(|space| space.mapping_at(*address));
                mapping.and_then(|it| it.file).is_some_and(|file| file.id == segment.file.id)
            });
            !segment.is_removed || !segment.attachments.is_empty()
        });
    }

    fn get(&mut self, id: i32) -> Result<&mut Segment> {
        self.collect_garbage();
        self.by_id.get_mut(&id).ok_or(Errno::EINVAL)
    }
}

impl Segments {
    pub fn get(&self, id: i32) -> Result<Segment> {
        self.0.lock().get(id).cloned()
    }

    pub fn size(&self, id: i32) -> Option<u64> {
        self.get(id).ok().map(|segment| segment.size)
    }

    pub fn find(&self, key: i32) -> Option<i32> {
        let table = self.0.lock();
        table.by_id.iter().find(|(_, segment)| key != 0 && segment.key == key).map(|(id, _)| *id)
    }

    pub fn create(&self, key: i32, permissions: u32, file: MappedFile) -> Result<i32> {
        let size = file.data.metadata()?.size;
        let mut table = self.0.lock();
        table.collect_garbage();
        ensure(table.by_id.len() < MOST_SEGMENTS, Errno::ENOSPC)?;
        let id = table.last_id.checked_add(1).ok_or(Errno::ENOSPC)?;
        table.last_id = id;
        let attachments = Vec::new();
        table
            .by_id
            .insert(id, Segment { key, size, permissions, is_removed: false, file, attachments });
        Ok(id)
    }

    pub fn remove(&self, id: i32) -> Result<()> {
        let mut table = self.0.lock();
        let segment = table.get(id)?;
        (segment.key, segment.is_removed) = (0, true);
        table.collect_garbage();
        Ok(())
    }

    pub fn attach(
        &self,
        id: i32,
        space: &Arc<AddressSpace>,
        placement: Placement,
        protection: Protection,
    ) -> Result<Address> {
        let mut table = self.0.lock();
        let segment = table.get(id)?;
        if let Some((holder, _)) = segment.oldest_attachment() {
            holder.write_back_file(segment.file.id, 0..segment.size)?;
        }
        let request = Request::anonymous(placement, segment.size, protection);
        let file = Some(segment.file.clone());
        let address = space.map(Request { file, sharing: Sharing::WriteBack, ..request })?;
        segment.attachments.push((Arc::downgrade(space), address));
        Ok(address)
    }

    /// A child that `fork` has made is attached wherever its parent is.
    pub fn inherit(&self, parent: &Arc<AddressSpace>, child: &Arc<AddressSpace>) {
        for Segment { attachments, .. } in self.0.lock().by_id.values_mut() {
            let own = attachments.iter().filter(|(space, _)| space.as_ptr() == Arc::as_ptr(parent));
            attachments.extend(own.map(|(_, at)| (Arc::downgrade(child), *at)).collect::<Vec<_>>());
        }
    }

    pub fn detach(&self, space: &AddressSpace, address: Address) -> Result<()> {
        let file =
            space.mapping_at(address).and_then(|mapping| mapping.file).ok_or(Errno::EINVAL)?;
        let mut table = self.0.lock();
        let segment = table.by_id.values().find(|segment| segment.file.id == file.id);
        space.unmap(address, segment.filter(|_| file.offset == 0).ok_or(Errno::EINVAL)?.size)?;
        table.collect_garbage();
        Ok(())
    }

    pub fn read(&self, id: i32, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let segment = self.get(id)?;
        segment.check_range(offset, buffer.len())?;
        match (segment.oldest_attachment(), &segment.file.shared) {
            (Some((space, address)), _) => space.read(address.plus(offset), buffer),
            (None, Some(shared)) => shared.pages.read(offset, buffer),
            (None, None) => segment.file.data.read_at(offset, buffer).map(drop),
        }
    }

    pub fn write(&self, id: i32, offset: u64, bytes: &[u8]) -> Result<()> {
        let segment = self.get(id)?;
        segment.check_range(offset, bytes.len())?;
        match (segment.oldest_attachment(), &segment.file.shared) {
            (Some((space, address)), _) => space.write(address.plus(offset), bytes),
            (None, Some(shared)) => shared.pages.write(offset, bytes),
            (None, None) => segment.file.data.write_at(offset, bytes),
        }
    }
}
