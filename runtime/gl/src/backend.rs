//! What a host has to supply.
//!
//! A back end gets OpenGL's own calls, in the driver's terms. It never sees a guest address, a name
//! that it did not generate, a client array, a mapped buffer or a multiple draw. Every method is
//! called on a guest's thread, but the work may be done anywhere: a call that has no result and no
//! argument to fill may be queued, as long as each context's calls stay in order, and those before
//! a `glFlush`, a `glFinish` or a [`Context::detach`] come before any later call of another context.

use std::any::Any;
use std::borrow::Cow;

use crate::Function;

pub trait Backend: Send + Sync {
    /// Called once, when a guest first wants OpenGL. An error says why there is none.
    fn start(&self) -> Result<Offer, String>;

    /// Makes a context of at least that version, which has been offered.
    fn create_context(
        &self,
        profile: Profile,
        version: Version,
        share: Option<&dyn Context>,
    ) -> Option<Box<dyn Context>>;

    /// Makes a default framebuffer. When a window's size changes it gets a new one.
    fn create_surface(&self, format: Format, size: Size) -> Option<Box<dyn Surface>>;
}

#[derive(Clone, Debug)]
pub struct Offer {
    pub renderer: Renderer,
    /// The newest version of each of [`Profile::ALL`], if there is any.
    pub versions: [Option<Version>; 3],
    pub can_multisample: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Renderer {
    pub name: String,
    /// It draws the same pixels on every machine.
    pub is_pinned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    Compatibility,
    Core,
    Es,
}

impl Profile {
    pub const ALL: [Self; 3] = [Self::Compatibility, Self::Core, Self::Es];
}

/// Major and minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u8, pub u8);

/// Every surface has 8 bits a colour, 24 of depth and 8 of stencil.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub has_alpha: bool,
    pub is_srgb: bool,
    /// With four samples.
    pub is_multisampled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub width: u16,
    pub height: u16,
}

/// One colour buffer, which is both `GL_FRONT` and `GL_BACK`.
pub trait Surface: Any + Send {}

pub trait Context: Any + Send {
    /// The calling thread has made it current, with surfaces to draw on and to read from, which no
    /// other thread has. It may already be current. All other methods come on that thread.
    fn attach(&mut self, surfaces: Option<[&dyn Surface; 2]>) -> bool;

    /// Flushes it. Another thread may attach it next.
    fn detach(&mut self);

    fn describe(&mut self) -> Description;

    /// Makes a call, and returns its result or 0. There is an argument for each parameter in the
    /// function's [signature](Function::signature). `glGetError` may be answered late.
    fn call(&mut self, function: Function, arguments: &mut [Argument]) -> u64;

    /// Ends a frame. If anyone wants it, `pixels` takes it as `0x..RRGGBB`, from the bottom row up.
    fn present(&mut self, surface: &mut dyn Surface, pixels: Option<&mut [u32]>);

    /// Whether `glGetIntegerv` would give `value`. It is asked before each call that would make a
    /// driver use a bad pointer, if a failed call had left the decoder mistaken about that state.
    /// A back end that checks its own bounds need not look.
    fn confirms(&mut self, _state: u32, _value: u32) -> bool {
        true
    }

    /// What has been written in the render mode `GL_SELECT` or `GL_FEEDBACK`. The back end owns
    /// those buffers, and is given [`Argument::Null`] for them.
    fn records(&mut self, _mode: u32) -> &[u32] {
        &[]
    }
}

/// What a context says of itself. Guests are shown only the extensions that can be decoded.
#[derive(Clone, Debug, Default)]
pub struct Description {
    pub vendor: String,
    pub renderer: String,
    pub extensions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument<'a> {
    /// An integer, a name, a sync object, an offset into a buffer, or the bits of a float.
    Value(u64),
    Null,
    /// All that the call may read. A string has its closing zero.
    In(Cow<'a, [u8]>),
    /// Each has its closing zero.
    Texts(Vec<Vec<u8>>),
    /// All that the call may write.
    Out(Vec<u8>),
    /// Empty, for the back end to add as many values as the query has, and none after an error.
    /// The parameter's [`Role::Answer`](crate::Role::Answer) has their size.
    Answer(Vec<u8>),
}

impl Argument<'_> {
    /// The bytes of one that has been filled.
    pub(crate) fn into_bytes(self) -> Vec<u8> {
        match self {
            Self::Out(bytes) | Self::Answer(bytes) => bytes,
            _ => Vec::new(),
        }
    }
}
