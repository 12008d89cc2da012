//! The x87 unit, at 80 bits in software.

mod environment;
mod functions;
mod operands;
mod operation;
mod stack;

pub(crate) use stack::X87;

use super::{Context, unknown};
use crate::cpu::{Cpu, flag};
use crate::soft::Operator::{Add, Divide, Multiply, Subtract};
use crate::soft::exception::{INEXACT, INVALID, OF_OPERANDS};
use crate::soft::{Float, Format, Operator, Real, Rounding};
use crate::{Event, Exception, Memory};
use iced_x86::{Mnemonic, Mnemonic::*};
use operation::Operation;
use stack::{C0, C2, C3};
use std::cmp::Ordering;

pub(super) fn execute(c: &mut Context<impl Memory>) -> Result<(), Event> {
    if let Some(done) = environment::execute(c) {
        return done;
    }
    wait(c.cpu)?;
    let mnemonic = c.instruction.mnemonic();
    let mut operation = Operation::new(c.cpu);
    let before = (operation.unit.unmasked != 0).then(|| c.cpu.clone());
    run(c, &mut operation)?;
    (0..pops(mnemonic)).for_each(|_| c.cpu.pop());

    if let Some(before) = before
        && operation.unit.raised & operation.unit.unmasked & abandoning(mnemonic) != 0
    {
        let rflags = c.cpu.rflags();
        *c.cpu = before;
        c.cpu.set_rflags(rflags);
        operation.abandon();
    }
    operation.finish(c.cpu);
    Ok(())
}

/// An unmasked exception traps at the next instruction that waits.
fn wait(cpu: &Cpu) -> Result<(), Event> {
    match cpu.x87.pending() {
        0 => Ok(()),
        exceptions => Err(Exception::Float { exceptions, is_x87: true }.into()),
    }
}

fn run(c: &mut Context<impl Memory>, operation: &mut Operation) -> Result<(), Event> {
    let last = c.instruction.op_count().saturating_sub(1);
    match c.instruction.mnemonic() {
        Fld | Fild | Fbld => operands::push(c, operation)?,
        Fstpnce if !c.cpu.is_occupied(0) => {}
        Fst | Fstp | Fstpnce | Fist | Fistp | Fbstp => operands::store(c, operation)?,
        Fisttp => {
            operation.unit.rounding = Rounding::TowardZero;
            operands::store(c, operation)?;
        }
        Fxch => {
            let other = operands::st(c, last);
            let (a, b) = (operation.bits(c.cpu, 0), operation.bits(c.cpu, other));
            c.cpu.set_st_bits(0, b);
            c.cpu.set_st_bits(other, a);
        }
        Fcmovb | Fcmove | Fcmovbe | Fcmovu => move_if(c, operation, true),
        Fcmovnb | Fcmovne | Fcmovnbe | Fcmovnu => move_if(c, operation, false),
        Fadd | Faddp | Fiadd => arithmetic(c, operation, Add, Order::Forward)?,
        Fsub | Fsubp | Fisub => arithmetic(c, operation, Subtract, Order::Forward)?,
        Fsubr | Fsubrp | Fisubr => arithmetic(c, operation, Subtract, Order::Reversed)?,
        Fmul | Fmulp | Fimul => arithmetic(c, operation, Multiply, Order::Forward)?,
        Fdiv | Fdivp | Fidiv => arithmetic(c, operation, Divide, Order::Forward)?,
        Fdivr | Fdivrp | Fidivr => arithmetic(c, operation, Divide, Order::Reversed)?,
        Fcom | Fcomp | Ficom | Ficomp | Fucom | Fucomp | Fcomi | Fcomip | Fucomi | Fucomip => {
            let other = operands::read(c, operation, last)?;
            compare(c, operation, other);
        }
        Fcompp | Fucompp => {
            let other = operation.value(c.cpu, 1);
            compare(c, operation, other);
        }
        Ftst => compare(c, operation, Real::ZERO.into()),
        Ffree | Ffreep => c.cpu.free(operands::st(c, 0)),
        Fincstp => c.cpu.rotate(1),
        Fdecstp => c.cpu.rotate(7),
        Fnop => {}
        mnemonic => {
            functions::execute(c.cpu, operation, mnemonic).ok_or_else(|| unknown(c.instruction))?
        }
    }
    Ok(())
}

/// The exceptions that, if they will trap, leave the operands as they were for the handler.
fn abandoning(mnemonic: Mnemonic) -> u8 {
    match mnemonic {
        Fld => INVALID,
        Fst | Fstp => !INEXACT,
        _ => OF_OPERANDS,
    }
}

fn pops(mnemonic: Mnemonic) -> usize {
    match mnemonic {
        Fcompp | Fucompp => 2,
        Fstp | Fstpnce | Fistp | Fisttp | Fbstp | Faddp | Fsubp | Fsubrp | Fmulp | Fdivp
        | Fdivrp | Fcomp | Ficomp | Fucomp | Fcomip | Fucomip | Ffreep | Fpatan | Fyl2x
        | Fyl2xp1 => 1,
        _ => 0,
    }
}

fn move_if(c: &mut Context<impl Memory>, operation: &mut Operation, wanted: bool) {
    let tested = match c.instruction.mnemonic() {
        Fcmovb | Fcmovnb => flag::CARRY,
        Fcmove | Fcmovne => flag::ZERO,
        Fcmovbe | Fcmovnbe => flag::CARRY | flag::ZERO,
        _ => flag::PARITY,
    };
    let (kept, moved) = (operation.bits(c.cpu, 0), operation.bits(c.cpu, operands::st(c, 1)));
    let result = match (c.cpu.rflags() & tested != 0) == wanted {
        _ if operation.has_stack_fault() => Format::EXTENDED.encode(Float::INDEFINITE),
        true => moved,
        false => kept,
    };
    c.cpu.set_st_bits(0, result);
}

enum Order {
    Forward,
    Reversed,
}

fn arithmetic(
    c: &mut Context<impl Memory>,
    operation: &mut Operation,
    operator: Operator,
    order: Order,
) -> Result<(), Event> {
    let (destination, source) = if c.is_register(0) { (operands::st(c, 0), 1) } else { (0, 0) };
    let (a, b) = (operation.value(c.cpu, destination), operands::read(c, operation, source)?);
    let result = match order {
        Order::Forward => operation.unit.apply(operator, a, b),
        Order::Reversed => operation.unit.apply(operator, b, a),
    };
    operation.set_controlled(c.cpu, destination, result);
    Ok(())
}

fn compare(c: &mut Context<impl Memory>, operation: &mut Operation, other: Float) {
    let mnemonic = c.instruction.mnemonic();
    let signals = !matches!(mnemonic, Fucom | Fucomp | Fucompp | Fucomi | Fucomip);
    let top = operation.value(c.cpu, 0);
    let codes = match operation.unit.compare(top, other, signals) {
        Some(Ordering::Greater) => 0,
        Some(Ordering::Less) => C0,
        Some(Ordering::Equal) => C3,
        None => C0 | C2 | C3,
    };
    match mnemonic {
        // The codes are laid out so that `sahf` makes them CF, PF and ZF.
        Fcomi | Fcomip | Fucomi | Fucomip => c.cpu.update_flags(flag::STATUS, (codes >> 8).into()),
        _ => operation.codes = Some(codes),
    }
}
