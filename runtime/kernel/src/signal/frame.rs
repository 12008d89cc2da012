//! The x86-64 signal frame.

use std::mem::offset_of;

use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::{Action, SignalInfo, SignalSet};
use crate::errno::{Result, ensure};
use crate::memory::{Address, Ptr};
use crate::{Errno, Fault, Registers, Task};

/// `stack_t`. A size of zero means that there is none.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct AlternateStack {
    base: u64,
    flags: u32,
    padding: u32,
    size: u64,
}

impl AlternateStack {
    const IN_USE: u32 = 1;
    const DISABLED: u32 = 2;
    const SMALLEST: u64 = 2048;

    fn contains(&self, stack_pointer: u64) -> bool {
        stack_pointer > self.base && stack_pointer - self.base <= self.size
    }

    /// The stack as `sigaltstack` reports it.
    pub fn seen_from(self, stack_pointer: u64) -> Self {
        let flags = match self.size {
            0 => Self::DISABLED,
            _ if self.contains(stack_pointer) => Self::IN_USE,
            _ => 0,
        };
        Self { flags, ..self }
    }

    pub fn install(self, task: &Task, stack_pointer: u64) -> Result<()> {
        ensure(!task.alternate_stack.get().contains(stack_pointer), Errno::EPERM)?;
        match self.flags {
            Self::DISABLED => task.alternate_stack.set(Self::default()),
            0 | Self::IN_USE => {
                ensure(self.size >= Self::SMALLEST, Errno::ENOMEM)?;
                task.alternate_stack.set(self);
            }
            _ => return Err(Errno::EINVAL),
        }
        Ok(())
    }
}

/// The kernel's `ucontext`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Context {
    flags: u64,
    link: u64,
    stack: AlternateStack,
    gpr: [u64; 16],
    rip: u64,
    rflags: u64,
    segments: [u16; 4],
    error_code: u64,
    trap_number: u64,
    old_mask: SignalSet,
    fault_address: u64,
    fxsave: u64,
    reserved: [u64; 8],
    mask: SignalSet,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Frame {
    return_address: u64,
    context: Context,
    info: SignalInfo,
}

/// The encoding of each register in `Context::gpr`: r8 to r15, rdi rsi rbp rbx rdx rax rcx rsp.
const CONTEXT_ORDER: [usize; 16] = [8, 9, 10, 11, 12, 13, 14, 15, 7, 6, 5, 3, 2, 0, 1, 4];
const RED_ZONE: u64 = 128;
const USER_SEGMENTS: [u16; 4] = [0x33, 0, 0, 0x2b];
const DIRECTION_FLAG: u64 = 1 << 10;
/// The direction flag and the six status flags.
const RESTORED_FLAGS: u64 = DIRECTION_FLAG | 0x8d5;

/// Saves `registers` on the stack and points them at the handler.
pub(super) fn enter_handler(
    task: &Task,
    registers: &mut Registers,
    action: &Action,
    info: SignalInfo,
    mask: SignalSet,
    fault: Option<Fault>,
) -> Result<()> {
    let interrupted = registers.gpr[Registers::RSP];
    let stack = task.alternate_stack.get().seen_from(interrupted);
    let top = if action.has(Action::ON_STACK) && stack.flags == 0 {
        stack.base.wrapping_add(stack.size)
    } else {
        interrupted.wrapping_sub(RED_ZONE)
    };
    let fxsave = top.wrapping_sub(512) & !63;
    // The handler starts as if it had been called, eight bytes below an aligned stack.
    let address = (fxsave.wrapping_sub(size_of::<Frame>() as u64) & !15).wrapping_sub(8);
    ensure(!stack.contains(top) || stack.contains(address), Errno::EFAULT)?;

    let (trap_number, error_code, fault_address) = match fault {
        None | Some(Fault::Divide) => (0, 0, 0),
        Some(Fault::Breakpoint) => (3, 0, 0),
        Some(Fault::IllegalInstruction) => (6, 0, 0),
        Some(Fault::GeneralProtection) => (13, 0, 0),
        Some(Fault::Float { is_x87, .. }) => (if is_x87 { 16 } else { 19 }, 0, 0),
        Some(Fault::Read(address)) => (14, 0x4, address),
        Some(Fault::Write(address)) => (14, 0x6, address),
        Some(Fault::Execute(address)) => (14, 0x14, address),
    };
    let context = Context {
        stack,
        gpr: CONTEXT_ORDER.map(|index| registers.gpr[index]),
        rip: registers.rip,
        rflags: registers.rflags,
        segments: USER_SEGMENTS,
        error_code,
        trap_number,
        old_mask: mask,
        fault_address,
        fxsave,
        mask,
        ..Context::new_zeroed()
    };
    Address(fxsave).write(task, &registers.fxsave)?;
    Address(address)
        .cast()
        .write(task, &Frame { return_address: action.restorer, context, info })?;

    registers.gpr[Registers::RDI] = info.signal().number().into();
    registers.gpr[Registers::RSI] = address + offset_of!(Frame, info) as u64;
    registers.gpr[Registers::RDX] = address + offset_of!(Frame, context) as u64;
    registers.gpr[Registers::RAX] = 0;
    registers.gpr[Registers::RSP] = address;
    registers.rip = action.handler;
    registers.rflags &= !DIRECTION_FLAG;
    registers.fxsave = Registers::at_entry(0, 0).fxsave;
    Ok(())
}

/// Restores `registers` and the mask from the frame that a handler has returned out of.
pub fn leave_handler(task: &Task, registers: &mut Registers) -> Result<()> {
    let context: Context = Address(registers.gpr[Registers::RSP]).cast().read(task)?;
    let fxsave: Ptr<[u8; 512]> = Address(context.fxsave).cast();
    registers.fxsave = fxsave.read_optional(task)?.unwrap_or(Registers::at_entry(0, 0).fxsave);
    for (index, value) in CONTEXT_ORDER.into_iter().zip(context.gpr) {
        registers.gpr[index] = value;
    }
    registers.rip = context.rip;
    registers.rflags = (registers.rflags & !RESTORED_FLAGS) | (context.rflags & RESTORED_FLAGS);
    task.set_mask(context.mask);
    // Linux too ignores a stack that cannot be restored.
    let _ = context.stack.install(task, registers.gpr[Registers::RSP]);
    Ok(())
}
