//! One operation of the x87 or of one SSE lane: its special cases, its rounding and its exceptions.

use super::real::shift_sticky;
use super::{Class, Float, Format, Real};
use std::cmp::Ordering;

/// The exceptions, as the x87 status word and MXCSR both number them.
pub(crate) mod exception {
    pub const INVALID: u8 = 1;
    pub const DENORMAL: u8 = 2;
    pub const ZERO_DIVIDE: u8 = 4;
    pub const OVERFLOW: u8 = 8;
    pub const UNDERFLOW: u8 = 0x10;
    pub const INEXACT: u8 = 0x20;
    pub const ALL: u8 = 0x3f;
    /// Those that are found before anything is computed.
    pub const OF_OPERANDS: u8 = INVALID | DENORMAL | ZERO_DIVIDE;
}
use exception::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Rounding {
    #[default]
    Nearest,
    Down,
    Up,
    TowardZero,
}

impl Rounding {
    /// From the low two bits.
    pub fn decode(bits: u8) -> Rounding {
        [Self::Nearest, Self::Down, Self::Up, Self::TowardZero][usize::from(bits & 3)]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Unit {
    pub rounding: Rounding,
    /// Of two NaNs the x87 passes on the larger, and SSE the first.
    pub is_x87: bool,
    pub flushes_results: bool,
    /// The exceptions that trap. Underflow is then raised even for an exact result.
    pub unmasked: u8,
    pub raised: u8,
    /// Whether the result grew in magnitude when it was rounded.
    pub rounded_up: bool,
}

impl Unit {
    pub fn rounding(rounding: Rounding) -> Unit {
        Unit { rounding, ..Unit::default() }
    }

    /// This and division by zero come before a denormal operand, and hide it.
    pub fn invalid(&mut self) -> Float {
        self.raised = self.raised & !DENORMAL | INVALID;
        Float::INDEFINITE
    }

    pub fn divided_by_zero(&mut self, negative: bool) -> Float {
        self.raised = self.raised & !DENORMAL | ZERO_DIVIDE;
        Float::infinity(negative)
    }

    /// Gives the result if an operand is not a number, and otherwise notes any denormal.
    pub fn screen(&mut self, operands: &[Float]) -> Option<Float> {
        let any = |class| operands.iter().any(|operand| operand.class == class);
        if any(Class::Unsupported) {
            return Some(self.invalid());
        }
        let mut nans = operands.iter().filter(|operand| operand.is_nan());
        let nan = match self.is_x87 {
            true => nans.max_by_key(|nan| (nan.real.significand, !nan.is_negative())),
            false => nans.next(),
        };
        if any(Class::Signaling) {
            self.raised |= INVALID;
        } else if any(Class::Denormal) && nan.is_none() {
            self.raised |= DENORMAL;
        }
        nan.map(|nan| nan.quieted())
    }

    pub fn apply(&mut self, operator: Operator, a: Float, b: Float) -> Float {
        self.screen(&[a, b]).unwrap_or_else(|| match operator {
            Operator::Add => self.add(a, b),
            Operator::Subtract => self.add(a, b.with_sign(!b.is_negative())),
            Operator::Multiply => self.multiply(a, b),
            Operator::Divide => self.divide(a, b),
        })
    }

    fn add(&mut self, a: Float, b: Float) -> Float {
        let cancels = a.is_negative() != b.is_negative();
        match (a.is_infinite(), b.is_infinite(), a.real + b.real) {
            (true, true, _) if cancels => self.invalid(),
            (true, ..) => a,
            (_, true, _) => b,
            (.., sum) if sum.is_zero() && cancels => {
                sum.with_sign(self.rounding == Rounding::Down).into()
            }
            (.., sum) => sum.into(),
        }
    }

    pub fn multiply(&mut self, a: Float, b: Float) -> Float {
        match (a.is_infinite() || b.is_infinite(), a.is_zero() || b.is_zero()) {
            (true, true) => self.invalid(),
            (true, false) => Float::infinity(a.is_negative() != b.is_negative()),
            (false, _) => (a.real * b.real).into(),
        }
    }

    fn divide(&mut self, a: Float, b: Float) -> Float {
        let negative = a.is_negative() != b.is_negative();
        match (a.class, b.class) {
            (Class::Infinite, Class::Infinite) | (Class::Zero, Class::Zero) => self.invalid(),
            (Class::Infinite, _) => Float::infinity(negative),
            (_, Class::Infinite) => Real::ZERO.with_sign(negative).into(),
            (_, Class::Zero) => self.divided_by_zero(negative),
            _ => (a.real / b.real).into(),
        }
    }

    pub fn square_root(&mut self, x: Float) -> Float {
        self.screen(&[x]).unwrap_or_else(|| match x.class {
            Class::Zero => x,
            _ if x.is_negative() => self.invalid(),
            Class::Infinite => x,
            _ => x.real.square_root().into(),
        })
    }

    /// A comparison that `signals` is invalid even for a quiet NaN.
    pub fn compare(&mut self, a: Float, b: Float, signals: bool) -> Option<Ordering> {
        if self.screen(&[a, b]).is_some() {
            self.raised |= if signals { INVALID } else { 0 };
            return None;
        }
        let magnitude = a.real.compare_magnitude(b.real);
        Some(match (a.is_negative(), b.is_negative()) {
            _ if a.is_zero() && b.is_zero() => Ordering::Equal,
            (false, false) => magnitude,
            (true, true) => magnitude.reverse(),
            (a, b) => b.cmp(&a),
        })
    }

    /// A change of format, as far as it happens before packing.
    pub fn convert(&mut self, x: Float) -> Float {
        self.screen(&[x]).unwrap_or(x)
    }

    pub fn round_to_whole(&mut self, x: Float) -> Float {
        self.screen(&[x]).unwrap_or_else(|| match x.real.exponent {
            63.. => x,
            _ => Real::new(x.is_negative(), self.round(x.real, 0), 0).into(),
        })
    }

    /// The nearby integer, if it is within `range`. If not, the operation is invalid.
    pub fn integer(&mut self, x: Float, range: std::ops::RangeInclusive<i128>) -> Option<i128> {
        let before = *self;
        let is_small = matches!(x.class, Class::Zero | Class::Denormal | Class::Normal)
            && x.real.exponent < 64;
        let magnitude = is_small.then(|| self.round(x.real, 0) as i128);
        let integer = magnitude.map(|it| if x.is_negative() { -it } else { it });
        integer.filter(|integer| range.contains(integer)).or_else(|| {
            *self = Unit { raised: before.raised | INVALID, ..before };
            None
        })
    }

    /// The bits of a signed integer; the most negative one if there is none.
    pub fn signed_integer(&mut self, x: Float, bits: usize) -> u128 {
        let limit = 1 << (bits - 1);
        self.integer(x, -limit..=limit - 1).unwrap_or(limit) as u128
    }

    /// Rounds a result, and gives its bits.
    pub fn pack(&mut self, x: Float, format: Format) -> u128 {
        if !matches!(x.class, Class::Normal | Class::Denormal) {
            return format.encode(x);
        }
        let Real { negative, exponent, .. } = x.real;
        let (least, precision) = (format.least_exponent(), format.precision);
        let mut trial = Unit::rounding(self.rounding);
        // x86 looks for underflow after rounding as if the exponent had no limit.
        let is_tiny = exponent < least
            && exponent + ((trial.round(x.real, exponent + 1 - precision) >> precision) as i32)
                < least;
        if is_tiny && self.flushes_results && self.unmasked & UNDERFLOW == 0 {
            self.raised |= UNDERFLOW | INEXACT;
            return format.encode(Real::ZERO.with_sign(negative).into());
        }
        let scale = exponent.max(least) + 1 - precision;
        let rounded = Real::new(negative, self.round(x.real, scale), scale);
        if is_tiny && (self.raised & INEXACT | self.unmasked & UNDERFLOW) != 0 {
            self.raised |= UNDERFLOW;
        }
        let fits = rounded.exponent <= format.greatest_exponent();
        format.encode(if fits { rounded.into() } else { self.overflow(negative, format) })
    }

    fn overflow(&mut self, negative: bool, format: Format) -> Float {
        self.raised |= OVERFLOW | INEXACT;
        self.rounded_up = self.rounding == Rounding::Nearest || self.rounds_away(negative);
        if self.rounded_up {
            return Float::infinity(negative);
        }
        let scale = format.greatest_exponent() + 1 - format.precision;
        Real::new(negative, (1 << format.precision) - 1, scale).into()
    }

    fn rounds_away(&self, negative: bool) -> bool {
        self.rounding == if negative { Rounding::Down } else { Rounding::Up }
    }

    /// The magnitude as a whole multiple of two to the power of `scale`. It has at most 65 bits.
    fn round(&mut self, real: Real, scale: i32) -> u128 {
        let quarters = shift_sticky(real.significand, (125 + scale - real.exponent) as u32);
        let (whole, fraction) = (quarters >> 2, quarters & 3);
        let is_up = match self.rounding {
            Rounding::Nearest => fraction + (whole & 1) > 2,
            _ => fraction != 0 && self.rounds_away(real.negative),
        };
        self.raised |= if fraction == 0 { 0 } else { INEXACT };
        self.rounded_up |= is_up;
        whole + u128::from(is_up)
    }
}
