//! `movs`, `stos`, `lods`, `cmps` and `scas`, with their repeat prefixes.

use super::Context;
use crate::cpu::{Var, flag};
use crate::{Event, Memory};
use iced_x86::{OpKind, Register};

const PAGE: u64 = 4096;

pub(super) fn execute(c: &mut Context<impl Memory>) -> Result<(), Event> {
    let instruction = c.instruction;
    let compares = instruction.rflags_written() != 0;
    if !instruction.has_rep_prefix() && !instruction.has_repne_prefix() {
        return element(c, compares);
    }
    let narrow = (0..2).filter_map(|operand| pointer(c, operand)).any(Register::is_gpr32);
    let counter = if narrow { Register::ECX } else { Register::RCX };
    loop {
        let left = c.cpu.register(counter) as u64;
        if left == 0 {
            return Ok(());
        }
        let done = match run_length(c, left) {
            count if count > 1 && !compares && !narrow => bulk(c, count).map(|()| count)?,
            _ => element(c, compares).map(|()| 1)?,
        };
        c.cpu.set_register(counter, (left - done).into());
        if compares && (c.cpu[Var::ZERO] == 0) == instruction.has_repne_prefix() {
            return Ok(());
        }
    }
}

/// The register that an operand is found through.
fn pointer(c: &Context<impl Memory>, operand: u32) -> Option<Register> {
    match c.instruction.op_kind(operand) {
        OpKind::MemorySegRSI => Some(Register::RSI),
        OpKind::MemorySegESI => Some(Register::ESI),
        OpKind::MemoryESRDI => Some(Register::RDI),
        OpKind::MemoryESEDI => Some(Register::EDI),
        _ => None,
    }
}

fn backward(c: &Context<impl Memory>) -> bool {
    c.cpu.control_flags & flag::DIRECTION != 0
}

fn advance(c: &mut Context<impl Memory>, elements: u64) {
    let bytes = u128::from(elements) * c.width(0) as u128;
    let step = if backward(c) { bytes.wrapping_neg() } else { bytes };
    for register in [pointer(c, 0), pointer(c, 1)].into_iter().flatten() {
        c.cpu.set_register(register, c.cpu.register(register).wrapping_add(step));
    }
}

fn element(c: &mut Context<impl Memory>, compares: bool) -> Result<(), Event> {
    let source = c.read(1)?;
    if compares {
        let (first, width) = (c.read(0)?, c.width(0));
        c.cpu.set_comparison_flags(first as u64, source as u64, width);
    } else {
        c.write(0, source)?;
    }
    advance(c, 1);
    Ok(())
}

/// How many elements can be stored at once with the same outcome as one by one: within a page, so
/// that a fault is exact, and short of reading what the run itself has written.
fn run_length(c: &Context<impl Memory>, left: u64) -> u64 {
    if backward(c) || c.is_register(0) {
        return 1;
    }
    let destination = c.address(0);
    let mut bytes = PAGE - destination % PAGE;
    if !c.is_register(1) {
        let source = c.address(1);
        bytes = bytes.min(PAGE - source % PAGE).min(destination.wrapping_sub(source));
    }
    left.min(bytes / c.width(0) as u64)
}

fn bulk(c: &mut Context<impl Memory>, count: u64) -> Result<(), Event> {
    let size = c.width(0).bytes();
    let run = if c.is_register(1) {
        c.read(1)?.to_le_bytes()[..size].repeat(count as usize)
    } else {
        let mut run = vec![0; count as usize * size];
        c.memory.read(c.address(1), &mut run)?;
        run
    };
    c.memory.write(c.address(0), &run)?;
    advance(c, count);
    Ok(())
}
