//! The page through which old static programs ask for the time. As on Linux, it is emulated.

use crate::memory::Address;
use crate::{Cpu, Diversion, Errno, Registers, Task};

/// `gettimeofday`, `time` and `getcpu`.
const ENTRIES: [(u64, u64); 3] =
    [(0xffff_ffff_ff60_0000, 96), (0xffff_ffff_ff60_0400, 201), (0xffff_ffff_ff60_0800, 309)];

/// Runs the function at this address and returns from it. If it cannot, the fault stands.
pub fn call(task: &Task, cpu: &mut dyn Cpu, address: u64) -> Option<Diversion> {
    let (_, number) = ENTRIES.into_iter().find(|(entry, _)| *entry == address)?;
    let mut registers = cpu.registers();
    let gpr = &mut registers.gpr;
    registers.rip = Address(gpr[Registers::RSP]).cast().read(task).ok()?;
    let arguments = [gpr[Registers::RDI], gpr[Registers::RSI], 0, 0, 0, 0];
    gpr[Registers::RAX] = match task.provider_syscall(number, arguments) {
        Ok(result) if result as u64 == Errno::EFAULT.to_register() => return None,
        Ok(result) => result as u64,
        Err(ended) => return Some(ended.into()),
    };
    gpr[Registers::RSP] += 8;
    Some(task.resume(cpu, registers))
}
