//! Reading and writing an instruction's operands.

use super::Lifter;
use crate::Width::{self, *};
use crate::cpu::{Gpr, Var};
use crate::ir::{AtomicOp, Lane, Type, Val};
use iced_x86::{OpKind, Register};

/// Where an operand lives. A memory operand's address is worked out once.
#[derive(Clone, Copy)]
pub(super) enum Place<'b> {
    Register(Register),
    Memory(Val<'b>, Width),
}

impl<'b> Lifter<'b> {
    pub fn is_memory(&self, operand: u32) -> bool {
        self.instruction.op_kind(operand) == OpKind::Memory
    }

    pub fn register(&self, operand: u32) -> Register {
        match self.instruction.op_kind(operand) {
            OpKind::Register => self.instruction.op_register(operand),
            _ => Register::None,
        }
    }

    /// Whether the first two operands are one register, as in the idioms that clear it.
    pub fn same_register(&self) -> bool {
        self.register(0) != Register::None && self.register(0) == self.register(1)
    }

    /// Whether an operand is a segment, control or debug register.
    pub fn names_system_register(&self) -> bool {
        (0..self.instruction.op_count())
            .map(|operand| self.register(operand))
            .any(|register| register != Register::None && !register.is_gpr())
    }

    pub fn width(&self, operand: u32) -> Width {
        Width::from_bytes(match self.instruction.op_kind(operand) {
            OpKind::Register => self.register(operand).size(),
            OpKind::Memory => self.instruction.memory_size().size(),
            OpKind::Immediate8 => 1,
            OpKind::Immediate16 | OpKind::Immediate8to16 => 2,
            OpKind::Immediate32 | OpKind::Immediate8to32 => 4,
            _ => 8,
        })
    }

    pub fn imm8(&self) -> u8 {
        self.instruction.immediate8()
    }

