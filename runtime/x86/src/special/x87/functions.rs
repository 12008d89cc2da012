//! The x87 instructions that take their operands from the top of the stack.

use super::operation::Operation;
use super::stack::{C0, C1, C2, C3};
use crate::cpu::Cpu;
use crate::soft::series::{self, PI};
use crate::soft::{Class, Float, Format, Real, Rounding, Unit};
use iced_x86::Mnemonic::{self, *};

const SIGN: u128 = 1 << 79;

pub(super) fn execute(cpu: &mut Cpu, operation: &mut Operation, mnemonic: Mnemonic) -> Option<()> {
    match mnemonic {
        Fsqrt => {
            let x = operation.value(cpu, 0);
            let root = operation.unit.square_root(x);
            operation.set_controlled(cpu, 0, root);
        }
        Frndint => unary(cpu, operation, Unit::round_to_whole),
        F2xm1 => unary(cpu, operation, exp2_minus_one),
        Fsin | Fcos | Fsincos | Fptan => trigonometry(cpu, operation, mnemonic),
        Fpatan => binary(cpu, operation, 1, |_, x, y| angle(y, x).into()),
        Fyl2x => binary(cpu, operation, 1, logarithm),
        Fyl2xp1 => binary(cpu, operation, 1, logarithm_near_one),
        Fscale => binary(cpu, operation, 0, scale),
        Fprem => remainder(cpu, operation, Rounding::TowardZero),
        Fprem1 => remainder(cpu, operation, Rounding::Nearest),
        Fchs => change_sign(cpu, operation, |bits| bits ^ SIGN),
        Fabs => change_sign(cpu, operation, |bits| bits & !SIGN),
        Fxtract => extract(cpu, operation),
        Fxam => operation.codes = Some(classify(cpu)),
        Fldz => constant(cpu, operation, Real::ZERO),
        Fld1 => constant(cpu, operation, Real::ONE),
        Fldpi => constant(cpu, operation, PI),
        Fldl2e => constant(cpu, operation, series::LOG2_E),
        Fldl2t => constant(cpu, operation, series::LOG2_10),
        Fldlg2 => constant(cpu, operation, series::LOG10_2),
        Fldln2 => constant(cpu, operation, series::LN_2),
        _ => return None,
    }
    Some(())
}

/// It is rounded as the control word says, and yet raises no exception.
fn constant(cpu: &mut Cpu, operation: &mut Operation, value: Real) {
    operation.push_bits(cpu, cpu.x87.unit().pack(value.into(), Format::EXTENDED));
}

fn change_sign(cpu: &mut Cpu, operation: &mut Operation, change: fn(u128) -> u128) {
    let bits = operation.bits(cpu, 0);
    cpu.set_st_bits(0, if operation.has_stack_fault() { bits } else { change(bits) });
}

/// Replaces ST(0) by a function of it. The function is given only numbers.
fn unary(cpu: &mut Cpu, operation: &mut Operation, function: fn(&mut Unit, Float) -> Float) {
    let (x, unit) = (operation.value(cpu, 0), &mut operation.unit);
    let result = unit.screen(&[x]).unwrap_or_else(|| function(unit, x));
    operation.set(cpu, 0, result);
}

/// The same for a function of ST(0) and ST(1).
fn binary(
    cpu: &mut Cpu,
    operation: &mut Operation,
    destination: usize,
    function: impl FnOnce(&mut Unit, Float, Float) -> Float,
) {
    let (x, y, unit) = (operation.value(cpu, 0), operation.value(cpu, 1), &mut operation.unit);
    let result = unit.screen(&[x, y]).unwrap_or_else(|| function(unit, x, y));
    operation.set(cpu, destination, result);
}

fn exp2_minus_one(_: &mut Unit, x: Float) -> Float {
    match x.class {
        Class::Infinite if x.is_negative() => (-Real::ONE).into(),
        // Beyond one the result is undefined.
        _ if x.is_zero() || x.real.compare_magnitude(Real::ONE).is_gt() => x,
        _ => series::exp2_minus_one(x.real).into(),
    }
}

fn trigonometry(cpu: &mut Cpu, operation: &mut Operation, mnemonic: Mnemonic) {
    let (x, unit) = (operation.value(cpu, 0), &mut operation.unit);
    let overflows = matches!(mnemonic, Fsincos | Fptan) && cpu.is_occupied(7);
    let nan = unit.screen(&[x]).or_else(|| (x.is_infinite() || overflows).then(|| unit.invalid()));
    let is_too_large = nan.is_none() && x.real.exponent >= 63;
    operation.codes = Some(if is_too_large { C2 } else { 0 });
    let sine = || if x.is_zero() { x.real } else { series::sine(x.real, 0) };
    let cosine = || series::sine(x.real, 1);
    let result = |function: &dyn Fn() -> Real| nan.unwrap_or_else(|| function().into());
    match mnemonic {
        _ if is_too_large => {}
        Fsin => operation.set(cpu, 0, result(&sine)),
        Fcos => operation.set(cpu, 0, result(&cosine)),
        Fsincos => operation.set_and_push(cpu, result(&sine), result(&cosine)),
        _ => operation.set_and_push(cpu, result(&|| sine() / cosine()), result(&|| Real::ONE)),
    }
}

