//! Emits a block's operations.
//!
//! A value with one use is computed where it is used, on wasm's stack. The variables' locals change
//! only when the block ends, so until then they hold what [`Op::Get`] means.

use super::body::Body;
use crate::Width::{self, *};
use crate::cpu::VarSet;
use crate::ir::{Access, AtomicOp, Block, Lane, Op, Type, Value};
use wasm_encoder::{Ieee32, Ieee64, Instruction, Instruction as I, MemArg};

/// Bounds the recursion here, and in whatever compiles the result.
const MAX_NESTING: u8 = 12;

/// Emits `block` so that the locals of `live_out` are up to date, and leaves its exit's operand on
/// the stack. `bail` emits the way out of a failed guard.
pub(super) fn emit(body: &mut Body, block: &Block, live_out: VarSet, bail: impl Fn(&mut Body)) {
    let counts = block.uses(live_out, VarSet::NONE).counts;
    let mut values = Values { body, block, locals: vec![None; block.ops.len()] };
    let mut nesting = vec![0; block.ops.len()];
    let mut writes = Vec::new();
    for (index, op) in block.ops.iter().enumerate().filter(|&(index, _)| counts[index] > 0) {
        let depth = 1 + op.operands().map(|operand| nesting[operand.index()]).max().unwrap_or(0);
        match *op {
            Op::Const(_) | Op::Address(_) | Op::Get(_) => {}
            Op::Set(var, value) => writes.push((var, value)),
            Op::Store(..) | Op::Fence => values.compute(op),
            Op::BailIf(condition) => {
                values.push(condition);
                values.body.open_unlikely();
                bail(values.body);
                values.body.close();
            }
            _ if !op.has_effect() && counts[index] == 1 && depth < MAX_NESTING => {
                nesting[index] = depth;
            }
            _ => {
                values.compute(op);
                let local = values.body.temporary(block.types[index]);
                values.body.wasm().local_set(local);
                values.locals[index] = Some(local);
            }
        }
    }
    for value in block.exit.operand().into_iter().chain(writes.iter().map(|write| write.1)) {
        values.push(value);
    }
    for &(var, _) in writes.iter().rev() {
        let local = body.local_of(var);
        body.wasm().local_set(local);
    }
    body.release_temporaries();
}

struct Values<'a> {
    body: &'a mut Body,
    block: &'a Block,
    locals: Vec<Option<u32>>,
}

impl Values<'_> {
    fn push(&mut self, value: Value) {
        match self.locals[value.index()] {
            Some(local) => self.body.emit(I::LocalGet(local)),
            None => match self.block.ops[value.index()] {
                Op::Const(bytes) => {
                    self.body.emit(constant(self.block.types[value.index()], bytes))
                }
                ref op => self.compute(op),
            },
        }
    }

    /// Pushes an access's operand, and returns how far short of `address` that is.
    fn access_base(&mut self, address: Value) -> u64 {
        if let Op::Address(address) = self.block.ops[address.index()] {
            return self.body.access_base(address);
        }
        self.push(address);
        let guard = self.body.embedding.null_guard();
        if guard > 0 {
            self.body.wasm().i64_const(guard as i64).i64_sub();
        }
        guard
    }

    fn compute(&mut self, op: &Op) {
        let mut offset = 0;
        for (index, operand) in op.operands().enumerate() {
            match index == 0 && op.is_access() {
                true => offset = self.access_base(operand),
                false => self.push(operand),
            }
        }
        let sized = |access, instructions| sized(access, offset, instructions);
        let instruction = match *op {
            Op::Address(address) => return self.body.code_address(address),
            Op::Get(var) => I::LocalGet(self.body.local_of(var)),
            Op::Unary(op, _) => op.instruction(),
            Op::Binary(op, ..) => op.instruction(),
            Op::Select { .. } => I::Select,
            Op::Shuffle(_, _, picks) => I::I8x16Shuffle(picks),
            Op::Extract(lane, _) => lane_instructions(lane).0,
            Op::Replace(lane, ..) => lane_instructions(lane).1,
            Op::Load(access) => sized(access, LOADS),
            Op::Store(access, _) => sized(access, STORES),
            Op::Atomic(op, access, _) => sized(access, atomics(op)),
            Op::CompareExchange { access, .. } => sized(access, COMPARE_EXCHANGES),
            Op::Fence => I::AtomicFence,
            Op::RoundedUnary(..) | Op::RoundedBinary(..) => unreachable!("never translated"),
            Op::Const(_) | Op::Set(..) | Op::BailIf(_) => unreachable!("emitted by the caller"),
        };
        self.body.emit(instruction);
    }
}