    /// The memory operand's address within its segment.
    pub fn effective_address(&self) -> Val<'b> {
        let (base, index) = (self.instruction.memory_base(), self.instruction.memory_index());
        let displacement = self.instruction.memory_displacement64();
        let full = |register: Register| self.get(Var::gpr(register.full_register().number()));
        let base_value = match base {
            Register::RIP => return self.code_address(displacement),
            Register::EIP => return self.code_address(displacement).truncate(W32).widen(),
            Register::None => None,
            _ => Some(full(base)),
        };
        let scale = i64::from(self.instruction.memory_index_scale().ilog2());
        let index_value = match index {
            Register::None => None,
            Register::AL => Some(self.read_register(index).widen()),
            _ => Some(full(index) << scale),
        };
        let address = match base_value.into_iter().chain(index_value).reduce(|a, b| a + b) {
            Some(sum) => sum + displacement as i64,
            None => self.int(W64, displacement as i64),
        };
        if base.is_gpr32() || index.is_gpr32() { address.truncate(W32).widen() } else { address }
    }

    pub fn address(&self) -> Val<'b> {
        self.in_segment(self.effective_address())
    }

    pub fn in_segment(&self, address: Val<'b>) -> Val<'b> {
        match self.instruction.segment_prefix() {
            Register::FS => self.get(Var::FS_BASE) + address,
            Register::GS => self.get(Var::GS_BASE) + address,
            _ => address,
        }
    }

    pub fn place(&self, operand: u32) -> Place<'b> {
        match self.register(operand) {
            Register::None => Place::Memory(self.address(), self.width(operand)),
            register => Place::Register(register),
        }
    }

    /// An integer operand.
    pub fn read(&self, operand: u32) -> Val<'b> {
        match self.instruction.try_immediate(operand) {
            Ok(immediate) => self.int(self.width(operand), immediate as i64),
            Err(_) => self.read_place(self.place(operand)),
        }
    }

    /// Writes an integer that is already truncated to the operand's width.
    pub fn write(&self, operand: u32, value: Val<'b>) {
        self.write_place(self.place(operand), value);
    }

    pub fn read_place(&self, place: Place<'b>) -> Val<'b> {
        match place {
            Place::Register(register) => self.read_register(register),
            Place::Memory(address, width) => self.load(width, address),
        }
    }

    pub fn write_place(&self, place: Place<'b>, value: Val<'b>) {
        match place {
            Place::Register(register) => self.write_register(register, value),
            Place::Memory(address, width) => self.store(width, address, value),
        }
    }

    pub fn read_register(&self, register: Register) -> Val<'b> {
        let (var, shift, width) = Var::locate(register);
        match self.partial.get() {
            Some((part, value, whole)) if part == register && whole == self.get(var).id => value,
            _ => (self.get(var) >> shift).truncate(width),
        }
    }

    pub fn write_register(&self, register: Register, value: Val<'b>) {
        let (var, shift, width) = Var::locate(register);
        if width >= W32 {
            self.set(var, value.widen());
        } else {
            let kept = self.get(var) & !((width.mask() as i64) << shift);
            self.set(var, kept | value.widen() << shift);
            self.partial.set(Some((register, value, self.get(var).id)));
        }
    }

    /// Writes a register only if `condition` holds. Otherwise not even its upper half is cleared.
    pub fn write_register_if(&self, condition: Val<'b>, register: Register, value: Val<'b>) {
        let (var, ..) = Var::locate(register);
        let old = self.get(var);
        self.write_register(register, value);
        self.set(var, condition.select(self.get(var), old));
    }

    /// Combines a place with `operand`, atomically under a `lock` prefix. Returns the old value.
    pub fn modify(&self, place: Place<'b>, op: AtomicOp, operand: Val<'b>) -> Val<'b> {
        let width = match place {
            Place::Register(register) => Width::from_bytes(register.size()),
            Place::Memory(address, width)
                if self.instruction.has_lock_prefix() || op == AtomicOp::Exchange =>
            {
                self.require_aligned(address, width);
                return self.atomic(op, width, address, operand);
            }
            Place::Memory(_, width) => width,
        };
        let old = self.read_place(place);
        let new = match op {
            AtomicOp::Add => (old + operand).truncate(width),
            AtomicOp::And => old & operand,
            AtomicOp::Or => old | operand,
            AtomicOp::Xor => old ^ operand,
            AtomicOp::Exchange => operand,
        };
        self.write_place(place, new);
        old
    }

    /// wasm's atomics trap where x86's are merely slow.
    pub fn require_aligned(&self, address: Val<'b>, width: Width) {
        if width != W8 {
            self.bail_if(address.truncate(W32) & (width as i64 - 1));
        }
    }

    pub fn push(&self, width: Width, value: Val<'b>) {
        let top = self.get(Gpr::Rsp) - width as i64;
        self.store(width, top, value);
        self.set(Gpr::Rsp, top);
    }

    pub fn pop(&self, width: Width) -> Val<'b> {
        let top = self.get(Gpr::Rsp);
        self.set(Gpr::Rsp, top + width as i64);
        self.load(width, top)
    }

    pub fn zero_vector(&self) -> Val<'b> {
        self.constant(Type::V128, 0)
    }

    /// An operand of any kind as a vector, with zeros above what it holds.
    pub fn vector(&self, operand: u32) -> Val<'b> {
        let (register, width) = (self.register(operand), self.width(operand));
        let value = match register {
            _ if register.is_xmm() => self.get(Var::xmm(register.number())),
            _ if register.is_mm() => self.get(Var::mmx(register.number())),
            _ => self.read(operand),
        };
        match width {
            W128 => value,
            _ => self.zero_vector().with_lane(Lane::int(width.max(W32), 0), value),
        }
    }

    /// Writes as much of a vector as the operand holds.
    pub fn write_vector(&self, operand: u32, vector: Val<'b>) {
        let (register, width) = (self.register(operand), self.width(operand));
        let value = if width == W128 { vector } else { vector.lane(Lane::int(width, 0)) };
        match register {
            _ if register.is_xmm() => self.set(Var::xmm(register.number()), value),
            _ if register.is_mm() => {
                let written = Var::written_by_mmx(register.number()) as i64;
                self.set(Var::X87_OCCUPIED, self.get(Var::X87_OCCUPIED) | written);
                self.set(Var::mmx(register.number()), value);
            }
            _ => self.write(operand, value),
        }
    }

    /// The usual shape of a vector instruction: the first operand becomes a function of both.
    pub fn combine(&self, f: impl FnOnce(Val<'b>, Val<'b>) -> Val<'b>) {
        self.write_vector(0, f(self.vector(0), self.vector(1)));
    }

    /// How many lanes of this width the first operand has: an MMX register has half as many.
    pub fn lanes(&self, width: Width) -> u8 {
        self.width(0) as u8 / width as u8
    }

    /// Touching an MMX register resets the x87 stack and marks all of it as in use.
    pub fn enter_mmx_if_used(&self) {
        if (0..self.instruction.op_count()).any(|operand| self.register(operand).is_mm()) {
            self.reset_x87_stack(0xff);
        }
    }

    pub fn reset_x87_stack(&self, occupied: i64) {
        self.set(Var::X87_TOP, self.int(W64, 0));
        self.set(Var::X87_OCCUPIED, self.get(Var::X87_OCCUPIED) & !0xff | occupied);
    }
}
