//! Reads the interpreter's instructions: an opcode, then destination, sources and data, in words.

use alloc::vec::Vec;
use core::iter::successors;

use crate::mono::Opcode;

#[derive(Clone, Copy)]
pub struct Instruction {
    /// In words from the method's start.
    pub start: usize,
    pub opcode: &'static Opcode,
    /// From this instruction to the method's end.
    words: &'static [u16],
}

pub fn instructions(code: &'static [u16]) -> impl Iterator<Item = Instruction> {
    successors(Instruction::at(code, 0), move |last| Instruction::at(code, last.end()))
}

impl Instruction {
    pub fn at(code: &'static [u16], start: usize) -> Option<Instruction> {
        Some(Instruction { start, opcode: Opcode::get(*code.get(start)?), words: &code[start..] })
    }

    pub fn name(&self) -> &'static str {
        self.opcode.name()
    }

    pub fn word(&self, index: usize) -> u32 {
        self.words[index].into()
    }

    pub fn short(&self, index: usize) -> i32 {
        (self.words[index] as i16).into()
    }

    pub fn int(&self, index: usize) -> i32 {
        (self.word(index) | self.word(index + 1) << 16) as i32
    }

    pub fn long(&self, index: usize) -> i64 {
        i64::from(self.int(index) as u32) | i64::from(self.int(index + 2)) << 32
    }

    pub fn last_word(&self) -> u32 {
        self.word(usize::from(self.opcode.words) - 1)
    }

    pub fn end(&self) -> usize {
        match self.name() {
            "SWITCH" => self.start + 4 + 2 * self.int(2) as usize,
            _ => self.start + usize::from(self.opcode.words),
        }
    }

    /// Where it may branch to, other than its end.
    pub fn targets(&self) -> Vec<usize> {
        let from = |word: usize, distance: i32| word.wrapping_add_signed(distance as isize);
        let name = self.name();
        match name.split('_').next().unwrap_or(name) {
            "SWITCH" => {
                let cases = (4..self.end() - self.start).step_by(2);
                return cases.map(|case| from(self.start + case, self.int(case))).collect();
            }
            "BR" | "BRTRUE" | "BRFALSE" | "BEQ" | "BNE" | "BGE" | "BGT" | "BLE" | "BLT" => {}
            "LEAVE" => {}
            _ if name.starts_with("CALL_HANDLER") => {}
            _ => return Vec::new(),
        }
        let operand = 1 + usize::from(self.opcode.sources);
        let is_short = name.split('_').any(|part| part == "S");
        [from(self.start, if is_short { self.short(operand) } else { self.int(operand) })].into()
    }
}
