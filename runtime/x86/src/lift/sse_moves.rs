//! Moves into, out of and between vector registers.

use super::Lifter;
use crate::Width::{self, *};
use crate::cpu::Var;
use crate::ir::{Lane, UnaryOp, UnaryOp::*};
use iced_x86::{Code, Mnemonic::*};

pub(super) fn lift(l: &Lifter) -> Option<()> {
    let half = |index| Lane::int(W64, index);
    match l.instruction.mnemonic() {
        Movaps | Movapd | Movups | Movupd | Movdqa | Movdqu | Lddqu | Movntps | Movntpd
        | Movntdq | Movntdqa | Movntq | Movd | Movq2dq | Movdq2q => l.write_vector(0, l.vector(1)),
        Movq => l.write_vector(0, l.zero_vector().with_lane(half(0), l.vector(1).lane(half(0)))),
        Movss => move_scalar(l, W32),
        Movsd if l.instruction.code() != Code::Movsd_m32_m32 => move_scalar(l, W64),
        Movlps | Movlpd => move_half(l, half(0)),
        Movhps | Movhpd => move_half(l, half(1)),
        Pextrb => extract(l, W8),
        Pextrw => extract(l, W16),
        Pextrd | Extractps => extract(l, W32),
        Pextrq => extract(l, W64),
        Pinsrb => insert(l, W8),
        Pinsrw => insert(l, W16),
        Pinsrd => insert(l, W32),
        Pinsrq => insert(l, W64),
        Pmovmskb => gather_signs(l, I8x16Bitmask),
        Movmskps => gather_signs(l, I32x4Bitmask),
        Movmskpd => gather_signs(l, I64x2Bitmask),
        Pmovsxbw => extend(l, &SIGNED[0..1]),
        Pmovsxbd => extend(l, &SIGNED[0..2]),
        Pmovsxbq => extend(l, &SIGNED[0..3]),
        Pmovsxwd => extend(l, &SIGNED[1..2]),
        Pmovsxwq => extend(l, &SIGNED[1..3]),
        Pmovsxdq => extend(l, &SIGNED[2..3]),
        Pmovzxbw => extend(l, &UNSIGNED[0..1]),
        Pmovzxbd => extend(l, &UNSIGNED[0..2]),
        Pmovzxbq => extend(l, &UNSIGNED[0..3]),
        Pmovzxwd => extend(l, &UNSIGNED[1..2]),
        Pmovzxwq => extend(l, &UNSIGNED[1..3]),
        Pmovzxdq => extend(l, &UNSIGNED[2..3]),
        Stmxcsr => l.write(0, l.get(Var::MXCSR).truncate(W32)),
        Emms => l.reset_x87_stack(0),
        _ => return None,
    }
    Some(())
}

/// Each step doubles the width of the lanes.
const SIGNED: [UnaryOp; 3] = [I16x8ExtendLowI8x16S, I32x4ExtendLowI16x8S, I64x2ExtendLowI32x4S];
const UNSIGNED: [UnaryOp; 3] = [I16x8ExtendLowI8x16U, I32x4ExtendLowI16x8U, I64x2ExtendLowI32x4U];

fn extend(l: &Lifter, steps: &[UnaryOp]) {
    l.write_vector(0, steps.iter().fold(l.vector(1), |vector, &step| vector.unary(step)));
}

/// Between registers the upper lanes stay; a load clears them.
fn move_scalar(l: &Lifter, width: Width) {
    if l.is_memory(0) || l.is_memory(1) {
        l.write_vector(0, l.vector(1));
    } else {
        let low = Lane::low_float(width);
        l.combine(|a, b| a.with_lane(low, b.lane(low)));
    }
}

fn move_half(l: &Lifter, half: Lane) {
    if l.is_memory(0) {
        l.write(0, l.vector(1).lane(half));
    } else {
        l.write_vector(0, l.vector(0).with_lane(half, l.read(1)));
    }
}

/// The lane that the immediate picks in a vector operand.
fn chosen_lane(l: &Lifter, operand: u32, width: Width) -> Lane {
    Lane::int(width, l.imm8() % (l.width(operand) as u8 / width as u8))
}

fn extract(l: &Lifter, width: Width) {
    l.write(0, l.vector(1).lane(chosen_lane(l, 1, width)));
}

fn insert(l: &Lifter, width: Width) {
    l.write_vector(0, l.vector(0).with_lane(chosen_lane(l, 0, width), l.read(1).truncate(width)));
}

fn gather_signs(l: &Lifter, op: UnaryOp) {
    l.write(0, l.vector(1).unary(op));
}
