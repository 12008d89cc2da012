//! Decides which variables move between wasm locals and the thread's state, and where.
//!
//! A function stores what it has changed whenever control leaves it, even for a call, and afterwards
//! loads only what it will use. Registers are always stored, because the collector scans them. Flags
//! are stored unless the code that comes next is seen to overwrite them first.

use super::region::{Care, Code, Profile, Region, Successor, edges};
use crate::cpu::VarSet;
use crate::ir::{Block, Callee, Exit};
use rustc_hash::FxHashMap;

/// How many blocks beyond the region are searched for a reader of the flags.
const LOOKAHEAD_BLOCKS: usize = 6;

const REGISTERS: VarSet = VarSet::ALL.without(VarSet::FLAGS);

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Facts {
    /// What the guest may read from the start of the block onward.
    observable: VarSet,
    /// What may be newer in locals than in the thread's state, before and after the block.
    pub dirty_in: VarSet,
    dirty_out: VarSet,
    /// What has to be in locals, before and after the block.
    pub live_in: VarSet,
    pub live_out: VarSet,
}

pub(super) struct Liveness {
    pub facts: Vec<Facts>,
    checkpoints: Vec<bool>,
    /// What the guest may read from each address that the region calls or leaves for.
    observable_beyond: FxHashMap<u64, VarSet>,
}

impl Liveness {
    pub fn new(code: Code, region: &Region, order: &[usize]) -> Liveness {
        let mut observable_beyond = FxHashMap::default();
        for &block in order {
            let leaving = region.successors[block].iter().filter(|next| next.block.is_none());
            for target in leaving.map(|next| next.edge.target).chain(callee(&region.blocks[block]))
            {
                observable_beyond.entry(target).or_insert_with(|| look_ahead(code, target));
            }
        }
        let facts = vec![Facts::default(); region.blocks.len()];
        let checkpoints = region.blocks.iter().map(|block| code.has_checkpoint(block)).collect();
        let mut this = Liveness { facts, checkpoints, observable_beyond };
        this.solve(order.iter().rev(), |this, block| this.find_observable(region, block));
        this.solve(order.iter(), |this, block| this.find_dirty(region, block));
        this.solve(order.iter().rev(), |this, block| this.find_live(region, block));
        this
    }

    /// What a block stores before its call, special instruction, return or indirect jump.
    pub fn stored_at_exit(&self, region: &Region, block: usize) -> VarSet {
        self.facts[block].dirty_out & self.observable_at_exit(&region.blocks[block])
    }

    /// What a block stores if it leaves the region, or runs out of ticks, on this edge.
    pub fn stored_on_edge(&self, block: usize, successor: Successor) -> VarSet {
        self.facts[block].dirty_out & self.observable_after(successor)
    }

    fn observable_at_exit(&self, block: &Block) -> VarSet {
        callee(block).map_or(VarSet::ALL, |target| self.observable_beyond[&target])
    }

    fn observable_after(&self, successor: Successor) -> VarSet {
        match successor.block {
            Some(next) => self.facts[next].observable,
            None => self.observable_beyond[&successor.edge.target],
        }
    }

    fn solve<'a>(
        &mut self,
        order: impl Iterator<Item = &'a usize> + Clone,
        update: impl Fn(&mut Self, usize),
    ) {
        loop {
            let before = self.facts.clone();
            order.clone().for_each(|&block| update(self, block));
            if self.facts == before {
                return;
            }
        }
    }

    fn find_observable(&mut self, region: &Region, index: usize) {
        let block = &region.blocks[index];
        if self.checkpoints[index] {
            self.facts[index].observable = VarSet::ALL;
            return;
        }
        let after = match block.exit {
            Exit::Jump(_) | Exit::Branch { .. } => region.successors[index]
                .iter()
                .fold(REGISTERS, |all, &successor| all | self.observable_after(successor)),
            _ => self.observable_at_exit(block),
        };
        self.facts[index].observable = REGISTERS | block.uses(after, VarSet::NONE).live_in;
    }

    fn find_dirty(&mut self, region: &Region, index: usize) {
        let block = &region.blocks[index];
        let unstored =
            if self.checkpoints[index] { VarSet::NONE } else { self.facts[index].dirty_in };
        let dirty = unstored | block.writes();
        self.facts[index].dirty_out = dirty;
        if !matches!(block.exit, Exit::Call(_) | Exit::Special(_)) {
            for next in region.successors[index].iter().filter_map(|successor| successor.block) {
                let facts = &mut self.facts[next];
                facts.dirty_in = facts.dirty_in | dirty & facts.observable;
            }
        }
    }

    fn find_live(&mut self, region: &Region, index: usize) {
        let block = &region.blocks[index];
        let mut live = match block.exit {
            Exit::Jump(_) | Exit::Branch { .. } => VarSet::NONE,
            _ => self.stored_at_exit(region, index),
        };
        if !matches!(block.exit, Exit::Call(_) | Exit::Special(_)) {
            for &successor in &region.successors[index] {
                if successor.edge.backward || successor.block.is_none() {
                    live = live | self.stored_on_edge(index, successor);
                }
                live = live | successor.block.map_or(VarSet::NONE, |next| self.facts[next].live_in);
            }
        }
        let facts = &mut self.facts[index];
        let stored =
            if block.may_bail() || self.checkpoints[index] { facts.dirty_in } else { VarSet::NONE };
        facts.live_out = live;
        facts.live_in = block.uses(live, VarSet::NONE).live_in | stored;
    }
}

fn callee(block: &Block) -> Option<u64> {
    match block.exit {
        Exit::Call(Callee::Direct(target)) => Some(target),
        _ => None,
    }
}

/// What the code at `start` may read before writing it. Flags do live across calls and returns in
/// handwritten assembly, so whatever cannot be followed counts as reading them.
fn look_ahead(code: Code, start: u64) -> VarSet {
    if code.care != Care::Fast {
        return VarSet::ALL;
    }
    let mut observable = REGISTERS;
    let mut paths = vec![(start, VarSet::FLAGS)];
    let mut budget = 0..LOOKAHEAD_BLOCKS;
    while let Some((address, unwritten)) = paths.pop() {
        let Some(block) = budget.next().and_then(|_| code.lift(address, |_| false)) else {
            observable = observable | unwritten;
            continue;
        };
        let read = block.uses(block.writes(), VarSet::NONE).live_in;
        observable = observable | unwritten & read;
        let unwritten = unwritten.without(block.writes());
        match block.exit {
            _ if unwritten == VarSet::NONE => {}
            Exit::Call(Callee::Direct(target)) => paths.push((target, unwritten)),
            Exit::Jump(_) | Exit::Branch { .. } => {
                let edges = edges(&block, &Profile::default());
                paths.extend(edges.iter().map(|edge| (edge.target, unwritten)));
            }
            _ => observable = observable | unwritten,
        }
    }
    observable
}
