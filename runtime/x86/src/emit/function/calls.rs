//! Goes to another function.

use super::Emitter;
use crate::emit::abi::{LOOKUP_ADDRESS, LOOKUP_MASK, LOOKUP_SLOT, Service};
use crate::emit::body::{DEPTH, state};
use crate::emit::region::{Role, Successor};
use crate::emit::residence::Residence;
use crate::ir::Callee;
use wasm_encoder::MemArg;

/// Whether a call is the last thing that the function does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Linkage {
    Nested,
    Tail,
}

impl Emitter<'_> {
    /// Emits the `call` that ends a node, and the way on from it.
    pub fn guest_call(&mut self, node: usize, now: Residence, callee: Callee, next: Option<usize>) {
        let (role, successors) = (self.region.roles[node], self.region.successors[node].as_slice());
        let known = match callee {
            Callee::Direct(address) => self.aim_at(address, (role != Role::Finishes).into()),
            Callee::Indirect(_) => {
                self.body.wasm().local_set(self.target);
                self.charge_ticks(1);
                None
            }
        };
        let Role::Enters { callee, is_guarded } = role else {
            return self.call_and_follow(node, now, known, successors[0], next);
        };
        if is_guarded {
            self.body.wasm().local_get(self.target);
            self.body.code_address(callee);
            self.body.wasm().i64_ne();
            self.body.open_unlikely();
            self.call_and_follow(node, now, None, successors[1], None);
            self.body.close();
        }
        self.follow(node, now, successors[0], next);
    }

    /// Leaves for good, by a jump.
    pub fn tail_call(&mut self, address: u64) {
        let known = self.aim_at(address, 0);
        self.call(known, Linkage::Tail);
    }

    /// Charges for going to an address, and returns it. For a PLT stub it puts the stub's own target
    /// in the local instead, unless that jump is the one to end the time slice.
    fn aim_at(&mut self, address: u64, ticks: i64) -> Option<u64> {
        let Some(pointer) = self.code.plt_pointer(address) else {
            if ticks > 0 {
                self.charge_ticks(ticks);
            }
            return Some(address);
        };
        let offset = self.body.access_base(pointer);
        self.body.wasm().i64_load(MemArg { offset, align: 3, memory_index: 0 });
        self.body.wasm().local_set(self.target);
        self.open_if_short_of(ticks + 1);
        self.charge_ticks(-1);
        self.body.code_address(address);
        self.body.wasm().local_set(self.target);
        self.body.close();
        None
    }

    fn call_and_follow(
        &mut self,
        node: usize,
        now: Residence,
        known: Option<u64>,
        onward: Successor,
        next: Option<usize>,
    ) {
        self.body.store_vars(now.dirty);
        self.call(known, Linkage::Nested);
        self.return_unless_at(onward.edge.target, Residence::default());
        self.follow(node, Residence::default(), onward, next);
    }

    /// Takes an address from the stack, and returns it from this function unless it is `expected`.
    pub fn return_unless_at(&mut self, expected: u64, now: Residence) {
        self.open_unless_at(expected);
        self.body.store_vars(now.dirty);
        self.body.wasm().return_();
        self.body.close();
    }

    fn call(&mut self, known: Option<u64>, linkage: Linkage) {
        let Some(address) = known else { return self.call_target(linkage) };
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
    pub fn call_target(&mut self, linkage: Linkage) {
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

    pub fn resume_unless_at(&mut self, expected: u64) {
        self.open_unless_at(expected);
        self.resume();
        self.body.close();
    }

    /// Leaves for the address on the stack, by way of the dispatcher.
    pub fn resume(&mut self) {
        self.body.wasm().local_get(DEPTH).return_call(Service::Resume as u32);
    }
}
