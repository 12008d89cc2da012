//! Constants, operators, comparisons and the functions of `Math`.

use super::{Translator, number_type};
use crate::ir::Type::{F32, F64, I32, I64};
use crate::ir::{Access, Expr, Op, Stmt, Type, Wasm, int, long};
use crate::mono::{Fault, math_function};

/// Chooses an instruction by type, from those for `i32`, `i64`, `f32` and `f64`.
macro_rules! by_type {
    ($ty:expr; $($wasm:ident)*) => {
        [$(Wasm::$wasm),*].into_iter().nth($ty as usize)
    };
}

fn operator(name: &str, is_unsigned: bool, ty: Type) -> Option<Wasm> {
    match (name, is_unsigned) {
        ("ADD", _) => by_type!(ty; I32Add I64Add F32Add F64Add),
        ("SUB", _) => by_type!(ty; I32Sub I64Sub F32Sub F64Sub),
        ("MUL", _) => by_type!(ty; I32Mul I64Mul F32Mul F64Mul),
        ("DIV", false) => by_type!(ty; I32DivS I64DivS F32Div F64Div),
        ("DIV", true) => by_type!(ty; I32DivU I64DivU),
        ("REM", false) => by_type!(ty; I32RemS I64RemS),
        ("REM", true) => by_type!(ty; I32RemU I64RemU),
        ("AND", _) => by_type!(ty; I32And I64And),
        ("OR", _) => by_type!(ty; I32Or I64Or),
        ("XOR", _) => by_type!(ty; I32Xor I64Xor),
        ("SHL", _) => by_type!(ty; I32Shl I64Shl),
        ("SHR", false) => by_type!(ty; I32ShrS I64ShrS),
        ("SHR", true) => by_type!(ty; I32ShrU I64ShrU),
        _ => None,
    }
}

/// For floats, `is_unsigned` makes it true when either is a NaN.
pub fn comparison(
    relation: &str,
    is_unsigned: bool,
    ty: Type,
    left: Expr,
    right: Expr,
) -> Option<Expr> {
    let opposite = [("LT", "GE"), ("LE", "GT"), ("GT", "LE"), ("GE", "LT")];
    if is_unsigned
        && matches!(ty, F32 | F64)
        && let Some((_, opposite)) = opposite.into_iter().find(|(it, _)| *it == relation)
    {
        return Some(comparison(opposite, false, ty, left, right)?.map(Wasm::I32Eqz));
    }
    let wasm = match (relation, is_unsigned) {
        ("EQ", _) => by_type!(ty; I32Eq I64Eq F32Eq F64Eq),
        ("NE", _) => by_type!(ty; I32Ne I64Ne F32Ne F64Ne),
        ("LT", false) => by_type!(ty; I32LtS I64LtS F32Lt F64Lt),
        ("LE", false) => by_type!(ty; I32LeS I64LeS F32Le F64Le),
        ("GT", false) => by_type!(ty; I32GtS I64GtS F32Gt F64Gt),
        ("GE", false) => by_type!(ty; I32GeS I64GeS F32Ge F64Ge),
        ("LT", true) => by_type!(ty; I32LtU I64LtU),
        ("LE", true) => by_type!(ty; I32LeU I64LeU),
        ("GT", true) => by_type!(ty; I32GtU I64GtU),
        ("GE", true) => by_type!(ty; I32GeU I64GeU),
        _ => None,
    };
    Some(left.with(wasm?, right))
}

fn integer(ty: Type, value: i64) -> Expr {
    if ty.is_wide() { long(value as u64) } else { int(value as i32) }
}

