//! Makes float operators follow a [`FloatMode`], so that the lifter need not know about it.

use super::{BinaryOp, BinaryOp::*, Builder, Lane, Op, Type, UnaryOp, UnaryOp::*, Val};
use crate::Width::{self, *};
use crate::soft::{Float, Format, Operator, Real, Rounding, Unit};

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
        if self.is_flushed(width, value.id) {
            return value;
        }
        let flushed = self.flush_anew(width, value);
        self.note_flushed(width, flushed.id);
        flushed
    }

    fn flush_anew<'b>(&'b self, width: Width, value: Val<'b>) -> Val<'b> {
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

impl UnaryOp {
    pub fn evaluate_rounded(self, a: u128, rounding: u8) -> u128 {
        let float = |width, at| Format::of(width).unpack(Lane::int(width, at).extract(a));
        let integer = |integer: i64| Real::from(integer).into();
        let rounded = |width, lanes, compute: &dyn Fn(&mut Unit, u8) -> Float| {
            by_lanes(width, lanes, rounding, compute)
        };
        match self {
            F32Sqrt => rounded(W32, 1, &|unit, at| unit.square_root(float(W32, at))),
            F64Sqrt => rounded(W64, 1, &|unit, at| unit.square_root(float(W64, at))),
            F32x4Sqrt => rounded(W32, 4, &|unit, at| unit.square_root(float(W32, at))),
            F64x2Sqrt => rounded(W64, 2, &|unit, at| unit.square_root(float(W64, at))),
            F32DemoteF64 => rounded(W32, 1, &|unit, at| unit.convert(float(W64, at))),
            F32x4DemoteF64x2Zero => rounded(W32, 2, &|unit, at| unit.convert(float(W64, at))),
            F32ConvertI32S => rounded(W32, 1, &|_, _| integer((a as i32).into())),
            F32x4ConvertI32x4S => {
                rounded(W32, 4, &|_, at| integer((Lane::int(W32, at).extract(a) as i32).into()))
            }
            F32ConvertI64S => rounded(W32, 1, &|_, _| integer(a as i64)),
            F64ConvertI64S => rounded(W64, 1, &|_, _| integer(a as i64)),
            _ => self.evaluate(a),
        }
    }
}

impl BinaryOp {
    pub fn evaluate_rounded(self, a: u128, b: u128, rounding: u8) -> u128 {
        let operator = match self {
            F32Add | F64Add | F32x4Add | F64x2Add => Operator::Add,
            F32Sub | F64Sub | F32x4Sub | F64x2Sub => Operator::Subtract,
            F32Mul | F64Mul | F32x4Mul | F64x2Mul => Operator::Multiply,
            _ => Operator::Divide,
        };
        let width = self.floats().0.unwrap_or(W64);
        let lanes = if self.result_type() == Type::V128 { 16 / width as u8 } else { 1 };
        by_lanes(width, lanes, rounding, &|unit, at| {
            let [a, b] =
                [a, b].map(|it| Format::of(width).unpack(Lane::int(width, at).extract(it)));
            unit.apply(operator, a, b)
        })
    }
}

/// A vector whose first lanes are computed from their indices, and then rounded.
fn by_lanes(
    width: Width,
    lanes: u8,
    rounding: u8,
    compute: &dyn Fn(&mut Unit, u8) -> Float,
) -> u128 {
    (0..lanes).fold(0, |vector, at| {
        let unit = &mut Unit::rounding(Rounding::decode(rounding));
        let result = compute(unit, at);
        Lane::int(width, at).replace(vector, unit.pack(result, Format::of(width)))
    })
}
