//! Buffer objects: which is bound where, and how large each is.

use std::ops::Range;

use super::Run;
use super::mappings::Mapping;
use crate::Function::*;
use crate::Kind;
use crate::backend::Argument;
use crate::call::{Call, INVALID_ENUM, INVALID_OPERATION, OUT_OF_MEMORY, Result, count, require};
use crate::enums::*;
use crate::guest::LARGEST;

/// Each target, and the state that says what is bound to it.
pub const TARGETS: [(u32, u32); 14] = [
    (GL_ARRAY_BUFFER, GL_ARRAY_BUFFER_BINDING),
    (GL_ELEMENT_ARRAY_BUFFER, GL_ELEMENT_ARRAY_BUFFER_BINDING),
    (GL_UNIFORM_BUFFER, GL_UNIFORM_BUFFER_BINDING),
    (GL_PIXEL_PACK_BUFFER, GL_PIXEL_PACK_BUFFER_BINDING),
    (GL_PIXEL_UNPACK_BUFFER, GL_PIXEL_UNPACK_BUFFER_BINDING),
    (GL_ATOMIC_COUNTER_BUFFER, GL_ATOMIC_COUNTER_BUFFER_BINDING),
    (GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER_BINDING),
    (GL_COPY_WRITE_BUFFER, GL_COPY_WRITE_BUFFER_BINDING),
    (GL_DISPATCH_INDIRECT_BUFFER, GL_DISPATCH_INDIRECT_BUFFER_BINDING),
    (GL_DRAW_INDIRECT_BUFFER, GL_DRAW_INDIRECT_BUFFER_BINDING),
    (GL_QUERY_BUFFER, GL_QUERY_BUFFER_BINDING),
    (GL_SHADER_STORAGE_BUFFER, GL_SHADER_STORAGE_BUFFER_BINDING),
    (GL_TEXTURE_BUFFER, GL_TEXTURE_BUFFER_BINDING),
    (GL_TRANSFORM_FEEDBACK_BUFFER, GL_TRANSFORM_FEEDBACK_BUFFER_BINDING),
];

#[derive(Default)]
pub struct Buffer {
    pub size: u64,
    /// The guest's flags, if it cannot be allocated again.
    pub storage: Option<u32>,
    /// Guest memory that stands for the whole buffer whenever that is mapped.
    pub staging: Option<Range<u64>>,
    pub mapping: Option<Mapping>,
}

impl Run<'_> {
    /// The guest's name for what is bound to a target.
    pub fn bound(&self, target: u32) -> u32 {
        match target {
            GL_ELEMENT_ARRAY_BUFFER => self.state.arrays.current.elements,
            _ => self.state.bindings.get(&target).copied().unwrap_or(0),
        }
    }

    /// Whether a pointer for that target is an offset. If so, the driver agrees.
    pub fn has_buffer(&mut self, target: u32) -> Result<bool> {
        let (name, binding) = (self.bound(target), binding_of(target)?);
        match self.shared.names.driver(Kind::Buffer, name) {
            Some(0) => Ok(false),
            Some(driver) => self.confirm(binding, driver).map(|()| true),
            // Another context has deleted it, which leaves it bound here.
            None => Err(INVALID_OPERATION),
        }
    }

    /// The buffer that a call names, or that is bound to its target.
    pub fn buffer_in(&self, call: Call) -> Result<u32> {
        let name = match call.get("buffer") {
            Some(name) => name as u32,
            None => binding_of(call.first()).map(|_| self.bound(call.first()))?,
        };
        let exists = self.shared.names.driver(Kind::Buffer, name).is_some_and(|it| it != 0);
        require(exists, INVALID_OPERATION).map(|()| name)
    }

    pub fn buffer(&mut self, name: u32) -> &mut Buffer {
        self.shared.buffers.entry(name).or_default()
    }

    pub fn bind_buffer(&mut self, call: Call) -> Result<u64> {
        let (target, name) = (call.first(), call.uint("buffer"));
        binding_of(target)?;
        self.forward(call)?;
        match target {
            GL_ELEMENT_ARRAY_BUFFER => self.state.arrays.current.elements = name,
            _ => drop(self.state.bindings.insert(target, name)),
        }
        Ok(0)
    }

    pub fn allocate_buffer(&mut self, call: Call) -> Result<u64> {
        let (name, size, data) = (self.buffer_in(call)?, count(call.words[1])?, call.words[2]);
        require(size <= LARGEST, OUT_OF_MEMORY)?;
        require(self.buffer(name).storage.is_none(), INVALID_OPERATION)?;
        let storage = call.get("flags").map(|flags| flags as u32);
        let mut words = [call.words[0], size, data, call.words[3]];
        if storage.is_some() {
            // A mapping is carried out with plain reads and writes.
            words[3] |= u64::from(GL_DYNAMIC_STORAGE_BIT | GL_MAP_READ_BIT);
        }
        let data =
            if data == 0 { Argument::Null } else { Argument::In(self.guest.read(data, size)?) };
        self.forward_with(Call { words: &words, ..call }, Some(data))?;
        self.end_mapping(name);
        let buffer = self.buffer(name);
        (buffer.size, buffer.storage) = (size, storage);
        Ok(0)
    }

    pub fn forget_buffer(&mut self, name: u32) {
        self.end_mapping(name);
        self.free_staging(name);
        self.shared.buffers.remove(&name);
        self.state.arrays.forget_buffer(name);
    }

    /// Binds a buffer of the driver's for as long as `action` takes.
    pub fn with_bound<T>(
        &mut self,
        target: u32,
        driver: u32,
        action: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.call(BindBuffer, [target.into(), driver.into()]);
        let result = action(self);
        let before = self.shared.names.driver(Kind::Buffer, self.bound(target)).unwrap_or(0);
        self.call(BindBuffer, [target.into(), before.into()]);
        result
    }

    pub fn read_buffer(&mut self, name: u32, range: Range<u64>) -> Vec<u8> {
        let length = range.end - range.start;
        self.transfer(GetBufferSubData, name, range, Argument::Out(vec![0; length as usize]))
    }

    pub fn write_buffer(&mut self, name: u32, offset: u64, bytes: &[u8]) {
        let range = offset..offset + bytes.len() as u64;
        self.transfer(BufferSubData, name, range, Argument::In(bytes.into()));
    }

    fn transfer(
        &mut self,
        how: crate::Function,
        name: u32,
        range: Range<u64>,
        bytes: Argument,
    ) -> Vec<u8> {
        let driver = self.shared.names.driver(Kind::Buffer, name).unwrap_or(0);
        let values = [GL_COPY_WRITE_BUFFER.into(), range.start, range.end - range.start];
        self.with_bound(GL_COPY_WRITE_BUFFER, driver, |run| run.call_with(how, &values, bytes))
    }
}

fn binding_of(target: u32) -> Result<u32> {
    TARGETS.iter().find(|it| it.0 == target).map(|it| it.1).ok_or(INVALID_ENUM)
}
