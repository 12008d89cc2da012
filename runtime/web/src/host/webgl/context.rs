//! A context's end of the queue. It answers what it can without waiting for the Worker.

use std::any::Any;
use std::sync::Arc;

use gex_gl::Function::{self, *};
use gex_gl::Role;
use gex_gl::backend::{Argument, Context, Description, Profile, Surface};
use gex_gl::enums::*;

use super::queue::Operand;
use super::{Link, PageSurface, Request, WebGl};

/// In bytes. A longer answer is cut short.
const LONGEST_ANSWER: usize = 1 << 14;

/// Some programs ask for the error after every call. Once one shows frames, it is told of any after
/// this many only in the next frame, which depends on no clock.
const ERROR_CHECKS_A_FRAME: u32 = 8;

pub struct PageContext {
    link: Arc<Link>,
    name: u32,
    traces: bool,
    /// Absent while there is no limit.
    error_checks_left: Option<u32>,
}

impl PageContext {
    pub fn new(backend: &WebGl, profile: Profile, share: Option<&Self>) -> Self {
        let (link, name) = (backend.link.clone(), backend.link.new_name());
        let values = [name, (profile == Profile::Es).into(), share.map_or(0, |it| it.name)];
        link.send(Request::CreateContext, 0, values);
        Self { link, name, traces: backend.traces, error_checks_left: None }
    }

    fn forward(&self, function: Function, arguments: &mut [Argument]) -> u64 {
        let signature = function.signature();
        let mut waits = signature.has_result || function == Finish;
        for argument in &mut *arguments {
            match argument {
                Argument::Texts(texts) => *argument = Argument::In(texts.concat().into()),
                Argument::Answer(room) => room.resize(LONGEST_ANSWER, 0),
                _ => {}
            }
            waits |= matches!(argument, Argument::Out(_) | Argument::Answer(_));
        }
        let operands =
            arguments.iter_mut().zip(signature.parameters).map(|(it, &(_, role))| {
                match (it, role) {
                    (Argument::Value(bits), Role::Float) => {
                        Operand::Number(f32::from_bits(*bits as u32).into())
                    }
                    (Argument::Value(bits), Role::Double) => Operand::Number(f64::from_bits(*bits)),
                    (Argument::Value(word), _) => Operand::Number(word.cast_signed() as f64),
                    (Argument::In(bytes), _) => Operand::Bytes(bytes),
                    (Argument::Out(room) | Argument::Answer(room), _) => Operand::Room(room),
                    (Argument::Null | Argument::Texts(_), _) => Operand::Null,
                }
            });
        let (operands, mut queue) = (&mut operands.collect::<Vec<_>>(), self.link.queue());
        if !waits {
            queue.send(function as usize, self.name, operands);
            return 0;
        }
        let result = queue.ask(function as usize, self.name, operands) as i64;
        // A query's result is the length of its answer.
        if let Some(Argument::Answer(answer)) = arguments.last_mut() {
            answer.truncate(result as usize);
        }
        if signature.has_result { result.cast_unsigned() } else { 0 }
    }

    fn generate(&self, function: Function, room: &mut [u8]) {
        room.as_chunks_mut().0.fill_with(|| self.link.new_name().to_le_bytes());
        let count = Argument::Value(room.len() as u64 / 4);
        self.forward(function, &mut [count, Argument::In((&*room).into())]);
    }
}

impl Context for PageContext {
    fn attach(&mut self, surfaces: Option<[&dyn Surface; 2]>) -> bool {
        let name =
            |it: &dyn Surface| (it as &dyn Any).downcast_ref().map(|it: &PageSurface| it.name);
        let names = surfaces.map(|both| both.map(|it| name(it).unwrap_or(0))).unwrap_or_default();
        self.link.send(Request::Attach, self.name, names);
        true
    }

    fn detach(&mut self) {
        self.attach(None);
        self.link.queue().post();
    }

    fn describe(&mut self) -> Description {
        let text = self.link.ask_for_text(Request::Describe, self.name).unwrap_or_default();
        let mut lines = text.lines().map(String::from);
        let renderer = lines.next().unwrap_or_default();
        Description { vendor: "gex".into(), renderer, extensions: lines.collect() }
    }

    fn call(&mut self, function: Function, arguments: &mut [Argument]) -> u64 {
        match (function, &mut *arguments, &mut self.error_checks_left) {
            (
                GenBuffers
                | GenFramebuffers
                | GenQueries
                | GenRenderbuffers
                | GenSamplers
                | GenTextures
                | GenTransformFeedbacks
                | GenVertexArrays,
                [_, Argument::Out(room)],
                _,
            ) => self.generate(function, room),
            (Flush, ..) => self.link.queue().post(),
            // Calls are carried out in order and each read waits, so no fence can be seen unpassed.
            (FenceSync, ..) => return 1,
            (ClientWaitSync, [Argument::Value(1), ..], _) => return GL_ALREADY_SIGNALED.into(),
            (GetError, _, Some(0)) => {}
            (GetError, _, Some(left)) => {
                *left -= 1;
                return self.forward(function, arguments);
            }
            _ => return self.forward(function, arguments),
        }
        0
    }

    fn present(&mut self, surface: &mut dyn Surface, pixels: Option<&mut [u32]>) {
        self.error_checks_left = Some(ERROR_CHECKS_A_FRAME).filter(|_| !self.traces);
        let surface = (surface as &mut dyn Any).downcast_mut::<PageSurface>();
        let Some((surface, pixels)) = surface.zip(pixels) else { return self.link.queue().post() };
        surface.rgba.resize(4 * pixels.len(), 0);
        let operands =
            &mut [Operand::Number(surface.name.into()), Operand::Room(&mut surface.rgba)];
        self.link.queue().ask(Request::Present.command(), self.name, operands);
        for (pixel, &rgba) in pixels.iter_mut().zip(surface.rgba.as_chunks().0) {
            *pixel = u32::from_be_bytes(rgba) >> 8;
        }
    }
}

impl Drop for PageContext {
    fn drop(&mut self) {
        self.link.send(Request::DestroyContext, self.name, []);
        self.link.queue().post();
    }
}
