//! Draws, for which vertices and indices in the guest's memory are first put in buffers.

use std::borrow::Cow;
use std::ops::Range;

use super::arrays::{Layout, Slot};
use super::{Run, bounds};
use crate::Function::*;
use crate::Kind;
use crate::backend::{Argument, Profile};
use crate::call::{Call, INVALID_ENUM, INVALID_OPERATION, OUT_OF_MEMORY, Result, require};
use crate::enums::*;
use crate::guest::{LARGEST, u32s};

/// A draw that goes somewhat beyond its buffers is left to the driver's robust access.
const MOST_VERTICES_UNCHECKED: u64 = 1 << 20;

impl Run<'_> {
    pub fn draw(&mut self, call: Call) -> Result {
        let has_client_arrays = self.state.arrays.current.enabled().any(|it| it.1.buffer == 0);
        // A display list copies its vertices at once, and with no robust access.
        let is_listed = self.target.profile == Profile::Compatibility
            && self.confirm(GL_LIST_INDEX, 0).is_err();
        let needs_range = has_client_arrays || is_listed;

        if call.get("count").is_none() {
            let indirect = call.get("indirect");
            let is_known = indirect.is_none() || self.has_buffer(GL_DRAW_INDIRECT_BUFFER)?;
            require(is_known && !needs_range, INVALID_OPERATION)?;
            return self.forward_with(call, indirect.map(Argument::Value)).map(drop);
        }
        let count = call.count("count", 0)?;
        let Some(address) = call.get("indices") else {
            let first = call.count("first", 0)?;
            self.prepare_vertices(call, first..first + count, is_listed)?;
            return self.forward(call).map(drop);
        };

        let size = match call.uint("type") {
            GL_UNSIGNED_BYTE => 1,
            GL_UNSIGNED_SHORT => 2,
            GL_UNSIGNED_INT => 4,
            _ => return Err(INVALID_ENUM),
        };
        let name = self.bound(GL_ELEMENT_ARRAY_BUFFER);
        let buffer_size = match self.has_buffer(GL_ELEMENT_ARRAY_BUFFER) {
            Ok(is_buffered) => is_buffered.then(|| self.buffer(name).size),
            Err(failure) if needs_range => return Err(failure),
            Err(_) => Some(self.size_of_deleted_indices()?),
        };
        let indices = if let Some(buffer_size) = buffer_size {
            let range = address..address.saturating_add(count * size);
            require(count == 0 || range.end <= buffer_size, INVALID_OPERATION)?;
            if needs_range && count > 0 {
                self.read_buffer(name, range).into()
            } else {
                Cow::default()
            }
        } else {
            self.guest.read(address, count * size)?
        };
        if needs_range {
            let range = self.vertex_range(&indices, size, call.uint("basevertex").cast_signed())?;
            self.prepare_vertices(call, range, is_listed)?;
        }
        if buffer_size.is_some() {
            return self.forward_with(call, Some(Argument::Value(address))).map(drop);
        }
        self.with_stream(None, 0, &indices, |run| run.forward_with(call, Some(Argument::Value(0))))
    }

    /// A vertex array object keeps a buffer that has been deleted, and only the driver still knows it.
    fn size_of_deleted_indices(&mut self) -> Result<u64> {
        let values = [GL_ELEMENT_ARRAY_BUFFER, GL_BUFFER_SIZE].map(u64::from);
        let size = self.call_with(GetBufferParameteriv, &values, Argument::Answer(Vec::new()));
        u32s(&size).next().map(u64::from).ok_or(INVALID_OPERATION)
    }

    pub fn draw_many(&mut self, call: Call) -> Result {
        let draws = call.count("drawcount", 0)?;
        let integers = |name| call.get(name).map(|it| self.guest.read_u32s(it, draws)).transpose();
        let (counts, firsts, bases) =
            (integers("count")?, integers("first")?, integers("basevertex")?);
        let indices = call.get("indices").map(|it| self.guest.read_u64s(it, draws)).transpose()?;
        let (mode, kind) = (call.words[0], call.uint("type").into());
        for draw in 0..draws as usize {
            let at = |all: &Option<Vec<u32>>| all.as_ref().map_or(0, |all| all[draw] as i32 as u64);
            let elements = |indices: &[u64]| [mode, at(&counts), kind, indices[draw], at(&bases)];
            let (function, words) = match (&indices, &bases) {
                (None, _) => (DrawArrays, &[mode, at(&firsts), at(&counts)][..]),
                (Some(indices), None) => (DrawElements, &elements(indices)[..4]),
                (Some(indices), Some(_)) => (DrawElementsBaseVertex, &elements(indices)[..]),
            };
            self.dispatch(Call::new(function, words))?;
        }
        Ok(())
    }

    fn vertex_range(&self, indices: &[u8], size: u64, base: i32) -> Result<Range<u64>> {
        let arrays = &self.state.arrays;
        let restart = match arrays.restarts_at_largest {
            true => Some(u32::MAX >> (32 - 8 * size)),
            false => arrays.restarts.then_some(arrays.restart_index),
        };
        let widen = |(least, most): (u32, u32), index: u32| match Some(index) == restart {
            true => (least, most),
            false => (least.min(index), most.max(index)),
        };
        let none = (u32::MAX, 0);
        let (least, most) = match size {
            1 => indices.iter().map(|&it| it.into()).fold(none, widen),
            2 => indices
                .as_chunks()
                .0
                .iter()
                .map(|&it| u16::from_le_bytes(it).into())
                .fold(none, widen),
            _ => u32s(indices).fold(none, widen),
        };
        let based =
            |index: u32| u64::from(index).checked_add_signed(base.into()).ok_or(INVALID_OPERATION);
        Ok(if least > most { 0..0 } else { based(least)?..based(most)? + 1 })
    }

    fn prepare_vertices(&mut self, call: Call, vertices: Range<u64>, is_listed: bool) -> Result {
        let is_exact = is_listed || vertices.end > MOST_VERTICES_UNCHECKED;
        let enabled = self.state.arrays.current.enabled();
        let arrays: Vec<_> = (enabled.filter(|it| is_exact || it.1.buffer == 0))
            .map(|(slot, &layout, divisor)| (slot, layout, divisor))
            .collect();
        if arrays.is_empty() || vertices.is_empty() {
            return Ok(());
        }
        let instances = bounds::instances(call)?;
        let first_instance = u64::from(call.uint("baseinstance"));
        let mut failures = Vec::new();
        for &(slot, layout, divisor) in &arrays {
            let range = match divisor {
                0 => vertices.clone(),
                _ => first_instance..first_instance + instances.div_ceil(divisor.into()),
            };
            let prepared = match layout.buffer {
                0 => self.upload_array(slot, &layout, range),
                name => {
                    let end = layout.pointer.saturating_add(layout.end(range.end));
                    require(end <= self.buffer(name).size, INVALID_OPERATION)
                }
            };
            failures.extend(prepared.err());
        }
        // Programs leave arrays enabled that their shaders do not read, and free them.
        let is_hopeless =
            is_listed || failures.len() == self.state.arrays.current.enabled().count();
        match failures.first() {
            Some(&failure) if is_hopeless => return Err(failure),
            Some(&failure) => _ = self.fail(call, failure),
            None => {}
        }
        Ok(())
    }

    fn upload_array(&mut self, slot: Slot, layout: &Layout, range: Range<u64>) -> Result {
        let end = layout.end(range.end);
        require(end <= LARGEST, OUT_OF_MEMORY)?;
        let start = range.start.saturating_mul(layout.stride).min(end);
        let bytes = self.guest.read(layout.pointer.saturating_add(start), end - start)?;
        self.with_stream(Some(slot), start, &bytes, |run| {
            let select = |run: &mut Self, unit| {
                run.call(ClientActiveTexture, [u64::from(GL_TEXTURE0 + unit)])
            };
            let selected = run.state.arrays.unit;
            let other = match slot {
                Slot::Fixed(GL_TEXTURE_COORD_ARRAY, unit) if unit != selected => Some(unit),
                _ => None,
            };
            other.map(|unit| select(run, unit));
            let result = run.forward_with(layout.call(), Some(Argument::Value(0)));
            other.map(|_| select(run, selected));
            result
        })
    }

    /// Puts `bytes` at `offset` in the buffer for a slot or for indices, and binds it for `action`.
    fn with_stream(
        &mut self,
        slot: Option<Slot>,
        offset: u64,
        bytes: &[u8],
        action: impl FnOnce(&mut Self) -> Result<u64>,
    ) -> Result {
        let known = self.state.arrays.streams.get(&slot).copied();
        let buffer = known.unwrap_or_else(|| self.generate(Kind::Buffer));
        require(buffer != 0, INVALID_OPERATION)?;
        self.state.arrays.streams.insert(slot, buffer);
        let target = if slot.is_some() { GL_ARRAY_BUFFER } else { GL_ELEMENT_ARRAY_BUFFER };
        self.with_bound(target, buffer, |run| {
            let (length, value) = (bytes.len() as u64, |it: u32| Argument::Value(it.into()));
            let whole = if offset == 0 { Argument::In(bytes.into()) } else { Argument::Null };
            let size = Argument::Value(offset + length);
            run.target
                .driver
                .call(BufferData, &mut [value(target), size, whole, value(GL_STREAM_DRAW)]);
            if offset > 0 {
                run.call_with(
                    BufferSubData,
                    &[target.into(), offset, length],
                    Argument::In(bytes.into()),
                );
            }
            if slot.is_none() {
                run.confirm(GL_ELEMENT_ARRAY_BUFFER_BINDING, buffer)?;
            }
            action(run).map(drop)
        })
    }
}
