//! Decides which variables are in wasm locals at the start of each node.
//!
//! A variable is loaded from the thread's state when it is first read, and stored when control
//! leaves the function, even for a call. Where paths meet they have to agree, so edges load and
//! store too. Any choice is correct. This one keeps a tight loop wholly in locals, and elsewhere
//! holds few enough to fit the host's registers.

use super::code::Code;
use super::liveness::{Facts, Liveness};
use super::region::Region;
use crate::cpu::VarSet;
use gex_flow::Layout;

#[derive(Clone, Copy, Default)]
pub(super) struct Residence {
    /// What has its value in a local.
    pub held: VarSet,
    /// Those of them that the thread's state may not have yet.
    pub dirty: VarSet,
}

impl Residence {
    /// What it has become after a node's instructions.
    pub fn after(self, facts: Facts) -> Residence {
        Residence {
            held: (self.held | facts.reads | facts.writes) & facts.observable_out,
            dirty: (self.dirty | facts.writes) & facts.observable_out,
        }
    }
}

/// What those of a loop's nodes do that have run.
#[derive(Clone, Copy, Default)]
struct Loop {
    reads: VarSet,
    writes: VarSet,
    calls: bool,
}

/// The edges that come forward to a node.
#[derive(Clone, Default)]
struct Arrivals {
    count: usize,
    usual: Vec<Residence>,
    rare: Vec<Residence>,
}

pub(super) fn plan(
    code: Code,
    region: &Region,
    layout: &Layout,
    liveness: &Liveness,
) -> Vec<Residence> {
    let loops = summarise_loops(region, layout, liveness);
    let mut arrivals = vec![Arrivals::default(); region.nodes()];
    arrivals[0].count = 1;
    let mut plan = vec![Residence::default(); region.nodes()];
    for &node in &layout.order {
        let facts = liveness.facts[node];
        let around = layout.loop_of(node).map(|head| loops[head]);
        let is_tight = around.is_some_and(|around| !around.calls);
        // Jumps that share a switch have little else in common.
        let is_tight = is_tight && !region.is_switch(node);
        let Arrivals { count, usual, rare } = std::mem::take(&mut arrivals[node]);
        let paths = if usual.is_empty() { rare } else { usual };
        let any = |part: fn(&Residence) -> VarSet| {
            paths.iter().map(part).fold(VarSet::NONE, |any, set| any | set)
        };
        let (held, dirty) = (any(|path| path.held), any(|path| path.dirty));
        let (held, dirty) = match around {
            Some(own) if layout.is_head[node] => {
                let carried = if is_tight { VarSet::ALL } else { facts.read_soon };
                ((held | own.reads) & facts.read_soon, own.writes & carried)
            }
            _ if count == 1 => (held, dirty),
            _ if is_tight => (held & facts.read_soon, dirty),
            _ => {
                let on_all = paths.iter().fold(dirty, |all, path| all & path.dirty);
                (held & facts.read_soon, on_all | dirty & facts.read_soon)
            }
        };
        let (held, dirty) = ((held | dirty) & facts.observable_in, dirty & facts.observable_in);
        plan[node] = Residence { held, dirty };

        let is_stored = region.blocks.get(node).is_some_and(|block| code.has_checkpoint(block));
        let leaving = match () {
            _ if region.calls(node) => Residence::default(),
            _ if is_stored => Residence { held, dirty: VarSet::NONE }.after(facts),
            _ => plan[node].after(facts),
        };
        for next in region.nodes_after(node) {
            let arrivals = &mut arrivals[next];
            arrivals.count += 1;
            match layout.gate(Some(node), next) {
                Some(_) => arrivals.rare.push(Residence::default()),
                None if region.is_detour(node, next) => arrivals.rare.push(Residence::default()),
                None if region.has_run[node] => arrivals.usual.push(leaving),
                None => arrivals.rare.push(leaving),
            }
        }
    }
    plan
}

/// By each loop's head.
fn summarise_loops(region: &Region, layout: &Layout, liveness: &Liveness) -> Vec<Loop> {
    let mut loops = vec![Loop::default(); region.nodes()];
    let join = |a: Loop, b: Loop| Loop {
        reads: a.reads | b.reads,
        writes: a.writes | b.writes,
        calls: a.calls || b.calls,
    };
    for &node in layout.order.iter().rev() {
        // A loop that has never run is planned as if all of it had.
        if region.has_run[node] || layout.loop_of(node).is_some_and(|head| !region.has_run[head]) {
            let Facts { reads, writes, .. } = liveness.facts[node];
            loops[node] = join(loops[node], Loop { reads, writes, calls: region.calls(node) });
        }
        if let Some(head) = layout.parent[node] {
            loops[head] = join(loops[head], loops[node]);
        }
    }
    loops
}
