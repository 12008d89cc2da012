//! Packed integer arithmetic and logic, in SSE and MMX.

use super::Lifter;
use crate::Width::{self, *};
use crate::ir::{BinaryOp, BinaryOp::*, Lane, UnaryOp::*, Val};
use iced_x86::Mnemonic::{self, *};

/// The instructions that are one wasm operator.
fn same_in_wasm(mnemonic: Mnemonic) -> Option<BinaryOp> {
    Some(match mnemonic {
        Pand | Andps | Andpd => V128And,
        Por | Orps | Orpd => V128Or,
        Pxor | Xorps | Xorpd => V128Xor,
        Paddb => I8x16Add,
        Paddw => I16x8Add,
        Paddd => I32x4Add,
        Paddq => I64x2Add,
        Psubb => I8x16Sub,
        Psubw => I16x8Sub,
        Psubd => I32x4Sub,
        Psubq => I64x2Sub,
        Paddsb => I8x16AddSatS,
        Paddsw => I16x8AddSatS,
        Paddusb => I8x16AddSatU,
        Paddusw => I16x8AddSatU,
        Psubsb => I8x16SubSatS,
        Psubsw => I16x8SubSatS,
        Psubusb => I8x16SubSatU,
        Psubusw => I16x8SubSatU,
        Pmullw => I16x8Mul,
        Pmulld => I32x4Mul,
        Pmaddwd => I32x4DotI16x8S,
        Pavgb => I8x16AvgrU,
        Pavgw => I16x8AvgrU,
        Pminsb => I8x16MinS,
        Pminsw => I16x8MinS,
        Pminsd => I32x4MinS,
        Pminub => I8x16MinU,
        Pminuw => I16x8MinU,
        Pminud => I32x4MinU,
        Pmaxsb => I8x16MaxS,
        Pmaxsw => I16x8MaxS,
        Pmaxsd => I32x4MaxS,
        Pmaxub => I8x16MaxU,
        Pmaxuw => I16x8MaxU,
        Pmaxud => I32x4MaxU,
        Pcmpeqb => I8x16Eq,
        Pcmpeqw => I16x8Eq,
        Pcmpeqd => I32x4Eq,
        Pcmpeqq => I64x2Eq,
        Pcmpgtb => I8x16GtS,
        Pcmpgtw => I16x8GtS,
        Pcmpgtd => I32x4GtS,
        Pcmpgtq => I64x2GtS,
        _ => return None,
    })
}

