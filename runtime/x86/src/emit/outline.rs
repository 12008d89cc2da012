//! What is kept with a translated function, so that a later run can use it and go on from it.

use super::code::Code;
use super::profile::Profile;
use super::region::{Region, Role};
use gex_flow::Layout;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// A module as it is stored, in whatever form its engine loads.
#[derive(Deserialize, Serialize)]
pub struct Unit<'a> {
    pub outlines: Vec<Outline>,
    pub code: &'a [u8],
}

/// What a translated function holds. Addresses are offsets into the code.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Outline {
    pub entry: u32,
    pub(crate) is_called: bool,
    pub(crate) instructions: u32,
    /// The blocks that had run, and the others.
    pub(crate) executed: Vec<u32>,
    pub(crate) speculated: Vec<u32>,
    /// Where branches leave it for code that is no function's entry.
    pub(crate) exits: Vec<u32>,
    pub(crate) switches: Vec<Switch>,
    /// The profile that inlining went by: usual targets, and the callees' blocks that had run.
    pub(crate) usual_targets: Vec<(u32, u32)>,
    pub(crate) inlined: Vec<u32>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Switch {
    pub jumps: Vec<u32>,
    pub cases: Vec<u32>,
    /// Whether the function can be entered here; see [`super::abi::reentry`].
    pub is_way_in: bool,
}

impl Outline {
    pub(super) fn new(code: Code, region: &Region, layout: &Layout, profile: &Profile) -> Outline {
        let offset = |address: u64| (address - code.address) as u32;
        let mut outline = Outline {
            entry: offset(region.entry()),
            is_called: profile.functions.contains(&region.entry()),
            ..Outline::default()
        };
        for (node, jumps) in (region.blocks.len()..).zip(&region.jumps) {
            let jumps = jumps.iter().map(|&it| offset(region.blocks[it].last_instruction()));
            let cases = region.successors[node].iter().map(|it| offset(it.edge.target)).collect();
            let is_way_in = layout.ways_in.contains(&node);
            outline.switches.push(Switch { jumps: jumps.collect(), cases, is_way_in });
        }
        for (node, block) in region.blocks.iter().enumerate() {
            if matches!(region.roles[node], Role::Enters { .. }) {
                let ends = [Some(block.end), code.stub_called_by(block).map(|stub| stub.end)];
                let usual = |end| Some((offset(end), offset(*profile.usual_targets.get(&end)?)));
                outline.usual_targets.extend(ends.into_iter().flatten().filter_map(usual));
            }
            if node >= region.own_blocks {
                outline.inlined.extend(region.has_run[node].then_some(offset(block.start)));
                continue;
            }
            outline.instructions += block.instructions.len() as u32;
            match region.has_run[node] {
                true => outline.executed.push(offset(block.start)),
                false => outline.speculated.push(offset(block.start)),
            }
            let leaving = region.successors[node].iter().filter(|next| next.node.is_none());
            let exits = leaving.map(|next| next.edge.target).filter(|target| {
                !profile.functions.contains(target) && code.range().contains(target)
            });
            outline.exits.extend(exits.map(offset));
        }
        outline
    }

    /// Of two translations that can run an address, the one that knows more is used.
    pub fn rank(&self) -> u32 {
        let cases: usize = self.switches.iter().map(|switch| switch.cases.len()).sum();
        (self.executed.len() + cases) as u32
    }

    /// Parts modules into those that have the best translation of some function, and the rest.
    pub fn sift<M>(modules: Vec<M>, outlines: fn(&M) -> &[Outline]) -> (Vec<M>, Vec<M>) {
        let mut best = FxHashMap::default();
        for (index, module) in modules.iter().enumerate() {
            for outline in outlines(module) {
                let offer = (outline.rank(), outlines(module).len(), index);
                let known = best.entry(outline.entry).or_insert(offer);
                *known = offer.max(*known);
            }
        }
        let mut is_useful: Vec<_> = modules.iter().map(|it| outlines(it).is_empty()).collect();
        best.values().for_each(|&(.., index)| is_useful[index] = true);
        let mut is_useful = is_useful.into_iter();
        modules.into_iter().partition(|_| is_useful.next() == Some(true))
    }

    /// Whether a later translation is unlikely to replace this one.
    pub(super) fn is_final(&self) -> bool {
        self.switches.iter().all(|switch| switch.cases.is_empty()) && self.exits.is_empty()
    }
}
