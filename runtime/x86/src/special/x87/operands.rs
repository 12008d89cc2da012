//! The x87's operands in memory: floats, integers and packed decimal.

use super::operation::Operation;
use crate::soft::exception::{DENORMAL, INEXACT};
use crate::soft::{Float, Format, Real};
use crate::special::Context;
use crate::{Event, Memory};
use iced_x86::MemorySize;

const DECIMAL_DIGITS: u32 = 18;
const SIGN_BIT: u32 = 79;

pub(super) fn st(c: &Context<impl Memory>, operand: u32) -> usize {
    c.instruction.op_register(operand).number()
}

fn load(c: &Context<impl Memory>, operand: u32) -> Result<u128, Event> {
    let mut bytes = [0; 16];
    c.memory.read(c.address(operand), &mut bytes[..c.instruction.memory_size().size()])?;
    Ok(u128::from_le_bytes(bytes))
}

/// An operand of any format.
pub(super) fn read(
    c: &Context<impl Memory>,
    operation: &mut Operation,
    operand: u32,
) -> Result<Float, Event> {
    if c.is_register(operand) {
        return Ok(operation.value(c.cpu, st(c, operand)));
    }
    let bits = load(c, operand)?;
    Ok(match c.instruction.memory_size() {
        MemorySize::Float64 => Format::DOUBLE.unpack(bits),
        MemorySize::Float32 => Format::SINGLE.unpack(bits),
        MemorySize::Bcd => {
            let digits = (0..DECIMAL_DIGITS).map(|at| (bits >> (4 * at) & 15) * 10_u128.pow(at));
            Real::new(bits >> SIGN_BIT != 0, digits.sum(), 0).into()
        }
        integer => {
            let unused = 64 - 8 * integer.size();
            Real::from((bits as i64) << unused >> unused).into()
        }
    })
}

/// Pushes the first operand. An extended one is only moved, whatever it holds.
pub(super) fn push(c: &mut Context<impl Memory>, operation: &mut Operation) -> Result<(), Event> {
    let bits = if c.is_register(0) {
        operation.bits(c.cpu, st(c, 0))
    } else if c.instruction.memory_size() == MemorySize::Float80 {
        load(c, 0)?
    } else {
        let value = read(c, operation, 0)?;
        Format::EXTENDED.encode(operation.unit.convert(value))
    };
    operation.push_bits(c.cpu, bits);
    Ok(())
}

/// Stores ST(0) in the first operand's format.
pub(super) fn store(c: &mut Context<impl Memory>, operation: &mut Operation) -> Result<(), Event> {
    let (bits, value) = (operation.bits(c.cpu, 0), operation.value(c.cpu, 0));
    if c.is_register(0) {
        c.cpu.set_st_bits(st(c, 0), bits);
        return Ok(());
    }
    let (size, unit) = (c.instruction.memory_size(), &mut operation.unit);
    let mut narrow = |format| {
        let value = unit.convert(value);
        unit.raised &= !DENORMAL;
        unit.pack(value, format)
    };
    let bits = match size {
        MemorySize::Float80 => bits,
        MemorySize::Float64 => narrow(Format::DOUBLE),
        MemorySize::Float32 => narrow(Format::SINGLE),
        MemorySize::Bcd => {
            let most = 10_i128.pow(DECIMAL_DIGITS) - 1;
            match unit.integer(value, -most..=most) {
                Some(integer) => decimal(integer.unsigned_abs()) | bits & 1 << SIGN_BIT,
                None => Format::EXTENDED.encode(Float::INDEFINITE),
            }
        }
        _ => unit.signed_integer(value, 8 * size.size()),
    };
    if unit.raised & unit.unmasked & !INEXACT == 0 {
        c.memory.write(c.address(0), &bits.to_le_bytes()[..size.size()])?;
    }
    Ok(())
}

fn decimal(integer: u128) -> u128 {
    (0..DECIMAL_DIGITS).map(|at| (integer / 10_u128.pow(at) % 10) << (4 * at)).sum()
}
