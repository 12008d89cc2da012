//! Runs a block's IR. Cold code runs here, and so does whatever emitted code bails out of.

use crate::cpu::{Cpu, VarSet};
use crate::ir::{Access, Block, Callee, Edge, Exit, Op, Value};
use crate::memory::fetch_update;
use crate::{BadAccess, Event, Memory, special};
use iced_x86::Instruction;

/// How control left a block. RIP says where to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Transfer {
    Forward,
    Backward,
    Indirect,
    Call,
    Return,
}

/// A block reduced to the operations that have to run.
pub(crate) struct Program {
    /// Each operation with the index of its result.
    steps: Box<[(u16, Op)]>,
    instructions: Box<[(u64, usize)]>,
    screened: Option<Box<Instruction>>,
    exit: Exit,
    /// Whether it ends with a jump that could be a switch's.
    pub may_switch: bool,
    end: u64,
    values: usize,
}

impl Program {
    pub fn new(block: Block) -> Program {
        // Everything is kept exact wherever memory could fault.
        let uses = block.uses(VarSet::ALL, VarSet::ALL);
        let numbered = (0..).zip(block.ops.iter().copied());
        Program {
            steps: numbered.filter(|&(index, _)| uses.counts[usize::from(index)] > 0).collect(),
            values: block.ops.len(),
            may_switch: matches!(block.exit, Exit::IndirectJump(_))
                && block.jump_pointer().is_none(),
            instructions: block.instructions.into(),
            screened: block.screened.map(Box::new),
            exit: block.exit,
            end: block.end,
        }
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn instruction_count(&self) -> u64 {
        self.instructions.len() as u64
    }

    pub fn ends_specially(&self) -> bool {
        matches!(self.exit, Exit::Special(_))
    }

    pub fn last_instruction(&self) -> u64 {
        self.instruction_of(self.values)
    }

    fn instruction_of(&self, op: usize) -> u64 {
        let after = self.instructions.partition_point(|&(_, first)| first <= op);
        self.instructions[after - 1].0
    }

    /// Runs the block and charges its tick. `values` is scratch space.
    pub fn run(
        &self,
        cpu: &mut Cpu,
        memory: &impl Memory,
        values: &mut Vec<u128>,
    ) -> Result<Transfer, Event> {
        if let Some(instruction) = &self.screened {
            special::screen(cpu, memory, instruction)?;
        }
        cpu.watch = cpu.watch.saturating_sub(self.instructions.len() as u32);
        if values.len() < self.values {
            values.resize(self.values, 0);
        }
        let values = values.as_mut_slice();
        for &(index, ref op) in &self.steps {
            match evaluate(op, cpu, memory, values) {
                Ok(result) => values[usize::from(index)] = result,
                Err(access) => {
                    cpu.rip = self.instruction_of(index.into());
                    return Err(access.into());
                }
            }
        }
        let value = |value: Value| values[value.index()] as u64;
        let follow = |Edge { target, backward }| {
            (target, if backward { Transfer::Backward } else { Transfer::Forward })
        };
        let (target, transfer) = match self.exit {
            Exit::Jump(edge) => follow(edge),
            Exit::Branch { condition, taken } if value(condition) != 0 => follow(taken),
            Exit::Branch { .. } => (self.end, Transfer::Forward),
            Exit::IndirectJump(target) => (value(target), Transfer::Indirect),
            Exit::Call(Callee::Direct(target)) => (target, Transfer::Call),
            Exit::Call(Callee::Indirect(target)) => (value(target), Transfer::Call),
            Exit::Return(target) => (value(target), Transfer::Return),
            Exit::Special(ref instruction) => {
                return special::execute(cpu, memory, instruction).map(|()| Transfer::Forward);
            }
        };
        cpu.rip = target;
        cpu.ticks -= i64::from(!matches!(transfer, Transfer::Forward | Transfer::Return));
        Ok(transfer)
    }
}

#[inline(always)]
fn evaluate(
    op: &Op,
    cpu: &mut Cpu,
    memory: &impl Memory,
    values: &[u128],
) -> Result<u128, BadAccess> {
    let get = |value: Value| values[value.index()];
    let address = |access: Access| (get(access.base) as u64).wrapping_add(access.offset.into());
    Ok(match *op {
        Op::Const(bytes) => u128::from_le_bytes(bytes),
        Op::Address(address) => address.into(),
        Op::Get(var) => cpu.get(var),
        Op::Set(var, value) => {
            cpu.set(var, get(value));
            0
        }
        Op::Unary(op, a) => op.evaluate(get(a)),
        Op::Binary(op, a, b) => op.evaluate(get(a), get(b)),
        Op::RoundedUnary(op, a, rounding) => op.evaluate_rounded(get(a), rounding),
        Op::RoundedBinary(op, a, b, rounding) => op.evaluate_rounded(get(a), get(b), rounding),
        Op::Select { condition, then, otherwise } => {
            get(if get(condition) != 0 { then } else { otherwise })
        }
        Op::Shuffle(a, b, picks) => {
            let bytes = [get(a).to_le_bytes(), get(b).to_le_bytes()];
            u128::from_le_bytes(picks.map(|pick| bytes.as_flattened()[usize::from(pick)]))
        }
        Op::Extract(lane, vector) => lane.extract(get(vector)),
        Op::Replace(lane, vector, value) => lane.replace(get(vector), get(value)),
        Op::Load(access) => memory.load(address(access), access.width)?,
        Op::Store(access, value) => {
            memory.store(address(access), access.width, get(value)).map(|()| 0)?
        }
        Op::Atomic(op, access, operand) => {
            fetch_update(memory, address(access), access.width, |old| {
                op.evaluate(old, get(operand))
            })?
        }
        Op::CompareExchange { access, expected, new } => {
            memory.compare_exchange(address(access), access.width, get(expected), get(new))?
        }
        Op::Fence => {
            std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
            0
        }
        Op::BailIf(_) => 0,
    })
}
