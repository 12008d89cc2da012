//! The x87 unit, at 80 bits in software.

mod environment;
mod functions;
mod stack;

pub(crate) use stack::X87;

use super::{Context, unknown};
use crate::cpu::{Cpu, flag};
use crate::{Event, Memory};
use iced_x86::{MemorySize, Mnemonic, Mnemonic::*};
use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};
use stack::{C0, C2, C3, F80, INDEFINITE, INVALID};
use std::cmp::Ordering;

pub(super) fn execute(c: &mut Context<impl Memory>) -> Result<(), Event> {
    let mnemonic = c.instruction.mnemonic();
    let last = c.instruction.op_count().saturating_sub(1);
    match mnemonic {
        Fld | Fild => {
            let bits = read(c, 0)?;
            c.cpu.push_bits(bits);
        }
        Fst | Fstp | Fstpnce | Fist | Fistp => write(c, c.cpu.rounding())?,
        Fisttp => write(c, Round::TowardZero)?,
        Fxch => {
            let other = st_operand(c, last);
            let (a, b) = (c.cpu.st(0), c.cpu.st(other));
            c.cpu.set_st(0, b);
            c.cpu.set_st(other, a);
        }
        Fcmovb | Fcmove | Fcmovbe | Fcmovu => move_if(c, true),
        Fcmovnb | Fcmovne | Fcmovnbe | Fcmovnu => move_if(c, false),
        Fadd | Faddp | Fiadd => arithmetic(c, F80::add_r)?,
        Fsub | Fsubp | Fisub => arithmetic(c, F80::sub_r)?,
        Fsubr | Fsubrp | Fisubr => arithmetic(c, |a, b, round| b.sub_r(a, round))?,
        Fmul | Fmulp | Fimul => arithmetic(c, F80::mul_r)?,
        Fdiv | Fdivp | Fidiv => arithmetic(c, F80::div_r)?,
        Fdivr | Fdivrp | Fidivr => arithmetic(c, |a, b, round| b.div_r(a, round))?,
        Fcom | Fcomp | Ficom | Ficomp | Fucom | Fucomp => {
            let other = F80::from_bits(read(c, last)?);
            compare(c.cpu, other);
        }
        Fcompp | Fucompp => compare(c.cpu, c.cpu.st(1)),
        Ftst => compare(c.cpu, F80::ZERO),
        Fcomi | Fcomip | Fucomi | Fucomip => {
            let order = c.cpu.st(0).partial_cmp(&c.cpu.st(st_operand(c, last)));
            let flags = verdict(order, flag::CARRY, flag::ZERO, flag::PARITY);
            c.cpu.update_flags(flag::STATUS, flags);
        }
        Ffree | Ffreep => c.cpu.free(st_operand(c, 0)),
        Fincstp => c.cpu.rotate(1),
        Fdecstp => c.cpu.rotate(7),
        Fnop => {}
        _ if functions::execute(c.cpu, mnemonic).is_some() => {}
        _ => environment::execute(c).unwrap_or_else(|| Err(unknown(c.instruction)))?,
    }
    (0..pops(mnemonic)).for_each(|_| c.cpu.pop());
    Ok(())
}

fn pops(mnemonic: Mnemonic) -> usize {
    match mnemonic {
        Fcompp | Fucompp => 2,
        Fstp | Fstpnce | Fistp | Fisttp | Faddp | Fsubp | Fsubrp | Fmulp | Fdivp | Fdivrp
        | Fcomp | Ficomp | Fucomp | Fcomip | Fucomip | Ffreep | Fpatan | Fyl2x | Fyl2xp1 => 1,
        _ => 0,
    }
}

fn st_operand(c: &Context<impl Memory>, operand: u32) -> usize {
    c.instruction.op_register(operand).number()
}

