//! Jumps, calls and returns.

use super::Lifter;
use crate::Width::W64;
use crate::cpu::Gpr;
use crate::ir::{Callee, Edge, Exit, Val};
use iced_x86::{Code, Register};

pub(super) fn lift(l: &Lifter) -> Option<()> {
    let instruction = &l.instruction;
    let target = instruction.near_branch_target();
    let taken = Edge { target, backward: target <= instruction.ip() };
    let branch = |condition: Val| Exit::Branch { condition: condition.id, taken };
    let call = |callee| {
        l.push(W64, l.code_address(instruction.next_ip()));
        Exit::Call(callee)
    };
    let count_down = |counter| {
        let count = l.read_register(counter) - 1;
        l.write_register(counter, count);
        branch(count.ne(0) & l.condition())
    };
    l.exit_with(match instruction.code() {
        code if code.is_jcc_short_or_near() => branch(l.condition()),
        Code::Jmp_rel8_64 | Code::Jmp_rel32_64 => Exit::Jump(taken),
        Code::Jmp_rm64 => Exit::IndirectJump(l.read(0).id),
        Code::Call_rel32_64 => call(Callee::Direct(target)),
        Code::Call_rm64 => call(Callee::Indirect(l.read(0).id)),
        Code::Retnq => Exit::Return(l.pop(W64).id),
        Code::Retnq_imm16 => {
            let address = l.pop(W64);
            l.set(Gpr::Rsp, l.get(Gpr::Rsp) + l.read(0));
            Exit::Return(address.id)
        }
        Code::Jrcxz_rel8_64 => branch(l.read_register(Register::RCX).is_zero()),
        Code::Jecxz_rel8_64 => branch(l.read_register(Register::ECX).is_zero()),
        Code::Loop_rel8_64_RCX | Code::Loope_rel8_64_RCX | Code::Loopne_rel8_64_RCX => {
            count_down(Register::RCX)
        }
        Code::Loop_rel8_64_ECX | Code::Loope_rel8_64_ECX | Code::Loopne_rel8_64_ECX => {
            count_down(Register::ECX)
        }
        _ => return None,
    });
    Some(())
}
