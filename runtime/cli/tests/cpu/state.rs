//! A processor's state as the driver reads and writes it, and random ones with awkward values.

use fastrand::Rng;
use std::ops::Range;

pub const CODE: u64 = 0x2000_0000;
const STATE: u64 = 0x3000_0000;
/// Holds the address that a snippet ends by jumping to.
pub const DONE: u64 = STATE + 2048;
/// The middle of the memory that is part of the state. The stack pointer starts here.
pub const SCRATCH: u64 = STATE + MEMORY.start as u64 + 256;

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
        state.set(0, 2, 0x37f | rng.u128(0..4) << 10);
        // Each mode is translated apart, so a few of them get most of the states.
        let modes = [0, 0, 0x8040, rng.u128(..) & 0xe040];
        state.set(MXCSR, 4, 0x1f80 | modes[rng.usize(0..4)]);
        // Four of the x87 registers are in use, so that there is room both to push and to pop.
        let top = rng.u32(0..8);
        state.set(X87_STATUS, 2, u128::from(top) << 11);
        state.set(X87_OCCUPIED, 1, 0x0f_u8.rotate_left(top).into());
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

fn double(rng: &mut Rng) -> f64 {
    let edges =
        [0.0, 0.5, 1.5, 2.5, 1e-40, 1e-310, 2f64.powi(31), 2f64.powi(63), f64::INFINITY, f64::NAN];
    let magnitude = match rng.u8(0..3) {
        0 => edges[rng.usize(..edges.len())],
        _ => rng.f64() * 2f64.powi(rng.i32(-8..40)),
    };
    if rng.bool() { magnitude } else { -magnitude }
}

fn vector(rng: &mut Rng) -> u128 {
    let (bits, lane): (u32, fn(&mut Rng) -> u64) = match rng.u8(0..7) {
        0 | 1 => (32, |rng| (double(rng) as f32).to_bits().into()),
        2 | 3 => (64, |rng| double(rng).to_bits()),
        4 => (8, |rng| rng.u64(0..12)),
        _ => (8 << rng.u8(0..4), integer),
    };
    (0..128 / bits)
        .fold(0, |all, _| all << bits | u128::from(lane(rng) << (64 - bits) >> (64 - bits)))
}

/// A well-formed 80-bit float.
pub fn extended(rng: &mut Rng) -> u128 {
    let (exponent, significand) = match rng.u8(0..12) {
        0 => (0, 0),
        1 => (0x7fff, 1 << 63),
        2 => (0x7fff, 3 << 62 | rng.u64(..)),
        3 | 4 => (rng.u16(0x3ffe..0x4004), 1 << 63 | rng.u64(..) << 60),
        _ => (rng.u16(0x3ff0..0x4020), 1 << 63 | rng.u64(..)),
    };
    u128::from(rng.bool()) << 79 | u128::from(exponent) << 64 | u128::from(significand)
}
