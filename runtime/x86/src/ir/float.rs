//! Makes float operators follow a [`FloatMode`], so that the lifter need not know about it.

use super::{BinaryOp, BinaryOp::*, Builder, Lane, Op, Type, UnaryOp, UnaryOp::*, Val};
use crate::Width::{self, *};
use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use std::cmp::Ordering;

impl Builder {
    pub(super) fn unary<'b>(&'b self, op: UnaryOp, a: Val<'b>) -> Val<'b> {
        let (operand, result) = op.floats();
        let a = self.flush_if(self.mode.flushes_operands(), operand, a);
        self.finish_float(Op::Unary(op, a.id), op.result_type(), result)
    }

    pub(super) fn binary<'b>(&'b self, op: BinaryOp, a: Val<'b>, b: Val<'b>) -> Val<'b> {
        let (operand, result) = op.floats();
        let [a, b] = [a, b].map(|x| self.flush_if(self.mode.flushes_operands(), operand, x));
        let only_chooses = matches!(op, F32x4PMin | F32x4PMax | F64x2PMin | F64x2PMax);
        self.finish_float(
            Op::Binary(op, a.id, b.id),
            op.result_type(),
            result.filter(|_| !only_chooses),
        )
    }

    fn finish_float(&self, op: Op, ty: Type, float: Option<Width>) -> Val<'_> {
        let result = match (op, float, self.mode.rounding()) {
            (_, None, _) => return self.pure(op, ty),
            (Op::Unary(op, a), _, rounding @ 1..) => {
                self.pure(Op::RoundedUnary(op, a, rounding), ty)
            }
            (Op::Binary(op, a, b), _, rounding @ 1..) => {
                self.pure(Op::RoundedBinary(op, a, b, rounding), ty)
            }
            _ => self.pure(op, ty),
        };
        self.flush_if(self.mode.flushes_results(), float, result)
    }

    fn flush_if<'b>(&'b self, wanted: bool, float: Option<Width>, value: Val<'b>) -> Val<'b> {
        match float {
            Some(width) if wanted => self.flush(width, value),
            _ => value,
        }
    }

    /// Turns denormals into zeros of the same sign, in a float or in each lane of a vector.
    pub fn flush<'b>(&'b self, width: Width, value: Val<'b>) -> Val<'b> {
        if value.ty() != Type::V128 {
            let low = Lane::low_float(width);
            return self.flush(width, self.constant(Type::V128, 0).with_lane(low, value)).lane(low);
        }
        let (exponent, equal) = match width {
            W32 => (f32::INFINITY.to_bits().into(), I32x4Eq),
            _ => (f64::INFINITY.to_bits(), I64x2Eq),
        };
        let denormal = (value & self.splat(width, exponent)).binary(equal, self.splat(width, 0));
        value.binary(V128AndNot, denormal & self.splat(width, (width.mask() >> 1) as u64))
    }
}

/// x86's rounding modes, in the order of their encoding.
pub(crate) const ROUNDINGS: [Round; 4] =
    [Round::NearestTiesToEven, Round::TowardNegative, Round::TowardPositive, Round::TowardZero];

impl UnaryOp {
    pub fn evaluate_rounded(self, a: u128, rounding: u8) -> u128 {
        let (nearest, round) = (self.evaluate(a), ROUNDINGS[usize::from(rounding)]);
        let lane = |width, index| Lane::int(width, index).extract(a);
        let demote = |index| Double::from_bits(lane(W64, index)).convert_r(round, &mut false).value;
        let convert = |integer: i128| Single::from_i128_r(integer, round).value;
        match self {
            F32Sqrt | F32x4Sqrt => {
                redo(nearest, |at, root: Single| square_root(lane(W32, at), root, round))
            }
            F64Sqrt | F64x2Sqrt => {
                redo(nearest, |at, root: Double| square_root(lane(W64, at), root, round))
            }
            F32DemoteF64 | F32x4DemoteF64x2Zero => {
                redo(nearest, |at, zero: Single| if at < 2 { demote(at) } else { zero })
            }
            F32ConvertI32S | F32x4ConvertI32x4S => {
                redo(nearest, |at, _| convert((lane(W32, at) as i32).into()))
            }
            F32ConvertI64S => convert((a as i64).into()).to_bits(),
            F64ConvertI64S => Double::from_i128_r((a as i64).into(), round).value.to_bits(),
            _ => nearest,
        }
    }
}

impl BinaryOp {
    pub fn evaluate_rounded(self, a: u128, b: u128, rounding: u8) -> u128 {
        match self.floats().0 {
            Some(W32) => self.arithmetic::<Single>(a, b, rounding),
            _ => self.arithmetic::<Double>(a, b, rounding),
        }
    }

    fn arithmetic<F: Float>(self, a: u128, b: u128, rounding: u8) -> u128 {
        let operation = match self {
            F32Add | F64Add | F32x4Add | F64x2Add => F::add_r,
            F32Sub | F64Sub | F32x4Sub | F64x2Sub => F::sub_r,
            F32Mul | F64Mul | F32x4Mul | F64x2Mul => F::mul_r,
            _ => F::div_r,
        };
        let all = redo(self.evaluate(a, b), |at, _| {
            let [a, b] = [a, b].map(|vector| F::from_bits(lane_of::<F>(at).extract(vector)));
            operation(a, b, ROUNDINGS[usize::from(rounding)]).value
        });
        if self.result_type() == Type::V128 { all } else { lane_of::<F>(0).extract(all) }
    }
}

fn lane_of<F: Float>(index: u8) -> Lane {
    Lane::int(Width::from_bytes(F::BITS / 8), index)
}

/// Computes each lane of a result again, given its index and how it was rounded to nearest. A NaN
/// stays, since it is the same in every mode.
fn redo<F: Float>(nearest: u128, compute: impl Fn(u8, F) -> F) -> u128 {
    (0..(128 / F::BITS) as u8).fold(nearest, |vector, index| {
        match F::from_bits(lane_of::<F>(index).extract(vector)) {
            old if old.is_nan() => vector,
            old => lane_of::<F>(index).replace(vector, compute(index, old).to_bits()),
        }
    })
}

/// Steps the nearest root to the other side of the exact one, if that is where the mode wants it.
fn square_root<F: FloatConvert<Quad>>(radicand: u128, nearest: F, round: Round) -> F {
    let [radicand, root] = [F::from_bits(radicand), nearest].map(|x| x.convert(&mut false).value);
    match ((root * root).value.partial_cmp(&radicand), round) {
        (Some(Ordering::Less), Round::TowardPositive) => nearest.next_up().value,
        (Some(Ordering::Greater), Round::TowardNegative | Round::TowardZero) => {
            nearest.next_down().value
        }
        _ => nearest,
    }
}
