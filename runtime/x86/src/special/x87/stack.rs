//! The x87 register stack and its control and status words.

use crate::cpu::{Cpu, Var};
use crate::ir::ROUNDINGS;
use rustc_apfloat::ieee::X87DoubleExtended;
use rustc_apfloat::{Float, Round, Status, StatusAnd};

pub(super) type F80 = X87DoubleExtended;

/// The x87 state that MMX does not share; the rest is in [`Var`]s.
#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct X87 {
    pub(super) signs_and_exponents: [u16; 8],
    pub(super) control: u16,
    /// The status word without its TOP field.
    pub(super) status: u16,
}

impl Default for X87 {
    fn default() -> X87 {
        X87 { signs_and_exponents: [0; 8], control: 0x37f, status: 0 }
    }
}

pub(super) const INVALID: u16 = 1;
pub(super) const EXCEPTIONS: u16 = 0x80ff;
pub(super) const C0: u16 = 1 << 8;
pub(super) const C1: u16 = 1 << 9;
pub(super) const C2: u16 = 1 << 10;
pub(super) const C3: u16 = 1 << 14;
const TOP_SHIFT: u16 = 11;

/// The NaN that an invalid operation gives.
pub(super) const INDEFINITE: u128 = 0xffff_c000_0000_0000_0000;

impl Cpu {
    /// The register that ST(i) names.
    pub(super) fn physical(&self, st: usize) -> usize {
        (self[Var::X87_TOP] as usize).wrapping_add(st) % 8
    }

    pub(super) fn st_bits(&self, st: usize) -> u128 {
        let register = self.physical(st);
        u128::from(self.x87.signs_and_exponents[register]) << 64 | self.get(Var::mmx(register))
    }

    pub(super) fn set_st_bits(&mut self, st: usize, bits: u128) {
        let register = self.physical(st);
        self.x87.signs_and_exponents[register] = (bits >> 64) as u16;
        self.set(Var::mmx(register), bits);
        self[Var::X87_OCCUPIED] |= 1 << register;
    }

    pub(super) fn is_occupied(&self, st: usize) -> bool {
        self[Var::X87_OCCUPIED] >> self.physical(st) & 1 != 0
    }

    pub(super) fn st(&self, st: usize) -> F80 {
        F80::from_bits(if self.is_occupied(st) { self.st_bits(st) } else { INDEFINITE })
    }

    pub(super) fn set_st(&mut self, st: usize, value: F80) {
        self.set_st_bits(st, value.to_bits());
    }

    pub(super) fn free(&mut self, st: usize) {
        self[Var::X87_OCCUPIED] &= !(1 << self.physical(st));
    }

    /// Makes ST(i) the top of the stack.
    pub(super) fn rotate(&mut self, st: usize) {
        self[Var::X87_TOP] = self.physical(st) as u64;
    }

    pub(super) fn push_bits(&mut self, bits: u128) {
        self.rotate(7);
        self.set_st_bits(0, if self.is_occupied(0) { INDEFINITE } else { bits });
    }

    pub(super) fn push(&mut self, value: F80) {
        self.push_bits(value.to_bits());
    }

    pub(super) fn pop(&mut self) {
        self.free(0);
        self.rotate(1);
    }

    pub(super) fn status_word(&self) -> u16 {
        self.x87.status | (self.physical(0) as u16) << TOP_SHIFT
    }

    pub(super) fn set_status_word(&mut self, word: u16) {
        self.x87.status = word & !(7 << TOP_SHIFT);
        self[Var::X87_TOP] = u64::from(word >> TOP_SHIFT & 7);
    }

    pub(super) fn set_condition(&mut self, codes: u16) {
        self.x87.status = self.x87.status & !(C0 | C1 | C2 | C3) | codes;
    }

    pub(super) fn rounding(&self) -> Round {
        ROUNDINGS[usize::from(self.x87.control >> 10 & 3)]
    }

    /// Notes an operation's exceptions in the status word. They never trap.
    pub(super) fn record<T>(&mut self, result: StatusAnd<T>) -> T {
        let bits = [
            (Status::INVALID_OP, INVALID),
            (Status::DIV_BY_ZERO, 4),
            (Status::OVERFLOW, 8),
            (Status::UNDERFLOW, 0x10),
            (Status::INEXACT, 0x20),
        ];
        for (_, bit) in bits.into_iter().filter(|&(status, _)| result.status.contains(status)) {
            self.x87.status |= bit;
        }
        result.value
    }
}
