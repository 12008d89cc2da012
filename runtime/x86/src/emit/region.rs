//! Finds the blocks that become one wasm function: what can be reached from an entry without a call.

use super::abi::Embedding;
use crate::float_mode::FloatMode;
use crate::ir::{Block, Edge, Exit};
use crate::lift::{Manner, Tier, lift_block};
use iced_x86::{FlowControl, Mnemonic};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// Register allocation takes more than linear time in a function's size.
const MAX_INSTRUCTIONS: usize = 3000;
/// Code that has yet to run is mostly error handling. A little of it makes small functions whole.
const MAX_UNEXECUTED_INSTRUCTIONS: usize = 200;

/// Machine code, the address at which it is mapped, and how it is to be translated.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    /// Whether the translation only has to be right at this address.
    pub(crate) fixed: bool,
    pub(crate) care: Care,
    pub(crate) mode: FloatMode,
    pub(crate) embedding: Embedding,
}

/// What a translation guards against, each level adding to the one before.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Care {
    /// A bad access loses the registers.
    Fast,
    /// The thread's state is complete at each access, so the interpreter can repeat one that traps.
    ExactFaults,
    /// Each block first compares its bytes with those in memory.
    Verified,
}

impl Code<'_> {
    /// All that a translation depends on besides the bytes and the profile.
    pub fn settings(&self) -> String {
        let address = self.fixed.then_some(self.address);
        let Code { care, mode, embedding, .. } = self;
        format!("{} {address:?} {care:?} {mode:?} {embedding:?}", env!("GEX_X86_SOURCE_HASH"))
    }

    /// Whether the whole state is stored before this block.
    pub(super) fn has_checkpoint(&self, block: &Block) -> bool {
        self.care == Care::Verified || self.care == Care::ExactFaults && block.has_effects()
    }

    pub(super) fn lift(&self, address: u64, stop_at: impl Fn(u64) -> bool) -> Option<Block> {
        let offset = usize::try_from(address.checked_sub(self.address)?).ok()?;
        let tier = if self.care == Care::Fast { Tier::Emitted } else { Tier::Restartable };
        let manner = Manner { tier, mode: self.mode, is_writable: self.care == Care::Verified };
        lift_block(self.bytes.get(offset..)?, address, manner, stop_at)
    }
}

/// What the interpreter has seen. It shapes regions, and never changes what they do.
#[derive(Clone, Default)]
pub struct Profile {
    /// Addresses that were called. A jump to one is a tail call.
    pub(crate) functions: FxHashSet<u64>,
    /// Where blocks have started.
    pub(crate) executed: FxHashSet<u64>,
    /// Where each indirect jump has gone.
    pub(crate) jump_targets: FxHashMap<u64, Vec<u64>>,
}

/// An edge out of a block.
#[derive(Clone, Copy)]
pub(super) struct Successor {
    pub edge: Edge,
    /// The block that it leads to, unless it leaves the region.
    pub block: Option<usize>,
}

pub(super) struct Region {
    /// The entry comes first.
    pub blocks: Vec<Block>,
    /// A branch's taken edge comes before its other one, and a switch's cases are sorted.
    pub successors: Vec<Vec<Successor>>,
}

impl Region {
    pub fn discover(code: Code, entry: u64, profile: &Profile) -> Option<Region> {
        // Each case of a big switch leads back to the switch. If a region that starts within a
        // function took in every case, an interpreter would be translated once for each opcode.
        let no_switches = Profile::default();
        let switches = if profile.functions.contains(&entry) { profile } else { &no_switches };

        let mut blocks = Vec::new();
        let mut seen = FxHashSet::from_iter([entry]);
        let (mut executed, mut unexecuted) = (VecDeque::from([entry]), VecDeque::new());
        let (mut size, mut speculated) = (0, 0);
        while size < MAX_INSTRUCTIONS && speculated < MAX_UNEXECUTED_INSTRUCTIONS {
            let has_run = !executed.is_empty();
            let Some(address) = executed.pop_front().or_else(|| unexecuted.pop_front()) else {
                break;
            };
            let Some(block) = code.lift(address, |at| seen.contains(&at)) else { continue };
            size += block.instructions.len();
            speculated += if has_run { 0 } else { block.instructions.len() };
            for Edge { target, .. } in edges(&block, switches) {
                if !profile.functions.contains(&target) && seen.insert(target) {
                    // The interpreter's blocks do not end where ours do, so it has no record of these.
                    let follows = has_run && matches!(block.exit, Exit::Jump(_));
                    match follows || profile.executed.contains(&target) {
                        true => executed.push_back(target),
                        false => unexecuted.push_back(target),
                    }
                }
            }
            blocks.push(block);
        }

        // A block may have run past the start of one that was found later.
        let starts: FxHashMap<u64, usize> = blocks.iter().map(|b| b.start).zip(0..).collect();
        for block in &mut blocks {
            if block.instructions[1..].iter().any(|(at, _)| starts.contains_key(at)) {
                *block = code.lift(block.start, |at| starts.contains_key(&at))?;
            }
        }
        let link = |edge: Edge| Successor { edge, block: starts.get(&edge.target).copied() };
        let successors =
            blocks.iter().map(|b| edges(b, switches).into_iter().map(link).collect()).collect();
        (!blocks.is_empty()).then_some(Region { blocks, successors })
    }
}

pub(super) fn edges(block: &Block, profile: &Profile) -> Vec<Edge> {
    let forward = |target| Edge { target, backward: false };
    match block.exit {
        Exit::Jump(edge) => vec![edge],
        Exit::Branch { taken, .. } => vec![taken, forward(block.end)],
        Exit::IndirectJump(_) => {
            let targets = profile.jump_targets.get(&block.last_instruction());
            targets.into_iter().flatten().copied().map(forward).collect()
        }
        Exit::Special(instruction)
            if instruction.flow_control() != FlowControl::Next
                && instruction.mnemonic() != Mnemonic::Syscall =>
        {
            Vec::new()
        }
        Exit::Call(_) | Exit::Special(_) => vec![forward(block.end)],
        Exit::Return(_) => Vec::new(),
    }
}
