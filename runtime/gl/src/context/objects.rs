//! Naming, binding and deleting objects.

use super::Run;
use crate::Function::*;
use crate::backend::Argument;
use crate::call::{Call, OUT_OF_MEMORY, Result, require};
use crate::enums::*;
use crate::guest::u32s;
use crate::names::{Names, UNKNOWN};
use crate::{Kind, Role};

const FRAMEBUFFER_TARGETS: [u32; 2] = [GL_DRAW_FRAMEBUFFER, GL_READ_FRAMEBUFFER];

impl Run<'_> {
    pub fn names(&mut self, kind: Kind) -> &mut Names {
        if kind.is_shared() { &mut self.shared.names } else { &mut self.state.names }
    }

    /// A new object of the driver's, which has no name for the guest.
    pub fn generate(&mut self, kind: Kind) -> u32 {
        let name = self.call_with(kind.generator(), &[1], Argument::Out(vec![0; 4]));
        u32s(&name).next().unwrap_or(0)
    }

    /// The driver's name for an object that a call names. A call that binds one may make it.
    pub fn name_in(&mut self, call: Call, kind: Kind, name: u32) -> Result<u32> {
        if let Some(driver) = self.names(kind).driver(kind, name) {
            return Ok(driver);
        }
        let starts_query = matches!(call.function(), BeginQuery | BeginQueryIndexed | QueryCounter);
        if !call.signature.name.starts_with("glBind") && !starts_query {
            return Ok(UNKNOWN);
        }
        require(self.names(kind).has_room(kind, 1), OUT_OF_MEMORY)?;
        let driver = self.generate(kind);
        if driver != 0 {
            self.names(kind).insert(kind, name, driver);
        }
        Ok(driver)
    }

    /// Forwards a call in which an enum says what kind of object a name is of.
    pub fn forward_with_any_names(&mut self, call: Call) -> Result<u64> {
        let mut words = call.words.to_vec();
        for (word, (parameter, role)) in words.iter_mut().zip(call.signature.parameters) {
            let of_target = |target| match call.uint(target) {
                GL_RENDERBUFFER => Kind::Renderbuffer,
                _ => Kind::Texture,
            };
            let kind = match (*parameter, role, call.first()) {
                ("srcName", ..) => of_target("srcTarget"),
                ("dstName", ..) => of_target("dstTarget"),
                ("name", Role::Integer, GL_BUFFER) => Kind::Buffer,
                ("name", Role::Integer, GL_FRAMEBUFFER) => Kind::Framebuffer,
                ("name", Role::Integer, GL_PROGRAM_PIPELINE) => Kind::Pipeline,
                ("name", Role::Integer, GL_QUERY) => Kind::Query,
                ("name", Role::Integer, GL_RENDERBUFFER) => Kind::Renderbuffer,
                ("name", Role::Integer, GL_SAMPLER) => Kind::Sampler,
                ("name", Role::Integer, GL_TEXTURE) => Kind::Texture,
                ("name", Role::Integer, GL_TRANSFORM_FEEDBACK) => Kind::TransformFeedback,
                ("name", Role::Integer, GL_VERTEX_ARRAY) => Kind::VertexArray,
                _ => continue,
            };
            *word = self.name_in(call, kind, *word as u32)?.into();
        }
        self.forward(Call { words: &words, ..call })
    }

    pub fn bind_framebuffer(&mut self, call: Call) -> Result<u64> {
        self.forward(call)?;
        for target in FRAMEBUFFER_TARGETS {
            if [target, GL_FRAMEBUFFER].contains(&call.first()) {
                self.state.bindings.insert(target, call.uint("framebuffer"));
            }
        }
        Ok(0)
    }

    pub fn delete(&mut self, kind: Kind, call: Call) -> Result<u64> {
        self.forward(call)?;
        let count = if call.last() == 0 { 0 } else { call.words[0] };
        for name in self.guest.read_u32s(call.last(), count)?.into_iter().filter(|&it| it != 0) {
            self.names(kind).remove(kind, name);
            if matches!(kind, Kind::Buffer | Kind::Framebuffer) {
                let is_of_kind =
                    |it: &u32| FRAMEBUFFER_TARGETS.contains(it) == (kind != Kind::Buffer);
                self.state.bindings.retain(|target, bound| *bound != name || !is_of_kind(target));
            }
            match kind {
                Kind::Buffer => self.forget_buffer(name),
                Kind::Query => drop(self.state.timers.remove(&name)),
                Kind::VertexArray => self.state.arrays.forget_object(name),
                _ => {}
            }
        }
        Ok(0)
    }
}
