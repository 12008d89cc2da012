//! Conversions between integers and floats.
//!
//! Where wasm saturates, x86 gives the most negative integer, for a NaN and for either overflow.

use super::Lifter;
use super::flags::float_lt;
use super::sse_float::{low_float, round};
use crate::Width::{self, *};
use crate::ir::{BinaryOp::*, Lane, Type, UnaryOp::*, Val};
use iced_x86::Mnemonic::*;

pub(super) fn lift(l: &Lifter) -> Option<()> {
    let source = || l.vector(1);
    let result = |vector| l.write_vector(0, vector);
    let low_result = |width, float| result(l.vector(0).with_lane(Lane::low_float(width), float));
    match l.instruction.mnemonic() {
        Cvtsi2ss => low_result(W32, l.read(1).either(F32ConvertI32S, F32ConvertI64S)),
        Cvtsi2sd => low_result(W64, l.read(1).either(F64ConvertI32S, F64ConvertI64S)),
        Cvtss2sd => low_result(W64, low_float(l, 1, W32).unary(F64PromoteF32)),
        Cvtsd2ss => low_result(W32, low_float(l, 1, W64).unary(F32DemoteF64)),
        Cvttss2si => to_integer(l, W32, source()),
        Cvttsd2si => to_integer(l, W64, source()),
        Cvtss2si => to_integer(l, W32, round(l, W32, source())),
        Cvtsd2si => to_integer(l, W64, round(l, W64, source())),
        Cvtps2pd => result(source().unary(F64x2PromoteLowF32x4)),
        Cvtpd2ps => result(source().unary(F32x4DemoteF64x2Zero)),
        Cvtdq2ps => result(source().unary(F32x4ConvertI32x4S)),
        Cvtdq2pd | Cvtpi2pd => result(source().unary(F64x2ConvertLowI32x4S)),
        Cvtpi2ps => l.combine(|a, b| b.unary(F32x4ConvertI32x4S).shuffle(a, W64, |i| 3 * i)),
        Cvttps2dq | Cvttps2pi => result(singles_to_integers(l, source())),
        Cvtps2dq | Cvtps2pi => result(singles_to_integers(l, round(l, W32, source()))),
        Cvttpd2dq | Cvttpd2pi => result(doubles_to_integers(l, source())),
        Cvtpd2dq | Cvtpd2pi => result(doubles_to_integers(l, round(l, W64, source()))),
        _ => return None,
    }
    Some(())
}

fn to_integer<'b>(l: &Lifter<'b>, from: Width, vector: Val<'b>) {
    let (float, to) = (vector.lane(Lane::low_float(from)), l.width(0));
    let limit = 1u64 << (to.bits() - 1);
    let (truncate, limit_as_float) = match from {
        W32 => (
            if to == W64 { I64TruncSatF32S } else { I32TruncSatF32S },
            l.constant(Type::F32, (limit as f32).to_bits().into()),
        ),
        _ => (
            if to == W64 { I64TruncSatF64S } else { I32TruncSatF64S },
            l.constant(Type::F64, (limit as f64).to_bits().into()),
        ),
    };
    l.write(0, float_lt(float, limit_as_float).select(float.unary(truncate), limit as i64));
}

const LIMIT: u32 = 1 << 31;

fn singles_to_integers<'b>(l: &Lifter<'b>, floats: Val<'b>) -> Val<'b> {
    let fits = floats.binary(F32x4Lt, l.splat(W32, (LIMIT as f32).to_bits().into()));
    fits.blend(floats.unary(I32x4TruncSatF32x4S), l.splat(W32, LIMIT.into()))
}

fn doubles_to_integers<'b>(l: &Lifter<'b>, floats: Val<'b>) -> Val<'b> {
    let limit = f64::from(LIMIT);
    let fits = floats.binary(F64x2Lt, l.splat(W64, limit.to_bits()));
    fits.blend(floats, l.splat(W64, (-limit).to_bits())).unary(I32x4TruncSatF64x2SZero)
}
