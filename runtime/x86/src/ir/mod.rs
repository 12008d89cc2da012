//! The intermediate form: straight-line blocks of wasm operators on single-assignment values.
//!
//! Because the operators are wasm's own, the emitter has nothing to select, and the interpreter is
//! one table. Values of 8, 16 and 32 bits are zero-extended `i32`s.

mod bits;
mod builder;
mod float;
mod ops;
mod val;

pub(crate) use builder::Builder;
pub(crate) use ops::{AtomicOp, BinaryOp, Lane, UnaryOp};
pub(crate) use val::Val;

use crate::Width;
use crate::cpu::{Var, VarSet};
use crate::lift::Repeatable;
use iced_x86::Instruction;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    I32,
    I64,
    F32,
    F64,
    V128,
}

impl Type {
    pub fn of_width(width: Width) -> Type {
        match width {
            Width::W128 => Type::V128,
            Width::W64 => Type::I64,
            _ => Type::I32,
        }
    }

    pub fn of_var(var: Var) -> Type {
        if var.is_vector() { Type::V128 } else { Type::I64 }
    }
}

/// The result of the operation with this index in its block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Value(u16);

impl Value {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A memory operand: `width` bytes at `base + offset`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub width: Width,
    pub base: Value,
    pub offset: u16,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    Const([u8; 16]),
    /// An address that moves with the code, should that be mapped elsewhere.
    Address(u64),
    /// What the variable held when the block began.
    Get(Var),
    Set(Var, Value),
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    /// The same in another rounding mode, which only the interpreter has.
    RoundedUnary(UnaryOp, Value, u8),
    RoundedBinary(BinaryOp, Value, Value, u8),
    Select {
        condition: Value,
        then: Value,
        otherwise: Value,
    },
    Shuffle(Value, Value, [u8; 16]),
    Extract(Lane, Value),
    Replace(Lane, Value, Value),
    Load(Access),
    Store(Access, Value),
    Atomic(AtomicOp, Access, Value),
    CompareExchange {
        access: Access,
        expected: Value,
        new: Value,
    },
    Fence,
    /// Emitted code hands the whole block to the interpreter when this is not zero. Only a block's
    /// first instruction has one, ahead of its stores.
    BailIf(Value),
}

impl Op {
    /// The values that the operation reads, in the order in which wasm takes them.
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        let operands = match *self {
            Op::Const(_) | Op::Address(_) | Op::Get(_) | Op::Fence => [None; 3],
            Op::Set(_, a)
            | Op::Unary(_, a)
            | Op::RoundedUnary(_, a, _)
            | Op::Extract(_, a)
            | Op::BailIf(a) => [Some(a), None, None],
            Op::Binary(_, a, b)
            | Op::RoundedBinary(_, a, b, _)
            | Op::Shuffle(a, b, _)
            | Op::Replace(_, a, b) => [Some(a), Some(b), None],
            Op::Select { condition, then, otherwise } => [then, otherwise, condition].map(Some),
            Op::Load(access) => [Some(access.base), None, None],
            Op::Store(access, a) | Op::Atomic(_, access, a) => [Some(access.base), Some(a), None],
            Op::CompareExchange { access, expected, new } => [access.base, expected, new].map(Some),
        };
        operands.into_iter().flatten()
    }

    /// Whether the first operand is an address in guest memory.
    pub fn is_access(&self) -> bool {
        matches!(self, Op::Load(_) | Op::Store(..) | Op::Atomic(..) | Op::CompareExchange { .. })
    }

    pub fn writes_memory(&self) -> bool {
        matches!(self, Op::Store(..) | Op::Atomic(..) | Op::CompareExchange { .. })
    }

    /// Whether the operation has to run, in order, even when nothing uses its result.
    pub fn has_effect(&self) -> bool {
        self.is_access() || matches!(self, Op::Fence | Op::BailIf(_))
    }
}

/// A transfer of control to a known address.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub target: u64,
    /// A backward branch costs a tick.
    pub backward: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Callee {
    Direct(u64),
    Indirect(Value),
}

