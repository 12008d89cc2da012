//! What changes the meaning of SSE instructions: MXCSR's modes, and which checks they get.
//!
//! Nearly all code runs in the default mode, and should not pay for the others. So the mode is part of
//! a translation's identity: code that runs in two modes is lifted twice.

use crate::cpu::{Cpu, Var};

/// For how many instructions SSE's exceptions are worked out, once a thread shows interest in them.
const WATCH_LENGTH: u32 = 1 << 14;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatMode(u8);

impl FloatMode {
    pub(crate) fn of(cpu: &Cpu) -> FloatMode {
        let mxcsr = cpu[Var::MXCSR];
        let checks = u8::from(cpu.watch > 0) << 4 | (cpu.checks_alignment & 1) << 5;
        FloatMode((mxcsr >> 13 & 0b111 | mxcsr >> 3 & 0b1000) as u8 | checks)
    }

    /// To nearest, down, up or towards zero.
    pub(crate) fn rounding(self) -> u8 {
        self.0 & 3
    }

    pub(crate) fn flushes_results(self) -> bool {
        self.0 & 4 != 0
    }

    pub(crate) fn flushes_operands(self) -> bool {
        self.0 & 8 != 0
    }

    /// Whether exceptions set MXCSR's flags, and trap if they are unmasked.
    pub(crate) fn is_watched(self) -> bool {
        self.0 & 0x10 != 0
    }

    pub(crate) fn checks_alignment(self) -> bool {
        self.0 & 0x20 != 0
    }

    /// wasm rounds only to nearest and has no exception flags, so the other modes are interpreted.
    pub(crate) fn can_be_compiled(self) -> bool {
        self.rounding() == 0 && !self.is_watched()
    }

    /// What is xored with an address to look its function up. No address has the top bits set.
    pub(crate) fn tag(self) -> u64 {
        u64::from(self.0) << 58 | u64::from(self.0) << 8
    }
}

impl Cpu {
    /// Starts to watch SSE's exceptions. `<fenv.h>` clears them in both units at once, so a write to
    /// the x87's flags announces a test of MXCSR's. An engine that only sets its modes never does that.
    pub(crate) fn watch_exceptions(&mut self) {
        self.watch = WATCH_LENGTH;
    }

    /// The first load is watched too, for code that does without `<fenv.h>`, and so is one that
    /// unmasks an exception.
    pub(crate) fn load_mxcsr(&mut self, value: u16) {
        const MASKS: u64 = 0x1f80;
        let unmasks = self[Var::MXCSR] & MASKS & !u64::from(value) != 0;
        if std::mem::replace(&mut self.has_loaded_mxcsr, 1) == 0 || unmasks {
            self.watch_exceptions();
        }
        self[Var::MXCSR] = value.into();
    }
}
