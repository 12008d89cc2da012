//! Finds the blocks that become one wasm function: what can be reached from an entry without a call.

use super::code::{Care, Code};
use super::profile::Profile;
use crate::ir::{Block, Edge, Exit};
use iced_x86::{FlowControl, Mnemonic};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeSet, VecDeque};

/// Register allocation takes more than linear time in a function's size. This has room for the
/// main loop of a bytecode interpreter.
pub(crate) const MAX_INSTRUCTIONS: usize = 16_000;
/// Code that has yet to run is mostly error handling. A little of it makes small functions whole.
const MAX_UNEXECUTED_INSTRUCTIONS: usize = 120;

/// How many instructions a region stops growing at: in all, and of those that have yet to run.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub instructions: usize,
    pub unexecuted: usize,
}

impl Size {
    pub const FUNCTION: Size =
        Size { instructions: MAX_INSTRUCTIONS, unexecuted: MAX_UNEXECUTED_INSTRUCTIONS };
}

/// What [inlining](super::inlining) has made of a block's exit.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plain,
    /// A call whose first successor is a copy of the callee. A guarded one may lead elsewhere, and
    /// is then made as usual, and goes on to its second successor.
    Enters {
        callee: u64,
        is_guarded: bool,
    },
    /// A copy's return, whose successor follows the call.
    Returns,
    /// No instruction, but a call that runs the rest of a callee from where its copy ends.
    Finishes,
}

/// An edge out of a node.
#[derive(Clone, Copy)]
pub(super) struct Successor {
    pub edge: Edge,
    /// The node that it leads to, unless it leaves the region.
    pub node: Option<usize>,
}

/// A graph whose nodes are the blocks, entry first, and after them the switches.
///
/// Every indirect jump leads to a switch, which picks among the targets that have been seen. Jumps
/// with a target in common share one, so a threaded interpreter is a loop and not a tangle.
pub(super) struct Region {
    pub blocks: Vec<Block>,
    /// A branch's taken edge comes before its other one.
    pub successors: Vec<Vec<Successor>>,
    pub has_run: Vec<bool>,
    pub roles: Vec<Role>,
    /// How many blocks are the function's own. The others are copies of its callees'.
    pub own_blocks: usize,
    /// For each switch, the blocks that lead to it.
    pub jumps: Vec<Vec<usize>>,
    /// Whether there was room for every block that has run.
    pub is_whole: bool,
}

impl Region {
    pub fn discover(code: Code, entry: u64, profile: &Profile, most: Size) -> Option<Region> {
        let (mut blocks, mut has_run, is_whole) = find_blocks(code, entry, profile, most);
        // A block may have run past the start of one that was found later.
        let starts: FxHashMap<u64, usize> = blocks.iter().map(|b| b.start).zip(0..).collect();
        for block in &mut blocks {
            if block.instructions[1..].iter().any(|(at, _)| starts.contains_key(at)) {
                *block = code.lift(block.start, |at| starts.contains_key(&at))?;
            }
        }
        let link = |edge: Edge| Successor { edge, node: starts.get(&edge.target).copied() };
        let mut successors: Vec<Vec<_>> =
            blocks.iter().map(|block| edges(block).map(link).collect()).collect();

        let switches = find_switches(&blocks, entry, profile);
        for Switch { jumps, targets } in &switches {
            let way_in = Successor { edge: forward(0), node: Some(successors.len()) };
            jumps.iter().for_each(|&jump| successors[jump].push(way_in));
            let cases = targets.iter().copied().map(forward).map(link);
            successors.push(cases.filter(|case| case.node.is_some()).collect());
            has_run.push(jumps.iter().any(|&jump| has_run[jump]));
        }
        let jumps = switches.into_iter().map(|switch| switch.jumps).collect();
        let (roles, own_blocks) = (vec![Role::Plain; blocks.len()], blocks.len());
        let mut region = Region { blocks, successors, has_run, roles, own_blocks, jumps, is_whole };
        if code.care == Care::Fast {
            region.repeat_comparisons(code);
        }
        (!region.blocks.is_empty()).then_some(region)
    }

    /// Lets a block that tests the flags of its only predecessor make that comparison itself.
    fn repeat_comparisons(&mut self, code: Code) {
        let mut arrivals = vec![0; self.nodes()];
        (0..self.nodes()).flat_map(|node| self.nodes_after(node)).for_each(|to| arrivals[to] += 1);
        for from in 0..self.blocks.len() {
            let compared = self.blocks[from].compared;
            for Successor { edge, node } in self.successors[from].clone() {
                let is_only = |&to: &usize| to > 0 && arrivals[to] == 1 && !self.is_switch(to);
                let Some(to) = node.filter(is_only) else { continue };
                // The interpreter could take over at a call, a tick or a bail, and would need the flags.
                let old = &self.blocks[to];
                if compared.is_some() && !self.calls(from) && !edge.backward && !old.may_bail() {
                    let new = code.lift_after(compared, old.start, |at| at == old.end);
                    self.blocks[to] = new.expect("it has been lifted before");
                }
            }
        }
    }

    pub fn entry(&self) -> u64 {
        self.blocks[0].start
    }

    pub fn nodes(&self) -> usize {
        self.successors.len()
    }

    pub fn instructions(&self) -> usize {
        self.blocks.iter().map(|block| block.instructions.len()).sum()
    }

    pub fn is_switch(&self, node: usize) -> bool {
        node >= self.blocks.len()
    }

