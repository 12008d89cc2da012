//! The wasm operators that the IR uses. A row names one, and says what it computes.

use super::Type;
use super::bits::{Bits, Float};
use crate::Width;

macro_rules! operators {
    ($kind:ident($($input:ident),*): $($name:ident($($arg:ident: $from:ty),*) -> $to:ty = $body:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $kind {
            $($name),*
        }

        impl $kind {
            #[inline(always)]
            pub fn evaluate(self, $($input: u128),*) -> u128 {
                let inputs = [$($input),*];
                match self {
                    $(Self::$name => {
                        let [$($arg),*] = inputs;
                        $(let $arg = <$from>::unpack($arg);)*
                        <$to>::pack($body)
                    })*
                }
            }

            pub fn result_type(self) -> Type {
                match self {
                    $(Self::$name => <$to>::TYPE),*
                }
            }

            /// The width of the floats in the operands and in the result, where there are any.
            pub fn floats(self) -> (Option<Width>, Option<Width>) {
                match self {
                    $(Self::$name => ([$(<$from>::FLOAT),*][0], <$to>::FLOAT)),*
                }
            }

            pub fn instruction(self) -> wasm_encoder::Instruction<'static> {
                match self {
                    $(Self::$name => wasm_encoder::Instruction::$name),*
                }
            }
        }
    };
}

operators! { UnaryOp(a):
    I32Eqz(a: u32) -> bool = a == 0;
    I32Clz(a: u32) -> u32 = a.leading_zeros();
    I32Ctz(a: u32) -> u32 = a.trailing_zeros();
    I32Popcnt(a: u32) -> u32 = a.count_ones();
    I64Eqz(a: u64) -> bool = a == 0;
    I64Clz(a: u64) -> u64 = a.leading_zeros().into();
    I64Ctz(a: u64) -> u64 = a.trailing_zeros().into();
    I64Popcnt(a: u64) -> u64 = a.count_ones().into();
    I32Extend8S(a: i8) -> i32 = a.into();
    I32Extend16S(a: i16) -> i32 = a.into();
    I32WrapI64(a: u64) -> u32 = a as u32;
    I64ExtendI32U(a: u32) -> u64 = a.into();
    I64ExtendI32S(a: i32) -> i64 = a.into();

    F32Sqrt(a: f32) -> f32 = a.sqrt().of([a]);
    F32ConvertI32S(a: i32) -> f32 = a as f32;
    I32TruncSatF32S(a: f32) -> i32 = a as i32;
    F32ConvertI64S(a: i64) -> f32 = a as f32;
    I64TruncSatF32S(a: f32) -> i64 = a as i64;
    F64Sqrt(a: f64) -> f64 = a.sqrt().of([a]);
    F64ConvertI32S(a: i32) -> f64 = a.into();
    I32TruncSatF64S(a: f64) -> i32 = a as i32;
    F64ConvertI64S(a: i64) -> f64 = a as f64;
    I64TruncSatF64S(a: f64) -> i64 = a as i64;
    F32DemoteF64(a: f64) -> f32 = a as f32;
    F64PromoteF32(a: f32) -> f64 = a.into();

    V128Not(a: u128) -> u128 = !a;
    V128AnyTrue(a: u128) -> bool = a != 0;
    I8x16Bitmask(a: [i8; 16]) -> u32 = a.iter().rev().fold(0, |m, &x| m << 1 | u32::from(x < 0));
    I8x16Abs(a: [i8; 16]) -> [i8; 16] = a.map(i8::wrapping_abs);
    I16x8Abs(a: [i16; 8]) -> [i16; 8] = a.map(i16::wrapping_abs);
    I16x8ExtendLowI8x16S(a: [i8; 8]) -> [i16; 8] = a.map(Into::into);
    I16x8ExtendLowI8x16U(a: [u8; 8]) -> [u16; 8] = a.map(Into::into);
    I32x4Bitmask(a: [i32; 4]) -> u32 = a.iter().rev().fold(0, |m, &x| m << 1 | u32::from(x < 0));
    I32x4Abs(a: [i32; 4]) -> [i32; 4] = a.map(i32::wrapping_abs);
    I32x4ExtendLowI16x8S(a: [i16; 4]) -> [i32; 4] = a.map(Into::into);
    I32x4ExtendLowI16x8U(a: [u16; 4]) -> [u32; 4] = a.map(Into::into);
    I64x2Bitmask(a: [i64; 2]) -> u32 = a.iter().rev().fold(0, |m, &x| m << 1 | u32::from(x < 0));
    I64x2ExtendLowI32x4S(a: [i32; 2]) -> [i64; 2] = a.map(Into::into);
    I64x2ExtendLowI32x4U(a: [u32; 2]) -> [u64; 2] = a.map(Into::into);
    I16x8ExtAddPairwiseI8x16U(a: [[u8; 2]; 8]) -> [u16; 8] = a.map(|[x, y]| u16::from(x) + u16::from(y));
    I32x4ExtAddPairwiseI16x8U(a: [[u16; 2]; 4]) -> [u32; 4] = a.map(|[x, y]| u32::from(x) + u32::from(y));

    F32x4Sqrt(a: [f32; 4]) -> [f32; 4] = a.map(|x| x.sqrt().of([x]));
    F32x4Nearest(a: [f32; 4]) -> [f32; 4] = a.map(|x| x.round_ties_even().of([x]));
    F32x4Floor(a: [f32; 4]) -> [f32; 4] = a.map(|x| x.floor().of([x]));
    F32x4Ceil(a: [f32; 4]) -> [f32; 4] = a.map(|x| x.ceil().of([x]));
    F32x4Trunc(a: [f32; 4]) -> [f32; 4] = a.map(|x| x.trunc().of([x]));

    F64x2Sqrt(a: [f64; 2]) -> [f64; 2] = a.map(|x| x.sqrt().of([x]));
    F64x2Nearest(a: [f64; 2]) -> [f64; 2] = a.map(|x| x.round_ties_even().of([x]));
    F64x2Floor(a: [f64; 2]) -> [f64; 2] = a.map(|x| x.floor().of([x]));
    F64x2Ceil(a: [f64; 2]) -> [f64; 2] = a.map(|x| x.ceil().of([x]));
    F64x2Trunc(a: [f64; 2]) -> [f64; 2] = a.map(|x| x.trunc().of([x]));

    F32x4ConvertI32x4S(a: [i32; 4]) -> [f32; 4] = a.map(|x| x as f32);
    F64x2ConvertLowI32x4S(a: [i32; 2]) -> [f64; 2] = a.map(Into::into);
    I32x4TruncSatF32x4S(a: [f32; 4]) -> [i32; 4] = a.map(|x| x as i32);
    I32x4TruncSatF64x2SZero(a: [f64; 2]) -> [i32; 2] = a.map(|x| x as i32);
    F32x4DemoteF64x2Zero(a: [f64; 2]) -> [f32; 2] = a.map(|x| x as f32);
    F64x2PromoteLowF32x4(a: [f32; 2]) -> [f64; 2] = a.map(Into::into);
}