impl Translator<'_> {
    pub(super) fn arithmetic(&mut self, name: &[&str]) -> Option<()> {
        match name {
            ["LDNULL"] => self.set(I64, long(0)),
            ["LDC", constant @ ..] => self.constant(constant)?,
            ["INTRINS", "MARVIN", "BLOCK"] => self.marvin_block(),
            [function] => self.math(function)?,
            ["REM", ty @ ("R4" | "R8")] => self.math(if *ty == "R4" { "FMODF" } else { "FMOD" })?,
            [operation, "OVF", unsigned @ .., ty] if *operation != "CONV" => {
                self.checked_operation(operation, !unsigned.is_empty(), number_type(ty)?)?;
            }
            [operation, ty] => self.operation(operation, false, number_type(ty)?)?,
            [operation, "UN", ty] => self.operation(operation, true, number_type(ty)?)?,
            _ => return None,
        }
        Some(())
    }

    fn constant(&mut self, name: &[&str]) -> Option<()> {
        let at = self.at;
        let (ty, wasm) = match name {
            ["I4"] => (I32, Wasm::I32Const(at.int(2))),
            ["I4", "S"] => (I32, Wasm::I32Const(at.short(2))),
            ["I4", "M1"] => (I32, Wasm::I32Const(-1)),
            ["I4", digit] => (I32, Wasm::I32Const(digit.parse().ok()?)),
            ["I8"] => (I64, Wasm::I64Const(at.long(2))),
            ["I8", "S"] => (I64, Wasm::I64Const(at.short(2).into())),
            ["R4"] => (F32, Wasm::F32Const(f32::from_bits(at.int(2) as u32).into())),
            ["R8"] => (F64, Wasm::F64Const(f64::from_bits(at.long(2) as u64).into())),
            _ => return None,
        };
        self.set(ty, Op::Wasm(wasm).of([]));
        Some(())
    }

    fn operation(&mut self, name: &str, is_unsigned: bool, ty: Type) -> Option<()> {
        if self.at.opcode.sources == 0 || self.at.opcode.destinations != 1 {
            return None;
        }
        let left = self.get(2, ty);
        let value = match (name, ty) {
            ("ADD1" | "SUB1", _) => left.with(operator(&name[..3], false, ty)?, integer(ty, 1)),
            ("NEG", F32) => left.map(Wasm::F32Neg),
            ("NEG", F64) => left.map(Wasm::F64Neg),
            ("NEG", _) => integer(ty, 0).with(operator("SUB", false, ty)?, left),
            ("NOT", _) => left.with(operator("XOR", false, ty)?, integer(ty, -1)),
            ("CEQ0", _) => left.map(Wasm::I32Eqz),
            ("CEQ" | "CNE" | "CLT" | "CLE" | "CGT" | "CGE", _) => {
                let truth = comparison(&name[1..], is_unsigned, ty, left, self.get(3, ty))?;
                self.set(I32, truth);
                return Some(());
            }
            ("SHL" | "SHR", I64) => {
                let count = self.get(3, I32).map(Wasm::I64ExtendI32U);
                left.with(operator(name, is_unsigned, ty)?, count)
            }
            _ => {
                let wasm = operator(name, is_unsigned, ty)?;
                if matches!((name, ty), ("DIV" | "REM", I32 | I64)) {
                    self.check_division(is_unsigned, ty)?;
                }
                left.with(wasm, self.get(3, ty))
            }
        };
        self.set(ty, value);
        Some(())
    }

    fn check_division(&mut self, is_unsigned: bool, ty: Type) -> Option<()> {
        let is =
            |operand, value| comparison("EQ", false, ty, self.get(operand, ty), integer(ty, value));
        let least = if ty.is_wide() { i64::MIN } else { i32::MIN.into() };
        let (by_zero, overflows) = (is(3, 0)?, is(3, -1)?.with(Wasm::I32And, is(2, least)?));
        self.fail_if(by_zero, Fault::DivisionByZero);
        if !is_unsigned {
            self.fail_if(overflows, Fault::Overflow);
        }
        Some(())
    }

    fn checked_operation(&mut self, name: &str, is_unsigned: bool, ty: Type) -> Option<()> {
        let (left, right) = (self.get(2, ty), self.get(3, ty));
        let (wasm, exact) = (operator(name, false, I64)?, self.scratch(0, I64));
        if ty == I32 {
            let widen = |value: Expr| {
                value.map(if is_unsigned { Wasm::I64ExtendI32U } else { Wasm::I64ExtendI32S })
            };
            let result = exact.get().map(Wasm::I32WrapI64);
            self.push(Stmt::Set(exact, widen(left).with(wasm, widen(right))));
            self.fail_if(widen(result.clone()).with(Wasm::I64Ne, exact.get()), Fault::Overflow);
            self.set(I32, result);
            return Some(());
        }
        let differs = |a: &Expr, b: Expr| a.clone().with(Wasm::I64Xor, b);
        let both_negative = |a: Expr, b| a.with(Wasm::I64And, b).with(Wasm::I64LtS, long(0));
        let overflows = match (name, is_unsigned) {
            ("ADD", true) => exact.get().with(Wasm::I64LtU, left.clone()),
            ("SUB", true) => left.clone().with(Wasm::I64LtU, right.clone()),
            ("ADD", false) => {
                both_negative(differs(&left, exact.get()), differs(&right, exact.get()))
            }
            ("SUB", false) => {
                both_negative(differs(&left, exact.get()), differs(&left, right.clone()))
            }
            _ => return None,
        };
        self.push(Stmt::Set(exact, left.with(wasm, right)));
        self.fail_if(overflows, Fault::Overflow);
        self.set(I64, exact.get());
        Some(())
    }

    /// A round of the hash of strings, on two words that the operands point to.
    fn marvin_block(&mut self) {
        let words =
            [0, 1].map(|index| (self.scratch(index, I32), self.get(1 + index as usize, I64)));
        words
            .iter()
            .for_each(|(word, pointer)| self.push(Stmt::Set(*word, pointer.clone().field(0))));
        let [mut from, mut into] = [words[0].0, words[1].0];
        for (mix, bits) in
            [(Wasm::I32Xor, 20), (Wasm::I32Add, 9), (Wasm::I32Xor, 27), (Wasm::I32Add, 19)]
        {
            self.push(Stmt::Set(into, into.get().with(mix, from.get())));
            self.push(Stmt::Set(from, from.get().with(Wasm::I32Rotl, int(bits))));
            (from, into) = (into, from);
        }
        for (word, pointer) in words {
            self.push(Stmt::Store(Access::Whole(I32), pointer, word.get()));
        }
    }

    fn math(&mut self, name: &str) -> Option<()> {
        let ty = if name.ends_with('F') { F32 } else { F64 };
        let op = match name {
            "ABS" => Op::Wasm(Wasm::F64Abs),
            "ABSF" => Op::Wasm(Wasm::F32Abs),
            "CEILING" => Op::Wasm(Wasm::F64Ceil),
            "CEILINGF" => Op::Wasm(Wasm::F32Ceil),
            "FLOOR" => Op::Wasm(Wasm::F64Floor),
            "FLOORF" => Op::Wasm(Wasm::F32Floor),
            "SQRT" => Op::Wasm(Wasm::F64Sqrt),
            "SQRTF" => Op::Wasm(Wasm::F32Sqrt),
            _ => Op::Pure(math_function(name)?, ty),
        };
        let operands = (2..).take(self.at.opcode.sources.into()).map(|it| self.get(it, ty));
        self.set(ty, Expr { op, operands: operands.collect() });
        Some(())
    }
}