    /// Whether the node hands the thread's state to other code, and takes it back.
    pub fn calls(&self, node: usize) -> bool {
        self.blocks.get(node).is_some_and(|it| matches!(it.exit, Exit::Call(_) | Exit::Special(_)))
            && !matches!(self.roles[node], Role::Enters { .. })
    }

    /// Whether only a failed guard leads from one node to the other.
    pub fn is_detour(&self, from: usize, to: usize) -> bool {
        matches!(self.roles.get(from), Some(Role::Enters { .. }))
            && self.successors[from][0].node != Some(to)
    }

    pub fn nodes_after(&self, node: usize) -> impl Iterator<Item = usize> {
        self.successors[node].iter().filter_map(|successor| successor.node)
    }
}

/// The blocks, whether each has run, and whether they are all that have.
fn find_blocks(
    code: Code,
    entry: u64,
    profile: &Profile,
    most: Size,
) -> (Vec<Block>, Vec<bool>, bool) {
    let (mut blocks, mut have_run) = (Vec::new(), Vec::new());
    let mut seen = FxHashSet::from_iter([entry]);
    let (mut executed, mut unexecuted) = (VecDeque::from([entry]), VecDeque::new());
    let (mut size, mut speculated) = (0, 0);
    // Blocks that are not known to have run, and have not been lifted.
    let mut doubtful = FxHashSet::default();
    let most_unexecuted = if profile.stays_exact { 0 } else { most.unexecuted };
    while size < most.instructions {
        let has_run = !executed.is_empty();
        let Some(address) = executed.pop_front().or_else(|| unexecuted.pop_front()) else { break };
        let is_allowed = speculated < most_unexecuted || profile.speculated.contains(&address);
        if !(has_run || is_allowed && doubtful.remove(&address)) {
            continue;
        }
        let Some(block) = code.lift(address, |at| seen.contains(&at)) else { continue };
        size += block.instructions.len();
        speculated += if has_run { 0 } else { block.instructions.len() };
        let cases = profile.cases(block.last_instruction(), entry).iter().copied();
        for target in edges(&block).map(|edge| edge.target).chain(cases) {
            // The interpreter's blocks do not end where ours do, so it has no record of these.
            let follows = has_run && matches!(block.exit, Exit::Jump(_));
            let is_new = !profile.functions.contains(&target) && seen.insert(target);
            if follows && doubtful.remove(&target)
                || is_new && (follows || profile.executed.contains(&target))
            {
                executed.push_back(target);
            } else if is_new {
                doubtful.insert(target);
                match profile.speculated.contains(&target) {
                    true => unexecuted.push_front(target),
                    false => unexecuted.push_back(target),
                }
            }
        }
        blocks.push(block);
        have_run.push(has_run);
    }
    (blocks, have_run, executed.is_empty())
}

#[derive(Default)]
struct Switch {
    jumps: Vec<usize>,
    targets: BTreeSet<u64>,
}

fn find_switches(blocks: &[Block], entry: u64, profile: &Profile) -> Vec<Switch> {
    let mut switches = Vec::<Switch>::new();
    let mut switch_with = FxHashMap::<u64, usize>::default();
    for (index, block) in blocks.iter().enumerate() {
        let Exit::IndirectJump(_) = block.exit else { continue };
        let mut joined = Switch { jumps: vec![index], ..Switch::default() };
        for &target in profile.cases(block.last_instruction(), entry) {
            if let Some(&other) = switch_with.get(&target) {
                joined.jumps.append(&mut switches[other].jumps);
                joined.targets.append(&mut switches[other].targets);
            }
            joined.targets.insert(target);
        }
        switch_with.extend(joined.targets.iter().map(|&target| (target, switches.len())));
        switches.push(joined);
    }
    switches.retain(|switch| !switch.jumps.is_empty());
    switches
}

fn forward(target: u64) -> Edge {
    Edge { target, backward: false }
}

/// The edges that the block's bytes tell of.
pub(super) fn edges(block: &Block) -> impl Iterator<Item = Edge> + use<> {
    let onward = Some(forward(block.end));
    let edges = match block.exit {
        Exit::Jump(edge) => [Some(edge), None],
        Exit::Branch { taken, .. } => [Some(taken), onward],
        Exit::Special(instruction)
            if instruction.flow_control() != FlowControl::Next
                && instruction.mnemonic() != Mnemonic::Syscall =>
        {
            [None, None]
        }
        Exit::Call(_) | Exit::Special(_) => [onward, None],
        Exit::IndirectJump(_) | Exit::Return(_) => [None, None],
    };
    edges.into_iter().flatten()
}

/// A switch with this many is taken for an interpreter's.
pub(super) const MANY_CASES: usize = 12;

impl gex_flow::Graph for Region {
    fn nodes(&self) -> usize {
        self.nodes()
    }

    fn nodes_after(&self, node: usize) -> impl Iterator<Item = usize> {
        self.nodes_after(node)
    }

    /// An interpreter's switch, or each of the tails that its cases share would be a loop around
    /// the switch, with a gate.
    fn preferred_head(&self) -> Option<usize> {
        let cases = |&switch: &usize| self.successors[switch].len();
        (self.blocks.len()..self.nodes()).max_by_key(cases).filter(|it| cases(it) >= MANY_CASES)
    }

    /// A function may go round a switch for ever.
    fn is_way_in(&self, node: usize) -> bool {
        self.is_switch(node)
    }
}
