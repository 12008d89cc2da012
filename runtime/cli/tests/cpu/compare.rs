//! Which bits of a state the architecture defines, and how two states differ in them.

use crate::forms::is_transcendental;
use crate::state::*;
use iced_x86::{Instruction, Mnemonic::*, RflagsBits};

/// What a snippet leaves open.
#[derive(Clone, Copy, Default)]
pub struct Latitude {
    /// iced-x86's bits for the flags and x87 condition codes that are undefined.
    pub undefined: u32,
    approximate_xmm: bool,
    approximate_x87: bool,
    /// Whether gex has been made to work out SSE's exceptions.
    pub is_watched: bool,
}

impl Latitude {
    pub fn of(instruction: &Instruction) -> Latitude {
        let mnemonic = instruction.mnemonic();
        let narrow = instruction.op_code().operand_size() < 32;
        let mut undefined = instruction.rflags_undefined();
        // CF is undefined once a narrow operand has been shifted out altogether.
        if narrow && matches!(mnemonic, Shl | Sal | Shr) {
            undefined |= RflagsBits::CF;
        }
        // iced-x86 takes a rotation by a whole turn for one by zero. Intel defines OF for neither.
        if matches!(mnemonic, Rcl | Rcr) && instruction.immediate8() % 32 > 1 {
            undefined |= RflagsBits::OF;
        }
        // An approximation may have been rounded either way.
        if is_transcendental(mnemonic) {
            undefined |= RflagsBits::C1;
        }
        Latitude {
            undefined,
            approximate_xmm: matches!(mnemonic, Rcpps | Rcpss | Rsqrtps | Rsqrtss),
            approximate_x87: is_transcendental(mnemonic),
            is_watched: false,
        }
    }

    pub fn with_undefined(undefined: u32) -> Latitude {
        Latitude { undefined, ..Latitude::default() }
    }

    fn defined(&self, bits: &[(u32, u32)]) -> u128 {
        bits.iter().filter(|(flag, _)| self.undefined & flag == 0).map(|(_, at)| 1 << at).sum()
    }

    /// A line for each field that differs.
    pub fn differences(&self, before: &State, host: &State, gex: &State) -> Vec<String> {
        use RflagsBits as F;
        let rflags =
            [(F::CF, 0), (F::PF, 2), (F::AF, 4), (F::ZF, 6), (F::SF, 7), (F::DF, 10), (F::OF, 11)];
        let codes = [(F::C0, 8), (F::C1, 9), (F::C2, 10), (F::C3, 14)];
        // An approximation need not know whether it is exact, or has underflowed.
        let exceptions = if self.approximate_x87 { 0x4f } else { 0x80ff };
        let mut fields = vec![
            ("signal", 0, SIGNAL, 8, !0),
            ("x87 control", 0, 0, 2, !0),
            ("x87 status", 0, X87_STATUS, 2, exceptions | 7 << 11 | self.defined(&codes)),
            ("x87 tags", 0, X87_OCCUPIED, 1, !0),
            ("mxcsr", 0, MXCSR, 4, if self.is_watched { !0 } else { !0x3f }),
            ("rflags", 0, RFLAGS, 8, self.defined(&rflags)),
        ];
        fields.extend((0..16).map(|n| ("gpr", n, GPR + 8 * n, 8, !0)));
        fields.extend((0..16).map(|n| ("xmm", n, XMM + 16 * n, 16, !0)));
        fields.extend((0..8).map(|n| ("st", n, ST + 16 * n, 10, !0)));
        fields.extend(MEMORY.step_by(16).enumerate().map(|(n, at)| ("memory row", n, at, 16, !0)));

        let differing = fields.into_iter().filter_map(|(name, number, at, size, mask)| {
            let [was, expected, actual] =
                [before, host, gex].map(|state| state.get(at, size) & mask);
            let agrees = expected == actual
                || name == "xmm" && self.approximate_xmm && close_singles(expected, actual)
                || name == "st" && self.approximate_x87 && close_extended(expected, actual);
            (!agrees)
                .then(|| format!("{name} {number}: was {was:x}, host {expected:x}, gex {actual:x}"))
        });
        differing.collect()
    }
}

/// Intel's bound is one and a half units in the last place, and gex may round the other way.
fn close_extended(expected: u128, actual: u128) -> bool {
    let rank = |bits: u128| bits >> 64 << 63 | bits & (u64::MAX >> 1) as u128;
    rank(expected).abs_diff(rank(actual)) <= 2
}

/// Within Intel's bound for the approximate reciprocals.
fn close_singles(expected: u128, actual: u128) -> bool {
    (0..128).step_by(32).all(|shift| {
        let [a, b] = [expected, actual].map(|vector| f32::from_bits((vector >> shift) as u32));
        a.to_bits() == b.to_bits() || ((a - b) / b).abs() <= 1.5 / 4096.0
    })
}
