//! Goes from one node to another.

use super::Emitter;
use crate::Cpu;
use crate::cpu::VarSet;
use crate::emit::abi::Service;
use crate::emit::body::{DEPTH, Label, state};
use crate::emit::liveness::REGISTERS;
use crate::emit::region::Successor;
use crate::emit::residence::Residence;
use std::mem::offset_of;

/// Where a switch finds its target when it is reached through a gate.
pub(super) const PARKED_TARGET: usize = offset_of!(Cpu, rip);

/// What tells a gate that the loop's own head is wanted. Any node can be a goal, the entry too.
const NO_GOAL: i32 = 0;

fn goal_code(node: usize) -> i32 {
    node as i32 + 1
}

impl Emitter<'_> {
    /// Takes the first successor if the value on the stack is not zero, and otherwise the second.
    pub fn branch(
        &mut self,
        from: usize,
        now: Residence,
        [mut taken, mut otherwise]: [Successor; 2],
        next: Option<usize>,
    ) {
        let region = self.region;
        let is_rare = |successor: Successor| {
            region.has_run[from] && successor.node.is_some_and(|node| !region.has_run[node])
                || successor.node.is_none() && !successor.edge.backward
        };
        if is_rare(otherwise) && !is_rare(taken) {
            self.body.wasm().i32_eqz();
            std::mem::swap(&mut taken, &mut otherwise);
        }
        if is_rare(taken) && !is_rare(otherwise) {
            self.body.mark_unlikely();
        }
        self.follow_if(from, now, taken);
        self.follow(from, now, otherwise, next);
    }

    pub fn follow_if(&mut self, from: usize, now: Residence, successor: Successor) {
        let is_bare = |&to: &usize| {
            !successor.edge.backward
                && self.layout.gates[to].is_empty()
                && self.layout.gate(Some(from), to).is_none()
                && self.moves(now, to) == (VarSet::NONE, VarSet::NONE)
        };
        if let Some(to) = successor.node.filter(is_bare) {
            let distance = self.body.distance_to(to);
            self.body.wasm().br_if(distance);
        } else {
            self.body.open(Label::If);
            self.follow(from, now, successor, None);
            self.body.close();
        }
    }

    pub fn follow(&mut self, from: usize, now: Residence, to: Successor, next: Option<usize>) {
        if to.edge.backward {
            self.open_if_out_of_ticks();
            self.body.store_vars(now.dirty & (REGISTERS | self.liveness.observable_after(to)));
            self.body.code_address(to.edge.target);
            self.body.wasm().local_get(DEPTH).call(Service::Tick as u32);
            self.resume_unless_at(to.edge.target);
            // Reloading keeps values from living across the call, which would spill them in the loop.
            self.leave_for(from, Residence::default(), to, None);
            self.body.close();
        }
        self.leave_for(from, now, to, next);
    }

    fn leave_for(&mut self, from: usize, now: Residence, to: Successor, next: Option<usize>) {
        match to.node {
            Some(node) => self.go(Some(from), now, node, next),
            None => {
                self.body.store_vars(now.dirty & self.liveness.observable_after(to));
                self.tail_call(to.edge.target);
            }
        }
    }

    /// Goes to a node of the region, from another or from the function's start.
    pub fn go(&mut self, from: Option<usize>, now: Residence, to: usize, next: Option<usize>) {
        let Some(head) = self.layout.gate(from, to) else {
            let (stores, loads) = self.moves(now, to);
            self.body.store_vars(stores);
            self.body.load_vars(loads);
            if !self.layout.gates[to].is_empty() {
                self.body.wasm().i32_const(NO_GOAL).local_set(self.goal);
            }
            return self.jump(to, next);
        };
        // What passed the gate in locals would have to be kept all round the loop.
        self.body.store_vars(now.dirty & self.liveness.facts[to].observable_in);
        if self.region.is_switch(to) {
            self.body.state_address().local_get(self.target).i64_store(state(PARKED_TARGET));
        }
        self.body.wasm().i32_const(goal_code(to)).local_set(self.goal);
        self.jump(head, next);
    }

    /// Sends onward what has come to a loop's head for the sake of another node.
    pub fn gate(&mut self, head: usize) {
        let goals = &self.layout.gates[head];
        if goals.is_empty() {
            return;
        }
        self.body.wasm().local_get(self.goal);
        self.body.open_unlikely();
        for &goal in goals {
            self.body.wasm().local_get(self.goal).i32_const(goal_code(goal)).i32_eq();
            self.body.open(Label::If);
            if self.region.is_switch(goal) {
                self.body.state_address().i64_load(state(PARKED_TARGET)).local_set(self.target);
            }
            self.go(Some(head), Residence::default(), goal, None);
            self.body.close();
        }
        self.body.wasm().unreachable();
        self.body.close();
    }

    /// What an edge has to store, and to load.
    fn moves(&self, now: Residence, to: usize) -> (VarSet, VarSet) {
        let (then, observable) = (self.plan[to], self.liveness.facts[to].observable_in);
        ((now.dirty & observable).without(then.dirty), then.held.without(now.held))
    }

    fn jump(&mut self, to: usize, next: Option<usize>) {
        if Some(to) != next {
            let distance = self.body.distance_to(to);
            self.body.wasm().br(distance);
        }
    }

    pub fn charge_ticks(&mut self, count: i64) {
        let ticks = state(offset_of!(Cpu, ticks));
        self.body.state_address();
        let mut wasm = self.body.state_address();
        wasm.i64_load(ticks).i64_const(count).i64_sub();
        wasm.local_tee(self.ticks).i64_store(ticks);
    }

    /// Charges ticks, and opens an `if` for when that has ended the time slice.
    pub fn open_if_short_of(&mut self, count: i64) {
        self.charge_ticks(count);
        self.body.wasm().local_get(self.ticks).i64_const(0).i64_le_s();
        self.body.open_unlikely();
    }

    pub fn open_if_out_of_ticks(&mut self) {
        self.open_if_short_of(1);
    }
}
