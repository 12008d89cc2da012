//! The part of MXCSR that changes what SSE computes.
//!
//! Nearly all code runs in the default mode, and should not pay for the others. So the mode is part of
//! a translation's identity: code that runs in two modes is lifted twice.

use crate::cpu::{Cpu, Var};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatMode(u8);

impl FloatMode {
    pub(crate) const COUNT: usize = 16;

    pub(crate) fn of(cpu: &Cpu) -> FloatMode {
        let mxcsr = cpu[Var::MXCSR];
        FloatMode((mxcsr >> 13 & 0b111 | mxcsr >> 3 & 0b1000) as u8)
    }

    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    /// To nearest, down, up or towards zero. wasm has only the first, so the rest are interpreted.
    pub(crate) fn rounding(self) -> u8 {
        self.0 & 3
    }

    pub(crate) fn flushes_results(self) -> bool {
        self.0 & 4 != 0
    }

    pub(crate) fn flushes_operands(self) -> bool {
        self.0 & 8 != 0
    }

    /// What is xored with an address to look its function up. No address has the top bits set.
    pub(crate) fn tag(self) -> u64 {
        u64::from(self.0) << 60 | u64::from(self.0) << 8
    }
}