fn constant(ty: Type, bytes: [u8; 16]) -> Instruction<'static> {
    let bits = i128::from_le_bytes(bytes);
    match ty {
        Type::I32 => I::I32Const(bits as i32),
        Type::I64 => I::I64Const(bits as i64),
        Type::F32 => I::F32Const(Ieee32::new(bits as u32)),
        Type::F64 => I::F64Const(Ieee64::new(bits as u64)),
        Type::V128 => I::V128Const(bits),
    }
}

/// The instructions that extract and replace a lane.
fn lane_instructions(lane: Lane) -> (Instruction<'static>, Instruction<'static>) {
    let index = lane.index;
    match (lane.width, lane.float) {
        (W8, _) => (I::I8x16ExtractLaneU(index), I::I8x16ReplaceLane(index)),
        (W16, _) => (I::I16x8ExtractLaneU(index), I::I16x8ReplaceLane(index)),
        (W32, false) => (I::I32x4ExtractLane(index), I::I32x4ReplaceLane(index)),
        (W32, true) => (I::F32x4ExtractLane(index), I::F32x4ReplaceLane(index)),
        (_, false) => (I::I64x2ExtractLane(index), I::I64x2ReplaceLane(index)),
        (_, true) => (I::F64x2ExtractLane(index), I::F64x2ReplaceLane(index)),
    }
}

/// One instruction for each [`Width`], narrowest first.
type BySize = &'static [fn(MemArg) -> Instruction<'static>];

const LOADS: BySize = &[I::I32Load8U, I::I32Load16U, I::I32Load, I::I64Load, I::V128Load];
const STORES: BySize = &[I::I32Store8, I::I32Store16, I::I32Store, I::I64Store, I::V128Store];
#[rustfmt::skip]
const COMPARE_EXCHANGES: BySize =
    &[I::I32AtomicRmw8CmpxchgU, I::I32AtomicRmw16CmpxchgU, I::I32AtomicRmwCmpxchg, I::I64AtomicRmwCmpxchg];

#[rustfmt::skip]
fn atomics(op: AtomicOp) -> BySize {
    match op {
        AtomicOp::Add => &[I::I32AtomicRmw8AddU, I::I32AtomicRmw16AddU, I::I32AtomicRmwAdd, I::I64AtomicRmwAdd],
        AtomicOp::And => &[I::I32AtomicRmw8AndU, I::I32AtomicRmw16AndU, I::I32AtomicRmwAnd, I::I64AtomicRmwAnd],
        AtomicOp::Or => &[I::I32AtomicRmw8OrU, I::I32AtomicRmw16OrU, I::I32AtomicRmwOr, I::I64AtomicRmwOr],
        AtomicOp::Xor => &[I::I32AtomicRmw8XorU, I::I32AtomicRmw16XorU, I::I32AtomicRmwXor, I::I64AtomicRmwXor],
        AtomicOp::Exchange => &[I::I32AtomicRmw8XchgU, I::I32AtomicRmw16XchgU, I::I32AtomicRmwXchg, I::I64AtomicRmwXchg],
    }
}

fn sized(access: Access, offset: u64, instructions: BySize) -> Instruction<'static> {
    let align = Width::bytes(access.width).ilog2();
    let offset = u64::from(access.offset) + offset;
    instructions[align as usize](MemArg { offset, align, memory_index: 0 })
}