/// How a block ends. The stack has already been adjusted for a call or a return.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Exit {
    Jump(Edge),
    /// Falls through to the block's end when the condition is zero.
    Branch {
        condition: Value,
        taken: Edge,
    },
    IndirectJump(Value),
    Call(Callee),
    Return(Value),
    /// An instruction that is implemented in Rust; see [`crate::special`].
    Special(Instruction),
}

impl Exit {
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Exit::Branch { condition: value, .. }
            | Exit::IndirectJump(value)
            | Exit::Call(Callee::Indirect(value))
            | Exit::Return(value) => Some(value),
            Exit::Jump(_) | Exit::Call(Callee::Direct(_)) | Exit::Special(_) => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Block {
    pub start: u64,
    /// The address after the last instruction.
    pub end: u64,
    pub ops: Vec<Op>,
    pub types: Vec<Type>,
    /// Each instruction's address, and the index of its first operation.
    pub instructions: Vec<(u64, usize)>,
    /// The first instruction, if the interpreter has to [screen](crate::special::screen) it.
    pub screened: Option<Instruction>,
    /// What has set the flags at the block's end.
    pub compared: Option<Repeatable>,
    pub exit: Exit,
}

/// Which of a block's operations matter.
pub(crate) struct Uses {
    /// How often each value is used; an operation that runs for its effect counts as one use.
    pub counts: Vec<u16>,
    /// The variables whose values on entry are read, or outlive the block.
    pub live_in: VarSet,
}

impl Block {
    /// A block that only exits, as if it had spanned these addresses.
    pub fn empty(Range { start, end }: Range<u64>, exit: Exit) -> Block {
        let (ops, types, instructions) = Default::default();
        Block { start, end, ops, types, instructions, screened: None, compared: None, exit }
    }

    /// Finds what must be computed so that `live_out` is right when the block ends, and `at_effects`
    /// whenever it touches memory.
    pub fn uses(&self, live_out: VarSet, at_effects: VarSet) -> Uses {
        let mut counts = vec![0; self.ops.len()];
        let (mut wanted, mut read) = (live_out, VarSet::NONE);
        if let Some(value) = self.exit.operand() {
            counts[value.index()] += 1;
        }
        for (index, op) in self.ops.iter().enumerate().rev() {
            match *op {
                Op::Set(var, _) if wanted.contains(var) => {
                    wanted.remove(var);
                    counts[index] += 1;
                }
                Op::Get(var) if counts[index] > 0 => read.insert(var),
                _ if op.has_effect() => {
                    wanted = wanted | at_effects;
                    counts[index] += 1;
                }
                _ => {}
            }
            if counts[index] > 0 {
                op.operands().for_each(|operand| counts[operand.index()] += 1);
            }
        }
        Uses { counts, live_in: wanted | read }
    }

    pub fn writes(&self) -> VarSet {
        let mut written = VarSet::NONE;
        for op in &self.ops {
            if let Op::Set(var, _) = *op {
                written.insert(var);
            }
        }
        written
    }

    pub fn has_effects(&self) -> bool {
        self.ops.iter().any(Op::has_effect)
    }

    pub fn may_bail(&self) -> bool {
        self.ops.iter().any(|op| matches!(op, Op::BailIf(_)))
    }

    /// The fixed address of the pointer that the block's indirect jump goes through, as a PLT's does.
    pub fn jump_pointer(&self) -> Option<u64> {
        let Exit::IndirectJump(target) = self.exit else { return None };
        let Op::Load(Access { base, offset: 0, .. }) = self.ops[target.index()] else {
            return None;
        };
        if let Op::Address(pointer) = self.ops[base.index()] { Some(pointer) } else { None }
    }

    /// Whether the block does nothing but load its jump's target.
    pub fn only_jumps(&self) -> bool {
        self.writes() == VarSet::NONE && self.ops.iter().filter(|op| op.has_effect()).count() == 1
    }

    pub fn last_instruction(&self) -> u64 {
        self.instructions.last().map_or(self.start, |&(address, _)| address)
    }
}
