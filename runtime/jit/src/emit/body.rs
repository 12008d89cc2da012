//! A function's wasm, with gaps for all that depends on its run or its module.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};
use wasm_encoder::{BranchHint, Encode, Function, InstructionSink, MemArg, ValType};

use super::{Names, Signature, method_signature};
use crate::ir::{Type, Wasm};
use crate::mono::{Method, Position, helper, layout};

// The parameters, and the locals that every function has.
pub const PARENT: u32 = 0;
pub const LOCALS: u32 = 1;
pub const CONTEXT: u32 = 2;
const CALLEE: u32 = 3;
pub const FRAME: u32 = 4;
pub const GOAL: u32 = 5;
const CALLEE_SLOT: u32 = 6;
pub const FIRST_VAR: u32 = 7;

#[derive(Deserialize, Serialize)]
pub enum Item {
    Code(Vec<u8>),
    /// These two are constants.
    Handle(u64),
    Position(Position),
    /// To a slot of the provider's table.
    CallC(u64, Signature),
    /// The method is also the last operand.
    CallMethod(Option<Method>),
    /// The next branch is seldom taken.
    Unlikely,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Body {
    pub vars: Vec<Type>,
    pub items: Vec<Item>,
}

impl Body {
    pub fn push(&mut self, instruction: &Wasm) {
        if !matches!(self.items.last(), Some(Item::Code(_))) {
            self.items.push(Item::Code(Vec::new()));
        }
        if let Some(Item::Code(bytes)) = self.items.last_mut() {
            instruction.encode(bytes);
        }
    }

    /// Names what it imports. A module's own functions are numbered after all of those.
    pub(super) fn import(&self, names: &mut Names) {
        for item in &self.items {
            match *item {
                Item::CallC(slot, ref signature) => names.import(slot, signature),
                // A thread links modules in order, so it has every slot that is older than this module.
                Item::CallMethod(Some(method)) if !names.methods.contains_key(&method) => {
                    if let slot @ 1.. = method.info().slot {
                        names.import(slot.into(), &method_signature());
                    }
                }
                _ => {}
            }
        }
    }

    pub(super) fn encode(&self, names: &Names) -> (Function, Vec<BranchHint>) {
        let locals = [Type::I64, Type::I32, Type::I32].iter().chain(&self.vars);
        let mut function = Function::new_with_locals_types(locals.map(|&ty| ValType::from(ty)));
        let mut hints = Vec::new();
        for item in &self.items {
            match *item {
                Item::Code(ref bytes) => _ = function.raw(bytes.iter().copied()),
                Item::Handle(value) | Item::Position(Position(value)) => {
                    function.instructions().i64_const(value as i64);
                }
                Item::CallC(slot, _) => {
                    function
                        .instructions()
                        .call(names.imported(slot).expect("it has been imported"));
                }
                Item::CallMethod(method) => call(&mut function.instructions(), method, names),
                Item::Unlikely => {
                    let branch_func_offset = function.byte_len() as u32;
                    hints.push(BranchHint { branch_func_offset, branch_hint_value: 0 });
                }
            }
        }
        (function, hints)
    }
}

fn call(wasm: &mut InstructionSink, method: Option<Method>, names: &Names) {
    let at = |offset, align| MemArg { offset, align, memory_index: 0 };
    if names.counts_calls {
        let count = layout::call_count as i64;
        wasm.i64_const(count).i64_const(count).i64_load(at(0, 3));
        wasm.i64_const(1).i64_add().i64_store(at(0, 3));
    }
    let own = |method| Some(names.imports.len() as u32 + names.methods.get(&method)?);
    let older = |method: Method| names.imported(method.info().slot.into());
    if let Some(index) = method.and_then(|it| own(it).or_else(|| older(it))) {
        wasm.call(index);
        return;
    }
    // Its slot if this thread has linked that, and otherwise the interpreter.
    wasm.local_tee(CALLEE).local_get(CALLEE).i32_load(at(layout::method_slot, 2));
    wasm.local_tee(CALLEE_SLOT).i32_const(helper::interpret as i32);
    wasm.local_get(CALLEE_SLOT).i32_const(1).i32_sub();
    wasm.local_get(CONTEXT).i32_load(at(layout::context_last_slot, 2)).i32_lt_u();
    wasm.select().i64_extend_i32_u().call_indirect(0, Names::METHOD_TYPE);
}
