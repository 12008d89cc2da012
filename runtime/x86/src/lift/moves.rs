//! Moving integers between registers, memory and the stack.

use super::Lifter;
use super::operands::Place;
use crate::Width::{self, *};
use crate::cpu::{Gpr, Var, accumulator};
use crate::ir::AtomicOp;
use iced_x86::{Code, Mnemonic::*, Register};

pub(super) fn lift(l: &Lifter) -> Option<()> {
    let stack_width =
        || Width::from_bytes(l.instruction.stack_pointer_increment().unsigned_abs() as _);
    match l.instruction.mnemonic() {
        Mov | Push | Pop if l.names_system_register() => return None,
        Mov | Movnti => l.write(0, l.read(1)),
        Movzx => l.write(0, l.read(1).truncate(l.width(0).max(W32))),
        Movsx | Movsxd => l.write(0, l.read(1).widen_signed(l.width(1)).truncate(l.width(0))),
        Lea => l.write(0, l.effective_address().truncate(l.width(0))),
        Xlatb => l.write_register(Register::AL, l.load(W8, l.address())),
        Cbw => extend_accumulator(l, W8, W16),
        Cwde => extend_accumulator(l, W16, W32),
        Cdqe => extend_accumulator(l, W32, W64),
        Cwd => spread_sign(l, W16),
        Cdq => spread_sign(l, W32),
        Cqo => spread_sign(l, W64),
        Cmovo | Cmovno | Cmovb | Cmovae | Cmove | Cmovne | Cmovbe | Cmova | Cmovs | Cmovns
        | Cmovp | Cmovnp | Cmovl | Cmovge | Cmovle | Cmovg => {
            l.write(0, l.condition().select(l.read(1), l.read(0)));
        }
        Seto | Setno | Setb | Setae | Sete | Setne | Setbe | Seta | Sets | Setns | Setp | Setnp
        | Setl | Setge | Setle | Setg => l.write(0, l.condition()),
        Xchg => l.write(1, l.modify(l.place(0), AtomicOp::Exchange, l.read(1))),
        Cmpxchg => compare_exchange(l),
        Cmpxchg8b => compare_exchange_pair(l),
        Push => l.push(stack_width(), l.read(0)),
        Pop => l.write(0, l.pop(stack_width())),
        Enter => enter(l),
        Leave => {
            let (frame, width) = frame_pointer(l);
            l.set(Gpr::Rsp, l.get(Gpr::Rbp));
            l.write_register(frame, l.pop(width));
        }
        Mfence => l.fence(),
        Nop | Reservednop | Pause | Endbr64 | Endbr32 | Rdsspd | Rdsspq | Lfence | Sfence
        | Prefetchnta | Prefetcht0 | Prefetcht1 | Prefetcht2 | Prefetch | Prefetchw
        | Prefetchwt1 | Cldemote | Clflush => {}
        _ => return None,
    }
    Some(())
}

fn extend_accumulator(l: &Lifter, from: Width, to: Width) {
    let value = l.read_register(accumulator(from).0);
    l.write_register(accumulator(to).0, value.widen_signed(from).truncate(to));
}

fn spread_sign(l: &Lifter, width: Width) {
    let (low, high) = accumulator(width);
    let sign = l.read_register(low).signed(width).sar(width.bits() - 1);
    l.write_register(high, sign.truncate(width));
}

fn compare_exchange(l: &Lifter) {
    let width = l.width(0);
    let (register, _) = accumulator(width);
    let (expected, new) = (l.read_register(register), l.read(1));
    let found = match l.place(0) {
        Place::Memory(address, _) => {
            l.require_aligned(address, width);
            l.compare_exchange(width, address, expected, new)
        }
        Place::Register(destination) => {
            let found = l.read_register(destination);
            l.write_register_if(found.eq(expected), destination, new);
            found
        }
    };
    l.write_register_if(found.ne(expected), register, found);
    l.compare(expected, found, width);
}

fn compare_exchange_pair(l: &Lifter) {
    let pair = |high, low| l.get(high) << 32 | l.get(low).truncate(W32);
    let (address, expected) = (l.address(), pair(Gpr::Rdx, Gpr::Rax));
    l.require_aligned(address, W64);
    let found = l.compare_exchange(W64, address, expected, pair(Gpr::Rcx, Gpr::Rbx));
    let differs = found.ne(expected);
    l.write_register_if(differs, Register::EAX, found.truncate(W32));
    l.write_register_if(differs, Register::EDX, (found >> 32).truncate(W32));
    l.set_flag_var(Var::ZERO, differs);
}

fn frame_pointer(l: &Lifter) -> (Register, Width) {
    match l.instruction.code() {
        Code::Enterw_imm16_imm8 | Code::Leavew => (Register::BP, W16),
        _ => (Register::RBP, W64),
    }
}

fn enter(l: &Lifter) {
    let (register, width) = frame_pointer(l);
    let (outer, levels) = (l.get(Gpr::Rbp), i64::from(l.instruction.immediate8_2nd() % 32));
    l.push(width, outer.truncate(width));
    let frame = l.get(Gpr::Rsp).truncate(width);
    for level in 1..levels {
        l.push(width, l.load(width, outer - width as i64 * level));
    }
    if levels > 0 {
        l.push(width, frame);
    }
    l.write_register(register, frame);
    l.set(Gpr::Rsp, l.get(Gpr::Rsp) - i64::from(l.instruction.immediate16()));
}