/// An operand of any format, as the bits of an 80-bit float.
fn read(c: &mut Context<impl Memory>, operand: u32) -> Result<u128, Event> {
    if c.is_register(operand) {
        return Ok(c.cpu.st(st_operand(c, operand)).to_bits());
    }
    let format = c.instruction.memory_size();
    let mut bytes = [0; 16];
    c.memory.read(c.address(operand), &mut bytes[..format.size()])?;
    let (bits, unused) = (u128::from_le_bytes(bytes), 128 - 8 * format.size());
    let value: StatusAnd<F80> = match format {
        MemorySize::Float80 => return Ok(bits),
        MemorySize::Float64 => Double::from_bits(bits).convert(&mut false),
        MemorySize::Float32 => Single::from_bits(bits).convert(&mut false),
        _ => F80::from_i128((bits as i128) << unused >> unused),
    };
    Ok(c.cpu.record(value).to_bits())
}

/// Stores ST(0) in the first operand's format.
fn write(c: &mut Context<impl Memory>, round: Round) -> Result<(), Event> {
    let value = c.cpu.st(0);
    if c.is_register(0) {
        c.cpu.set_st(st_operand(c, 0), value);
        return Ok(());
    }
    let format = c.instruction.memory_size();
    let bits = match format {
        MemorySize::Float80 if c.cpu.is_occupied(0) => Status::OK.and(c.cpu.st_bits(0)),
        MemorySize::Float80 => Status::INVALID_OP.and(INDEFINITE),
        MemorySize::Float64 => value.convert_r(round, &mut false).map(Double::to_bits),
        MemorySize::Float32 => value.convert_r(round, &mut false).map(Single::to_bits),
        _ => match value.to_i128_r(8 * format.size(), round, &mut false) {
            result if result.status.contains(Status::INVALID_OP) => {
                result.map(|_| 1 << (8 * format.size() - 1))
            }
            result => result.map(|integer| integer as u128),
        },
    };
    c.memory.write(c.address(0), &bits.value.to_le_bytes()[..format.size()])?;
    c.cpu.record(bits);
    Ok(())
}

fn move_if(c: &mut Context<impl Memory>, wanted: bool) {
    let tested = match c.instruction.mnemonic() {
        Fcmovb | Fcmovnb => flag::CARRY,
        Fcmove | Fcmovne => flag::ZERO,
        Fcmovbe | Fcmovnbe => flag::CARRY | flag::ZERO,
        _ => flag::PARITY,
    };
    if (c.cpu.rflags() & tested != 0) == wanted {
        c.cpu.set_st(0, c.cpu.st(st_operand(c, 1)));
    }
}

fn arithmetic(
    c: &mut Context<impl Memory>,
    operation: impl FnOnce(F80, F80, Round) -> StatusAnd<F80>,
) -> Result<(), Event> {
    let (destination, source) = if c.is_register(0) { (st_operand(c, 0), 1) } else { (0, 0) };
    let (a, b) = (c.cpu.st(destination), F80::from_bits(read(c, source)?));
    let result = c.cpu.record(operation(a, b, c.cpu.rounding()));
    c.cpu.set_st_bits(destination, with_x87_nan(result, &[a, b]));
    Ok(())
}

/// Of several NaNs the x87 passes on the one with the largest significand.
fn with_x87_nan(result: F80, inputs: &[F80]) -> u128 {
    const QUIET: u128 = 1 << 62;
    if !result.is_nan() {
        return result.to_bits();
    }
    let nans = inputs.iter().filter(|input| input.is_nan()).map(|nan| nan.to_bits());
    nans.max_by_key(|&bits| (bits as u64, !bits)).map_or(INDEFINITE, |bits| bits | QUIET)
}

fn verdict<T: Default + std::ops::BitOr<Output = T>>(
    order: Option<Ordering>,
    less: T,
    equal: T,
    unordered: T,
) -> T {
    match order {
        Some(Ordering::Greater) => T::default(),
        Some(Ordering::Less) => less,
        Some(Ordering::Equal) => equal,
        None => less | equal | unordered,
    }
}

fn compare(cpu: &mut Cpu, other: F80) {
    if cpu.st(0).is_signaling() || other.is_signaling() {
        cpu.x87.status |= INVALID;
    }
    cpu.set_condition(verdict(cpu.st(0).partial_cmp(&other), C0, C3, C2));
}
