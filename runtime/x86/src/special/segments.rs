//! Segment selectors. A program may read them, and load those that Linux offers in 64-bit mode.

use super::Context;
use crate::cpu::{Cpu, Gpr::Rsp, Var};
use crate::{Event, Exception, Memory, Width};
use iced_x86::{Mnemonic::*, Register};

const USER_CODE_32: u16 = 0x23;
const USER_CODE: u16 = 0x33;
const USER_DATA: u16 = 0x2b;
/// The low two bits of a selector, which request a privilege level.
const PRIVILEGE: u16 = 3;

impl Cpu {
    fn selector(&self, register: Register) -> u16 {
        match register {
            Register::CS => USER_CODE,
            Register::SS => USER_DATA,
            _ => self.selectors[register.number()],
        }
    }

    fn load_selector(&mut self, register: Register, selector: u16) -> Result<(), Event> {
        let is_allowed = match register {
            Register::SS => selector == USER_DATA,
            _ => [PRIVILEGE, USER_CODE_32, USER_CODE, USER_DATA].contains(&(selector | PRIVILEGE)),
        };
        match register {
            _ if !is_allowed => return Err(Exception::Protection.into()),
            Register::FS => self[Var::FS_BASE] = 0,
            Register::GS => self[Var::GS_BASE] = 0,
            _ => {}
        }
        self.selectors[register.number()] = selector;
        Ok(())
    }
}

/// `mov`, `push` and `pop` with a register that is not a general one.
pub(super) fn transfer(c: &mut Context<impl Memory>) -> Result<(), Event> {
    let [first, second] = [0, 1].map(|operand| c.instruction.op_register(operand));
    match c.instruction.mnemonic() {
        Push => c.push(c.cpu.selector(first).into()),
        Pop => {
            c.cpu.load_selector(first, c.peek()? as u16)?;
            c.discard();
            Ok(())
        }
        _ if first.is_segment_register() => c.cpu.load_selector(first, c.read(1)? as u16),
        _ if second.is_segment_register() => c.write(0, c.cpu.selector(second).into()),
        _ => Err(Exception::Protection.into()),
    }
}

/// `iretq`, which programs use to restore the flags and RIP at once. Returns where it leads.
pub(super) fn return_from_interrupt(c: &mut Context<impl Memory>) -> Result<u64, Event> {
    let word = |index: u64| c.memory.load(c.cpu[Rsp].wrapping_add(8 * index), Width::W64);
    let (rip, code, rflags, stack, data) = (word(0)?, word(1)?, word(2)?, word(3)?, word(4)?);
    if (code as u16, data as u16) != (USER_CODE, USER_DATA) {
        return Err(Exception::Protection.into());
    }
    c.cpu.set_rflags(rflags as u64);
    c.cpu[Rsp] = stack as u64;
    Ok(rip as u64)
}
