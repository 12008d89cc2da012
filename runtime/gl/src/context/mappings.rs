//! Mapped buffers. The guest gets memory of its own, which is copied to and from the driver's.

use std::ops::Range;

use super::Run;
use crate::Function::*;
use crate::call::{Call, INVALID_ENUM, INVALID_OPERATION, INVALID_VALUE, Result, count, require};
use crate::enums::*;
use crate::{Class, Role};

const READ: u32 = GL_MAP_READ_BIT;
const WRITE: u32 = GL_MAP_WRITE_BIT;
const INVALIDATE: u32 = GL_MAP_INVALIDATE_BUFFER_BIT | GL_MAP_INVALIDATE_RANGE_BIT;
const EXPLICIT: u32 = GL_MAP_FLUSH_EXPLICIT_BIT;
const UNSYNCHRONIZED: u32 = GL_MAP_UNSYNCHRONIZED_BIT;
const PERSISTENT: u32 = GL_MAP_PERSISTENT_BIT;
const COHERENT: u32 = GL_MAP_COHERENT_BIT;
const ALL: u32 = READ | WRITE | INVALIDATE | EXPLICIT | UNSYNCHRONIZED | PERSISTENT | COHERENT;

pub struct Mapping {
    /// Of the buffer.
    range: Range<u64>,
    address: u64,
    access: u32,
    /// For a persistent one, the bytes on which both sides last agreed.
    agreed: Vec<u8>,
}

impl Mapping {
    fn length(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// Whatever the guest writes counts, without its saying where.
    fn writes_implicitly(&self) -> bool {
        self.access & (WRITE | EXPLICIT) == WRITE
    }
}

impl Run<'_> {
    pub fn map(&mut self, call: Call) -> Result<u64> {
        let (name, guest) = (self.buffer_in(call)?, self.guest);
        let buffer = self.buffer(name);
        let (range, access) = match (call.get("length"), call.uint("access")) {
            (Some(length), access) => (within(call.words[1], length, buffer.size)?, access),
            (None, GL_READ_ONLY) => (0..buffer.size, READ),
            (None, GL_WRITE_ONLY) => (0..buffer.size, WRITE),
            (None, GL_READ_WRITE) => (0..buffer.size, READ | WRITE),
            (None, _) => return Err(INVALID_ENUM),
        };
        let has = |bits| access & bits != 0;
        require(!has(!ALL), INVALID_VALUE)?;
        let is_allowed =
            !has((READ | WRITE | PERSISTENT | COHERENT) & !buffer.storage.unwrap_or(READ | WRITE));
        let is_sensible = if has(READ) { !has(INVALIDATE | UNSYNCHRONIZED) } else { has(WRITE) };
        let is_free = buffer.mapping.is_none() && !range.is_empty();
        require(is_allowed && is_sensible && is_free, INVALID_OPERATION)?;

        let size = buffer.size;
        let address = match buffer.staging.clone().filter(|it| it.end - it.start >= size) {
            Some(staging) => staging.start,
            None => {
                self.free_staging(name);
                let start = guest.allocate(size)?;
                self.buffer(name).staging.insert(start..start + size).start
            }
        } + range.start;
        // A ring of vertices is mapped in these ways, and must not wait for the draws before it.
        let needs_contents =
            has(PERSISTENT) || !(has(INVALIDATE) || has(EXPLICIT) && has(UNSYNCHRONIZED));
        let contents = if needs_contents { self.read_buffer(name, range.clone()) } else { vec![] };
        guest.write(address, &contents)?;
        let mut mapping = Mapping { range, address, access, agreed: Vec::new() };
        if has(PERSISTENT) && (has(READ) || mapping.writes_implicitly()) {
            mapping.agreed = contents;
            self.shared.persistent.push(name);
        }
        self.buffer(name).mapping = Some(mapping);
        Ok(address)
    }

    pub fn flush_mapping(&mut self, call: Call) -> Result {
        let (name, guest) = (self.buffer_in(call)?, self.guest);
        let mapping = self.buffer(name).mapping.as_ref().filter(|it| it.access & EXPLICIT != 0);
        let mapping = mapping.ok_or(INVALID_OPERATION)?;
        let part = within(call.words[1], call.words[2], mapping.length())?;
        let bytes = guest.read(mapping.address + part.start, part.end - part.start)?;
        let offset = mapping.range.start + part.start;
        self.write_buffer(name, offset, &bytes);
        Ok(())
    }

    pub fn unmap(&mut self, call: Call) -> Result<u64> {
        let name = self.buffer_in(call)?;
        let uploaded = self.upload(name);
        self.end_mapping(name).ok_or(INVALID_OPERATION)?;
        uploaded.map(|()| GL_TRUE.into())
    }

    pub fn end_mapping(&mut self, name: u32) -> Option<Mapping> {
        self.shared.persistent.retain(|&it| it != name);
        self.shared.buffers.get_mut(&name)?.mapping.take()
    }

