//! Saving and restoring the floating-point state. The last instruction's address is not kept.

use super::stack::{EXCEPTIONS, F80, X87};
use crate::cpu::{Cpu, Var};
use crate::special::Context;
use crate::{Event, Memory};
use iced_x86::{Code, Mnemonic::*};
use rustc_apfloat::Float;

const ENVIRONMENT_SIZE: usize = 28;
const REGISTER_SIZE: usize = 10;
const FSAVE_SIZE: usize = ENVIRONMENT_SIZE + 8 * REGISTER_SIZE;

/// The rest of an `fxsave` area belongs to software.
const FXSAVE_WRITTEN: usize = 416;

pub(super) fn execute(c: &mut Context<impl Memory>) -> Option<Result<(), Event>> {
    Some(match (c.instruction.mnemonic(), c.instruction.code()) {
        (Fnstcw, _) => c.write(0, c.cpu.x87.control.into()),
        (Fldcw, _) => c.read(0).map(|word| c.cpu.set_control_word(word as u16)),
        (Fnstsw, _) => c.write(0, c.cpu.status_word().into()),
        (Fnclex, _) => {
            c.cpu.x87.status &= !EXCEPTIONS;
            Ok(())
        }
        (Fninit, _) => {
            c.cpu.reset_x87();
            Ok(())
        }
        (_, Code::Fnstenv_m28byte) => save(c, ENVIRONMENT_SIZE).map(|()| c.cpu.x87.control |= 0x3f),
        (_, Code::Fnsave_m108byte) => save(c, FSAVE_SIZE).map(|()| c.cpu.reset_x87()),
        (_, Code::Fldenv_m28byte) => restore(c, ENVIRONMENT_SIZE),
        (_, Code::Frstor_m108byte) => restore(c, FSAVE_SIZE),
        (Fxsave | Fxsave64, _) => c
            .aligned_address(0)
            .and_then(|at| Ok(c.memory.write(at, &c.cpu.fxsave()[..FXSAVE_WRITTEN])?)),
        (Fxrstor | Fxrstor64, _) => c.aligned_address(0).and_then(|at| {
            let mut image = [0; 512];
            c.memory.read(at, &mut image)?;
            c.cpu.fxrstor(&image);
            Ok(())
        }),
        _ => return None,
    })
}

fn save(c: &Context<impl Memory>, size: usize) -> Result<(), Event> {
    let words = [c.cpu.x87.control, c.cpu.status_word(), c.cpu.tag_word()];
    let mut image: Vec<u8> =
        words.iter().flat_map(|&word| (0xffff_0000 | u32::from(word)).to_le_bytes()).collect();
    image.resize(ENVIRONMENT_SIZE, 0);
    for st in 0..8 {
        image.extend(&c.cpu.st_bits(st).to_le_bytes()[..REGISTER_SIZE]);
    }
    Ok(c.memory.write(c.address(0), &image[..size])?)
}

fn restore(c: &mut Context<impl Memory>, size: usize) -> Result<(), Event> {
    let mut image = vec![0; size];
    c.memory.read(c.address(0), &mut image)?;
    c.cpu.set_control_word(word(&image, 0));
    c.cpu.set_status_word(word(&image, 4));
    for (st, register) in image[ENVIRONMENT_SIZE..].chunks(REGISTER_SIZE).enumerate() {
        c.cpu.set_st_bits(st, register.iter().rev().fold(0, |bits, &b| bits << 8 | u128::from(b)));
    }
    let occupied = (0..8).filter(|register| word(&image, 8) >> (2 * register) & 3 != EMPTY);
    c.cpu[Var::X87_OCCUPIED] = occupied.map(|register| 1 << register).sum();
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
        self[Var::X87_OCCUPIED] = 0;
    }

    fn tag_word(&self) -> u16 {
        let tag = |st| match F80::from_bits(self.st_bits(st)) {
            _ if !self.is_occupied(st) => EMPTY,
            value if value.is_normal() => 0,
            value if value.is_zero() => 1,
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
        self[Var::X87_OCCUPIED] = image[4].into();
        self[Var::MXCSR] = word(image, 24).into();
        self.xmm = std::array::from_fn(|number| row(10 + number));
    }
}
