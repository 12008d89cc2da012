//! What only the compatibility profile has.

use super::Run;
use super::arrays::{Layout, Object, Slot};
use super::images::{Stores, element_size};
use crate::Function::*;
use crate::backend::Argument;
use crate::call::{Call, Failure, INVALID_ENUM, INVALID_OPERATION, INVALID_VALUE, Result, require};
use crate::enums::*;
use crate::guest::bytes_of;

/// As deep as OpenGL promises.
const CLIENT_STACK_DEPTH: usize = 16;

#[derive(Default)]
pub struct Legacy {
    client_stack: Vec<ClientState>,
    render_mode: u32,
    /// The address and the room of the buffers for selection and for feedback.
    records: [(u64, u64); 2],
}

struct ClientState {
    /// With the buffers to pack to and to unpack from.
    stores: Option<(Stores, [u32; 2])>,
    /// The object's name, the object, the texture unit and the array buffer.
    arrays: Option<(u32, Object, u32, u32)>,
}

const PIXEL_BUFFERS: [u32; 2] = [GL_PIXEL_PACK_BUFFER, GL_PIXEL_UNPACK_BUFFER];

impl Run<'_> {
    pub fn push_client_state(&mut self, call: Call) -> Result<u64> {
        let depth = self.state.legacy.client_stack.len();
        require(depth < CLIENT_STACK_DEPTH, Failure::Error(GL_STACK_OVERFLOW))?;
        let (has, arrays) = (|bit| call.first() & bit != 0, &self.state.arrays);
        let saved = ClientState {
            stores: has(GL_CLIENT_PIXEL_STORE_BIT)
                .then(|| (self.state.stores, PIXEL_BUFFERS.map(|it| self.bound(it)))),
            arrays: has(GL_CLIENT_VERTEX_ARRAY_BIT).then(|| {
                (
                    arrays.current_name,
                    arrays.current.clone(),
                    arrays.unit,
                    self.bound(GL_ARRAY_BUFFER),
                )
            }),
        };
        self.state.legacy.client_stack.push(saved);
        self.forward(call)
    }

    pub fn pop_client_state(&mut self, call: Call) -> Result<u64> {
        let state = &mut *self.state;
        let saved = state.legacy.client_stack.pop().ok_or(Failure::Error(GL_STACK_UNDERFLOW))?;
        if let Some((stores, buffers)) = saved.stores {
            state.stores = stores;
            state.bindings.extend(PIXEL_BUFFERS.into_iter().zip(buffers));
        }
        if let Some((name, object, unit, buffer)) = saved.arrays {
            state.arrays.bind(name);
            (state.arrays.current, state.arrays.unit) = (object, unit);
            state.bindings.insert(GL_ARRAY_BUFFER, buffer);
        }
        self.forward(call)
    }

    pub fn call_lists(&mut self, call: Call) -> Result<u64> {
        let size = match call.uint("type") {
            kind @ GL_2_BYTES..=GL_4_BYTES => u64::from(kind - GL_2_BYTES + 2),
            kind => element_size(1, kind)?,
        };
        self.forward_reading(call, call.count("n", 0)? * size)
    }

    pub fn define_evaluator(&mut self, call: Call) -> Result<u64> {
        /// From the colour to the vertex of four coordinates, in the order of their enums.
        const COMPONENTS: [u64; 9] = [4, 1, 3, 1, 2, 3, 4, 3, 4];
        let components = match call.first() {
            target @ GL_MAP1_COLOR_4..=GL_MAP1_VERTEX_4 => target - GL_MAP1_COLOR_4,
            target @ GL_MAP2_COLOR_4..=GL_MAP2_VERTEX_4 => target - GL_MAP2_COLOR_4,
            _ => return Err(INVALID_ENUM),
        };
        let mut values = COMPONENTS[components as usize];
        for (stride, order) in [("stride", "order"), ("ustride", "uorder"), ("vstride", "vorder")] {
            values += call.count(stride, 0)?
                * call.count(order, 1)?.checked_sub(1).ok_or(INVALID_VALUE)?;
        }
        let size = if matches!(call.function(), Map1d | Map2d) { 8 } else { 4 };
        self.forward_reading(call, values.saturating_mul(size))
    }

    pub fn set_records(&mut self, call: Call) -> Result<u64> {
        let room = call.count("size", 0)?;
        self.guest.read(call.last(), 4 * room)?;
        self.state.legacy.records[usize::from(call.function() == FeedbackBuffer)] =
            (call.last(), room);
        self.forward_with(call, Some(Argument::Null))
    }

    pub fn set_render_mode(&mut self, call: Call) -> Result<u64> {
        let result = self.forward(call)?;
        let ended = std::mem::replace(&mut self.state.legacy.render_mode, call.first());
        if matches!(ended, GL_FEEDBACK | GL_SELECT) {
            let (address, room) = self.state.legacy.records[usize::from(ended == GL_FEEDBACK)];
            let records = self.target.driver.records(ended);
            // A hit is a count of names, two depths and the names.
            let after_hit = |at: usize, _| records.get(at).map_or(at, |&it| at + 3 + it as usize);
            let length = match usize::try_from(result as i32) {
                Ok(hits) if ended == GL_SELECT => (0..hits).fold(0, after_hit),
                Ok(values) => values,
                Err(_) => usize::MAX,
            };
            let written = records.iter().copied().take(length.min(room as usize));
            self.guest.write(address, &bytes_of(written))?;
        }
        Ok(result)
    }

    pub fn interleave(&mut self, call: Call) -> Result {
        /// The components of the texture coordinates, colour, normal and vertex in each format. A
        /// colour of 1 is four bytes.
        const FORMATS: [[u64; 4]; 14] = [
            [0, 0, 0, 2],
            [0, 0, 0, 3],
            [0, 1, 0, 2],
            [0, 1, 0, 3],
            [0, 3, 0, 3],
            [0, 0, 3, 3],
            [0, 4, 3, 3],
            [2, 0, 0, 3],
            [4, 0, 0, 4],
            [2, 1, 0, 3],
            [2, 3, 0, 3],
            [2, 0, 3, 3],
            [2, 4, 3, 3],
            [4, 4, 3, 4],
        ];
        let format = FORMATS.get(call.first().wrapping_sub(GL_V2F) as usize).ok_or(INVALID_ENUM)?;
        let packed = 4 * format.iter().sum::<u64>();
        let stride = Some(call.count("stride", 0)?).filter(|&it| it > 0).unwrap_or(packed);
        let arrays = [
            (GL_TEXTURE_COORD_ARRAY, TexCoordPointer),
            (GL_COLOR_ARRAY, ColorPointer),
            (GL_NORMAL_ARRAY, NormalPointer),
            (GL_VERTEX_ARRAY, VertexPointer),
        ];
        for unused in
            [GL_EDGE_FLAG_ARRAY, GL_FOG_COORD_ARRAY, GL_INDEX_ARRAY, GL_SECONDARY_COLOR_ARRAY]
        {
            self.dispatch(Call::new(DisableClientState, &[unused.into()]))?;
        }
        let mut pointer = call.last();
        for ((switch, function), &size) in arrays.into_iter().zip(format) {
            let switcher = if size == 0 { DisableClientState } else { EnableClientState };
            self.dispatch(Call::new(switcher, &[switch.into()]))?;
            let (components, kind) =
                if size == 1 { (4, GL_UNSIGNED_BYTE) } else { (size, GL_FLOAT) };
            let words = [components, kind.into(), stride, pointer];
            if size > 0 {
                self.set_layout(Call::new(
                    function,
                    &words[usize::from(function == NormalPointer)..],
                ))?;
            }
            pointer = pointer.wrapping_add(4 * size);
        }
        Ok(())
    }

    /// No buffer can be filled or read inside a primitive, so this becomes one call for each array.
    pub fn array_element(&mut self, index: u32) -> Result {
        let enabled = self.state.arrays.current.enabled();
        let mut arrays: Vec<_> = enabled.map(|(slot, &layout, _)| (slot, layout)).collect();
        // The position ends the vertex.
        arrays.sort_by_key(|it| matches!(it.0, Slot::Generic(0) | Slot::Fixed(GL_VERTEX_ARRAY, _)));
        for (slot, layout) in arrays {
            require(layout.buffer == 0, INVALID_OPERATION)?;
            let address = layout.pointer.saturating_add(u64::from(index) * layout.stride);
            let bytes = self.guest.read(address, layout.element)?;
            let (function, first, is_normalized) = match slot {
                Slot::Generic(index) => {
                    (VertexAttrib4fv, Some(index), layout.call().uint("normalized") != 0)
                }
                Slot::Fixed(GL_TEXTURE_COORD_ARRAY, unit) => {
                    (MultiTexCoord4fv, Some(GL_TEXTURE0 + unit), false)
                }
                Slot::Fixed(GL_COLOR_ARRAY, _) => (Color4fv, None, true),
                Slot::Fixed(GL_FOG_COORD_ARRAY, _) => (FogCoordfv, None, false),
                Slot::Fixed(GL_NORMAL_ARRAY, _) => (Normal3fv, None, true),
                Slot::Fixed(GL_SECONDARY_COLOR_ARRAY, _) => (SecondaryColor3fv, None, true),
                Slot::Fixed(GL_VERTEX_ARRAY, _) => (Vertex4fv, None, false),
                Slot::Fixed(..) => continue,
            };
            let values = bytes_of(floats(&layout, &bytes, is_normalized)?.map(f32::to_bits));
            self.call_with(function, first.map(u64::from).as_slice(), Argument::In(values.into()));
        }
        Ok(())
    }
}

fn floats(layout: &Layout, bytes: &[u8], is_normalized: bool) -> Result<[f32; 4]> {
    let mut values = [0.0, 0.0, 0.0, 1.0];
    let size = (layout.element / layout.components).max(1) as usize;
    for (value, bytes) in values.iter_mut().zip(bytes.chunks(size)) {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let (number, largest) = match layout.call().uint("type") {
            GL_FLOAT => (f32::from_bits(bits as u32), 1.0),
            GL_DOUBLE => (f64::from_bits(bits) as f32, 1.0),
            GL_BYTE => ((bits as i8).into(), i8::MAX.into()),
            GL_SHORT => ((bits as i16).into(), i16::MAX.into()),
            GL_INT => (bits as i32 as f32, i32::MAX as f32),
            GL_UNSIGNED_BYTE => (bits as f32, u8::MAX.into()),
            GL_UNSIGNED_SHORT => (bits as f32, u16::MAX.into()),
            GL_UNSIGNED_INT => (bits as f32, u32::MAX as f32),
            _ => return Err(INVALID_OPERATION),
        };
        *value = if is_normalized { number / largest } else { number };
    }
    Ok(values)
}
