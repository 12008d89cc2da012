//! Finds which variables matter, and from where.
//!
//! Every register matters wherever control can leave the function, because the collector scans them
//! and a signal's handler sees them. Flags matter unless the code that comes next is seen to
//! overwrite them first.

use super::code::{Care, Code};
use super::region::{Region, Role, Successor, edges};
use crate::cpu::VarSet;
use crate::ir::{Block, Callee, Exit};
use rustc_hash::FxHashMap;

/// How many blocks beyond the region are searched for a reader of the flags.
const LOOKAHEAD_BLOCKS: usize = 6;

pub(super) const REGISTERS: VarSet = VarSet::ALL.without(VarSet::FLAGS);

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Facts {
    /// What anything may see of the values at the node's start, and at its end.
    pub observable_in: VarSet,
    pub observable_out: VarSet,
    /// What the node's own instructions read, and what they write that matters.
    pub reads: VarSet,
    pub writes: VarSet,
    /// What instructions that have run before read, from here to the next call.
    pub read_soon: VarSet,
}

pub(super) struct Liveness {
    pub facts: Vec<Facts>,
    /// What the guest may read from each address that the region calls or leaves for.
    observable_beyond: FxHashMap<u64, VarSet>,
}

impl Liveness {
    pub fn new(code: Code, region: &Region, order: &[usize]) -> Liveness {
        let mut observable_beyond = FxHashMap::default();
        for &node in order {
            let leaving = region.successors[node].iter().filter(|next| next.node.is_none());
            let called = region.blocks.get(node).and_then(callee);
            for target in leaving.map(|next| next.edge.target).chain(called) {
                observable_beyond.entry(target).or_insert_with(|| look_ahead(code, target));
            }
        }
        let mut this =
            Liveness { facts: vec![Facts::default(); region.nodes()], observable_beyond };
        loop {
            let before = this.facts.clone();
            order.iter().rev().for_each(|&node| this.facts[node] = this.find(code, region, node));
            if this.facts == before {
                return this;
            }
        }
    }

    /// What matters at the far end of an edge.
    pub fn observable_after(&self, successor: Successor) -> VarSet {
        match successor.node {
            Some(next) => self.facts[next].observable_in,
            None => self.observable_beyond[&successor.edge.target],
        }
    }

    fn find(&self, code: Code, region: &Region, node: usize) -> Facts {
        let read_later = (region.nodes_after(node))
            .filter(|&next| region.has_run[next] && !region.calls(node))
            .filter(|&next| !region.is_detour(node, next))
            .fold(VarSet::NONE, |all, next| all | self.facts[next].read_soon);
        let Some(block) = region.blocks.get(node) else {
            let (observable_in, observable_out) = (VarSet::ALL, VarSet::ALL);
            return Facts {
                observable_in,
                observable_out,
                read_soon: read_later,
                ..Facts::default()
            };
        };
        let observable_out = match block.exit {
            Exit::Jump(_) | Exit::Branch { .. } => {
                region.successors[node].iter().fold(VarSet::NONE, |all, &successor| {
                    let at_tick = if successor.edge.backward { REGISTERS } else { VarSet::NONE };
                    all | at_tick | self.observable_after(successor)
                })
            }
            _ if matches!(region.roles[node], Role::Enters { is_guarded: false, .. }) => {
                self.observable_after(region.successors[node][0])
            }
            _ => callee(block).map_or(VarSet::ALL, |target| self.observable_beyond[&target]),
        };
        let writes = block.writes() & observable_out;
        let reads = block.uses(writes, VarSet::NONE).live_in;
        let on_arrival = match () {
            _ if code.has_checkpoint(block) => VarSet::ALL,
            _ if block.may_bail() => REGISTERS,
            _ => VarSet::NONE,
        };
        let observable_in = on_arrival | reads | observable_out.without(writes);
        let read_soon = reads | read_later.without(writes);
        Facts { observable_in, observable_out, reads, writes, read_soon }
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
            Exit::IndirectJump(_) if code.plt_pointer(address).is_some() => {}
            Exit::Call(Callee::Direct(target)) => paths.push((target, unwritten)),
            Exit::Jump(_) | Exit::Branch { .. } => {
                paths.extend(edges(&block).map(|edge| (edge.target, unwritten)));
            }
            _ => observable = observable | unwritten,
        }
    }
    observable
}
