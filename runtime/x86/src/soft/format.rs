//! The single, double and extended formats, and the values that they hold.

use super::Real;
use super::real::shift_sticky;
use crate::Width;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Zero,
    Denormal,
    Normal,
    Infinite,
    Quiet,
    Signaling,
    /// An extended encoding that only the 8087 and 287 gave a meaning to.
    Unsupported,
}

/// A value of any format. A NaN keeps its payload in the significand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Float {
    pub class: Class,
    pub real: Real,
}

const INTEGER_BIT: u128 = 1 << 127;
const QUIET_BIT: u128 = 1 << 126;

impl Float {
    /// The NaN that an invalid operation gives.
    pub const INDEFINITE: Float = Float::infinity(true).quieted();

    pub const fn infinity(negative: bool) -> Float {
        Float { class: Class::Infinite, real: Real::new(negative, 1, 1 << 28) }
    }

    pub const fn quieted(mut self) -> Float {
        self.real.significand |= QUIET_BIT;
        Float { class: Class::Quiet, ..self }
    }

    pub fn with_sign(self, negative: bool) -> Float {
        Float { real: self.real.with_sign(negative), ..self }
    }

    pub fn is_negative(self) -> bool {
        self.real.negative
    }

    pub fn is_zero(self) -> bool {
        self.class == Class::Zero
    }

    pub fn is_infinite(self) -> bool {
        self.class == Class::Infinite
    }

    pub fn is_nan(self) -> bool {
        matches!(self.class, Class::Quiet | Class::Signaling)
    }
}

impl From<Real> for Float {
    fn from(real: Real) -> Float {
        Float { class: if real.is_zero() { Class::Zero } else { Class::Normal }, real }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    /// How many bits of a result are kept.
    pub precision: i32,
    exponent_bits: u32,
    significand_bits: u32,
}

impl Format {
    pub const SINGLE: Format = Format { precision: 24, exponent_bits: 8, significand_bits: 23 };
    pub const DOUBLE: Format = Format { precision: 53, exponent_bits: 11, significand_bits: 52 };
    pub const EXTENDED: Format = Format { precision: 64, exponent_bits: 15, significand_bits: 64 };

    pub fn of(width: Width) -> Format {
        if width == Width::W32 { Format::SINGLE } else { Format::DOUBLE }
    }

    pub fn with_precision(self, precision: i32) -> Format {
        Format { precision, ..self }
    }

    pub fn greatest_exponent(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    pub fn least_exponent(self) -> i32 {
        1 - self.greatest_exponent()
    }

    /// One for the formats that do not store the bit before the point.
    fn hidden_bits(self) -> u32 {
        u32::from(self.significand_bits < 64)
    }

    /// Ignores any bits above the format's own.
    pub fn unpack(self, bits: u128) -> Float {
        let all_ones = (1 << self.exponent_bits) - 1;
        let negative = bits >> (self.significand_bits + self.exponent_bits) & 1 != 0;
        let biased = (bits >> self.significand_bits) as i32 & all_ones;
        let hidden = if biased == 0 { 0 } else { u128::from(self.hidden_bits()) << 127 };
        let significand = bits << (128 - self.significand_bits) >> self.hidden_bits() | hidden;
        let class = match significand {
            0 if biased == 0 => Class::Zero,
            _ if biased == 0 => Class::Denormal,
            ..INTEGER_BIT => Class::Unsupported,
            _ if biased != all_ones => Class::Normal,
            INTEGER_BIT => return Float::infinity(negative),
            _ if significand & QUIET_BIT != 0 => Class::Quiet,
            _ => Class::Signaling,
        };
        let exponent = biased.max(1) - self.greatest_exponent();
        Float { class, real: Real::new(negative, significand, exponent - 127) }
    }

    /// A number must already be rounded to fit. A NaN loses the end of its payload.
    pub fn encode(self, float: Float) -> u128 {
        let Real { negative, exponent, significand } = float.real;
        let (biased, significand) = match self.least_exponent() - exponent {
            _ if float.is_nan() || float.is_infinite() => {
                ((1 << self.exponent_bits) - 1, significand)
            }
            below @ 1.. => (0, shift_sticky(significand, below as u32)),
            _ => (exponent + self.greatest_exponent(), significand),
        };
        (u128::from(negative) << self.exponent_bits | biased as u128) << self.significand_bits
            | significand << self.hidden_bits() >> (128 - self.significand_bits)
    }
}
