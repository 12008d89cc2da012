//! Why a request failed.

use x11rb_protocol::protocol::{randr, xproto};

use crate::setup::{RANDR, SHM};

pub type Result<T = ()> = std::result::Result<T, Error>;

/// The protocol's errors, with the id or value at fault where they carry one.
#[derive(Clone, Copy, Debug)]
pub enum Error {
    Request,
    Value(u32),
    Window(u32),
    Pixmap(u32),
    Atom(u32),
    Font(u32),
    Match,
    Drawable(u32),
    Access,
    Alloc,
    GContext(u32),
    IdChoice(u32),
    Name,
    Length,
    /// The request is valid, and this server does not do it.
    Implementation,
    Segment(u32),
    Output(u32),
    Crtc(u32),
    Mode(u32),
}

impl Error {
    pub fn code_and_value(self) -> (u8, u32) {
        match self {
            Self::Request => (xproto::REQUEST_ERROR, 0),
            Self::Value(value) => (xproto::VALUE_ERROR, value),
            Self::Window(id) => (xproto::WINDOW_ERROR, id),
            Self::Pixmap(id) => (xproto::PIXMAP_ERROR, id),
            Self::Atom(id) => (xproto::ATOM_ERROR, id),
            Self::Font(id) => (xproto::FONT_ERROR, id),
            Self::Match => (xproto::MATCH_ERROR, 0),
            Self::Drawable(id) => (xproto::DRAWABLE_ERROR, id),
            Self::Access => (xproto::ACCESS_ERROR, 0),
            Self::Alloc => (xproto::ALLOC_ERROR, 0),
            Self::GContext(id) => (xproto::G_CONTEXT_ERROR, id),
            Self::IdChoice(id) => (xproto::ID_CHOICE_ERROR, id),
            Self::Name => (xproto::NAME_ERROR, 0),
            Self::Length => (xproto::LENGTH_ERROR, 0),
            Self::Implementation => (xproto::IMPLEMENTATION_ERROR, 0),
            Self::Segment(id) => (SHM.first_error, id),
            Self::Output(id) => (RANDR.first_error + randr::BAD_OUTPUT_ERROR, id),
            Self::Crtc(id) => (RANDR.first_error + randr::BAD_CRTC_ERROR, id),
            Self::Mode(id) => (RANDR.first_error + randr::BAD_MODE_ERROR, id),
        }
    }
}

pub fn require(condition: bool, error: Error) -> Result {
    if condition { Ok(()) } else { Err(error) }
}
