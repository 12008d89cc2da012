//! A processor's state as the driver reads and writes it, and random ones with awkward values.

use fastrand::Rng;
use std::ops::Range;

pub const CODE: u64 = 0x2000_0000;
const STATE: u64 = 0x3000_0000;
/// Holds the address that a snippet ends by jumping to.
pub const DONE: u64 = STATE + 2048;
/// The middle of the memory that is part of the state. The stack pointer starts here.
pub const SCRATCH: u64 = STATE + MEMORY.start as u64 + 256;

/// gex does not rescale a result whose overflow or underflow is unmasked.
pub const UNMASKABLE: u128 = 0x27;

pub const X87_CONTROL: usize = 0;
pub const X87_STATUS: usize = 2;
pub const X87_OCCUPIED: usize = 4;
pub const MXCSR: usize = 24;
pub const ST: usize = 32;
pub const XMM: usize = 160;
pub const GPR: usize = 512;
pub const RFLAGS: usize = 640;
pub const SNIPPET: usize = 648;
pub const SIGNAL: usize = 656;
pub const MEMORY: Range<usize> = 672..SIZE;
pub const SIZE: usize = 1184;

/// An `fxsave` area, then the fields above.
#[derive(Clone)]
pub struct State(pub [u8; SIZE]);

impl State {
    pub fn random(rng: &mut Rng) -> State {
        let mut state = State([0; SIZE]);
        state.set(X87_CONTROL, 2, 0x7f | x87_modes(rng));
        // Each mode is translated apart, so a few of them get most of the states.
        let modes = [0, 0, 0x8040, rng.u128(..) & 0xe040];
        state.set(MXCSR, 4, 0x1f80 | modes[rng.usize(0..4)]);
        // Mostly four of the x87 registers are in use, so that there is room to push and to pop.
        let top = rng.u32(0..8);
        state.set(X87_STATUS, 2, u128::from(top) << 11);
        let occupied = if rng.u8(0..10) == 0 { rng.u8(..) } else { 0x0f };
        state.set(X87_OCCUPIED, 1, occupied.rotate_left(top).into());
        (0..8).for_each(|st| state.set(ST + 16 * st, 10, extended(rng)));
        for at in (XMM..XMM + 256).chain(MEMORY).step_by(16) {
            state.set(at, 16, vector(rng));
        }
        (0..16).for_each(|number| state.set_gpr(number, integer(rng)));
        state.set_gpr(4, SCRATCH);
        state.set(RFLAGS, 8, rng.u128(..) & 0xcd5 | 0x202);
        state
    }

    pub fn get(&self, at: usize, size: usize) -> u128 {
        self.0[at..at + size].iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte))
    }

    pub fn set(&mut self, at: usize, size: usize, value: u128) {
        self.0[at..at + size].copy_from_slice(&value.to_le_bytes()[..size]);
    }

    /// What a floating-point result depends on besides its destination.
    pub fn floats(&self) -> String {
        let [control, tags, mxcsr, st0, st1] =
            [(X87_CONTROL, 2), (X87_OCCUPIED, 1), (MXCSR, 4), (ST, 10), (ST + 16, 10)]
                .map(|(at, size)| self.get(at, size));
        format!("control {control:x}, tags {tags:x}, mxcsr {mxcsr:x}, st {st0:x} {st1:x}")
    }

    pub fn gpr(&self, number: usize) -> u64 {
        self.get(GPR + 8 * number, 8) as u64
    }

    pub fn set_gpr(&mut self, number: usize, value: u64) {
        self.set(GPR + 8 * number, 8, value.into());
    }

    pub fn set_memory(&mut self, address: u64, size: usize, value: u128) {
        self.set((address - STATE) as usize, size, value);
    }
}

/// The control word's rounding and precision.
fn x87_modes(rng: &mut Rng) -> u128 {
    rng.u128(0..4) << 10 | [0, 2, 3, 3][rng.usize(0..4)] << 8
}

/// Favours small numbers and those next to a power of two.
pub fn integer(rng: &mut Rng) -> u64 {
    match rng.u8(0..5) {
        0 => rng.i64(-2..3) as u64,
        1 => rng.u64(0..70),
        2 => (1u64 << [7, 8, 15, 16, 31, 32, 63][rng.usize(0..7)]).wrapping_sub(rng.u64(0..2)),
        3 => (rng.i64(..) >> rng.u8(0..64)) as u64,
        _ => rng.u64(..),
    }
}

/// The bits of a float: an ordinary one, or one at an edge of its format or of an integer's.
fn float(rng: &mut Rng, exponent_bits: u32, fraction_bits: u32) -> u128 {
    let all_ones = (1 << exponent_bits) - 1;
    let bias = all_ones / 2;
    let exponent = match rng.u8(0..12) {
        0 => 0,
        1 => all_ones,
        2 => [1, 2, all_ones - 1, bias / 2, bias + bias / 2][rng.usize(0..5)],
        3 => {
            bias + [-1074, -1023, -150, -127, 14, 15, 30, 31, 59, 62, 63, 127, 1023]
                [rng.usize(0..13)]
        }
        4..7 => bias + rng.i32(-2..3),
        _ => bias + rng.i32(-16..40),
    };
    let fraction = match rng.u8(0..6) {
        0 | 1 => 0,
        2 => rng.u64(..) << 60,
        3 => u64::MAX << rng.u8(0..64),
        _ => rng.u64(..),
    };
    let top = u128::from(rng.bool()) << exponent_bits | exponent.clamp(0, all_ones) as u128;
    top << fraction_bits | u128::from(fraction >> (64 - fraction_bits))
}

fn vector(rng: &mut Rng) -> u128 {
    let (bits, lane): (u32, fn(&mut Rng) -> u64) = match rng.u8(0..7) {
        0 | 1 => (32, |rng| float(rng, 8, 23) as u64),
        2 | 3 => (64, |rng| float(rng, 11, 52) as u64),
        4 => (8, |rng| rng.u64(0..12)),
        _ => (8 << rng.u8(0..4), integer),
    };
    (0..128 / bits)
        .fold(0, |all, _| all << bits | u128::from(lane(rng) << (64 - bits) >> (64 - bits)))
}

/// An 80-bit float. Now and then its integer bit is wrong, which makes most of them invalid.
pub fn extended(rng: &mut Rng) -> u128 {
    let bits = float(rng, 15, 63);
    let integer_bit = (bits >> 63 & 0x7fff != 0) != (rng.u8(0..30) == 0);
    bits >> 63 << 64 | u128::from(integer_bit) << 63 | bits & (u64::MAX >> 1) as u128
}
