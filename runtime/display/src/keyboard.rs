//! A US keyboard with Linux's evdev keycodes, which is the layout that toolkits know best.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use x11rb_protocol::protocol::xproto::{Keycode, Keysym};

pub const KEYCODES: RangeInclusive<Keycode> = 8..=255;

/// Runs of keys that type characters: the first keycode, then the characters without and with Shift.
const CHARACTER_ROWS: [(Keycode, &str, &str); 5] = [
    (10, "1234567890-=", "!@#$%^&*()_+"),
    (24, "qwertyuiop[]", "QWERTYUIOP{}"),
    (38, "asdfghjkl;'`", "ASDFGHJKL:\"~"),
    (51, "\\", "|"),
    (52, "zxcvbnm,./", "ZXCVBNM<>?"),
];

/// The other keys: X's name for the keysym, the keycode, and the keysyms without and with Shift.
const NAMED_KEYS: &[(&str, Keycode, [Keysym; 2])] = &[
    ("Escape", 9, [0xff1b, 0]),
    ("BackSpace", 22, [0xff08, 0]),
    ("Tab", 23, [0xff09, 0]),
    ("Return", 36, [0xff0d, 0]),
    ("space", 65, [0x20, 0]),
    ("Shift_L", 50, [0xffe1, 0]),
    ("Shift_R", 62, [0xffe2, 0]),
    ("Control_L", 37, [0xffe3, 0]),
    ("Control_R", 105, [0xffe4, 0]),
    ("Caps_Lock", 66, [0xffe5, 0]),
    ("Alt_L", 64, [0xffe9, 0]),
    ("Alt_R", 108, [0xffea, 0]),
    ("Super_L", 133, [0xffeb, 0]),
    ("Super_R", 134, [0xffec, 0]),
    ("Menu", 135, [0xff67, 0]),
    ("Home", 110, [0xff50, 0]),
    ("Left", 113, [0xff51, 0]),
    ("Up", 111, [0xff52, 0]),
    ("Right", 114, [0xff53, 0]),
    ("Down", 116, [0xff54, 0]),
    ("Page_Up", 112, [0xff55, 0]),
    ("Page_Down", 117, [0xff56, 0]),
    ("End", 115, [0xff57, 0]),
    ("Insert", 118, [0xff63, 0]),
    ("Delete", 119, [0xffff, 0]),
    ("Print", 107, [0xff61, 0]),
    ("Scroll_Lock", 78, [0xff14, 0]),
    ("Pause", 127, [0xff13, 0]),
    ("F1", 67, [0xffbe, 0]),
    ("F2", 68, [0xffbf, 0]),
    ("F3", 69, [0xffc0, 0]),
    ("F4", 70, [0xffc1, 0]),
    ("F5", 71, [0xffc2, 0]),
    ("F6", 72, [0xffc3, 0]),
    ("F7", 73, [0xffc4, 0]),
    ("F8", 74, [0xffc5, 0]),
    ("F9", 75, [0xffc6, 0]),
    ("F10", 76, [0xffc7, 0]),
    ("F11", 95, [0xffc8, 0]),
    ("F12", 96, [0xffc9, 0]),
    ("Num_Lock", 77, [0xff7f, 0]),
    ("KP_Enter", 104, [0xff8d, 0]),
    ("KP_Multiply", 63, [0xffaa, 0]),
    ("KP_Add", 86, [0xffab, 0]),
    ("KP_Subtract", 82, [0xffad, 0]),
    ("KP_Divide", 106, [0xffaf, 0]),
    ("KP_Decimal", 91, [0xff9f, 0xffae]),
    ("KP_0", 90, [0xff9e, 0xffb0]),
    ("KP_1", 87, [0xff9c, 0xffb1]),
    ("KP_2", 88, [0xff99, 0xffb2]),
    ("KP_3", 89, [0xff9b, 0xffb3]),
    ("KP_4", 83, [0xff96, 0xffb4]),
    ("KP_5", 84, [0xff9d, 0xffb5]),
    ("KP_6", 85, [0xff98, 0xffb6]),
    ("KP_7", 79, [0xff95, 0xffb7]),
    ("KP_8", 80, [0xff97, 0xffb8]),
    ("KP_9", 81, [0xff9a, 0xffb9]),
];

const ALIASES: [(&str, &str); 6] = [
    ("Enter", "Return"),
    ("Esc", "Escape"),
    ("Shift", "Shift_L"),
    ("Ctrl", "Control_L"),
    ("Control", "Control_L"),
    ("Alt", "Alt_L"),
];

/// The keys of Shift, Lock, Control and Mod1 to Mod5, in the order of their bits in an event's state.
pub const MODIFIER_KEYS: [[Keycode; 2]; 8] =
    [[50, 62], [66, 0], [37, 105], [64, 108], [77, 0], [0, 0], [133, 134], [0, 0]];

