//! The start of a block at which the interpreter has to be able to take over.

use super::abi::{OUTDATED, Service};
use super::body::{Body, DEPTH, ENTRY, state};
use super::code::{Care, Code};
use crate::Cpu;
use crate::cpu::VarSet;
use crate::ir::Block;
use std::mem::offset_of;
use wasm_encoder::{Instruction, MemArg};

pub(super) fn emit(body: &mut Body, code: Code, block: &Block, dirty: VarSet) {
    body.store_vars(dirty);
    body.state_address();
    body.code_address(block.start);
    body.wasm().i64_store(state(offset_of!(Cpu, rip)));
    if code.care == Care::Verified {
        let [start, end] =
            [block.start, block.end].map(|address| (address - code.address) as usize);
        verify(body, block.start, &code.bytes[start..end]);
    }
}

/// Bails out, and has the function retired, unless memory still holds these bytes.
fn verify(body: &mut Body, address: u64, bytes: &[u8]) {
    let size = 1 << bytes.len().min(8).ilog2();
    body.wasm().i32_const(0);
    // The last piece overlaps the one before it, so that all have one size.
    for offset in (0..bytes.len()).step_by(size).map(|offset| offset.min(bytes.len() - size)) {
        let expected =
            bytes[offset..][..size].iter().rev().fold(0, |all, &byte| all << 8 | i64::from(byte));
        let place = MemArg { offset: offset as u64, align: 0, memory_index: 0 };
        body.code_address(address);
        body.emit(match size {
            1 => Instruction::I64Load8U(place),
            2 => Instruction::I64Load16U(place),
            4 => Instruction::I64Load32U(place),
            _ => Instruction::I64Load(place),
        });
        body.wasm().i64_const(expected).i64_ne().i32_or();
    }
    body.open_unlikely();
    body.state_address().local_get(ENTRY).i64_store(state(OUTDATED));
    body.code_address(address);
    body.wasm().local_get(DEPTH).return_call(Service::Bail as u32);
    body.close();
}
