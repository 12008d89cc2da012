//! Views of a 128-bit register as the Rust type that an operator works on.

use super::Type;
use crate::Width;

pub(super) trait Bits: Copy {
    const TYPE: Type;
    /// The width of the float that it is, or that its lanes are.
    const FLOAT: Option<Width> = None;
    const SIZE: u32 = 8 * size_of::<Self>() as u32;

    fn unpack(bits: u128) -> Self;

    /// The value, zero-extended.
    fn pack(self) -> u128;
}

macro_rules! integers {
    ($($integer:ty as $unsigned:ty: $type:ident),*) => {$(
        impl Bits for $integer {
            const TYPE: Type = Type::$type;

            fn unpack(bits: u128) -> Self {
                bits as Self
            }

            fn pack(self) -> u128 {
                self as $unsigned as u128
            }
        }
    )*};
}
integers!(u8 as u8: I32, i8 as u8: I32, u16 as u16: I32, i16 as u16: I32, u32 as u32: I32);
integers!(i32 as u32: I32, u64 as u64: I64, i64 as u64: I64, u128 as u128: V128);

impl Bits for bool {
    const TYPE: Type = Type::I32;

    fn unpack(bits: u128) -> bool {
        bits != 0
    }

    fn pack(self) -> u128 {
        self.into()
    }
}

impl<T: Bits, const LANES: usize> Bits for [T; LANES] {
    const TYPE: Type = Type::V128;
    const FLOAT: Option<Width> = T::FLOAT;

    fn unpack(bits: u128) -> Self {
        std::array::from_fn(|lane| T::unpack(bits >> (lane as u32 * T::SIZE)))
    }

    fn pack(self) -> u128 {
        self.iter().rev().fold(0, |bits, lane| bits << T::SIZE | lane.pack())
    }
}

/// A float whose NaNs follow SSE on any host.
pub(super) trait Float: Bits {
    /// The result of an operation on `inputs`: the first NaN among them, made quiet, or else `self`,
    /// with an invalid operation giving the negative default NaN.
    fn of<const N: usize>(self, inputs: [Self; N]) -> Self;
}

macro_rules! floats {
    ($($float:ty: $type:ident $width:ident),*) => {$(
        impl Bits for $float {
            const TYPE: Type = Type::$type;
            const FLOAT: Option<Width> = Some(Width::$width);

            fn unpack(bits: u128) -> Self {
                Self::from_bits(bits as _)
            }

            fn pack(self) -> u128 {
                self.to_bits().into()
            }
        }

        impl Float for $float {
            fn of<const N: usize>(self, inputs: [Self; N]) -> Self {
                if !self.is_nan() {
                    return self;
                }
                let source = inputs.into_iter().find(|input| input.is_nan());
                let quiet = 1 << (Self::MANTISSA_DIGITS - 2);
                Self::from_bits(source.unwrap_or(Self::NEG_INFINITY).to_bits() | quiet)
            }
        }
    )*};
}
floats!(f32: F32 W32, f64: F64 W64);