    pub fn free_staging(&mut self, name: u32) {
        if let Some(Range { start, end }) = self.buffer(name).staging.take() {
            _ = self.guest.task.unmap(start, end - start);
        }
    }

    /// Brings the driver what the guest has written.
    fn upload(&mut self, name: u32) -> Result {
        let guest = self.guest;
        let mapping = self.buffer(name).mapping.as_mut().filter(|it| it.writes_implicitly());
        let Some(mapping) = mapping else { return Ok(()) };
        let (bytes, start) = (guest.read(mapping.address, mapping.length())?, mapping.range.start);
        let parts = match mapping.access & PERSISTENT {
            0 => Vec::from_iter(Some(0..bytes.len())),
            _ => catch_up(&mut mapping.agreed, &bytes),
        };
        for part in parts {
            self.write_buffer(name, start + part.start as u64, &bytes[part]);
        }
        Ok(())
    }

    /// The guest wrote before it made the call, and may not write there again until it has waited,
    /// which ends the batch. So one upload serves a whole batch.
    pub fn upload_before(&mut self, call: Call) {
        let signature = call.signature;
        let reads_buffers = signature.class == Class::Draws
            || signature.parameters.iter().any(|it| it.1 == Role::Unpack)
            || ["glCopy", "glDispatch", "glFenceSync", "glFinish", "glFlush", "glGetBufferSub"]
                .iter()
                .any(|start| signature.name.starts_with(start));
        if reads_buffers && !self.state.is_in_primitive {
            self.has_stale_mappings = false;
            for name in self.shared.persistent.clone() {
                _ = self.upload(name).map_err(|failure| self.fail(call, failure));
            }
        }
    }

    /// Brings the guest what the driver has written to persistent mappings.
    pub fn download(&mut self) -> Result {
        for name in self.shared.persistent.clone() {
            let Some(mut mapping) = self.buffer(name).mapping.take_if(|it| it.access & READ != 0)
            else {
                continue;
            };
            let bytes = self.read_buffer(name, mapping.range.clone());
            let (parts, address) = (catch_up(&mut mapping.agreed, &bytes), mapping.address);
            self.buffer(name).mapping = Some(mapping);
            for part in parts {
                self.guest.write(address + part.start as u64, &bytes[part])?;
            }
        }
        Ok(())
    }

    pub fn describe_buffer(&mut self, call: Call) -> Result {
        let name = self.buffer_in(call)?;
        let buffer = self.buffer(name);
        let of_mapping = |field: fn(&Mapping) -> u64| buffer.mapping.as_ref().map_or(0, field);
        let wants_pointer = matches!(call.function(), GetBufferPointerv | GetNamedBufferPointerv);
        let value = match (call.uint("pname"), buffer.storage) {
            (GL_BUFFER_MAP_POINTER, _) if wants_pointer => {
                let address = of_mapping(|it| it.address);
                return self.guest.write(call.last(), &address.to_le_bytes());
            }
            _ if wants_pointer => return Err(INVALID_ENUM),
            (GL_BUFFER_SIZE, _) => buffer.size,
            (GL_BUFFER_STORAGE_FLAGS, Some(flags)) => flags.into(),
            (GL_BUFFER_MAPPED, _) => of_mapping(|_| 1),
            (GL_BUFFER_ACCESS_FLAGS, _) => of_mapping(|it| it.access.into()),
            (GL_BUFFER_MAP_OFFSET, _) => of_mapping(|it| it.range.start),
            (GL_BUFFER_MAP_LENGTH, _) => of_mapping(Mapping::length),
            (GL_BUFFER_ACCESS, _) => {
                match of_mapping(|it| it.access.into()) as u32 & (READ | WRITE) {
                    READ => GL_READ_ONLY.into(),
                    WRITE => GL_WRITE_ONLY.into(),
                    _ => GL_READ_WRITE.into(),
                }
            }
            _ => return self.forward(call).map(drop),
        };
        self.answer(call, value)
    }
}

fn within(offset: u64, length: u64, size: u64) -> Result<Range<u64>> {
    let end = count(offset)? + count(length)?;
    require(end <= size, INVALID_VALUE).map(|()| offset..end)
}

/// Makes `old` the same as `new`, and says where it was not.
fn catch_up(old: &mut [u8], new: &[u8]) -> Vec<Range<usize>> {
    const STEP: usize = 256;
    let mut parts = Vec::<Range<usize>>::new();
    for (index, (old, new)) in old.chunks_mut(STEP).zip(new.chunks(STEP)).enumerate() {
        if old == new {
            continue;
        }
        let differs = |&at: &usize| old[at] != new[at];
        let (start, places) = (index * STEP, 0..old.len());
        let first = start + places.clone().find(differs).unwrap_or(0);
        let end = start + places.rev().find(differs).unwrap_or(0) + 1;
        match parts.last_mut() {
            Some(last) if last.end + STEP > first => last.end = end,
            _ => parts.push(first..end),
        }
        old.copy_from_slice(new);
    }
    parts
}
