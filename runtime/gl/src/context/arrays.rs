//! Vertex arrays. Where one in the guest's memory is, the driver is told only at a draw.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Run;
use super::images::element_size;
use crate::Function::{self, *};
use crate::backend::{Argument, Profile};
use crate::call::{Call, INVALID_ENUM, INVALID_OPERATION, INVALID_VALUE, Result, require};
use crate::enums::*;
use crate::names::UNKNOWN;

/// No driver has more attributes, or sets of texture coordinates.
const MOST_INDICES: u32 = 32;

/// The switch, the command and the query of each array that a fixed pipeline has, and how many
/// components it has if the command does not say.
const FIXED: [(u32, Function, u32, u64); 8] = [
    (GL_VERTEX_ARRAY, VertexPointer, GL_VERTEX_ARRAY_POINTER, 0),
    (GL_NORMAL_ARRAY, NormalPointer, GL_NORMAL_ARRAY_POINTER, 3),
    (GL_COLOR_ARRAY, ColorPointer, GL_COLOR_ARRAY_POINTER, 0),
    (GL_TEXTURE_COORD_ARRAY, TexCoordPointer, GL_TEXTURE_COORD_ARRAY_POINTER, 0),
    (GL_SECONDARY_COLOR_ARRAY, SecondaryColorPointer, GL_SECONDARY_COLOR_ARRAY_POINTER, 0),
    (GL_FOG_COORD_ARRAY, FogCoordPointer, GL_FOG_COORD_ARRAY_POINTER, 1),
    (GL_INDEX_ARRAY, IndexPointer, GL_INDEX_ARRAY_POINTER, 1),
    (GL_EDGE_FLAG_ARRAY, EdgeFlagPointer, GL_EDGE_FLAG_ARRAY_POINTER, 1),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    Generic(u32),
    /// Its switch, and for texture coordinates their unit.
    Fixed(u32, u32),
}

#[derive(Clone, Default)]
pub struct Array {
    pub is_enabled: bool,
    pub divisor: u32,
    pub layout: Option<Layout>,
}

#[derive(Clone, Copy)]
pub struct Layout {
    /// The call that gave it.
    function: Function,
    words: [u64; 6],
    /// 0 for the guest's memory.
    pub buffer: u32,
    pub pointer: u64,
    pub components: u64,
    pub element: u64,
    pub stride: u64,
}

impl Layout {
    pub fn call(&self) -> Call<'_> {
        Call::new(self.function, &self.words[..self.function.signature().parameters.len()])
    }

    /// Where the element before `index` ends, from the pointer.
    pub fn end(&self, index: u64) -> u64 {
        index
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(self.stride).saturating_add(self.element))
    }
}

/// A vertex array object.
#[derive(Clone, Default)]
pub struct Object {
    pub elements: u32,
    pub slots: BTreeMap<Slot, Array>,
}

impl Object {
    /// Each enabled array that has a layout, with its divisor.
    pub fn enabled(&self) -> impl Iterator<Item = (Slot, &Layout, u32)> {
        let enabled = self.slots.iter().filter(|(_, array)| array.is_enabled);
        enabled.filter_map(|(&slot, array)| Some((slot, array.layout.as_ref()?, array.divisor)))
    }

    fn has_client_layout(&self) -> bool {
        self.slots.values().any(|array| array.layout.is_some_and(|it| it.buffer == 0))
    }

    fn replace_buffer(&mut self, name: u32, elements: u32) {
        if self.elements == name {
            self.elements = elements;
        }
        self.slots.values_mut().for_each(|it| _ = it.layout.take_if(|it| it.buffer == name));
    }
}

#[derive(Default)]
pub struct Arrays {
    pub current: Object,
    pub current_name: u32,
    others: FxHashMap<u32, Object>,
    /// Some object but the first has had a client array.
    has_strays: bool,
    /// Which texture coordinates are meant.
    pub unit: u32,
    pub restarts: bool,
    pub restarts_at_largest: bool,
    pub restart_index: u32,
    /// The driver's buffer that takes each client array, and with no slot the indices.
    pub streams: FxHashMap<Option<Slot>, u32>,
}

impl Arrays {
    /// Whether the guest must not put off a draw, whichever object it binds first.
    pub fn may_have_client_arrays(&self) -> bool {
        self.has_strays || self.others.get(&0).unwrap_or(&self.current).has_client_layout()
    }

    pub fn bind(&mut self, name: u32) {
        self.others.insert(self.current_name, std::mem::take(&mut self.current));
        (self.current, self.current_name) = (self.others.remove(&name).unwrap_or_default(), name);
    }

    /// The current object lets go of a deleted buffer. The others keep it, but not its name.
    pub fn forget_buffer(&mut self, name: u32) {
        self.current.replace_buffer(name, 0);
        self.others.values_mut().for_each(|other| other.replace_buffer(name, UNKNOWN));
    }

