//! A terminal's modes and special keys.

use zerocopy::{FromBytes, Immutable, IntoBytes};

/// `struct termios`, as the kernel takes it.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct TerminalSettings {
    pub input: u32,
    pub output: u32,
    pub control: u32,
    pub local: u32,
    pub discipline: u8,
    pub keys: [u8; 19],
}

impl Default for TerminalSettings {
    /// Those of a new terminal: lines are edited and echoed, and keys send signals.
    fn default() -> Self {
        let keys = *b"\x03\x1c\x7f\x15\x04\0\x01\0\x11\x13\x1a\0\x12\x0f\x17\x16\0\0\0";
        Self { input: 0x500, output: 0x5, control: 0xbf, local: 0x8a3b, discipline: 0, keys }
    }
}

pub const INLCR: u32 = 0o100;
pub const IGNCR: u32 = 0o200;
pub const ICRNL: u32 = 0o400;
pub const IXON: u32 = 0o2000;
pub const IUTF8: u32 = 0o40000;

pub const OPOST: u32 = 0o1;
pub const ONLCR: u32 = 0o4;
pub const OCRNL: u32 = 0o10;

pub const ISIG: u32 = 0o1;
pub const ICANON: u32 = 0o2;
pub const ECHO: u32 = 0o10;
pub const ECHOE: u32 = 0o20;
pub const ECHONL: u32 = 0o100;
pub const NOFLSH: u32 = 0o200;
pub const TOSTOP: u32 = 0o400;
pub const ECHOCTL: u32 = 0o1000;
pub const IEXTEN: u32 = 0o100_000;

/// A place in [`TerminalSettings::keys`].
#[derive(Clone, Copy)]
pub enum Key {
    Interrupt = 0,
    Quit = 1,
    Erase = 2,
    Kill = 3,
    EndOfFile = 4,
    /// These two are numbers: how long a raw read waits, in tenths of a second, and for how much.
    Time = 5,
    Minimum = 6,
    Start = 8,
    Stop = 9,
    Suspend = 10,
    EndOfLine = 11,
    EraseWord = 14,
    Literal = 15,
}

impl TerminalSettings {
    pub(super) fn has(&self, local_mode: u32) -> bool {
        self.local & local_mode != 0
    }

    pub(super) fn key(&self, key: Key) -> u8 {
        self.keys[key as usize]
    }

    /// A key that is set to zero is turned off.
    pub(super) fn is(&self, key: Key, byte: u8) -> bool {
        byte != 0 && self.key(key) == byte
    }

    /// What is shown for some output.
    pub(super) fn translate(&self, bytes: &[u8]) -> Vec<u8> {
        let has = |mode: u32| self.output & (OPOST | mode) == OPOST | mode;
        let shown = bytes.iter().flat_map(|byte| match byte {
            b'\n' if has(ONLCR) => &b"\r\n"[..],
            b'\r' if has(OCRNL) => b"\n",
            _ => std::slice::from_ref(byte),
        });
        shown.copied().collect()
    }
}