fn angle(y: Float, x: Float) -> Real {
    let acute = match (y.class, x.class) {
        (Class::Infinite, Class::Infinite) => PI.scaled(-2),
        (Class::Zero, _) | (_, Class::Infinite) => Real::ZERO,
        (Class::Infinite, _) | (_, Class::Zero) => PI.scaled(-1),
        _ => series::angle(y.real.with_sign(false), x.real.with_sign(false)),
    };
    (if x.is_negative() { PI - acute } else { acute }).with_sign(y.is_negative())
}

fn logarithm(unit: &mut Unit, x: Float, factor: Float) -> Float {
    let logarithm = match x.class {
        Class::Zero if factor.is_zero() || factor.is_infinite() => Float::infinity(true),
        Class::Zero => unit.divided_by_zero(true),
        _ if x.is_negative() => return unit.invalid(),
        Class::Infinite => x,
        _ => match series::log2(x.real) {
            exact if exact.is_zero() => Real::ZERO.into(),
            other => other.into(),
        },
    };
    unit.multiply(factor, logarithm)
}

fn logarithm_near_one(unit: &mut Unit, x: Float, factor: Float) -> Float {
    match x.class {
        Class::Zero => unit.multiply(factor, x),
        Class::Infinite => logarithm(unit, x, factor),
        _ if x.real.exponent < -1 => unit.multiply(factor, series::log2_near_one(x.real).into()),
        _ => logarithm(unit, (x.real + Real::ONE).into(), factor),
    }
}

fn scale(unit: &mut Unit, x: Float, by: Float) -> Float {
    /// It takes any number to any other, and beyond.
    const FARTHEST: i128 = 1 << 16;
    match by.class {
        Class::Infinite if by.is_negative() => unit.multiply(x, Real::ZERO.into()),
        Class::Infinite => unit.multiply(x, by),
        _ if x.is_infinite() => x,
        _ => {
            let power = Unit::rounding(Rounding::TowardZero).integer(by, -FARTHEST..=FARTHEST);
            let power = power.unwrap_or(if by.is_negative() { -FARTHEST } else { FARTHEST });
            x.real.scaled(power as i32).into()
        }
    }
}

fn extract(cpu: &mut Cpu, operation: &mut Operation) {
    let x = operation.value(cpu, 0);
    let (exponent, significand) = match operation.unit.screen(&[x]) {
        Some(nan) => (nan, nan),
        None if x.is_zero() => (operation.unit.divided_by_zero(true), x),
        None if x.is_infinite() => (Float::infinity(false), x),
        None => {
            let exponent = x.real.exponent;
            (Real::from(i64::from(exponent)).into(), x.real.scaled(-exponent).into())
        }
    };
    operation.set_and_push(cpu, exponent, significand);
}

/// Reports the quotient's three low bits, or with C2 that the reduction has to be repeated.
fn remainder(cpu: &mut Cpu, operation: &mut Operation, rounding: Rounding) {
    let mut codes = 0;
    binary(cpu, operation, 0, |unit, x, y| {
        let distance = x.real.exponent - y.real.exponent;
        if x.is_infinite() || y.is_zero() {
            return unit.invalid();
        } else if distance < -1 {
            return x;
        }
        let is_partial = distance >= 64;
        let bits = if is_partial { 32 + distance % 32 } else { distance };
        let (dividend, divisor) = (x.real.leading_bits() << (bits + 1), y.real.leading_bits() << 1);
        let (quotient, left) = (dividend / divisor, dividend % divisor);
        let overshoots =
            rounding == Rounding::Nearest && !is_partial && 2 * left + (quotient & 1) > divisor;
        let quotient = quotient + u128::from(overshoots);
        let low_bits = (0..).zip([C1, C3, C0]).filter(|(bit, _)| quotient >> bit & 1 != 0);
        codes = if is_partial { C2 } else { low_bits.map(|(_, code)| code).sum() };
        let left = if overshoots { divisor - left } else { left };
        Real::new(x.is_negative() != overshoots, left, x.real.exponent - 64 - bits).into()
    });
    operation.codes = Some(codes);
}

fn classify(cpu: &Cpu) -> u16 {
    let x = Format::EXTENDED.unpack(cpu.st_bits(0));
    let class = match x.class {
        _ if !cpu.is_occupied(0) => C3 | C0,
        Class::Unsupported => 0,
        Class::Quiet | Class::Signaling => C0,
        Class::Normal => C2,
        Class::Infinite => C2 | C0,
        Class::Zero => C3,
        Class::Denormal => C3 | C2,
    };
    class | if x.is_negative() { C1 } else { 0 }
}