// Where wasm's division would trap, the lifter has already bailed out.
operators! { BinaryOp(a, b):
    I32Add(a: u32, b: u32) -> u32 = a.wrapping_add(b);
    I32Sub(a: u32, b: u32) -> u32 = a.wrapping_sub(b);
    I32Mul(a: u32, b: u32) -> u32 = a.wrapping_mul(b);
    I32DivU(a: u32, b: u32) -> u32 = a.checked_div(b).unwrap_or(0);
    I32DivS(a: i32, b: i32) -> i32 = a.checked_div(b).unwrap_or(0);
    I32And(a: u32, b: u32) -> u32 = a & b;
    I32Or(a: u32, b: u32) -> u32 = a | b;
    I32Xor(a: u32, b: u32) -> u32 = a ^ b;
    I32Shl(a: u32, b: u32) -> u32 = a.wrapping_shl(b);
    I32ShrU(a: u32, b: u32) -> u32 = a.wrapping_shr(b);
    I32ShrS(a: i32, b: u32) -> i32 = a.wrapping_shr(b);
    I32Rotl(a: u32, b: u32) -> u32 = a.rotate_left(b);
    I32Rotr(a: u32, b: u32) -> u32 = a.rotate_right(b);
    I32Eq(a: u32, b: u32) -> bool = a == b;
    I32Ne(a: u32, b: u32) -> bool = a != b;
    I32LtU(a: u32, b: u32) -> bool = a < b;
    I32LtS(a: i32, b: i32) -> bool = a < b;
    I32LeU(a: u32, b: u32) -> bool = a <= b;
    I32LeS(a: i32, b: i32) -> bool = a <= b;

    I64Add(a: u64, b: u64) -> u64 = a.wrapping_add(b);
    I64Sub(a: u64, b: u64) -> u64 = a.wrapping_sub(b);
    I64Mul(a: u64, b: u64) -> u64 = a.wrapping_mul(b);
    I64DivU(a: u64, b: u64) -> u64 = a.checked_div(b).unwrap_or(0);
    I64DivS(a: i64, b: i64) -> i64 = a.checked_div(b).unwrap_or(0);
    I64And(a: u64, b: u64) -> u64 = a & b;
    I64Or(a: u64, b: u64) -> u64 = a | b;
    I64Xor(a: u64, b: u64) -> u64 = a ^ b;
    I64Shl(a: u64, b: u32) -> u64 = a.wrapping_shl(b);
    I64ShrU(a: u64, b: u32) -> u64 = a.wrapping_shr(b);
    I64ShrS(a: i64, b: u32) -> i64 = a.wrapping_shr(b);
    I64Rotl(a: u64, b: u32) -> u64 = a.rotate_left(b);
    I64Rotr(a: u64, b: u32) -> u64 = a.rotate_right(b);
    I64Eq(a: u64, b: u64) -> bool = a == b;
    I64Ne(a: u64, b: u64) -> bool = a != b;
    I64LtU(a: u64, b: u64) -> bool = a < b;
    I64LtS(a: i64, b: i64) -> bool = a < b;
    I64LeU(a: u64, b: u64) -> bool = a <= b;
    I64LeS(a: i64, b: i64) -> bool = a <= b;

    F32Add(a: f32, b: f32) -> f32 = (a + b).of([a, b]);
    F32Sub(a: f32, b: f32) -> f32 = (a - b).of([a, b]);
    F32Mul(a: f32, b: f32) -> f32 = (a * b).of([a, b]);
    F32Div(a: f32, b: f32) -> f32 = (a / b).of([a, b]);
    F32Ne(a: f32, b: f32) -> bool = a != b;
    F32Lt(a: f32, b: f32) -> bool = a < b;
    F32Le(a: f32, b: f32) -> bool = a <= b;
    F64Add(a: f64, b: f64) -> f64 = (a + b).of([a, b]);
    F64Sub(a: f64, b: f64) -> f64 = (a - b).of([a, b]);
    F64Mul(a: f64, b: f64) -> f64 = (a * b).of([a, b]);
    F64Div(a: f64, b: f64) -> f64 = (a / b).of([a, b]);
    F64Ne(a: f64, b: f64) -> bool = a != b;
    F64Lt(a: f64, b: f64) -> bool = a < b;
    F64Le(a: f64, b: f64) -> bool = a <= b;

    V128And(a: u128, b: u128) -> u128 = a & b;
    V128AndNot(a: u128, b: u128) -> u128 = a & !b;
    V128Or(a: u128, b: u128) -> u128 = a | b;
    V128Xor(a: u128, b: u128) -> u128 = a ^ b;

    I8x16Add(a: [u8; 16], b: [u8; 16]) -> [u8; 16] = zip(a, b, u8::wrapping_add);
    I8x16Sub(a: [u8; 16], b: [u8; 16]) -> [u8; 16] = zip(a, b, u8::wrapping_sub);
    I8x16AddSatS(a: [i8; 16], b: [i8; 16]) -> [i8; 16] = zip(a, b, i8::saturating_add);
    I8x16AddSatU(a: [u8; 16], b: [u8; 16]) -> [u8; 16] = zip(a, b, u8::saturating_add);
    I8x16SubSatS(a: [i8; 16], b: [i8; 16]) -> [i8; 16] = zip(a, b, i8::saturating_sub);
    I8x16SubSatU(a: [u8; 16], b: [u8; 16]) -> [u8; 16] = zip(a, b, u8::saturating_sub);
    I8x16AvgrU(a: [u8; 16], b: [u8; 16]) -> [u8; 16] = zip(a, b, |x, y| (x | y) - ((x ^ y) >> 1));
    I8x16NarrowI16x8S(a: [i16; 8], b: [i16; 8]) -> [i8; 16] = join(a, b).map(|x| x.clamp(-128, 127) as i8);
    I8x16NarrowI16x8U(a: [i16; 8], b: [i16; 8]) -> [u8; 16] = join(a, b).map(|x| x.clamp(0, 255) as u8);
    I8x16MinS(a: [i8; 16], b: [i8; 16]) -> [i8; 16] = zip(a, b, Ord::min);
    I8x16MinU(a: [u8; 16], b: [u8; 16]) -> [u8; 16] = zip(a, b, Ord::min);
    I8x16MaxS(a: [i8; 16], b: [i8; 16]) -> [i8; 16] = zip(a, b, Ord::max);
    I8x16MaxU(a: [u8; 16], b: [u8; 16]) -> [u8; 16] = zip(a, b, Ord::max);
    I8x16Eq(a: [i8; 16], b: [i8; 16]) -> [i8; 16] = zip(a, b, |x, y| -i8::from(x == y));
    I8x16GtS(a: [i8; 16], b: [i8; 16]) -> [i8; 16] = zip(a, b, |x, y| -i8::from(x > y));

    I16x8Add(a: [u16; 8], b: [u16; 8]) -> [u16; 8] = zip(a, b, u16::wrapping_add);
    I16x8Sub(a: [u16; 8], b: [u16; 8]) -> [u16; 8] = zip(a, b, u16::wrapping_sub);
    I16x8Mul(a: [u16; 8], b: [u16; 8]) -> [u16; 8] = zip(a, b, u16::wrapping_mul);
    I16x8AddSatS(a: [i16; 8], b: [i16; 8]) -> [i16; 8] = zip(a, b, i16::saturating_add);
    I16x8AddSatU(a: [u16; 8], b: [u16; 8]) -> [u16; 8] = zip(a, b, u16::saturating_add);
    I16x8SubSatS(a: [i16; 8], b: [i16; 8]) -> [i16; 8] = zip(a, b, i16::saturating_sub);
    I16x8SubSatU(a: [u16; 8], b: [u16; 8]) -> [u16; 8] = zip(a, b, u16::saturating_sub);
    I16x8AvgrU(a: [u16; 8], b: [u16; 8]) -> [u16; 8] = zip(a, b, |x, y| (x | y) - ((x ^ y) >> 1));
    I16x8NarrowI32x4S(a: [i32; 4], b: [i32; 4]) -> [i16; 8] = join(a, b).map(|x| x.clamp(-32768, 32767) as i16);
    I16x8NarrowI32x4U(a: [i32; 4], b: [i32; 4]) -> [u16; 8] = join(a, b).map(|x| x.clamp(0, 65535) as u16);
    I16x8MinS(a: [i16; 8], b: [i16; 8]) -> [i16; 8] = zip(a, b, Ord::min);
    I16x8MinU(a: [u16; 8], b: [u16; 8]) -> [u16; 8] = zip(a, b, Ord::min);
    I16x8MaxS(a: [i16; 8], b: [i16; 8]) -> [i16; 8] = zip(a, b, Ord::max);
    I16x8MaxU(a: [u16; 8], b: [u16; 8]) -> [u16; 8] = zip(a, b, Ord::max);
    I16x8Eq(a: [i16; 8], b: [i16; 8]) -> [i16; 8] = zip(a, b, |x, y| -i16::from(x == y));
    I16x8GtS(a: [i16; 8], b: [i16; 8]) -> [i16; 8] = zip(a, b, |x, y| -i16::from(x > y));
    I16x8Shl(a: [u16; 8], b: u32) -> [u16; 8] = a.map(|x| x.wrapping_shl(b));
    I16x8ShrU(a: [u16; 8], b: u32) -> [u16; 8] = a.map(|x| x.wrapping_shr(b));
    I16x8ShrS(a: [i16; 8], b: u32) -> [i16; 8] = a.map(|x| x.wrapping_shr(b));

    I32x4Add(a: [u32; 4], b: [u32; 4]) -> [u32; 4] = zip(a, b, u32::wrapping_add);
    I32x4Sub(a: [u32; 4], b: [u32; 4]) -> [u32; 4] = zip(a, b, u32::wrapping_sub);
    I32x4Mul(a: [u32; 4], b: [u32; 4]) -> [u32; 4] = zip(a, b, u32::wrapping_mul);
    I32x4MinS(a: [i32; 4], b: [i32; 4]) -> [i32; 4] = zip(a, b, Ord::min);
    I32x4MinU(a: [u32; 4], b: [u32; 4]) -> [u32; 4] = zip(a, b, Ord::min);
    I32x4MaxS(a: [i32; 4], b: [i32; 4]) -> [i32; 4] = zip(a, b, Ord::max);
    I32x4MaxU(a: [u32; 4], b: [u32; 4]) -> [u32; 4] = zip(a, b, Ord::max);
    I32x4Eq(a: [i32; 4], b: [i32; 4]) -> [i32; 4] = zip(a, b, |x, y| -i32::from(x == y));
    I32x4GtS(a: [i32; 4], b: [i32; 4]) -> [i32; 4] = zip(a, b, |x, y| -i32::from(x > y));
    I32x4Shl(a: [u32; 4], b: u32) -> [u32; 4] = a.map(|x| x.wrapping_shl(b));
    I32x4ShrU(a: [u32; 4], b: u32) -> [u32; 4] = a.map(|x| x.wrapping_shr(b));
    I32x4ShrS(a: [i32; 4], b: u32) -> [i32; 4] = a.map(|x| x.wrapping_shr(b));
    I32x4ExtMulLowI16x8S(a: [i16; 4], b: [i16; 4]) -> [i32; 4] = zip(a, b, |x, y| i32::from(x) * i32::from(y));
    I32x4ExtMulLowI16x8U(a: [u16; 4], b: [u16; 4]) -> [u32; 4] = zip(a, b, |x, y| u32::from(x) * u32::from(y));

    I64x2Add(a: [u64; 2], b: [u64; 2]) -> [u64; 2] = zip(a, b, u64::wrapping_add);
    I64x2Sub(a: [u64; 2], b: [u64; 2]) -> [u64; 2] = zip(a, b, u64::wrapping_sub);
    I64x2Eq(a: [i64; 2], b: [i64; 2]) -> [i64; 2] = zip(a, b, |x, y| -i64::from(x == y));
    I64x2GtS(a: [i64; 2], b: [i64; 2]) -> [i64; 2] = zip(a, b, |x, y| -i64::from(x > y));
    I64x2Shl(a: [u64; 2], b: u32) -> [u64; 2] = a.map(|x| x.wrapping_shl(b));
    I64x2ShrU(a: [u64; 2], b: u32) -> [u64; 2] = a.map(|x| x.wrapping_shr(b));
    I64x2ExtMulLowI32x4S(a: [i32; 2], b: [i32; 2]) -> [i64; 2] = zip(a, b, |x, y| i64::from(x) * i64::from(y));
    I64x2ExtMulLowI32x4U(a: [u32; 2], b: [u32; 2]) -> [u64; 2] = zip(a, b, |x, y| u64::from(x) * u64::from(y));

    I8x16Swizzle(a: [u8; 16], b: [u8; 16]) -> [u8; 16] = b.map(|i| *a.get(usize::from(i)).unwrap_or(&0));
    I32x4DotI16x8S(a: [[i16; 2]; 4], b: [[i16; 2]; 4]) -> [i32; 4] = zip(a, b, dot);

    F32x4Add(a: [f32; 4], b: [f32; 4]) -> [f32; 4] = zip(a, b, |x, y| (x + y).of([x, y]));
    F32x4Sub(a: [f32; 4], b: [f32; 4]) -> [f32; 4] = zip(a, b, |x, y| (x - y).of([x, y]));
    F32x4Mul(a: [f32; 4], b: [f32; 4]) -> [f32; 4] = zip(a, b, |x, y| (x * y).of([x, y]));
    F32x4Div(a: [f32; 4], b: [f32; 4]) -> [f32; 4] = zip(a, b, |x, y| (x / y).of([x, y]));
    F32x4PMin(a: [f32; 4], b: [f32; 4]) -> [f32; 4] = zip(a, b, |x, y| if y < x { y } else { x });
    F32x4PMax(a: [f32; 4], b: [f32; 4]) -> [f32; 4] = zip(a, b, |x, y| if x < y { y } else { x });
    F32x4Eq(a: [f32; 4], b: [f32; 4]) -> [i32; 4] = zip(a, b, |x, y| -i32::from(x == y));
    F32x4Lt(a: [f32; 4], b: [f32; 4]) -> [i32; 4] = zip(a, b, |x, y| -i32::from(x < y));
    F32x4Le(a: [f32; 4], b: [f32; 4]) -> [i32; 4] = zip(a, b, |x, y| -i32::from(x <= y));

    F64x2Add(a: [f64; 2], b: [f64; 2]) -> [f64; 2] = zip(a, b, |x, y| (x + y).of([x, y]));
    F64x2Sub(a: [f64; 2], b: [f64; 2]) -> [f64; 2] = zip(a, b, |x, y| (x - y).of([x, y]));
    F64x2Mul(a: [f64; 2], b: [f64; 2]) -> [f64; 2] = zip(a, b, |x, y| (x * y).of([x, y]));
    F64x2Div(a: [f64; 2], b: [f64; 2]) -> [f64; 2] = zip(a, b, |x, y| (x / y).of([x, y]));
    F64x2PMin(a: [f64; 2], b: [f64; 2]) -> [f64; 2] = zip(a, b, |x, y| if y < x { y } else { x });
    F64x2PMax(a: [f64; 2], b: [f64; 2]) -> [f64; 2] = zip(a, b, |x, y| if x < y { y } else { x });
    F64x2Eq(a: [f64; 2], b: [f64; 2]) -> [i64; 2] = zip(a, b, |x, y| -i64::from(x == y));
    F64x2Lt(a: [f64; 2], b: [f64; 2]) -> [i64; 2] = zip(a, b, |x, y| -i64::from(x < y));
    F64x2Le(a: [f64; 2], b: [f64; 2]) -> [i64; 2] = zip(a, b, |x, y| -i64::from(x <= y));
}

