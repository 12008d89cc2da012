//! Emits a region's control flow as one wasm function.

use super::abi::{LOOKUP_ADDRESS, LOOKUP_MASK, LOOKUP_SLOT, Service};
use super::body::{Body, DEPTH, Emitted, Label, state};
use super::layout::Layout;
use super::liveness::Liveness;
use super::region::{Code, Region, Successor};
use super::{checkpoint, values};
use crate::Cpu;
use crate::ir::{Callee, Exit, Type};
use rustc_hash::FxHashMap;
use std::mem::offset_of;

/// Whether a call is the last thing that the function does.
#[derive(Clone, Copy, PartialEq)]
enum Linkage {
    Nested,
    Tail,
}

struct Emitter<'a> {
    body: Body,
    code: Code<'a>,
    region: &'a Region,
    liveness: &'a Liveness,
    /// The module's own functions, by guest address.
    neighbours: &'a FxHashMap<u64, u32>,
    /// Scratch locals: a guest address, a count of ticks, and an offset in the lookup table.
    target: u32,
    ticks: u32,
    probe: u32,
}

pub(super) fn emit(code: Code, mut region: Region, neighbours: &FxHashMap<u64, u32>) -> Emitted {
    let layout = Layout::new(&mut region);
    let liveness = &Liveness::new(code, &region, &layout.order);
    let mut body = Body::new(region.blocks[0].start, code);
    let [target, ticks, probe] =
        [("target", Type::I64), ("ticks", Type::I64), ("probe", Type::I32)]
            .map(|(name, ty)| body.named_local(name, ty));
    let mut emitter =
        Emitter { body, code, region: &region, liveness, neighbours, target, ticks, probe };
    emitter.prologue();
    emitter.open_labels_within(&layout, None);
    for (position, &block) in layout.order.iter().enumerate() {
        while position > 0 && emitter.body.close() != Some(Label::Before(block)) {}
        if layout.is_loop_head(block) {
            emitter.body.open(Label::Loop(block));
            emitter.open_labels_within(&layout, Some(block));
        }
        emitter.block(block, layout.order.get(position + 1).copied());
    }
    emitter.body.finish()
}

