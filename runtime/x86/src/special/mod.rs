//! Instructions whose meaning is written in Rust, because it is rare, loops, or has no wasm form.
//! Both tiers come here for them.

mod cpuid;
mod divide;
mod operands;
mod sse4;
mod strings;
mod x87;

pub(crate) use x87::X87;

use crate::cpu::{Cpu, Gpr::*, Var, flag};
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
    let trap = run(&mut Context { cpu, memory, instruction })?;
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
        Int3 => return Ok(Some(Exception::Breakpoint.into())),
        Hlt | Cli | Sti | In | Out | Insb | Insw | Insd | Outsb | Outsw | Outsd | Int => {
            return Err(Exception::Protection.into());
        }
        Cpuid => cpuid::identify(c.cpu),
        Div => divide::unsigned(c)?,
        Idiv => divide::signed(c)?,
        Ldmxcsr => {
            c.cpu[Var::MXCSR] = u16::try_from(c.read(0)?).map_err(|_| Exception::Protection)?.into()
        }
        Cld => c.cpu.update_flags(flag::DIRECTION, 0),
        Std => c.cpu.update_flags(flag::DIRECTION, !0),
        Lahf => c.cpu[Rax] = c.cpu[Rax] & !0xff00 | (c.cpu.rflags() & 0xff) << 8,
        Sahf => c.cpu.update_flags(0xff, c.cpu[Rax] >> 8),
        Pushfq => {
            let top = c.cpu[Rsp].wrapping_sub(8);
            c.memory.store(top, W64, c.cpu.rflags().into())?;
            c.cpu[Rsp] = top;
        }
        Popfq => {
            let rflags = c.memory.load(c.cpu[Rsp], W64)?;
            c.cpu.set_rflags(rflags as u64);
            c.cpu[Rsp] += 8;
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
