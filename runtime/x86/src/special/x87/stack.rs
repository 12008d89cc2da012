//! The x87 register stack and its control and status words.

use crate::cpu::{Cpu, Var};
use crate::soft::{Format, Rounding, Unit, exception};

/// The x87 state that MMX does not share; the rest is in [`Var`]s.
#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct X87 {
    pub(super) signs_and_exponents: [u16; 8],
    pub(super) control: u16,
    /// The status word without TOP, and without the bits that say that a trap is pending.
    pub(super) status: u16,
}

impl Default for X87 {
    fn default() -> X87 {
        X87 { signs_and_exponents: [0; 8], control: 0x37f, status: 0 }
    }
}

pub(super) const STACK_FAULT: u8 = 0x40;
pub(super) const C0: u16 = 1 << 8;
pub(super) const C1: u16 = 1 << 9;
pub(super) const C2: u16 = 1 << 10;
pub(super) const C3: u16 = 1 << 14;
const TRAP_PENDING: u16 = 0x8080;
const TOP_SHIFT: u16 = 11;

impl X87 {
    pub(super) fn unit(&self) -> Unit {
        let rounding = Rounding::decode((self.control >> 10) as u8);
        Unit { is_x87: true, unmasked: self.unmasked(), ..Unit::rounding(rounding) }
    }

    /// What precision control makes of the results of arithmetic.
    pub(super) fn format(&self) -> Format {
        Format::EXTENDED.with_precision([24, 64, 53, 64][usize::from(self.control >> 8 & 3)])
    }

    fn unmasked(&self) -> u8 {
        !self.control as u8 & exception::ALL
    }

    /// The exceptions that the next waiting instruction traps on.
    pub(super) fn pending(&self) -> u8 {
        self.status as u8 & self.unmasked()
    }
}

impl Cpu {
    /// The register that ST(i) names.
    pub(super) fn physical(&self, st: usize) -> usize {
        (self[Var::X87_TOP] as usize).wrapping_add(st) % 8
    }

    pub(super) fn st_bits(&self, st: usize) -> u128 {
        let register = self.physical(st);
        let is_mmx = self[Var::X87_OCCUPIED] & Var::written_by_mmx(register) != 0;
        let top = if is_mmx { u16::MAX } else { self.x87.signs_and_exponents[register] };
        u128::from(top) << 64 | self.get(Var::mmx(register))
    }

    pub(super) fn set_st_bits(&mut self, st: usize, bits: u128) {
        let register = self.physical(st);
        self.x87.signs_and_exponents[register] = (bits >> 64) as u16;
        self.set(Var::mmx(register), bits);
        self[Var::X87_OCCUPIED] &= !Var::written_by_mmx(register);
        self[Var::X87_OCCUPIED] |= 1 << register;
    }

    pub(super) fn is_occupied(&self, st: usize) -> bool {
        self[Var::X87_OCCUPIED] >> self.physical(st) & 1 != 0
    }

    pub(crate) fn enter_mmx(&mut self) {
        self[Var::X87_TOP] = 0;
        self.set_occupied(0xff);
    }

    pub(super) fn set_occupied(&mut self, registers: u8) {
        self[Var::X87_OCCUPIED] = self[Var::X87_OCCUPIED] & !0xff | u64::from(registers);
    }

    pub(super) fn free(&mut self, st: usize) {
        self[Var::X87_OCCUPIED] &= !(1 << self.physical(st));
    }

    /// Makes ST(i) the top of the stack.
    pub(super) fn rotate(&mut self, st: usize) {
        self[Var::X87_TOP] = self.physical(st) as u64;
    }

    pub(super) fn pop(&mut self) {
        self.free(0);
        self.rotate(1);
    }

    pub(super) fn status_word(&self) -> u16 {
        let pending = if self.x87.pending() == 0 { 0 } else { TRAP_PENDING };
        self.x87.status | pending | (self.physical(0) as u16) << TOP_SHIFT
    }

    pub(super) fn set_status_word(&mut self, word: u16) {
        self.x87.status = word & !(7 << TOP_SHIFT | TRAP_PENDING);
        self[Var::X87_TOP] = u64::from(word >> TOP_SHIFT & 7);
    }
}
