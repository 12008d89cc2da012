//! Instructions whose meaning is written in Rust, because it is rare, loops, or has no wasm form.
//! Both tiers come here for them.

mod cpuid;
mod divide;
mod operands;
mod screen;
mod segments;
mod sse4;
mod strings;
mod x87;

pub(crate) use screen::{aligned_operand, needs_screening, screen};
pub(crate) use x87::X87;

use crate::cpu::{Cpu, Gpr::*, flag};
use crate::memory::fetch_update;
use crate::{Event, Exception, Memory, Width::*};
use iced_x86::{FastFormatter, Instruction, Mnemonic::*};
use operands::Context;

/// Runs one instruction and sets RIP: past it, unless it faults.
pub(crate) fn execute(
    cpu: &mut Cpu,
    memory: &impl Memory,
    instruction: &Instruction,
) -> Result<(), Event> {
    cpu.rip = instruction.ip();
    let context = &mut Context { cpu, memory, instruction };
    if instruction.mnemonic() == Iretq {
        return segments::return_from_interrupt(context).map(|target| cpu.rip = target);
    }
    let trap = run(context)?;
    cpu.rip = instruction.next_ip();
    trap.map_or(Ok(()), Err)
}

/// A fault is an error. An instruction that completes may still have an event to raise.
fn run(c: &mut Context<impl Memory>) -> Result<Option<Event>, Event> {
    let instruction = c.instruction;
    match instruction.mnemonic() {
        Syscall => {
            c.cpu[Rcx] = instruction.next_ip();
            c.cpu[R11] = c.cpu.rflags();
            return Ok(Some(Event::Syscall));
        }
        Rdtsc => return Ok(Some(Event::Timestamp)),
        Rdtscp => {
            c.cpu[Rcx] = 0;
            return Ok(Some(Event::Timestamp));
        }
        Int3 | Int1 => return Ok(Some(Exception::Breakpoint.into())),
        Int if instruction.immediate8() == 3 => return Ok(Some(Exception::Breakpoint.into())),
        Int => return Err(Exception::Protection.into()),
        Mov | Push | Pop => segments::transfer(c)?,
        Cpuid => cpuid::identify(c.cpu),
        Div => divide::unsigned(c)?,
        Idiv => divide::signed(c)?,
        Ldmxcsr => c.cpu.load_mxcsr(c.read(0)?.try_into().map_err(|_| Exception::Protection)?),
        Cld => c.cpu.update_flags(flag::DIRECTION, 0),
        Std => c.cpu.update_flags(flag::DIRECTION, !0),
        Lahf => c.cpu[Rax] = c.cpu[Rax] & !0xff00 | (c.cpu.rflags() & 0xff) << 8,
        Sahf => c.cpu.update_flags(0xff, c.cpu[Rax] >> 8),
        Pushf | Pushfq => c.push(c.cpu.rflags().into())?,
        Popf | Popfq => {
            c.cpu.update_flags(c.stack_width().mask() as u64, c.peek()? as u64);
            c.discard();
        }
        Neg => negate_atomically(c)?,
        Cmpxchg16b => compare_exchange_pair(c)?,
        Crc32 => sse4::crc32(c)?,
        Mpsadbw => sse4::sums_of_differences(c)?,
        Phminposuw => sse4::minimum_position(c)?,
        Pcmpistri | Pcmpistrm | Pcmpestri | Pcmpestrm | Pcmpestri64 | Pcmpestrm64 => {
            sse4::compare_strings(c)?;
        }
        Maskmovq | Maskmovdqu => sse4::store_masked(c)?,
        _ if instruction.is_privileged() => return Err(Exception::Protection.into()),
        _ if instruction.is_string_instruction() => strings::execute(c)?,
        _ => x87::execute(c)?,
    }
    Ok(None)
}

fn unknown(instruction: &Instruction) -> Event {
    let mut text = String::new();
    FastFormatter::new().format(instruction, &mut text);
    Exception::UnknownInstruction(text.into()).into()
}

fn negate_atomically(c: &mut Context<impl Memory>) -> Result<(), Event> {
    let width = c.width(0);
    let old = fetch_update(c.memory, c.address(0), width, u128::wrapping_neg)?;
    c.cpu.set_comparison_flags(0, old as u64, width);
    Ok(())
}

fn compare_exchange_pair(c: &mut Context<impl Memory>) -> Result<(), Event> {
    let pair = |high, low| u128::from(c.cpu[high]) << 64 | u128::from(c.cpu[low]);
    let (expected, new) = (pair(Rdx, Rax), pair(Rcx, Rbx));
    let found = c.memory.compare_exchange(c.aligned_address(0)?, W128, expected, new)?;
    (c.cpu[Rdx], c.cpu[Rax]) = ((found >> 64) as u64, found as u64);
    c.cpu.update_flags(flag::ZERO, if found == expected { !0 } else { 0 });
    Ok(())
}
