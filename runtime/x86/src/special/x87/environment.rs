//! Saving and restoring the floating-point state. The last instruction's address is not kept.

use super::stack::X87;
use super::wait;
use crate::cpu::{Cpu, Var};
use crate::soft::{Class, Format};
use crate::special::Context;
use crate::{Event, Exception, Memory, Width};
use iced_x86::{Mnemonic::*, Register};

/// The environment is seven fields of 16 or 32 bits: three words, and then addresses.
const ENVIRONMENT_FIELDS: usize = 7;
const REGISTER_SIZE: usize = 10;
const LARGEST_IMAGE: usize = 4 * ENVIRONMENT_FIELDS + 8 * REGISTER_SIZE;

/// The rest of an `fxsave` area belongs to software.
const FXSAVE_WRITTEN: usize = 416;

pub(super) fn execute(c: &mut Context<impl Memory>) -> Option<Result<(), Event>> {
    Some(match c.instruction.mnemonic() {
        Wait => wait(c.cpu),
        // Only the 8087 and the 287 had a use for these.
        Fneni | Fndisi | Fnsetpm => Ok(()),
        Fnstcw => c.write(0, c.cpu.x87.control.into()),
        Fldcw => wait(c.cpu).and_then(|()| c.read(0)).map(|it| c.cpu.set_control_word(it as u16)),
        Fnstsw => c.write(0, c.cpu.status_word().into()),
        Fnclex => {
            c.cpu.x87.status &= !0xff;
            c.cpu.watch_exceptions();
            Ok(())
        }
        Fninit => {
            c.cpu.reset_x87();
            Ok(())
        }
        Fnstenv => save(c).map(|()| c.cpu.x87.control |= 0x3f),
        Fnsave => save(c).map(|()| c.cpu.reset_x87()),
        // Only glibc's `swapcontext` and its kin load through RCX. They have no interest in exceptions,
        // and a program that switches often would never leave the interpreter.
        Fldenv if c.instruction.memory_base() == Register::RCX => restore(c),
        Fldenv => restore(c).map(|()| c.cpu.watch_exceptions()),
        Frstor => restore(c),
        Fxsave | Fxsave64 => c
            .aligned_address(0)
            .and_then(|at| Ok(c.memory.write(at, &c.cpu.fxsave()[..FXSAVE_WRITTEN])?)),
        Fxrstor | Fxrstor64 => c.aligned_address(0).and_then(|at| {
            let mut image = [0; 512];
            c.memory.read(at, &mut image)?;
            if word(&image, 26) != 0 {
                return Err(Exception::Protection.into());
            }
            c.cpu.fxrstor(&image);
            Ok(())
        }),
        _ => return None,
    })
}

/// The size of the operand, and of each field in it.
fn layout(c: &Context<impl Memory>) -> (usize, usize) {
    let size = c.instruction.memory_size().size();
    let field = if size % (8 * REGISTER_SIZE) == 28 { Width::W32 } else { Width::W16 };
    (size, field.bytes())
}

fn save(c: &Context<impl Memory>) -> Result<(), Event> {
    let (size, field) = layout(c);
    let image = &mut [0; LARGEST_IMAGE][..size];
    let words = [c.cpu.x87.control, c.cpu.status_word(), c.cpu.tag_word()];
    for (word, place) in words.into_iter().zip(image.chunks_mut(field)) {
        place.copy_from_slice(&(0xffff_0000 | u32::from(word)).to_le_bytes()[..field]);
    }
    for (st, register) in image[ENVIRONMENT_FIELDS * field..].chunks_mut(REGISTER_SIZE).enumerate()
    {
        register.copy_from_slice(&c.cpu.st_bits(st).to_le_bytes()[..REGISTER_SIZE]);
    }
    Ok(c.memory.write(c.address(0), image)?)
}

fn restore(c: &mut Context<impl Memory>) -> Result<(), Event> {
    wait(c.cpu)?;
    let (size, field) = layout(c);
    let image = &mut [0; LARGEST_IMAGE][..size];
    c.memory.read(c.address(0), image)?;
    c.cpu.set_control_word(word(image, 0));
    c.cpu.set_status_word(word(image, field));
    for (st, register) in image[ENVIRONMENT_FIELDS * field..].chunks(REGISTER_SIZE).enumerate() {
        c.cpu.set_st_bits(st, register.iter().rev().fold(0, |bits, &b| bits << 8 | u128::from(b)));
    }
    let occupied = (0..8).filter(|register| word(image, 2 * field) >> (2 * register) & 3 != EMPTY);
    c.cpu.set_occupied(occupied.map(|register| 1 << register).sum());
    Ok(())
}

fn word(image: &[u8], at: usize) -> u16 {
    u16::from_le_bytes([image[at], image[at + 1]])
}

const EMPTY: u16 = 3;

impl Cpu {
    fn set_control_word(&mut self, word: u16) {
        self.x87.control = word & 0x1f3f | 0x40;
    }

    fn reset_x87(&mut self) {
        self.x87.control = X87::default().control;
        self.set_status_word(0);
        self.set_occupied(0);
    }

    fn tag_word(&self) -> u16 {
        let tag = |st| match Format::EXTENDED.unpack(self.st_bits(st)).class {
            _ if !self.is_occupied(st) => EMPTY,
            Class::Normal => 0,
            Class::Zero => 1,
            _ => 2,
        };
        (0..8).map(|st| tag(st) << (2 * self.physical(st))).sum()
    }

    /// The x87 and SSE state, as `fxsave` lays it out.
    pub fn fxsave(&self) -> [u8; 512] {
        let mut rows = [0; 32];
        rows[0] = u128::from(self.x87.control)
            | u128::from(self.status_word()) << 16
            | (self.get(Var::X87_OCCUPIED) & 0xff) << 32;
        rows[1] = self.get(Var::MXCSR) << 64 | 0xffff << 96;
        (0..8).for_each(|st| rows[2 + st] = self.st_bits(st));
        rows[10..26].copy_from_slice(&self.xmm);
        let mut image = [0; 512];
        image.copy_from_slice(rows.map(u128::to_le_bytes).as_flattened());
        image
    }

    pub fn fxrstor(&mut self, image: &[u8; 512]) {
        let row = |index: usize| u128::from_le_bytes(image.as_chunks().0[index]);
        self.set_control_word(word(image, 0));
        self.set_status_word(word(image, 2));
        (0..8).for_each(|st| self.set_st_bits(st, row(2 + st)));
        self.set_occupied(image[4]);
        self[Var::MXCSR] = word(image, 24).into();
        self.xmm = std::array::from_fn(|number| row(10 + number));
    }
}
