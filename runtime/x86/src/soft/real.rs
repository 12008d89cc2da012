//! Finite numbers with a 128-bit significand and an exponent that never runs out.
//!
//! Whatever an operation drops is ored into the lowest bit. So for operands of up to 64 bits, rounding
//! the result gives what rounding the exact value would.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Real {
    pub negative: bool,
    /// The power of two that the significand's top bit stands for.
    pub exponent: i32,
    /// Zero, or with its top bit set.
    pub significand: u128,
}

/// Far below any other exponent, and safe to add to one.
const ZERO_EXPONENT: i32 = -(1 << 28);

impl Real {
    pub const ZERO: Real = Real::new(false, 0, 0);
    pub const ONE: Real = Real::new(false, 1, 0);

    /// `integer` times two to the power of `scale`.
    pub const fn new(negative: bool, integer: u128, scale: i32) -> Real {
        match integer.leading_zeros() {
            128 => Real { negative, exponent: ZERO_EXPONENT, significand: 0 },
            zeros => Real {
                negative,
                exponent: scale + 127 - zeros as i32,
                significand: integer << zeros,
            },
        }
    }

    pub fn is_zero(self) -> bool {
        self.significand == 0
    }

    pub fn with_sign(self, negative: bool) -> Real {
        Real { negative, ..self }
    }

    pub fn scaled(self, power: i32) -> Real {
        Real::new(self.negative, self.significand, self.exponent - 127 + power)
    }

    /// The top half of the significand, which is all of it for an operand.
    pub fn leading_bits(self) -> u128 {
        self.significand >> 64
    }

    pub fn compare_magnitude(self, other: Real) -> Ordering {
        (self.exponent, self.significand).cmp(&(other.exponent, other.significand))
    }

    /// Of an operand, and to 66 bits.
    pub fn square_root(self) -> Real {
        let radicand = self.leading_bits() << (63 + (self.exponent & 1));
        let root = radicand.isqrt();
        // Two more bits decide the rounding: more than a half, and anything at all.
        let left = radicand - root * root;
        let extended = root << 2 | u128::from(left > root) << 1 | u128::from(left > 0);
        Real::new(self.negative, extended, (self.exponent >> 1) - 65)
    }
}

/// Shifts right, and sets the lowest bit if any that were set fall off.
pub(super) fn shift_sticky(bits: u128, count: u32) -> u128 {
    bits.unbounded_shr(count) | u128::from(bits != 0 && bits.trailing_zeros() < count)
}

impl From<i64> for Real {
    fn from(integer: i64) -> Real {
        Real::new(integer < 0, integer.unsigned_abs().into(), 0)
    }
}

impl Neg for Real {
    type Output = Real;

    fn neg(self) -> Real {
        self.with_sign(!self.negative)
    }
}

impl Add for Real {
    type Output = Real;

    fn add(self, other: Real) -> Real {
        let is_less = self.compare_magnitude(other).is_lt();
        let (large, small) = if is_less { (other, self) } else { (self, other) };
        // One bit of room takes the carry.
        let a = shift_sticky(large.significand, 1);
        let b = shift_sticky(small.significand, 1 + large.exponent.abs_diff(small.exponent));
        let sum = if large.negative == small.negative { a + b } else { a - b };
        Real::new(large.negative, sum, large.exponent - 126)
    }
}

impl Sub for Real {
    type Output = Real;

    fn sub(self, other: Real) -> Real {
        self + -other
    }
}

impl Mul for Real {
    type Output = Real;

    fn mul(self, other: Real) -> Real {
        let (low, high) = self.significand.carrying_mul(other.significand, 0);
        let scale = self.exponent + other.exponent - 126;
        Real::new(self.negative != other.negative, high | u128::from(low != 0), scale)
    }
}

impl Div for Real {
    type Output = Real;

    /// The divisor is not zero.
    fn div(self, other: Real) -> Real {
        // Long division, by digits as wide as the divisor leaves room for.
        let unused = other.significand.trailing_zeros().clamp(1, 64);
        let divisor = other.significand >> unused;
        let (mut quotient, mut left) = (self.significand / divisor, self.significand % divisor);
        let mut scale = self.exponent - other.exponent - unused as i32;
        while left != 0 && quotient.leading_zeros() > 0 {
            let digits = unused.min(quotient.leading_zeros());
            quotient = (quotient << digits) | ((left << digits) / divisor);
            left = (left << digits) % divisor;
            scale -= digits as i32;
        }
        Real::new(self.negative != other.negative, quotient | u128::from(left != 0), scale)
    }
}