fn zip<T: Copy, U, const N: usize>(a: [T; N], b: [T; N], f: impl Fn(T, T) -> U) -> [U; N] {
    std::array::from_fn(|lane| f(a[lane], b[lane]))
}

fn join<T: Copy, const HALF: usize, const N: usize>(low: [T; HALF], high: [T; HALF]) -> [T; N] {
    std::array::from_fn(|lane| if lane < HALF { low[lane] } else { high[lane - HALF] })
}

fn dot(a: [i16; 2], b: [i16; 2]) -> i32 {
    let [low, high] = zip(a, b, |x, y| i32::from(x) * i32::from(y));
    low.wrapping_add(high)
}

/// A read-modify-write operator; its result is the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AtomicOp {
    Add,
    And,
    Or,
    Xor,
    Exchange,
}

impl AtomicOp {
    pub fn evaluate(self, old: u128, operand: u128) -> u128 {
        match self {
            AtomicOp::Add => old + operand,
            AtomicOp::And => old & operand,
            AtomicOp::Or => old | operand,
            AtomicOp::Xor => old ^ operand,
            AtomicOp::Exchange => operand,
        }
    }
}

/// One element of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lane {
    pub width: Width,
    pub float: bool,
    pub index: u8,
}

impl Lane {
    /// An integer lane. The index wraps around, as x86's immediates do.
    pub fn int(width: Width, index: u8) -> Lane {
        Lane { width, float: false, index: index % (16 / width as u8) }
    }

    /// The lane that scalar SSE works on.
    pub fn low_float(width: Width) -> Lane {
        Lane { width, float: true, index: 0 }
    }

    pub fn value_type(self) -> Type {
        match (self.float, self.width) {
            (true, Width::W32) => Type::F32,
            (true, _) => Type::F64,
            (false, width) => Type::of_width(width),
        }
    }

    fn shift(self) -> i64 {
        i64::from(self.index) * self.width.bits()
    }

    pub fn extract(self, vector: u128) -> u128 {
        vector >> self.shift() & self.width.mask()
    }

    pub fn replace(self, vector: u128, value: u128) -> u128 {
        let mask = self.width.mask() << self.shift();
        vector & !mask | value << self.shift() & mask
    }
}