pub(super) fn lift(l: &Lifter) -> Option<()> {
    match l.instruction.mnemonic() {
        Pxor | Xorps | Xorpd if l.same_register() => l.write_vector(0, l.zero_vector()),
        Pandn | Andnps | Andnpd => l.combine(|a, b| b.binary(V128AndNot, a)),
        Ptest => {
            let (a, b) = (l.vector(0), l.vector(1));
            let b_within_a = b.binary(V128AndNot, a).unary(V128AnyTrue).is_zero();
            l.set_only_zero_and_carry((a & b).unary(V128AnyTrue), b_within_a);
        }
        Pabsb => l.combine(|_, b| b.unary(I8x16Abs)),
        Pabsw => l.combine(|_, b| b.unary(I16x8Abs)),
        Pabsd => l.combine(|_, b| b.unary(I32x4Abs)),
        Psignb => apply_sign(l, I8x16GtS, I8x16Sub),
        Psignw => apply_sign(l, I16x8GtS, I16x8Sub),
        Psignd => apply_sign(l, I32x4GtS, I32x4Sub),
        Psllw => shift(l, W16, I16x8Shl),
        Pslld => shift(l, W32, I32x4Shl),
        Psllq => shift(l, W64, I64x2Shl),
        Psrlw => shift(l, W16, I16x8ShrU),
        Psrld => shift(l, W32, I32x4ShrU),
        Psrlq => shift(l, W64, I64x2ShrU),
        Psraw => shift_arithmetic(l, W16, I16x8ShrS),
        Psrad => shift_arithmetic(l, W32, I32x4ShrS),
        Phaddw => l.pairwise(W16, I16x8Add),
        Phaddd => l.pairwise(W32, I32x4Add),
        Phaddsw => l.pairwise(W16, I16x8AddSatS),
        Phsubw => l.pairwise(W16, I16x8Sub),
        Phsubd => l.pairwise(W32, I32x4Sub),
        Phsubsw => l.pairwise(W16, I16x8SubSatS),
        Pmuludq => multiply_even_dwords(l, I64x2ExtMulLowI32x4U),
        Pmuldq => multiply_even_dwords(l, I64x2ExtMulLowI32x4S),
        Pmulhw => multiply_high(l, I32x4ExtMulLowI16x8S, |product| product),
        Pmulhuw => multiply_high(l, I32x4ExtMulLowI16x8U, |product| product),
        Pmulhrsw => multiply_high(l, I32x4ExtMulLowI16x8S, |product| {
            product.binary(I32x4Add, l.splat(W32, 0x4000)).binary(I32x4Shl, l.int(W32, 1))
        }),
        Pmaddubsw => l.combine(|a, b| {
            let eight = l.int(W32, 8);
            let signed_even = b.binary(I16x8Shl, eight).binary(I16x8ShrS, eight);
            let even = (a & l.splat(W16, 0xff)).binary(I16x8Mul, signed_even);
            let odd = a.binary(I16x8ShrU, eight).binary(I16x8Mul, b.binary(I16x8ShrS, eight));
            even.binary(I16x8AddSatS, odd)
        }),
        Psadbw => l.combine(|a, b| {
            let distances = a.binary(I8x16SubSatU, b) | b.binary(I8x16SubSatU, a);
            let fours = distances.unary(I16x8ExtAddPairwiseI8x16U).unary(I32x4ExtAddPairwiseI16x8U);
            fours.binary(I32x4Add, fours.binary(I64x2ShrU, l.int(W32, 32))) & l.splat(W64, 0xffff)
        }),
        mnemonic => {
            let op = same_in_wasm(mnemonic)?;
            l.combine(|a, b| a.binary(op, b));
        }
    }
    Some(())
}

fn apply_sign(l: &Lifter, greater: BinaryOp, subtract: BinaryOp) {
    l.combine(|a, b| {
        let zero = l.zero_vector();
        a & b.binary(greater, zero) | zero.binary(subtract, a) & zero.binary(greater, b)
    });
}

/// The count of a packed shift, and whether it is less than the lanes' width. wasm would wrap it.
fn shift_count<'b>(l: &Lifter<'b>, width: Width) -> (Val<'b>, Val<'b>) {
    let count = if l.width(1) == W8 { l.read(1) } else { l.vector(1).lane(Lane::int(W64, 0)) };
    (count.truncate(W32), count.lt_u(width.bits()))
}

fn shift(l: &Lifter, width: Width, op: BinaryOp) {
    let (count, in_range) = shift_count(l, width);
    l.write_vector(0, in_range.select(l.vector(0).binary(op, count), 0));
}

fn shift_arithmetic(l: &Lifter, width: Width, op: BinaryOp) {
    let (count, in_range) = shift_count(l, width);
    l.write_vector(0, l.vector(0).binary(op, in_range.select(count, width.bits() - 1)));
}

fn multiply_even_dwords<'b>(l: &Lifter<'b>, multiply: BinaryOp) {
    let even = |vector: Val<'b>| vector.shuffle(vector, W32, |i| 2 * i % 4);
    l.combine(|a, b| even(a).binary(multiply, even(b)));
}

/// Multiplies words, and keeps the high word of each product once `adjust` has seen it.
fn multiply_high<'b>(l: &Lifter<'b>, multiply: BinaryOp, adjust: impl Fn(Val<'b>) -> Val<'b>) {
    let upper = |vector: Val<'b>| vector.shuffle(vector, W64, |_| 1);
    l.combine(|a, b| {
        let (low, high) = (a.binary(multiply, b), upper(a).binary(multiply, upper(b)));
        adjust(low).shuffle(adjust(high), W16, |i| 2 * i + 1)
    });
}
