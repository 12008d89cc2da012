//! Operand access for special instructions.

use crate::cpu::{Cpu, Gpr::Rsp, Var};
use crate::{Event, Exception, Memory, Width};
use iced_x86::{Instruction, OpKind, Register};

/// An instruction and everything that it acts on.
pub(super) struct Context<'a, M> {
    pub cpu: &'a mut Cpu,
    pub memory: &'a M,
    pub instruction: &'a Instruction,
}

impl<M: Memory> Context<'_, M> {
    pub fn is_register(&self, operand: u32) -> bool {
        self.instruction.op_kind(operand) == OpKind::Register
    }

    pub fn width(&self, operand: u32) -> Width {
        Width::from_bytes(if self.is_register(operand) {
            self.instruction.op_register(operand).size()
        } else {
            self.instruction.memory_size().size()
        })
    }

    pub fn address(&self, operand: u32) -> u64 {
        let value = |register: Register, _, _| Some(self.cpu.register(register) as u64);
        self.instruction.virtual_address(operand, 0, value).unwrap_or(0)
    }

    /// The address of an operand that has to lie on a 16-byte boundary.
    pub fn aligned_address(&self, operand: u32) -> Result<u64, Event> {
        let address = self.address(operand);
        if address.is_multiple_of(16) { Ok(address) } else { Err(Exception::Protection.into()) }
    }

    pub fn read(&self, operand: u32) -> Result<u128, Event> {
        if self.is_register(operand) {
            return Ok(self.cpu.register(self.instruction.op_register(operand)));
        }
        Ok(self.memory.load(self.address(operand), self.width(operand))?)
    }

    pub fn write(&mut self, operand: u32, value: u128) -> Result<(), Event> {
        if self.is_register(operand) {
            self.cpu.set_register(self.instruction.op_register(operand), value);
            return Ok(());
        }
        Ok(self.memory.store(self.address(operand), self.width(operand), value)?)
    }

    /// The size of what the instruction pushes or pops.
    pub fn stack_width(&self) -> Width {
        Width::from_bytes(self.instruction.stack_pointer_increment().unsigned_abs() as usize)
    }

    pub fn push(&mut self, value: u128) -> Result<(), Event> {
        let top = self.cpu[Rsp].wrapping_sub(self.stack_width() as u64);
        self.memory.store(top, self.stack_width(), value)?;
        self.cpu[Rsp] = top;
        Ok(())
    }

    /// The first half of a pop. The second, [`Self::discard`], waits until nothing can fault.
    pub fn peek(&self) -> Result<u128, Event> {
        Ok(self.memory.load(self.cpu[Rsp], self.stack_width())?)
    }

    pub fn discard(&mut self) {
        self.cpu[Rsp] += self.stack_width() as u64;
    }
}

impl Cpu {
    /// A register's value, or a segment's base.
    pub(super) fn register(&self, register: Register) -> u128 {
        match register {
            Register::FS => self.get(Var::FS_BASE),
            Register::GS => self.get(Var::GS_BASE),
            _ if register.is_xmm() => self.get(Var::xmm(register.number())),
            _ if register.is_mm() => self.get(Var::mmx(register.number())),
            _ if register.is_gpr() => {
                let (var, shift, width) = Var::locate(register);
                self.get(var) >> shift & width.mask()
            }
            _ => 0,
        }
    }

    pub(super) fn set_register(&mut self, register: Register, value: u128) {
        if register.is_xmm() {
            return self.set(Var::xmm(register.number()), value);
        }
        let (var, shift, width) = Var::locate(register);
        let kept = if width >= Width::W32 { 0 } else { self.get(var) & !(width.mask() << shift) };
        self.set(var, kept | (value & width.mask()) << shift);
    }

    /// Sets the flags as `cmp` does.
    pub(super) fn set_comparison_flags(&mut self, a: u64, b: u64, width: Width) {
        let (difference, unused) = (a.wrapping_sub(b), 64 - width.bits());
        let borrows = !a & b | !(a ^ b) & difference;
        self[Var::ZERO] = difference << unused;
        self[Var::SIGN_PARITY] = ((difference << unused) as i64 >> unused) as u64;
        self[Var::CARRIES] = borrows << unused | borrows & 8;
    }
}
