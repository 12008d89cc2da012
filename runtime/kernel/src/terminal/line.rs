//! The line discipline: what becomes of the keys that are typed at a pseudo-terminal.

use std::collections::VecDeque;

use super::settings::*;
use crate::Signal;

/// A longer line loses its end, and a typist waits while this much is unread.
const CAPACITY: usize = 4095;

#[derive(Default)]
pub struct Line {
    editing: Vec<u8>,
    /// What a program can read. An empty piece is the end of a file.
    pieces: VecDeque<Vec<u8>>,
    is_literal: bool,
}

impl Line {
    pub fn unread(&self) -> usize {
        self.pieces.iter().map(Vec::len).sum()
    }

    pub fn is_readable(&self) -> bool {
        !self.pieces.is_empty()
    }

    pub fn has_room(&self) -> bool {
        self.unread().max(self.pieces.len()) < CAPACITY
    }

    /// Makes a half-typed line readable, for a terminal that no longer edits lines.
    pub fn release(&mut self) {
        self.pieces.push_back(std::mem::take(&mut self.editing));
        self.pieces.retain(|piece| !piece.is_empty());
    }

    /// Takes at most `limit` bytes, and while lines are edited at most one of those.
    pub fn take(&mut self, settings: &TerminalSettings, limit: usize) -> Vec<u8> {
        let mut taken = Vec::new();
        while let Some(piece) = self.pieces.front_mut().filter(|_| taken.len() < limit) {
            taken.extend(piece.drain(..piece.len().min(limit - taken.len())));
            self.pieces.pop_front_if(|piece| piece.is_empty());
            if settings.has(ICANON) {
                break;
            }
        }
        taken
    }

    /// Takes one key, and adds its echo to `shown`. Some keys send a signal instead.
    pub fn type_key(
        &mut self,
        settings: &TerminalSettings,
        byte: u8,
        shown: &mut Vec<u8>,
    ) -> Option<Signal> {
        let is_literal = std::mem::take(&mut self.is_literal);
        let byte = match (byte, settings.input) {
            _ if is_literal => byte,
            (b'\r', input) if input & IGNCR != 0 => return None,
            (b'\r', input) if input & ICRNL != 0 => b'\n',
            (b'\n', input) if input & INLCR != 0 => b'\r',
            _ => byte,
        };
        let is = |key, mode| !is_literal && settings.local & mode == mode && settings.is(key, byte);
        let signals = [
            (Key::Interrupt, Signal::INT),
            (Key::Quit, Signal::QUIT),
            (Key::Suspend, Signal::TSTP),
        ];
        if let Some((_, signal)) = signals.into_iter().find(|(key, _)| is(*key, ISIG)) {
            if !settings.has(NOFLSH) {
                *self = Self::default();
            }
            shown.extend(echo(settings, byte));
            return Some(signal);
        }
        match byte {
            // Output is never held back, so there is nothing for these to do.
            _ if settings.input & IXON != 0 && (is(Key::Start, 0) || is(Key::Stop, 0)) => {}
            _ if is(Key::Literal, ICANON | IEXTEN) => self.is_literal = true,
            _ if is(Key::Erase, ICANON) => self.erase(settings, shown),
            _ if is(Key::Kill, ICANON) => self.erase_while(settings, shown, |_| true),
            _ if is(Key::EraseWord, ICANON | IEXTEN) => {
                self.erase_while(settings, shown, |byte| !byte.is_ascii_alphanumeric());
                self.erase_while(settings, shown, |byte| byte.is_ascii_alphanumeric());
            }
            _ if is(Key::EndOfFile, ICANON) => self.finish(),
            _ => {
                let ends = !settings.has(ICANON) || is(Key::EndOfLine, ICANON);
                let ends = ends || byte == b'\n' && !is_literal;
                self.editing.extend((ends || self.editing.len() < CAPACITY).then_some(byte));
                shown.extend(echo(settings, byte));
                if ends {
                    self.finish();
                }
            }
        }
        None
    }

    fn finish(&mut self) {
        self.pieces.push_back(std::mem::take(&mut self.editing));
    }

    fn erase(&mut self, settings: &TerminalSettings, shown: &mut Vec<u8>) {
        let continues = |byte: &mut u8| settings.input & IUTF8 != 0 && *byte & 0xc0 == 0x80;
        while self.editing.pop_if(continues).is_some() {}
        if let Some(byte) = self.editing.pop().filter(|_| settings.has(ECHOE)) {
            shown.extend(b"\x08 \x08".repeat(echo(settings, byte).len()));
        }
    }

    fn erase_while(
        &mut self,
        settings: &TerminalSettings,
        shown: &mut Vec<u8>,
        wanted: fn(&u8) -> bool,
    ) {
        while self.editing.last().is_some_and(wanted) {
            self.erase(settings, shown);
        }
    }
}

fn echo(settings: &TerminalSettings, byte: u8) -> Vec<u8> {
    match byte {
        b'\n' if settings.has(ECHONL) && settings.has(ICANON) => vec![byte],
        _ if !settings.has(ECHO) => Vec::new(),
        b'\t' | b'\n' => vec![byte],
        _ if byte.is_ascii_control() && settings.has(ECHOCTL) => vec![b'^', byte ^ 0x40],
        _ => vec![byte],
    }
}
