//! Conversions between numbers. A float that fits no integer gives what it gives on x86.

use core::ops::RangeInclusive;

use super::{Translator, access, number_type};
use crate::ir::Type::{F32, F64, I32, I64};
use crate::ir::{Expr, Op, Type, Wasm, int, long};
use crate::mono::Fault;

fn double(value: f64) -> Expr {
    Op::Wasm(Wasm::F64Const(value.into())).of([])
}

const TWO_TO_THE_63: f64 = (1u64 << 63) as f64;

/// `cvttsd2si`: the least integer stands for all that is out of range.
fn truncate(value: Expr, to: Type) -> Expr {
    let (limit, wasm, least) = match to {
        I32 => ((1u64 << 31) as f64, Wasm::I32TruncF64S, int(i32::MIN)),
        _ => (TWO_TO_THE_63, Wasm::I64TruncF64S, long(1 << 63)),
    };
    let fits = value.clone().map(Wasm::F64Abs).with(Wasm::F64Lt, double(limit));
    fits.choose(to, value.map(wasm), least)
}

fn from_double(value: Expr, to: &str) -> Option<Expr> {
    Some(match to {
        "R4" => value.map(Wasm::F32DemoteF64),
        "R8" => value,
        "I8" => truncate(value, I64),
        "U4" => truncate(value, I64).map(Wasm::I32WrapI64),
        "U8" => {
            let excess = truncate(value.clone().with(Wasm::F64Sub, double(TWO_TO_THE_63)), I64);
            let is_small = value.clone().with(Wasm::F64Lt, double(TWO_TO_THE_63));
            is_small.choose(I64, truncate(value, I64), excess.with(Wasm::I64Add, long(1 << 63)))
        }
        _ => access(to)?.narrow(truncate(value, I32)),
    })
}

fn from_integer(value: Expr, from: &str, to: &str) -> Option<Expr> {
    Some(match (to, from) {
        ("R4", "I4") => value.map(Wasm::F32ConvertI32S),
        ("R4", "I8") => value.map(Wasm::F32ConvertI64S),
        ("R8", "I4") => value.map(Wasm::F64ConvertI32S),
        ("R8", "I8") => value.map(Wasm::F64ConvertI64S),
        ("I8" | "U8", "I4") => value.map(Wasm::I64ExtendI32S),
        ("I8" | "U8", "U4") => value.map(Wasm::I64ExtendI32U),
        ("I8" | "U8", _) => value,
        (_, "I8" | "U8") => access(to)?.narrow(value.map(Wasm::I32WrapI64)),
        _ => access(to)?.narrow(value),
    })
}

/// The values of a type that an `i64` also has.
fn range(name: &str) -> Option<RangeInclusive<i64>> {
    let unused_bits = 64 - 8 * access(name)?.size();
    Some(match name.starts_with('U') {
        true => 0..=(u64::MAX >> unused_bits).try_into().unwrap_or(i64::MAX),
        false => i64::MIN >> unused_bits..=i64::MAX >> unused_bits,
    })
}

impl Translator<'_> {
    pub(super) fn conversions(&mut self, name: &[&str]) -> Option<()> {
        match name {
            ["CONV", "R", "UN", "I4"] => self.set(F64, self.get(2, I32).map(Wasm::F64ConvertI32U)),
            ["CONV", "R", "UN", "I8"] => self.set(F64, self.get(2, I64).map(Wasm::F64ConvertI64U)),
            ["CONV", "OVF", to, from @ ("I4" | "U4" | "I8" | "U8")] => {
                let (value, range) = (self.get(2, number_type(from)?), range(to)?);
                let wide = from_integer(value.clone(), from, "I8")?;
                let least = if *from == "U8" { 0 } else { *range.start() };
                let span = long(range.end().abs_diff(least));
                let above_least = wide.with(Wasm::I64Sub, long(least as u64));
                self.fail_if(above_least.with(Wasm::I64GtU, span), Fault::Overflow);
                self.set(access(to)?.ty(), from_integer(value, from, to)?);
            }
            ["CONV", to, from] => {
                let value = match *from {
                    "R4" => from_double(self.get(2, F32).map(Wasm::F64PromoteF32), to),
                    "R8" => from_double(self.get(2, F64), to),
                    _ => from_integer(self.get(2, number_type(from)?), from, to),
                };
                self.set(access(to)?.ty(), value?);
            }
            _ => return None,
        }
        Some(())
    }
}
