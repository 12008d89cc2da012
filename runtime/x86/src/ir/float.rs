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
        let Some(width) = float else { return self.pure(op, ty) };
        let result = self.rounded(op, ty);
        if !self.mode.flushes_results() {
            return result;
        }
        // x86 flushes what is tiny at full precision. wasm may round that up to the least normal
        // number, but not when it is twice as large.
        match self.doubled(op) {
            Some(twice) => self.flush_where(width, result, self.rounded(twice, ty), 2),
            None => self.flush(width, result),
        }
    }

    fn rounded(&self, op: Op, ty: Type) -> Val<'_> {
        let op = match (op, self.mode.rounding()) {
            (Op::Unary(op, a), rounding @ 1..) => Op::RoundedUnary(op, a, rounding),
            (Op::Binary(op, a, b), rounding @ 1..) => Op::RoundedBinary(op, a, b, rounding),
            _ => op,
        };
        self.pure(op, ty)
    }

    /// The operation with twice the result, if it is one whose tiny results can be inexact.
    fn doubled(&self, op: Op) -> Option<Op> {
        let twice = |add, a| self.pure(Op::Binary(add, a, a), self.type_of(a)).id;
        Some(match op {
            Op::Binary(op @ (F32Mul | F32Div), a, b) => Op::Binary(op, twice(F32Add, a), b),
            Op::Binary(op @ (F64Mul | F64Div), a, b) => Op::Binary(op, twice(F64Add, a), b),
            Op::Binary(op @ (F32x4Mul | F32x4Div), a, b) => Op::Binary(op, twice(F32x4Add, a), b),
            Op::Binary(op @ (F64x2Mul | F64x2Div), a, b) => Op::Binary(op, twice(F64x2Add, a), b),
            Op::Unary(op @ F32DemoteF64, a) => Op::Unary(op, twice(F64Add, a)),
            Op::Unary(op @ F32x4DemoteF64x2Zero, a) => Op::Unary(op, twice(F64x2Add, a)),
            _ => return None,
        })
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
            value
        } else {
            self.flush_where(width, value, value, 1)
        }
    }

    /// Makes zeros of the floats whose `witness` has a biased exponent below `limit`, a power of two.
    fn flush_where<'b>(
        &'b self,
        width: Width,
        value: Val<'b>,
        witness: Val<'b>,
        limit: u64,
    ) -> Val<'b> {
        let flushed = if value.ty() == Type::V128 {
            let (exponent, equal) = match width {
                W32 => (f32::INFINITY.to_bits().into(), I32x4Eq),
                _ => (f64::INFINITY.to_bits(), I64x2Eq),
            };
            let high_bits = witness & self.splat(width, exponent & (exponent * limit));
            let is_tiny = high_bits.binary(equal, self.splat(width, 0));
            value.binary(V128AndNot, is_tiny & self.splat(width, (width.mask() >> 1) as u64))
        } else {
            let low = Lane::low_float(width);
            let vector = |float| self.constant(Type::V128, 0).with_lane(low, float);
            self.flush_where(width, vector(value), vector(witness), limit).lane(low)
        };
        self.note_flushed(width, flushed.id);
        flushed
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
