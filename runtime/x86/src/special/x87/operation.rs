//! One x87 instruction's use of the stack, and what it will leave in the status word.

use super::stack::{C0, C1, C2, C3, STACK_FAULT};
use crate::Cpu;
use crate::soft::{
    Class, Float, Format, Unit,
    exception::{INEXACT, INVALID, OF_OPERANDS},
};

pub(super) struct Operation {
    pub unit: Unit,
    /// The new condition codes, if it sets them all. Otherwise C1 says how it rounded.
    pub codes: Option<u16>,
}

impl Operation {
    pub fn new(cpu: &Cpu) -> Operation {
        Operation { unit: cpu.x87.unit(), codes: None }
    }

    pub fn has_stack_fault(&self) -> bool {
        self.unit.raised & STACK_FAULT != 0
    }

    fn stack_fault(&mut self) -> u128 {
        self.unit.raised = INVALID | STACK_FAULT;
        Format::EXTENDED.encode(Float::INDEFINITE)
    }

    /// ST(i), to be moved.
    pub fn bits(&mut self, cpu: &Cpu, st: usize) -> u128 {
        if cpu.is_occupied(st) { cpu.st_bits(st) } else { self.stack_fault() }
    }

    /// ST(i), to be computed with. An empty register makes any operation invalid.
    pub fn value(&mut self, cpu: &Cpu, st: usize) -> Float {
        let value = Format::EXTENDED.unpack(self.bits(cpu, st));
        if cpu.is_occupied(st) { value } else { Float { class: Class::Unsupported, ..value } }
    }

    pub fn set(&mut self, cpu: &mut Cpu, st: usize, value: Float) {
        cpu.set_st_bits(st, self.unit.pack(value, Format::EXTENDED));
    }

    /// The same, under precision control.
    pub fn set_controlled(&mut self, cpu: &mut Cpu, st: usize, value: Float) {
        cpu.set_st_bits(st, self.unit.pack(value, cpu.x87.format()));
    }

    pub fn push_bits(&mut self, cpu: &mut Cpu, mut bits: u128) {
        cpu.rotate(7);
        if cpu.is_occupied(0) && !self.has_stack_fault() {
            bits = self.stack_fault();
            // C1 tells the stack's overflow from its underflow.
            self.unit.rounded_up = true;
        }
        cpu.set_st_bits(0, bits);
    }

    pub fn push(&mut self, cpu: &mut Cpu, value: Float) {
        let bits = self.unit.pack(value, Format::EXTENDED);
        self.push_bits(cpu, bits);
    }

    /// Replaces ST(0) and pushes a second result.
    pub fn set_and_push(&mut self, cpu: &mut Cpu, first: Float, second: Float) {
        self.set(cpu, 0, if cpu.is_occupied(7) { Float::INDEFINITE } else { first });
        self.push(cpu, second);
    }

    /// Forgets whatever came of a result that is not stored after all.
    pub fn abandon(&mut self) {
        let of_operands = self.unit.raised & OF_OPERANDS != 0;
        self.unit.raised &= if of_operands { OF_OPERANDS | STACK_FAULT } else { !INEXACT };
        self.unit.rounded_up &= self.has_stack_fault();
    }

    pub fn finish(self, cpu: &mut Cpu) {
        let status = cpu.x87.status | u16::from(self.unit.raised);
        let rounded_up = if self.unit.rounded_up { C1 } else { 0 };
        cpu.x87.status = match self.codes {
            Some(codes) => status & !(C0 | C1 | C2 | C3) | codes | rounded_up,
            None => status & !C1 | rounded_up,
        };
    }
}
