//! Atoms: names that every client knows by one number.

use std::collections::BTreeMap;

use x11rb_protocol::protocol::xproto::Atom;

use crate::error::{Error, Result, require};

const MAX_ATOMS: usize = 16_384;
const MAX_NAME_LENGTH: usize = 1024;

/// The protocol's own atoms, from 1.
const PREDEFINED: &str = "PRIMARY SECONDARY ARC ATOM BITMAP CARDINAL COLORMAP CURSOR CUT_BUFFER0 \
    CUT_BUFFER1 CUT_BUFFER2 CUT_BUFFER3 CUT_BUFFER4 CUT_BUFFER5 CUT_BUFFER6 CUT_BUFFER7 DRAWABLE \
    FONT INTEGER PIXMAP POINT RECTANGLE RESOURCE_MANAGER RGB_COLOR_MAP RGB_BEST_MAP RGB_BLUE_MAP \
    RGB_DEFAULT_MAP RGB_GRAY_MAP RGB_GREEN_MAP RGB_RED_MAP STRING VISUALID WINDOW WM_COMMAND \
    WM_HINTS WM_CLIENT_MACHINE WM_ICON_NAME WM_ICON_SIZE WM_NAME WM_NORMAL_HINTS WM_SIZE_HINTS \
    WM_ZOOM_HINTS MIN_SPACE NORM_SPACE MAX_SPACE END_SPACE SUPERSCRIPT_X SUPERSCRIPT_Y SUBSCRIPT_X \
    SUBSCRIPT_Y UNDERLINE_POSITION UNDERLINE_THICKNESS STRIKEOUT_ASCENT STRIKEOUT_DESCENT \
    ITALIC_ANGLE X_HEIGHT QUAD_WIDTH WEIGHT POINT_SIZE RESOLUTION COPYRIGHT NOTICE FONT_NAME \
    FAMILY_NAME FULL_NAME CAP_HEIGHT WM_CLASS WM_TRANSIENT_FOR";

/// Numbers the window manager's atoms after the predefined ones.
macro_rules! manager_atoms {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types)]
        enum Numbering { LastPredefined = 68, $($name),* }
        $(pub const $name: Atom = Numbering::$name as Atom;)*
        const MANAGER: &[&str] = &[$(stringify!($name)),*];
    };
}

manager_atoms! {
    UTF8_STRING WM_DELETE_WINDOW WM_PROTOCOLS WM_STATE _NET_ACTIVE_WINDOW _NET_FRAME_EXTENTS
    _NET_SUPPORTED _NET_SUPPORTING_WM_CHECK _NET_WM_NAME _NET_WM_STATE _NET_WM_STATE_FULLSCREEN
}

pub struct Atoms {
    names: Vec<Vec<u8>>,
    numbers: BTreeMap<Vec<u8>, Atom>,
}

impl Atoms {
    pub fn new() -> Self {
        let names = PREDEFINED.split(' ').chain(MANAGER.iter().copied());
        let names: Vec<Vec<u8>> = names.map(Vec::from).collect();
        assert_eq!(names.len() - MANAGER.len(), Numbering::LastPredefined as usize);
        Self { numbers: names.iter().cloned().zip(1..).collect(), names }
    }

    pub fn find(&self, name: &[u8]) -> Option<Atom> {
        self.numbers.get(name).copied()
    }

    pub fn intern(&mut self, name: &[u8]) -> Result<Atom> {
        if let Some(atom) = self.find(name) {
            return Ok(atom);
        }
        require(self.names.len() < MAX_ATOMS && name.len() <= MAX_NAME_LENGTH, Error::Alloc)?;
        self.names.push(name.to_vec());
        let atom = self.names.len() as Atom;
        self.numbers.insert(name.to_vec(), atom);
        Ok(atom)
    }

    pub fn name(&self, atom: Atom) -> Result<&[u8]> {
        let name = self.names.get((atom as usize).wrapping_sub(1));
        name.map(Vec::as_slice).ok_or(Error::Atom(atom))
    }
}
