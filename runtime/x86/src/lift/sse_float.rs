//! SSE floating-point arithmetic and comparison.

use super::Lifter;
use crate::Width::{self, *};
use crate::ir::{BinaryOp, BinaryOp::*, Lane, UnaryOp, UnaryOp::*, Val};
use iced_x86::{Code, Mnemonic::*};

pub(super) fn lift(l: &Lifter) -> Option<()> {
    let packed = |op| l.combine(|a, b| a.binary(op, b));
    match l.instruction.mnemonic() {
        Addps => packed(F32x4Add),
        Addpd => packed(F64x2Add),
        Subps => packed(F32x4Sub),
        Subpd => packed(F64x2Sub),
        Mulps => packed(F32x4Mul),
        Mulpd => packed(F64x2Mul),
        Divps => packed(F32x4Div),
        Divpd => packed(F64x2Div),
        Addss => scalar(l, W32, |a, b| a.binary(F32Add, b)),
        Addsd => scalar(l, W64, |a, b| a.binary(F64Add, b)),
        Subss => scalar(l, W32, |a, b| a.binary(F32Sub, b)),
        Subsd => scalar(l, W64, |a, b| a.binary(F64Sub, b)),
        Mulss => scalar(l, W32, |a, b| a.binary(F32Mul, b)),
        Mulsd => scalar(l, W64, |a, b| a.binary(F64Mul, b)),
        Divss => scalar(l, W32, |a, b| a.binary(F32Div, b)),
        Divsd => scalar(l, W64, |a, b| a.binary(F64Div, b)),
        Sqrtps => l.combine(|_, b| b.unary(F32x4Sqrt)),
        Sqrtpd => l.combine(|_, b| b.unary(F64x2Sqrt)),
        Sqrtss => scalar(l, W32, |_, b| b.unary(F32Sqrt)),
        Sqrtsd => scalar(l, W64, |_, b| b.unary(F64Sqrt)),
        Rcpps => l.combine(|_, b| reciprocal(l, l.flush(W32, b))),
        Rcpss => low_lane(l, W32, |_, b| reciprocal(l, l.flush(W32, b))),
        Rsqrtps => l.combine(|_, b| reciprocal(l, l.flush(W32, b).unary(F32x4Sqrt))),
        Rsqrtss => low_lane(l, W32, |_, b| reciprocal(l, l.flush(W32, b).unary(F32x4Sqrt))),
        // On a tie or a NaN, x86 takes its second operand and wasm its first.
        Minps => l.combine(|a, b| b.binary(F32x4PMin, a)),
        Minpd => l.combine(|a, b| b.binary(F64x2PMin, a)),
        Maxps => l.combine(|a, b| b.binary(F32x4PMax, a)),
        Maxpd => l.combine(|a, b| b.binary(F64x2PMax, a)),
        Minss => low_lane(l, W32, |a, b| b.binary(F32x4PMin, a)),
        Minsd => low_lane(l, W64, |a, b| b.binary(F64x2PMin, a)),
        Maxss => low_lane(l, W32, |a, b| b.binary(F32x4PMax, a)),
        Maxsd => low_lane(l, W64, |a, b| b.binary(F64x2PMax, a)),
        Cmpps => l.combine(|a, b| compare(l, W32, a, b)),
        Cmppd => l.combine(|a, b| compare(l, W64, a, b)),
        Cmpss => low_lane(l, W32, |a, b| compare(l, W32, a, b)),
        Cmpsd if l.instruction.code() != Code::Cmpsd_m32_m32 => {
            low_lane(l, W64, |a, b| compare(l, W64, a, b));
        }
        Comiss | Ucomiss => l.compare_floats(low_float(l, 0, W32), low_float(l, 1, W32)),
        Comisd | Ucomisd => l.compare_floats(low_float(l, 0, W64), low_float(l, 1, W64)),
        Roundps => l.combine(|_, b| round_as_told(l, W32, b)),
        Roundpd => l.combine(|_, b| round_as_told(l, W64, b)),
        Roundss => low_lane(l, W32, |_, b| round_as_told(l, W32, b)),
        Roundsd => low_lane(l, W64, |_, b| round_as_told(l, W64, b)),
        Haddps => l.pairwise(W32, F32x4Add),
        Haddpd => l.pairwise(W64, F64x2Add),
        Hsubps => l.pairwise(W32, F32x4Sub),
        Hsubpd => l.pairwise(W64, F64x2Sub),
        Addsubps => alternate(l, W32, F32x4Sub, F32x4Add),
        Addsubpd => alternate(l, W64, F64x2Sub, F64x2Add),
        Dpps => dot_product(l, W32, F32x4Mul, F32x4Add),
        Dppd => dot_product(l, W64, F64x2Mul, F64x2Add),
        _ => return None,
    }
    Some(())
}