/// Caps Lock and Num Lock, which a press toggles.
const LOCKING_KEYS: [Keycode; 2] = [66, 77];

/// A key. It is parsed, in either case, from the character it types without Shift, or from its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(pub(crate) Keycode);

impl Key {
    /// The key that X.Org and Xwayland give this code, if the keyboard has it.
    pub fn from_code(code: Keycode) -> Option<Self> {
        (keysyms(code)[0] != 0).then_some(Self(code))
    }
}

/// Its name, which parses to it.
impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match NAMED_KEYS.iter().find(|key| key.1 == self.0) {
            Some((name, ..)) => formatter.write_str(name),
            None => char::from(keysyms(self.0)[0] as u8).fmt(formatter),
        }
    }
}

/// A name that is no key's, or no button's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownName {
    name: String,
    expected: &'static str,
    nearest: Option<&'static str>,
}

impl UnknownName {
    pub(crate) fn new(
        name: &str,
        expected: &'static str,
        known: impl Iterator<Item = &'static str>,
    ) -> Self {
        const MOST_TYPOS: usize = 2;
        let typos = |known: &str| strsim::osa_distance(&known.to_lowercase(), &name.to_lowercase());
        let nearest = known.min_by_key(|known| typos(known));
        let nearest = nearest.filter(|nearest| typos(nearest) <= MOST_TYPOS.min(name.len() / 2));
        Self { name: name.into(), expected, nearest }
    }
}

impl fmt::Display for UnknownName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "`{}` is not {}", self.name, self.expected)?;
        self.nearest.map_or(Ok(()), |nearest| write!(formatter, "; did you mean `{nearest}`?"))
    }
}

impl std::error::Error for UnknownName {}

impl FromStr for Key {
    type Err = UnknownName;

    fn from_str(given: &str) -> Result<Self, UnknownName> {
        let alias = ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(given));
        let name = alias.map_or(given, |(_, name)| name);
        let named = NAMED_KEYS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name));
        let typed = || {
            let &[character @ 1..=255] = name.to_ascii_lowercase().as_bytes() else { return None };
            KEYCODES.into_iter().find(|&code| keysyms(code)[0] == Keysym::from(character))
        };
        named.map(|&(_, code, _)| code).or_else(typed).map(Self).ok_or_else(|| {
            let known = NAMED_KEYS.iter().map(|key| key.0).chain(ALIASES.map(|(alias, _)| alias));
            UnknownName::new(given, "a key, such as `a`, `/`, `Return` or `Up`", known)
        })
    }
}

/// What a key means without and with Shift.
pub fn keysyms(code: Keycode) -> [Keysym; 2] {
    let typed = CHARACTER_ROWS.iter().find_map(|&(first, plain, shifted)| {
        let index = usize::from(code.checked_sub(first)?);
        Some([*plain.as_bytes().get(index)?, shifted.as_bytes()[index]].map(Keysym::from))
    });
    typed.or_else(|| Some(NAMED_KEYS.iter().find(|key| key.1 == code)?.2)).unwrap_or_default()
}

/// Which keys are down and which locks are on.
#[derive(Default)]
pub struct Keyboard {
    /// A bit for each keycode, as the protocol has it.
    pub down: [u8; 32],
    locked: [bool; LOCKING_KEYS.len()],
}

impl Keyboard {
    pub fn is_down(&self, code: Keycode) -> bool {
        self.down[usize::from(code / 8)] & (1 << (code % 8)) != 0
    }

    pub fn toggle(&mut self, code: Keycode) {
        self.down[usize::from(code / 8)] ^= 1 << (code % 8);
        if let Some(lock) = LOCKING_KEYS.iter().position(|&key| key == code) {
            self.locked[lock] ^= self.is_down(code);
        }
    }

    pub fn modifiers(&self) -> u16 {
        let is_active = |&code: &Keycode| match LOCKING_KEYS.iter().position(|&key| key == code) {
            Some(lock) => self.locked[lock],
            None => self.is_down(code),
        };
        let bits = MODIFIER_KEYS.iter().map(|keys| u16::from(keys.iter().any(is_active)));
        bits.enumerate().map(|(index, bit)| bit << index).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_linux_keycodes_plus_eight() {
        let codes = [("ESC", 1), ("1", 2), ("W", 17), ("enter", 28), ("/", 53), ("Up", 103)];
        for (name, linux_code) in codes {
            assert_eq!(name.parse(), Ok(Key(linux_code + 8)), "{name}");
        }
        for name in ["", "\0", "!", "Hyper"] {
            assert!(name.parse::<Key>().is_err(), "{name}");
        }
    }

    #[test]
    fn a_misspelt_name_gets_a_suggestion() {
        let nearest = |name: &str| name.parse::<Key>().unwrap_err().nearest;
        assert_eq!(
            ["Entre", "pageup", "Hyper"].map(nearest),
            [Some("Enter"), Some("Page_Up"), None]
        );
    }
}