    pub fn forget_object(&mut self, name: u32) {
        if self.current_name == name {
            self.bind(0);
        }
        self.others.remove(&name);
    }

    fn fixed(&self, switch: u32) -> Slot {
        Slot::Fixed(switch, if switch == GL_TEXTURE_COORD_ARRAY { self.unit } else { 0 })
    }

    fn array(&mut self, slot: Slot) -> &mut Array {
        self.current.slots.entry(slot).or_default()
    }
}

fn generic(index: u32) -> Result<Slot> {
    require(index < MOST_INDICES, INVALID_VALUE).map(|()| Slot::Generic(index))
}

impl Run<'_> {
    pub fn bind_arrays(&mut self, call: Call) -> Result<u64> {
        self.forward(call)?;
        let (arrays, name) = (&mut self.state.arrays, call.first());
        let exists = self.state.names.driver(crate::Kind::VertexArray, name).is_some();
        match call.get("buffer") {
            None => arrays.bind(name),
            Some(buffer) if name == arrays.current_name => arrays.current.elements = buffer as u32,
            Some(buffer) if exists => {
                arrays.others.entry(name).or_default().elements = buffer as u32
            }
            Some(_) => {}
        }
        Ok(0)
    }

    pub fn note_array_setting(&mut self, call: Call) -> Result<u64> {
        let arrays = &mut self.state.arrays;
        match (call.function(), call.first()) {
            (ClientActiveTexture, unit @ GL_TEXTURE0..=GL_TEXTURE31) => {
                arrays.unit = unit - GL_TEXTURE0
            }
            (PrimitiveRestartIndex, index) => arrays.restart_index = index,
            (VertexAttribDivisor, index) => {
                arrays.array(generic(index)?).divisor = call.last() as u32
            }
            _ => {}
        }
        self.forward(call)
    }

    /// An attribute that gets its format and its buffer apart is the driver's business alone.
    pub fn forget_layout(&mut self, call: Call) -> Result<u64> {
        self.state.arrays.array(generic(call.first())?).layout = None;
        self.forward(call)
    }

    pub fn switch(&mut self, call: Call, is_on: bool) -> Result<u64> {
        let (arrays, what) = (&mut self.state.arrays, call.first());
        if matches!(call.function(), DisableVertexAttribArray | EnableVertexAttribArray) {
            arrays.array(generic(what)?).is_enabled = is_on;
        } else if FIXED.iter().any(|it| it.0 == what) {
            arrays.array(arrays.fixed(what)).is_enabled = is_on;
        } else if matches!(what, GL_PRIMITIVE_RESTART | GL_PRIMITIVE_RESTART_NV) {
            arrays.restarts = is_on;
        } else if what == GL_PRIMITIVE_RESTART_FIXED_INDEX {
            arrays.restarts_at_largest = is_on;
        }
        self.forward(call)
    }

    pub fn set_layout(&mut self, call: Call) -> Result {
        let fixed = FIXED.iter().find(|it| it.1 == call.function());
        let slot =
            fixed.map_or_else(|| generic(call.first()), |it| Ok(self.state.arrays.fixed(it.0)))?;
        let components = match call.count("size", fixed.map_or(0, |it| it.3))? {
            components @ 1..=4 => components,
            size if size == GL_BGRA.into() => 4,
            _ => return Err(INVALID_VALUE),
        };
        let element = element_size(components, call.get("type").map_or(GL_BYTE, |it| it as u32))?;
        let stride = Some(call.count("stride", 0)?).filter(|&it| it > 0).unwrap_or(element);
        let (buffer, pointer) = (self.bound(GL_ARRAY_BUFFER), call.last());
        let is_client = buffer == 0 && pointer != 0;
        require(!is_client || self.target.profile != Profile::Core, INVALID_OPERATION)?;
        if !is_client {
            self.forward_with(call, Some(Argument::Value(pointer)))?;
        }

        let (function, mut words) = (call.function(), [0; 6]);
        words[..call.words.len()].copy_from_slice(call.words);
        let layout = Layout { function, words, buffer, pointer, components, element, stride };
        let arrays = &mut self.state.arrays;
        arrays.has_strays |= is_client && arrays.current_name != 0;
        arrays.array(slot).layout = Some(layout).filter(|_| is_client || buffer != 0);
        Ok(())
    }

    pub fn get_pointer(&mut self, call: Call) -> Result {
        let arrays = &mut self.state.arrays;
        let slot = match (call.get("index"), FIXED.iter().find(|it| it.2 == call.uint("pname"))) {
            (Some(index), _) => generic(index as u32)?,
            (None, Some(fixed)) => arrays.fixed(fixed.0),
            (None, None) => return Err(INVALID_ENUM),
        };
        let pointer = arrays.array(slot).layout.map_or(0, |layout| layout.pointer);
        self.guest.write(call.last(), &pointer.to_le_bytes())
    }
}