impl Emitter<'_> {
    fn prologue(&mut self) {
        // With no room for its own calls, a function returns its entry. No caller expects that, so
        // they all return too, and the dispatcher carries on with an empty stack.
        if self.region.blocks.iter().any(|block| matches!(block.exit, Exit::Call(_))) {
            self.body.wasm().local_get(DEPTH).i32_eqz();
            self.body.open_unlikely();
            self.body.code_address(self.region.blocks[0].start);
            self.body.wasm().return_();
            self.body.close();
        }
        self.body.load_vars(self.liveness.facts[0].live_in);
    }

    fn open_labels_within(&mut self, layout: &Layout, head: Option<usize>) {
        for &block in layout.order[1..].iter().rev() {
            if layout.entered_within(block) == head {
                self.body.open(Label::Before(block));
            }
        }
    }

    /// `next` is the block that control falls into after this one.
    fn block(&mut self, index: usize, next: Option<usize>) {
        let (block, facts) = (&self.region.blocks[index], self.liveness.facts[index]);
        let mut unstored = facts.dirty_in;
        if self.code.has_checkpoint(block) {
            checkpoint::emit(&mut self.body, self.code, block, std::mem::take(&mut unstored));
        }
        values::emit(&mut self.body, block, facts.live_out, |body| {
            body.store_vars(unstored);
            body.code_address(block.start);
            body.wasm().local_get(DEPTH).return_call(Service::Bail as u32);
        });
        let successors = self.region.successors[index].as_slice();
        let stored = self.liveness.stored_at_exit(self.region, index);
        match block.exit {
            Exit::Jump(_) => self.follow(index, successors[0], next),
            Exit::Branch { .. } => {
                self.follow_if(index, successors[0]);
                self.follow(index, successors[1], next);
            }
            Exit::Return(_) => {
                self.body.store_vars(stored);
                self.body.wasm().return_();
            }
            Exit::IndirectJump(_) => {
                self.body.wasm().local_set(self.target);
                self.open_if_out_of_ticks();
                self.body.store_vars(stored);
                self.body.wasm().local_get(self.target).local_get(DEPTH).call(Service::Tick as u32);
                self.body.wasm().local_get(DEPTH).return_call(Service::Resume as u32);
                self.body.close();
                self.switch(successors);
                self.body.store_vars(stored);
                self.call_target(Linkage::Tail);
            }
            Exit::Call(callee) => {
                self.body.store_vars(stored);
                self.charge_tick();
                match callee {
                    Callee::Direct(address) => self.call(address, Linkage::Nested),
                    Callee::Indirect(_) => {
                        self.body.wasm().local_set(self.target);
                        self.call_target(Linkage::Nested);
                    }
                }
                self.open_unless_at(block.end);
                self.body.wasm().return_();
                self.body.close();
                self.come_back(successors[0], next);
            }
            Exit::Special(instruction) => {
                self.body.store_vars(stored);
                self.body.code_address(instruction.ip());
                self.body.wasm().local_get(DEPTH).call(Service::Step as u32);
                match successors.first() {
                    Some(&onward) => {
                        self.resume_unless_at(block.end);
                        self.come_back(onward, next);
                    }
                    None => {
                        _ = self.body.wasm().local_get(DEPTH).return_call(Service::Resume as u32)
                    }
                }
            }
        }
    }

    fn follow_if(&mut self, from: usize, successor: Successor) {
        match successor.block {
            Some(block) if !successor.edge.backward => {
                let distance = self.body.distance_to(block);
                self.body.wasm().br_if(distance);
            }
            _ => {
                self.body.open(Label::If);
                self.follow(from, successor, None);
                self.body.close();
            }
        }
    }

    fn follow(&mut self, from: usize, successor: Successor, next: Option<usize>) {
        let stored = self.liveness.stored_on_edge(from, successor);
        if successor.block.is_none() {
            self.body.store_vars(stored);
        }
        if successor.edge.backward {
            self.open_if_out_of_ticks();
            if successor.block.is_some() {
                self.body.store_vars(stored);
            }
            self.body.code_address(successor.edge.target);
            self.body.wasm().local_get(DEPTH).call(Service::Tick as u32);
            self.resume_unless_at(successor.edge.target);
            // Reloading keeps values from living across the call, which would spill them in the loop.
            self.reload_for(successor);
            self.body.close();
        }
        self.jump(successor, next);
    }

    /// Goes on after a call, when all that is known is in the thread's state.
    fn come_back(&mut self, successor: Successor, next: Option<usize>) {
        self.reload_for(successor);
        self.jump(successor, next);
    }

    fn reload_for(&mut self, successor: Successor) {
        if let Some(block) = successor.block {
            self.body.load_vars(self.liveness.facts[block].live_in);
        }
    }

    fn jump(&mut self, successor: Successor, next: Option<usize>) {
        match successor.block {
            None => self.call(successor.edge.target, Linkage::Tail),
            Some(block) if Some(block) == next => {}
            Some(block) => {
                let distance = self.body.distance_to(block);
                self.body.wasm().br(distance);
            }
        }
    }

    /// Branches to whichever case is the target, by binary search, and falls through if none is.
    fn switch(&mut self, cases: &[Successor]) {
        if cases.len() > 3 {
            let (low, high) = cases.split_at(cases.len() / 2);
            self.body.wasm().local_get(self.target);
            self.body.code_address(high[0].edge.target);
            self.body.wasm().i64_lt_u();
            self.body.open(Label::If);
            self.switch(low);
            self.body.wasm().else_();
            self.switch(high);
            self.body.close();
            return;
        }
        for case in cases {
            let Some(block) = case.block else { continue };
            let distance = self.body.distance_to(block);
            self.body.wasm().local_get(self.target);
            self.body.code_address(case.edge.target);
            self.body.wasm().i64_eq().br_if(distance);
        }
    }

    fn call(&mut self, address: u64, linkage: Linkage) {
        self.body.code_address(address);
        let Some(&function) = self.neighbours.get(&address) else {
            self.body.wasm().local_set(self.target);
            return self.call_target(linkage);
        };
        self.pass_depth(linkage);
        match linkage {
            Linkage::Nested => self.body.wasm().call(function),
            Linkage::Tail => self.body.wasm().return_call(function),
        };
    }

    /// Calls the target's function if the lookup table has it, and otherwise slot 0.
    fn call_target(&mut self, linkage: Linkage) {
        let (target, probe) = (self.target, self.probe);
        self.body.wasm().local_get(target);
        self.pass_depth(linkage);
        let mut wasm = self.body.wasm();
        if let tag @ 1.. = self.code.mode.tag() {
            wasm.local_get(target).i64_const(tag as i64).i64_xor().local_set(target);
        }
        wasm.local_get(target).i64_const(4).i64_shl().local_get(target).i64_xor().i32_wrap_i64();
        wasm.i32_const(LOOKUP_MASK as i32).i32_and().local_tee(probe);
        self.body.within_state().i32_load(state(LOOKUP_SLOT)).i32_const(0).local_get(probe);
        let mut wasm = self.body.within_state();
        wasm.i64_load(state(LOOKUP_ADDRESS)).local_get(target).i64_eq().select();
        match linkage {
            Linkage::Nested => wasm.call_indirect(0, 0),
            Linkage::Tail => wasm.return_call_indirect(0, 0),
        };
    }

    fn pass_depth(&mut self, linkage: Linkage) {
        self.body.wasm().local_get(DEPTH);
        if linkage == Linkage::Nested {
            self.body.wasm().i32_const(1).i32_sub();
        }
    }

    /// Takes an address from the stack. If it is not `expected`, opens an `if` and pushes it again.
    fn open_unless_at(&mut self, expected: u64) {
        self.body.wasm().local_tee(self.target);
        self.body.code_address(expected);
        self.body.wasm().i64_ne();
        self.body.open_unlikely();
        self.body.wasm().local_get(self.target);
    }

    fn resume_unless_at(&mut self, expected: u64) {
        self.open_unless_at(expected);
        self.body.wasm().local_get(DEPTH).return_call(Service::Resume as u32);
        self.body.close();
    }

    fn charge_tick(&mut self) {
        let ticks = state(offset_of!(Cpu, ticks));
        self.body.state_address();
        let mut wasm = self.body.state_address();
        wasm.i64_load(ticks).i64_const(1).i64_sub();
        wasm.local_tee(self.ticks).i64_store(ticks);
    }

    fn open_if_out_of_ticks(&mut self) {
        self.charge_tick();
        self.body.wasm().local_get(self.ticks).i64_const(0).i64_le_s();
        self.body.open_unlikely();
    }
}