pub(super) fn low_float<'b>(l: &Lifter<'b>, operand: u32, width: Width) -> Val<'b> {
    l.vector(operand).lane(Lane::low_float(width))
}

/// Combines the operands' lowest floats into the first operand's.
fn scalar<'b>(l: &Lifter<'b>, width: Width, f: impl FnOnce(Val<'b>, Val<'b>) -> Val<'b>) {
    let low = Lane::low_float(width);
    l.combine(|a, b| a.with_lane(low, f(a.lane(low), b.lane(low))));
}

/// A scalar instruction that wasm has only in packed form.
pub(super) fn low_lane<'b>(
    l: &Lifter<'b>,
    width: Width,
    f: impl FnOnce(Val<'b>, Val<'b>) -> Val<'b>,
) {
    let low = Lane::low_float(width);
    l.combine(|a, b| a.with_lane(low, f(a, b).lane(low)));
}

/// Each real processor has its own approximation. Ours is the exact value, on every host.
fn reciprocal<'b>(l: &Lifter<'b>, singles: Val<'b>) -> Val<'b> {
    l.flush(W32, l.splat(W32, 1f32.to_bits().into()).binary(F32x4Div, singles))
}

fn compare<'b>(l: &Lifter<'b>, width: Width, a: Val<'b>, b: Val<'b>) -> Val<'b> {
    let [equal, less, at_most] =
        if width == W32 { [F32x4Eq, F32x4Lt, F32x4Le] } else { [F64x2Eq, F64x2Lt, F64x2Le] };
    let holds = match l.imm8() & 3 {
        0 => a.binary(equal, b),
        1 => a.binary(less, b),
        2 => a.binary(at_most, b),
        _ => !(a.binary(equal, a) & b.binary(equal, b)),
    };
    if l.imm8() & 4 == 0 { holds } else { !holds }
}

/// The operators for x86's four rounding modes.
fn roundings(width: Width) -> [UnaryOp; 4] {
    match width {
        W32 => [F32x4Nearest, F32x4Floor, F32x4Ceil, F32x4Trunc],
        _ => [F64x2Nearest, F64x2Floor, F64x2Ceil, F64x2Trunc],
    }
}

/// Rounds each lane to a whole number, in MXCSR's mode.
pub(super) fn round<'b>(l: &Lifter<'b>, width: Width, vector: Val<'b>) -> Val<'b> {
    vector.unary(roundings(width)[usize::from(l.mode.rounding())])
}

fn round_as_told<'b>(l: &Lifter<'b>, width: Width, vector: Val<'b>) -> Val<'b> {
    match l.imm8() & 7 {
        mode @ 0..4 => vector.unary(roundings(width)[usize::from(mode)]),
        _ => round(l, width, vector),
    }
}

fn alternate(l: &Lifter, width: Width, even: BinaryOp, odd: BinaryOp) {
    let lanes = l.lanes(width);
    l.combine(|a, b| a.binary(even, b).shuffle(a.binary(odd, b), width, |i| i + i % 2 * lanes));
}

fn dot_product<'b>(l: &Lifter<'b>, width: Width, multiply: BinaryOp, add: BinaryOp) {
    let lanes = l.lanes(width);
    let keep = |vector: Val<'b>, mask: u8| {
        l.zero_vector().shuffle(vector, width, |i| i + (mask >> i & 1) * lanes)
    };
    l.combine(|a, b| {
        let mut sum = keep(a.binary(multiply, b), l.imm8() >> 4);
        for distance in 1..=lanes / 2 {
            let partner = |bit| sum.shuffle(sum, width, |i| i & !distance | bit);
            sum = partner(0).binary(add, partner(distance));
        }
        keep(sum, l.imm8())
    });
}
