//! Emits a region as one wasm function.

mod calls;
mod edges;
mod switches;

use super::abi::Service;
use super::body::{Body, DEPTH, Emitted, Label};
use super::code::Code;
use super::liveness::Liveness;
use super::region::{Region, Role};
use super::residence::{self, Residence};
use super::{checkpoint, values};
use crate::ir::{Block, Exit, Type};
use gex_flow::Layout;
use rustc_hash::FxHashMap;

struct Emitter<'a> {
    body: Body,
    code: Code<'a>,
    region: &'a Region,
    layout: &'a Layout,
    liveness: &'a Liveness,
    plan: &'a [Residence],
    /// The module's functions that may be called directly, by guest address.
    neighbours: &'a FxHashMap<u64, u32>,
    /// Scratch locals: a guest address, a count of ticks, an offset in the lookup table, and the
    /// node that a gate is to go to.
    target: u32,
    ticks: u32,
    probe: u32,
    goal: u32,
}

pub(super) fn emit(
    code: Code,
    region: &Region,
    layout: &Layout,
    neighbours: &FxHashMap<u64, u32>,
) -> Emitted {
    let liveness = &Liveness::new(code, region, &layout.order);
    let plan = &residence::plan(code, region, layout, liveness);
    let mut body = Body::new(region, code);
    let [target, ticks, probe, goal] =
        [("target", Type::I64), ("ticks", Type::I64), ("probe", Type::I32), ("goal", Type::I32)]
            .map(|(name, ty)| body.named_local(name, ty));
    let mut emitter = Emitter {
        body,
        code,
        region,
        layout,
        liveness,
        plan,
        neighbours,
        target,
        ticks,
        probe,
        goal,
    };
    emitter.open_labels_within(None);
    emitter.prologue();
    for (position, &node) in layout.order.iter().enumerate() {
        while emitter.body.close() != Some(Label::Before(node)) {}
        if layout.is_head[node] {
            emitter.body.open(Label::Loop(node));
            emitter.open_labels_within(Some(node));
            emitter.gate(node);
        }
        match region.blocks.get(node) {
            Some(block) => emitter.block(node, block, layout.order.get(position + 1).copied()),
            None => emitter.switch(node),
        }
    }
    emitter.body.finish()
}

impl Emitter<'_> {
    fn prologue(&mut self) {
        let calls = self.region.blocks.iter().zip(&self.region.roles).any(|(block, role)| {
            matches!(block.exit, Exit::Call(_))
                && !matches!(role, Role::Enters { is_guarded: false, .. })
        });
        if calls || !self.layout.ways_in.is_empty() {
            self.body.wasm().local_get(DEPTH).i32_const(0).i32_le_s();
            self.body.open_unlikely();
            self.reenter();
            // With no room for its own calls, a function returns its entry. No caller expects that,
            // so they all return too, and the dispatcher carries on with an empty stack.
            if calls {
                self.body.code_address(self.region.entry());
                self.body.wasm().return_();
            }
            self.body.close();
        }
        self.go(None, Residence::default(), 0, Some(self.layout.order[0]));
    }

    fn open_labels_within(&mut self, head: Option<usize>) {
        for &node in self.layout.members(head).iter().rev() {
            self.body.open(Label::Before(node));
        }
    }

    /// `next` is the node that control falls into after this one.
    fn block(&mut self, node: usize, block: &Block, next: Option<usize>) {
        let (mut before, facts) = (self.plan[node], self.liveness.facts[node]);
        if self.code.has_checkpoint(block) {
            checkpoint::emit(&mut self.body, self.code, block, std::mem::take(&mut before.dirty));
        }
        self.body.load_vars(facts.reads.without(before.held));
        values::emit(&mut self.body, block, facts.writes, |body| {
            body.store_vars(before.dirty);
            body.code_address(block.start);
            body.wasm().local_get(DEPTH).return_call(Service::Bail as u32);
        });
        let after = before.after(facts);
        let successors = self.region.successors[node].as_slice();
        match block.exit {
            Exit::Jump(_) => self.follow(node, after, successors[0], next),
            Exit::IndirectJump(_) => {
                self.body.wasm().local_set(self.target);
                self.follow(node, after, successors[0], next);
            }
            Exit::Branch { .. } => self.branch(node, after, [successors[0], successors[1]], next),
            Exit::Return(_) if self.region.roles[node] == Role::Returns => {
                self.return_unless_at(successors[0].edge.target, after);
                self.follow(node, after, successors[0], next);
            }
            Exit::Return(_) => {
                self.body.store_vars(after.dirty);
                self.body.wasm().return_();
            }
            Exit::Call(callee) => self.guest_call(node, after, callee, next),
            Exit::Special(instruction) => {
                self.body.store_vars(after.dirty);
                self.body.code_address(instruction.ip());
                self.body.wasm().local_get(DEPTH).call(Service::Step as u32);
                match successors.first() {
                    Some(&onward) => {
                        self.resume_unless_at(block.end);
                        self.follow(node, Residence::default(), onward, next);
                    }
                    None => self.resume(),
                }
            }
        }
    }
}
