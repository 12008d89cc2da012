//! Gives each x86 instruction its meaning in the IR, one file for each family.

mod arithmetic;
mod bits;
mod control;
mod flags;
mod moves;
mod multiply;
mod operands;
mod shifts;
mod sse_convert;
mod sse_float;
mod sse_integer;
mod sse_moves;
mod sse_shuffles;

pub(crate) use flags::Repeatable;

use crate::float_mode::FloatMode;
use crate::ir::{Block, Builder, Edge, Exit, Op, Val, Value};
use crate::{Width, special};
use iced_x86::{Decoder, DecoderError, DecoderOptions, Instruction, Register};
use std::cell::Cell;

/// Keeps a block's values countable in 16 bits, and the emitter's expressions shallow.
const MAX_BLOCK_INSTRUCTIONS: usize = 128;

/// Without BMI, the prefixes that make `tzcnt` and `lzcnt` are ignored.
const DECODER_OPTIONS: u32 = DecoderOptions::NO_MPFX_0FBC | DecoderOptions::NO_MPFX_0FBD;

/// Who will run the block. Emitted code takes fast paths and bails out; the interpreter cannot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tier {
    Interpreted,
    Emitted,
    /// Emitted, with each instruction that touches memory at the start of a block.
    Restartable,
}

impl Tier {
    /// Whether the interpreter may have to take over at this operation's instruction.
    fn restarts_at(self, op: &Op) -> bool {
        matches!(op, Op::BailIf(_)) || self == Tier::Restartable && op.has_effect()
    }
}

/// How a block is to be lifted.
#[derive(Clone, Copy)]
pub(crate) struct Manner {
    pub tier: Tier,
    pub mode: FloatMode,
    /// A store may change the next instruction, so it ends the block.
    pub is_writable: bool,
    /// What has set the flags, however the block is reached.
    pub compared: Option<Repeatable>,
}

impl Manner {
    pub fn interpreted(mode: FloatMode, is_writable: bool) -> Manner {
        Manner { tier: Tier::Interpreted, mode, is_writable, compared: None }
    }
}

/// Each family lifts the instructions it knows, and answers `None` for the rest.
const FAMILIES: [fn(&Lifter) -> Option<()>; 11] = [
    moves::lift,
    arithmetic::lift,
    control::lift,
    shifts::lift,
    multiply::lift,
    bits::lift,
    sse_moves::lift,
    sse_float::lift,
    sse_integer::lift,
    sse_shuffles::lift,
    sse_convert::lift,
];

/// Lifts the block at `start`, whose bytes begin `code`. It ends early where `stop_at` says so.
/// There is none if its first instruction is cut short.
pub(crate) fn lift_block(
    code: &[u8],
    start: u64,
    Manner { tier, mode, is_writable, mut compared }: Manner,
    stop_at: impl Fn(u64) -> bool,
) -> Option<Block> {
    let builder = Builder::new(mode);
    let mut decoder = Decoder::with_ip(64, code, start, DECODER_OPTIONS);
    let mut lifter = Lifter {
        builder: &builder,
        tier,
        instruction: Instruction::default(),
        comparison: Cell::new(None),
        partial: Cell::new(None),
        exit: Cell::new(None),
    };
    if let Some(repeated) = compared {
        lifter.instruction = repeated.instruction;
        FAMILIES.iter().find_map(|lift| lift(&lifter));
        builder.end_instruction();
    }
    let mut address = start;
    for count in 0..MAX_BLOCK_INSTRUCTIONS {
        if count > 0 && stop_at(address) {
            break;
        }
        decoder.decode_out(&mut lifter.instruction);
        if decoder.last_error() == DecoderError::NoMoreBytes {
            break;
        }
        if tier == Tier::Interpreted && special::needs_screening(&lifter.instruction, mode) {
            if count > 0 {
                break;
            }
            builder.screen_first(lifter.instruction);
        }
        builder.begin_instruction(address);
        if special::aligned_operand(&lifter.instruction, mode).is_some() {
            lifter.require_aligned(lifter.address(), Width::W128);
        }
        if FAMILIES.iter().any(|lift| lift(&lifter).is_some()) {
            lifter.enter_mmx_if_used();
        } else {
            lifter.exit_with(Exit::Special(lifter.instruction));
        }
        if count > 0 && builder.instruction_has(|op| tier.restarts_at(op)) {
            builder.drop_instruction();
            break;
        }
        compared = Repeatable::after(compared, lifter.instruction, builder.end_instruction());
        address = lifter.instruction.next_ip();
        if let Some(exit) = lifter.exit.take() {
            return Some(Block { compared, ..builder.finish(start, address, exit) });
        }
        if is_writable && builder.instruction_has(Op::writes_memory) && !lifter.writes_stack() {
            break;
        }
    }
    let onward = Exit::Jump(Edge { target: address, backward: false });
    (address != start).then(|| Block { compared, ..builder.finish(start, address, onward) })
}

/// The state of lifting one block, at one instruction.
struct Lifter<'b> {
    builder: &'b Builder,
    tier: Tier,
    instruction: Instruction,
    /// What the flags describe, when they come from a comparison in this block.
    comparison: Cell<Option<flags::Comparison<'b>>>,
    /// The latest write to part of a register: the part, its value, and the whole register's.
    partial: Cell<Option<(Register, Val<'b>, Value)>>,
    exit: Cell<Option<Exit>>,
}

impl Lifter<'_> {
    fn exit_with(&self, exit: Exit) {
        self.exit.set(Some(exit));
    }

    fn writes_stack(&self) -> bool {
        self.instruction.is_stack_instruction() || self.instruction.memory_base() == Register::RSP
    }

    /// Leaves a case that wasm cannot handle to the interpreter.
    fn bail_if(&self, condition: Val) {
        if self.tier != Tier::Interpreted && condition.known() != Some(0) {
            self.builder.bail_if(condition);
        }
    }
}

impl<'b> std::ops::Deref for Lifter<'b> {
    type Target = &'b Builder;

    fn deref(&self) -> &&'b Builder {
        &self.builder
    }
}
