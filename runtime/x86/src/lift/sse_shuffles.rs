//! Rearranging, blending and packing the lanes of vectors.

use super::Lifter;
use crate::Width::{self, *};
use crate::cpu::Var;
use crate::ir::{BinaryOp, BinaryOp::*, Lane};
use iced_x86::Mnemonic::*;

pub(super) fn lift(l: &Lifter) -> Option<()> {
    let field = |index: u8| l.imm8() >> (2 * (index % 4)) & 3;
    match l.instruction.mnemonic() {
        Pshufd => permute(l, W32, field),
        Pshuflw | Pshufw => permute(l, W16, |i| if i < 4 { field(i) } else { i }),
        Pshufhw => permute(l, W16, |i| if i < 4 { i } else { 4 + field(i) }),
        Movddup => permute(l, W64, |_| 0),
        Movsldup => permute(l, W32, |i| i & !1),
        Movshdup => permute(l, W32, |i| i | 1),
        Shufps => mix(l, W32, |i| field(i) + i / 2 * 4),
        Shufpd => mix(l, W64, |i| (l.imm8() >> i & 1) + i * 2),
        Movlhps => mix(l, W64, |i| [0, 2][usize::from(i)]),
        Movhlps => mix(l, W64, |i| [3, 1][usize::from(i)]),
        Punpcklbw => interleave(l, W8, 0),
        Punpcklwd => interleave(l, W16, 0),
        Punpckldq | Unpcklps => interleave(l, W32, 0),
        Punpcklqdq | Unpcklpd => interleave(l, W64, 0),
        Punpckhbw => interleave(l, W8, 1),
        Punpckhwd => interleave(l, W16, 1),
        Punpckhdq | Unpckhps => interleave(l, W32, 1),
        Punpckhqdq | Unpckhpd => interleave(l, W64, 1),
        Pblendw => blend(l, W16),
        Blendps => blend(l, W32),
        Blendpd => blend(l, W64),
        Pblendvb => blend_by_sign(l, I8x16GtS),
        Blendvps => blend_by_sign(l, I32x4GtS),
        Blendvpd => blend_by_sign(l, I64x2GtS),
        Packsswb => pack(l, I8x16NarrowI16x8S),
        Packuswb => pack(l, I8x16NarrowI16x8U),
        Packssdw => pack(l, I16x8NarrowI32x4S),
        Packusdw => pack(l, I16x8NarrowI32x4U),
        Pshufb => {
            let index_bits = l.splat(W8, 0x80 | (l.width(0) as u64 - 1));
            l.combine(|a, b| a.binary(I8x16Swizzle, b & index_bits));
        }
        Pslldq => {
            let first = 16 - l.imm8().min(16);
            l.write_vector(0, l.zero_vector().shuffle(l.vector(0), W8, |i| first + i));
        }
        Psrldq => {
            let first = l.imm8().min(16);
            l.write_vector(0, l.vector(0).shuffle(l.zero_vector(), W8, |i| first + i));
        }
        Palignr => align(l),
        Insertps => insert_single(l),
        _ => return None,
    }
    Some(())
}

/// Picks lanes of the source.
fn permute(l: &Lifter, width: Width, pick: impl Fn(u8) -> u8) {
    let source = l.vector(1);
    l.write_vector(0, source.shuffle(source, width, pick));
}

/// Picks lanes of the destination and, counting on, of the source.
fn mix(l: &Lifter, width: Width, pick: impl Fn(u8) -> u8) {
    l.combine(|a, b| a.shuffle(b, width, pick));
}

fn interleave(l: &Lifter, width: Width, half: u8) {
    let (first, source) = (half * l.lanes(width) / 2, 16 / width as u8);
    mix(l, width, |i| first + i / 2 + i % 2 * source);
}

fn blend(l: &Lifter, width: Width) {
    mix(l, width, |i| i + (l.imm8() >> i & 1) * l.lanes(width));
}

fn blend_by_sign(l: &Lifter, greater: BinaryOp) {
    l.combine(|a, b| l.zero_vector().binary(greater, l.get(Var::xmm(0))).blend(b, a));
}

fn pack(l: &Lifter, narrow: BinaryOp) {
    l.combine(|a, b| match l.width(0) {
        W128 => a.binary(narrow, b),
        _ => a.shuffle(b, W64, |i| 2 * i).binary(narrow, b),
    });
}

fn align(l: &Lifter) {
    l.combine(|a, b| {
        let zero = l.zero_vector();
        let (low, high) = match l.width(0) {
            W128 => (b, a),
            _ => (b.shuffle(a, W64, |i| 2 * i), zero),
        };
        match l.imm8() {
            first @ 0..16 => low.shuffle(high, W8, |i| first + i),
            first => high.shuffle(zero, W8, |i| (first - 16).min(16) + i),
        }
    });
}

fn insert_single(l: &Lifter) {
    let from = if l.is_memory(1) { 0 } else { l.imm8() >> 6 };
    l.combine(|a, b| {
        let inserted = a.with_lane(Lane::int(W32, l.imm8() >> 4), b.lane(Lane::int(W32, from)));
        inserted.shuffle(l.zero_vector(), W32, |i| i + (l.imm8() >> i & 1) * 4)
    });
}

impl Lifter<'_> {
    /// Combines neighbouring lanes: the destination's pairs, then the source's.
    pub(super) fn pairwise(&self, width: Width, op: BinaryOp) {
        self.combine(|a, b| {
            let a = if self.width(0) == W128 { a } else { a.shuffle(b, W64, |i| 2 * i) };
            a.shuffle(b, width, |i| 2 * i).binary(op, a.shuffle(b, width, |i| 2 * i + 1))
        });
    }
}
