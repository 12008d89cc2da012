//! The x87 instructions that take their operands from the top of the stack.

use super::stack::{C0, C1, C2, C3, F80, INDEFINITE};
use super::with_x87_nan;
use crate::cpu::Cpu;
use iced_x86::Mnemonic::{self, *};
use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float, FloatConvert, Round};
use std::f64::consts::LN_2;

pub(super) fn execute(cpu: &mut Cpu, mnemonic: Mnemonic) -> Option<()> {
    let (x, y) = (cpu.st(0), cpu.st(1));
    let mut unary = |result| cpu.set_st_bits(0, with_x87_nan(result, &[x]));
    match mnemonic {
        F2xm1 => unary(widen(libm::expm1(narrow(x) * LN_2))),
        Fsin => trigonometry(cpu, libm::sin, None),
        Fcos => trigonometry(cpu, libm::cos, None),
        Fsincos => trigonometry(cpu, libm::sin, Some(libm::cos)),
        Fptan => trigonometry(cpu, libm::tan, Some(|_| 1.0)),
        Fpatan => binary(cpu, 1, widen(libm::atan2(narrow(y), narrow(x)))),
        Fyl2x => binary(cpu, 1, (y * log2(x)).value),
        Fyl2xp1 => binary(cpu, 1, (y * widen(libm::log1p(narrow(x)) / LN_2)).value),
        Fsqrt => cpu.set_st_bits(0, with_x87_nan(square_root(x, cpu.rounding()), &[x])),
        Frndint => {
            let whole = cpu.record(x.round_to_integral(cpu.rounding()));
            cpu.set_st(0, whole);
        }
        Fchs => cpu.set_st(0, -x),
        Fabs => cpu.set_st(0, x.abs()),
        Fscale => binary(cpu, 0, scale(x, y, cpu.rounding())),
        Fxtract => extract(cpu, x),
        Fprem => remainder(cpu, x.c_fmod(y).value),
        Fprem1 => remainder(cpu, x.ieee_rem(y).value),
        Fxam => classify(cpu),
        Fldz => cpu.push(F80::ZERO),
        Fld1 => cpu.push(widen(1.0)),
        Fldpi => constant(cpu, 0xc90f_daa2_2168_c234_c4c6, 1),
        Fldl2e => constant(cpu, 0xb8aa_3b29_5c17_f0bb_be87, 0),
        Fldl2t => constant(cpu, 0xd49a_784b_cd1b_8afe_492b, 1),
        Fldlg2 => constant(cpu, 0x9a20_9a84_fbcf_f798_8f89, -2),
        Fldln2 => constant(cpu, 0xb172_17f7_d1cf_79ab_c9e3, -1),
        _ => return None,
    }
    Some(())
}

/// Rounds an 80-bit significand as the control word says, and pushes it.
fn constant(cpu: &mut Cpu, significand: u128, exponent: i32) {
    cpu.push(F80::from_u128_r(significand, cpu.rounding()).value.scalbn(exponent - 79));
}

/// Stores a function of the top two registers.
fn binary(cpu: &mut Cpu, destination: usize, result: F80) {
    cpu.set_st_bits(destination, with_x87_nan(result, &[cpu.st(0), cpu.st(1)]));
}

/// The transcendental functions are computed in double precision.
fn narrow(value: F80) -> f64 {
    let double: Double = value.convert(&mut false).value;
    f64::from_bits(double.to_bits() as u64)
}

fn widen(value: f64) -> F80 {
    Double::from_bits(value.to_bits().into()).convert(&mut false).value
}

fn integer(value: i32) -> F80 {
    F80::from_i128(value.into()).value
}

fn trigonometry(cpu: &mut Cpu, first: fn(f64) -> f64, pushed: Option<fn(f64) -> f64>) {
    let x = cpu.st(0);
    if x.is_finite_non_zero() && x.ilogb() >= 63 {
        return cpu.set_condition(C2);
    }
    cpu.set_condition(0);
    cpu.set_st_bits(0, with_x87_nan(widen(first(narrow(x))), &[x]));
    if let Some(second) = pushed {
        cpu.push_bits(with_x87_nan(widen(second(narrow(x))), &[x]));
    }
}

/// Takes the exponent apart only where a double could not hold it, to stay accurate near one.
fn log2(x: F80) -> F80 {
    let exponent = if x.is_finite_non_zero() && x.ilogb().abs() > 1000 { x.ilogb() } else { 0 };
    (widen(libm::log2(narrow(x.scalbn(-exponent)))) + integer(exponent)).value
}

fn square_root(x: F80, round: Round) -> F80 {
    if x.is_negative() && !x.is_zero() {
        return F80::NAN;
    }
    if !x.is_finite_non_zero() {
        return x;
    }
    let exponent = x.ilogb();
    let radicand = u128::from(x.scalbn(-exponent).to_bits() as u64) << (63 + (exponent & 1));
    let root = radicand.isqrt();
    // Two more bits decide the rounding: more than a half, and anything at all.
    let left = radicand - root * root;
    let extended = root << 2 | u128::from(left > root) << 1 | u128::from(left > 0);
    F80::from_u128_r(extended, round).value.scalbn((exponent >> 1) - 65)
}

fn scale(x: F80, by: F80, round: Round) -> F80 {
    match by {
        _ if by.is_nan() => by,
        _ if by.is_infinite() && by.is_negative() => (x * F80::ZERO).value,
        _ if by.is_infinite() => (x * by).value,
        _ => x.scalbn_r(by.to_i128(20).value as i32, round),
    }
}

fn extract(cpu: &mut Cpu, x: F80) {
    let (exponent, significand) = match x {
        _ if x.is_nan() => (F80::from_bits(with_x87_nan(x, &[x])), x),
        _ if x.is_zero() => (-F80::INFINITY, x),
        _ if x.is_infinite() => (F80::INFINITY, x),
        _ => (integer(x.ilogb()), x.scalbn(-x.ilogb())),
    };
    cpu.set_st(0, exponent);
    cpu.push_bits(with_x87_nan(significand, &[x]));
}

/// Always reduces completely, and reports the quotient's three low bits.
fn remainder(cpu: &mut Cpu, remainder: F80) {
    let (x, y) = (cpu.st(0), cpu.st(1).abs());
    let within_eight = x.abs().c_fmod(y.scalbn(3)).value;
    let towards_zero = if x.is_negative() { -remainder } else { remainder };
    let multiple = ((within_eight - towards_zero).value / y).value;
    let quotient = multiple.to_i128_r(8, Round::NearestTiesToEven, &mut false).value;
    let codes = [C1, C3, C0].into_iter().enumerate().filter(|(bit, _)| quotient >> bit & 1 != 0);
    binary(cpu, 0, remainder);
    cpu.set_condition(codes.map(|(_, code)| code).sum());
}

fn classify(cpu: &mut Cpu) {
    let x = F80::from_bits(if cpu.is_occupied(0) { cpu.st_bits(0) } else { INDEFINITE });
    let class = match x {
        _ if !cpu.is_occupied(0) => C3 | C0,
        _ if x.is_nan() => C0,
        _ if x.is_infinite() => C2 | C0,
        _ if x.is_zero() => C3,
        _ if x.is_denormal() => C3 | C2,
        _ => C2,
    };
    cpu.set_condition(class | if cpu.st_bits(0) >> 79 != 0 { C1 } else { 0 });
}
