//! Copies small functions into the regions that call them often.
//!
//! A call between wasm functions costs some fifty host instructions, which is more than most x86
//! functions run. The copy still pushes and pops its return address, so the guest sees no difference.

use super::code::Code;
use super::profile::Profile;
use super::region::{Region, Role, Size, Successor};
use crate::ir::{Block, Callee, Edge, Exit};

/// The largest callee, with what has been inlined in it. Twice this gained nothing on SQLite.
const CALLEE: Size = Size { instructions: 96, unexecuted: 24 };
const MAX_NESTING: u32 = 2;

/// How many instructions a function may gain, beyond half its own size.
const ALLOWANCE: usize = 400;

/// A call that is to be inlined.
struct Graft {
    call: usize,
    callee: Region,
    is_guarded: bool,
}

impl Region {
    pub fn inline_calls(&mut self, code: Code, profile: &Profile) {
        let room = ALLOWANCE + self.instructions() / 2;
        self.inline_within(code, profile, room, MAX_NESTING);
    }

    fn inline_within(&mut self, code: Code, profile: &Profile, mut room: usize, nesting: u32) {
        let mut grafts = Vec::new();
        for (call, block) in self.blocks.iter().enumerate() {
            if let Some((entry, is_guarded)) = usual_callee(code, profile, block)
                && self.successors[call][0].node.is_some()
                && let Some(callee) = small_function(code, profile, entry, nesting - 1)
                && let Some(left) = room.checked_sub(callee.instructions())
            {
                room = left;
                grafts.push(Graft { call, callee, is_guarded });
            }
        }
        // Switches are numbered after the blocks, so they step aside while those are added.
        let first_switch = self.blocks.len();
        let switches = self.successors.split_off(first_switch);
        let switches_have_run = self.has_run.split_off(first_switch);
        grafts.into_iter().for_each(|graft| self.graft(graft));
        for &jump in self.jumps.iter().flatten() {
            let switch = &mut self.successors[jump][0].node;
            *switch = switch.map(|node| node - first_switch + self.blocks.len());
        }
        self.successors.extend(switches);
        self.has_run.extend(switches_have_run);
    }

    fn graft(&mut self, Graft { call, mut callee, is_guarded }: Graft) {
        let (onward, first) = (self.successors[call][0], self.blocks.len());
        let continuation = onward.edge.target;
        let edge = Edge { target: callee.entry(), backward: false };
        self.roles[call] = Role::Enters { callee: edge.target, is_guarded };
        self.successors[call] = vec![Successor { edge, node: Some(first) }];
        self.successors[call].extend(is_guarded.then_some(onward));

        let mut exits = Vec::new();
        for (node, successors) in callee.successors.iter_mut().enumerate() {
            for Successor { edge, node } in successors.iter_mut() {
                exits.extend(node.is_none().then_some(edge.target));
                *node = Some(first + node.unwrap_or_else(|| callee.blocks.len() + exits.len() - 1));
            }
            if matches!(callee.blocks[node].exit, Exit::Return(_)) && successors.is_empty() {
                callee.roles[node] = Role::Returns;
                successors.push(onward);
            }
        }
        self.blocks.extend(callee.blocks);
        self.successors.extend(callee.successors);
        self.has_run.extend(callee.has_run);
        self.roles.extend(callee.roles);
        for exit in exits {
            self.blocks.push(Block::empty(exit..continuation, Exit::Call(Callee::Direct(exit))));
            self.successors.push(vec![onward]);
            self.has_run.push(false);
            self.roles.push(Role::Finishes);
        }
    }
}

/// Where a busy call leads, and whether it could ever lead elsewhere.
fn usual_callee(code: Code, profile: &Profile, block: &Block) -> Option<(u64, bool)> {
    let Exit::Call(callee) = block.exit else { return None };
    let guarded = |end| Some((*profile.usual_targets.get(&end)?, true));
    if !profile.usual_targets.contains_key(&block.end) && !profile.takes_calls_for_busy {
        return None;
    }
    match (callee, code.stub_called_by(block)) {
        (_, Some(stub)) => guarded(stub.end),
        (Callee::Direct(target), None) => Some((target, false)),
        (Callee::Indirect(_), None) => guarded(block.end),
    }
}

/// What goes by way of the dispatcher would not come back into the copy, so it is not inlined.
fn small_function(code: Code, profile: &Profile, entry: u64, nesting: u32) -> Option<Region> {
    let mut region = Region::discover(code, entry, profile, CALLEE)?;
    let room = CALLEE.instructions.checked_sub(region.instructions() + 1)?;
    let needs_dispatcher = |block: &Block| {
        block.may_bail() || matches!(block.exit, Exit::Special(_) | Exit::IndirectJump(_))
    };
    if !region.is_whole || region.blocks.iter().any(needs_dispatcher) {
        return None;
    }
    if nesting > 0 {
        region.inline_within(code, profile, room, nesting);
    }
    Some(region)
}
