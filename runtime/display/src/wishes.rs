//! What a game asks of the desktop around its window, for whoever shows it on a real one.

use x11rb_protocol::protocol::xproto::{Atom, AtomEnum};

use crate::atoms::_NET_WM_NAME;
use crate::frame::Frame;
use crate::window::Window;

const LONGEST_TITLE: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wishes {
    pub title: String,
    /// The size that the game has chosen, unless the player or the screen chose it.
    pub size: Option<[u16; 2]>,
    /// The least and the greatest size that the player may give it.
    pub size_limits: [[u16; 2]; 2],
    pub fills_screen: bool,
    pub hides_pointer: bool,
    pub holds_pointer: bool,
}

impl Frame<'_> {
    pub fn wishes(&self) -> Wishes {
        let window = &self.windows[self.window];
        let fills_screen = window.windowed_area.is_some();
        Wishes {
            title: window.title(),
            size: (!fills_screen && !window.is_sized_by_player)
                .then_some([self.width, self.height]),
            size_limits: window.size_limits(),
            fills_screen,
            hides_pointer: window.hides_pointer,
            holds_pointer: self.holds_pointer,
        }
    }
}

impl Window {
    fn property(&self, name: impl Into<Atom>) -> Option<&[u8]> {
        self.properties.get(&name.into()).map(|property| &property.data[..])
    }

    fn title(&self) -> String {
        let bytes = self.property(_NET_WM_NAME).or(self.property(AtomEnum::WM_NAME));
        let bytes = bytes.map_or(&[][..], |it| &it[..it.len().min(LONGEST_TITLE)]);
        String::from_utf8_lossy(bytes).replace(char::is_control, "")
    }

    /// From the ICCCM's `WM_NORMAL_HINTS`. No length is zero.
    pub(crate) fn size_limits(&self) -> [[u16; 2]; 2] {
        let hints = self.property(AtomEnum::WM_NORMAL_HINTS).unwrap_or_default().as_chunks().0;
        let word = |index: usize| hints.get(index).map_or(0, |it| u32::from_le_bytes(*it));
        // The flag that says a limit is given, where it is, and what it is otherwise.
        [(1 << 4, 5, 1), (1 << 5, 7, u16::MAX)].map(|(flag, index, otherwise)| {
            let given = |length: u32| u16::try_from(length).ok().filter(|_| word(0) & flag != 0);
            [word(index), word(index + 1)]
                .map(|it| given(it).filter(|it| *it > 0).unwrap_or(otherwise))
        })
    }
}
