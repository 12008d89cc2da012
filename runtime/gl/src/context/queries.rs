//! Queries. Those that games repeat are answered here, since a back end may have to wait for one.

use super::Run;
use super::buffers::TARGETS;
use crate::Function::*;
use crate::backend::Argument;
use crate::call::{Call, Result};
use crate::enums::*;
use crate::guest::u32s;
use crate::table::{LIMITS, bound_kind};
use crate::{Kind, Role};

const MOST_LOCATIONS: usize = 1 << 16;
const LONGEST_REMEMBERED_NAME: usize = 256;

/// The type of a query's values.
#[derive(Clone, Copy)]
enum Scalar {
    Boolean,
    Integer(usize),
    Float,
    Double,
}

impl Scalar {
    fn of(call: Call) -> Self {
        let has = |parts: [&str; 2]| parts.iter().any(|it| call.signature.name.contains(it));
        match call.signature.parameters.last() {
            Some((_, Role::Answer(1))) => Self::Boolean,
            _ if has(["Float", "fv"]) => Self::Float,
            Some((_, Role::Answer(8))) if has(["Double", "dv"]) => Self::Double,
            Some((_, Role::Answer(8))) => Self::Integer(8),
            _ => Self::Integer(4),
        }
    }

    fn encode(self, value: u64) -> Vec<u8> {
        match self {
            Self::Boolean => vec![(value != 0).into()],
            Self::Integer(size) => value.to_le_bytes()[..size].into(),
            Self::Float => (value as f32).to_le_bytes().into(),
            Self::Double => (value as f64).to_le_bytes().into(),
        }
    }

    /// A boolean says too little to be a name.
    fn decode_name(self, bytes: &[u8]) -> Option<u32> {
        match self {
            Self::Boolean => None,
            Self::Integer(_) => u32s(bytes).next(),
            Self::Float => Some(f32::from_le_bytes(*bytes.first_chunk()?) as u32),
            Self::Double => Some(f64::from_le_bytes(*bytes.first_chunk()?) as u32),
        }
    }
}

impl Run<'_> {
    /// Gives a query its one value.
    pub fn answer(&mut self, call: Call, value: u64) -> Result {
        self.guest.write(call.last(), &Scalar::of(call).encode(value))
    }

    pub fn get_state(&mut self, call: Call) -> Result {
        let name = call.first();
        if let Some(value) = self.known_state(name)? {
            return self.answer(call, value);
        }
        if matches!(name, GL_PROGRAM_BINARY_FORMATS | GL_SHADER_BINARY_FORMATS) {
            return Ok(());
        }
        if LIMITS.binary_search(&name).is_err() {
            return self.forward(call).map(drop);
        }
        let key = (call.function(), name);
        if self.state.limits.get(&key).is_none_or(Vec::is_empty) {
            let answer = self.call_with(key.0, &[name.into()], Argument::Answer(Vec::new()));
            self.state.limits.insert(key, answer);
        }
        self.guest.write(call.last(), &self.state.limits[&key])
    }

    fn known_state(&mut self, name: u32) -> Result<Option<u64>> {
        let value = match name {
            GL_MAJOR_VERSION => self.target.version.0.into(),
            GL_MINOR_VERSION => self.target.version.1.into(),
            GL_NUM_EXTENSIONS => self.strings()?.extensions.len() as u32,
            GL_NUM_PROGRAM_BINARY_FORMATS | GL_NUM_SHADER_BINARY_FORMATS => 0,
            GL_NUM_SHADING_LANGUAGE_VERSIONS => 0,
            GL_DOUBLEBUFFER => self.target.is_double_buffered.into(),
            GL_DRAW_FRAMEBUFFER_BINDING => self.bound(GL_DRAW_FRAMEBUFFER),
            GL_READ_FRAMEBUFFER_BINDING => self.bound(GL_READ_FRAMEBUFFER),
            GL_VERTEX_ARRAY_BINDING => self.state.arrays.current_name,
            GL_TIMESTAMP if self.guest.task.is_seeded() => {
                return Ok(Some(self.guest.task.timestamp_counter()));
            }
            _ => {
                let bound = TARGETS.iter().find(|it| it.1 == name).map(|it| self.bound(it.0));
                return Ok(bound.or_else(|| self.state.stores.get(name).copied()).map(u64::from));
            }
        };
        Ok(Some(value.into()))
    }

    /// An answer that is one of the driver's names becomes the guest's.
    pub fn in_guest_names(&mut self, call: Call, answer: Vec<u8>) -> Vec<u8> {
        let state = call.get("pname").or(call.get("target")).unwrap_or(0) as u32;
        let kind = match state {
            GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME => self.kind_of_attachment(call),
            _ => bound_kind(state),
        };
        // A shader's blocks have "bindings" too, which are numbers.
        let is_of_program = call.get("program").is_some();
        let scalar = Scalar::of(call);
        match kind.filter(|_| !is_of_program).zip(scalar.decode_name(&answer)) {
            Some((kind, driver)) => scalar.encode(self.names(kind).guest(kind, driver).into()),
            None => answer,
        }
    }

    fn kind_of_attachment(&mut self, call: Call) -> Option<Kind> {
        let framebuffer = match call.function() {
            GetFramebufferAttachmentParameteriv => call.first(),
            GetNamedFramebufferAttachmentParameteriv => {
                self.state.names.driver(Kind::Framebuffer, call.first())?
            }
            _ => return None,
        };
        let values =
            [framebuffer.into(), call.words[1], GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE.into()];
        let kind = self.call_with(call.function(), &values, Argument::Answer(Vec::new()));
        Some(if u32s(&kind).next()? == GL_TEXTURE { Kind::Texture } else { Kind::Renderbuffer })
    }

    pub fn locate(&mut self, call: Call) -> Result<u64> {
        let key = (call.function(), call.first(), self.guest.read_text(call.last(), -1)?);
        if let Some(&location) = self.shared.locations.get(&key) {
            return Ok(location);
        }
        let location = self.forward_with(call, Some(Argument::In(key.2[..].into())))?;
        if self.shared.locations.len() < MOST_LOCATIONS && key.2.len() < LONGEST_REMEMBERED_NAME {
            self.shared.locations.insert(key, location);
        }
        Ok(location)
    }

    pub fn get_program_string(&mut self, call: Call) -> Result {
        let values = [call.words[0], GL_PROGRAM_LENGTH_ARB.into()];
        let length = self.call_with(GetProgramivARB, &values, Argument::Answer(Vec::new()));
        let length = u32s(&length).next().unwrap_or(0) as usize;
        // Mesa writes a zero for an empty one.
        let text =
            self.call_with(call.function(), &call.words[..2], Argument::Out(vec![0; length + 1]));
        self.guest.write(call.last(), &text[..length])
    }
}
