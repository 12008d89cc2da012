//! A function's prologue, its statements, and the tails that all its exceptions share.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use gex_flow::Layout;
use wasm_encoder::{BlockType, BranchHint, ValType};

use super::nesting::Label;
use super::{Names, STACK_POINTER, method_signature};
use crate::ir::{
    Access, Act, Action, Expr, Function, Op, Site, Stmt, Type, Var, Wasm, context, int, locals,
    long,
};
use crate::mono::{Method, helper, layout};

// The parameters, and the locals that every function has.
const PARENT: u32 = 0;
pub const LOCALS: u32 = 1;
pub const CONTEXT: u32 = 2;
const CALLEE: u32 = 3;
pub const FRAME: u32 = 4;
pub const GOAL: u32 = 5;
const CALLEE_SLOT: u32 = 6;
const FIRST_VAR: u32 = 7;

/// The position, the frame, the locals and the context.
const SITE_PARAMETERS: usize = 4;

enum Item {
    Wasm(Wasm),
    /// Its number waits for that of the imports.
    CallOwn(u32),
    /// The next branch is seldom taken.
    Unlikely,
}

pub struct Body {
    locals: Vec<ValType>,
    items: Vec<Item>,
}

impl Body {
    pub fn encode(self, first_own_function: u32) -> (wasm_encoder::Function, Vec<BranchHint>) {
        let mut function = wasm_encoder::Function::new_with_locals_types(self.locals);
        let mut hints = Vec::new();
        for item in self.items {
            match item {
                Item::Wasm(wasm) => _ = function.instruction(&wasm),
                Item::CallOwn(index) => {
                    _ = function.instruction(&Wasm::Call(first_own_function + index))
                }
                Item::Unlikely => {
                    let branch_func_offset = function.byte_len() as u32;
                    hints.push(BranchHint { branch_func_offset, branch_hint_value: 0 });
                }
            }
        }
        (function, hints)
    }
}

pub struct Emitter<'a> {
    pub function: &'a Function,
    pub layout: &'a Layout,
    pub names: &'a mut Names,
    /// The open blocks, outermost first.
    pub labels: Vec<Label>,
    vars: BTreeMap<Var, u32>,
    body: Body,
}

pub fn emit(function: &Function, layout: &Layout, names: &mut Names) -> Body {
    let body =
        Body { locals: [ValType::I64, ValType::I32, ValType::I32].into(), items: Vec::new() };
    let mut emitter =
        Emitter { function, layout, names, labels: Vec::new(), vars: BTreeMap::new(), body };
    emitter.prologue();
    emitter.open(Wasm::Block(BlockType::Empty), Label::Unwind);
    emitter.open(Wasm::Block(BlockType::Result(ValType::I64)), Label::Fail);
    emitter.blocks();
    emitter.close();
    emitter.call_runtime(helper::fail, &[], false);
    emitter.close();
    emitter.unwind();
    emitter.wasm([Wasm::End]);
    emitter.body
}

impl Emitter<'_> {
    pub fn wasm<const N: usize>(&mut self, instructions: [Wasm; N]) {
        self.body.items.extend(instructions.map(Item::Wasm));
    }

    pub fn local(&mut self, var: Var) -> u32 {
        let next = FIRST_VAR + self.vars.len() as u32;
        *self.vars.entry(var).or_insert_with(|| {
            self.body.locals.push(var.ty.into());
            next
        })
    }

    fn prologue(&mut self) {
        let size = Wasm::I64Const(self.function.frame_size.into());
        self.wasm([Wasm::LocalGet(PARENT), size, Wasm::I64Sub, Wasm::LocalSet(FRAME)]);
        // With no room left, the interpreter takes over: it does not recurse, and it knows how a
        // stack overflows. It has checked the room for a function that starts in a loop.
        if self.function.makes_calls && !self.function.starts_in_loop {
            let limit = context().pointer(layout::context_frames_limit);
            self.rarely(&Op::Frame.of([]).with(Wasm::I64LtU, limit));
            let interpret = self.names.import(helper::interpret, method_signature());
            self.wasm([PARENT, LOCALS, CONTEXT].map(Wasm::LocalGet));
            self.value(&long(self.function.method.0));
            self.wasm([Wasm::Call(interpret), Wasm::Return]);
            self.close();
        }
        if self.function.has_clauses {
            self.store_in_frame(layout::frame_locals, &locals(0));
        }
    }

    fn unwind(&mut self) {
        if !self.function.has_clauses && !self.function.has_stackalloc {
            return self.wasm([Wasm::I32Const(1)]);
        }
        let unwind = self.names.import(helper::unwind, (vec![ValType::I64; 3], Some(ValType::I64)));
        self.wasm([FRAME, CONTEXT].map(Wasm::LocalGet));
        self.value(&long(self.function.starts_in_loop.into()));
        self.call_c(unwind);
        self.wasm([Wasm::I32WrapI64]);
    }

    /// Compiled code has no use for the stack pointer, so only a call to C brings it up to date.
    pub fn call_c(&mut self, function: u32) {
        self.wasm([Wasm::LocalGet(FRAME), Wasm::GlobalSet(STACK_POINTER), Wasm::Call(function)]);
    }

    fn store_in_frame(&mut self, offset: u64, value: &Expr) {
        self.store(Access::Whole(Type::I64), &Op::Frame.of([]).plus(offset), value);
    }

    fn rarely(&mut self, condition: &Expr) {
        self.value(condition);
        self.body.items.push(Item::Unlikely);
        self.open(Wasm::If(BlockType::Empty), Label::Other);
    }

    fn rarely_branch(&mut self, label: Label) {
        self.body.items.push(Item::Unlikely);
        self.wasm([Wasm::BrIf(self.depth(label))]);
    }

    pub fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Set(var, value) => {
                self.value(value);
                self.set(*var);
            }
            Stmt::Store(access, to, value) => self.store(*access, to, value),
            Stmt::FailIf(condition, site) => {
                self.value(&long(site.position.0));
                self.value(condition);
                self.rarely_branch(Label::Fail);
                self.wasm([Wasm::Drop]);
            }
            Stmt::When(condition, body) => {
                self.rarely(condition);
                body.iter().for_each(|statement| self.statement(statement));
                self.close();
            }
            Stmt::Action(action) => self.action(action),
            Stmt::Extend(_) | Stmt::Copy(..) | Stmt::Zero(..) | Stmt::CheckNull(..) => {
                unreachable!("`facts` and `demand` have taken these apart")
            }
        }
    }

    fn set(&mut self, var: Var) {
        let local = self.local(var);
        self.wasm([Wasm::LocalSet(local)]);
    }

    fn action(&mut self, action: &Action) {
        match &action.act {
            Act::Wasm(wasm) => {
                action.operands.iter().for_each(|operand| self.value(operand));
                return self.wasm([wasm.clone()]);
            }
            Act::Runtime(helper, site) => {
                self.value(&long(site.position.0));
                self.call_runtime(*helper, &action.operands, action.result.is_some());
                action.result.into_iter().for_each(|result| self.set(result));
                self.value(&context().field(layout::context_is_unwinding));
            }
            Act::Call(method, site) => self.call(*method, &action.operands, *site),
        }
        self.rarely_branch(Label::Unwind);
    }

    /// The position is on the stack.
    fn call_runtime(&mut self, helper: u64, operands: &[Expr], has_result: bool) {
        let parameters = vec![ValType::I64; SITE_PARAMETERS + operands.len()];
        let helper = self.names.import(helper, (parameters, has_result.then_some(ValType::I64)));
        self.wasm([FRAME, LOCALS, CONTEXT].map(Wasm::LocalGet));
        operands.iter().for_each(|operand| self.value(operand));
        self.call_c(helper);
    }

    fn call(&mut self, method: Option<Method>, operands: &[Expr], site: Site) {
        if self.names.counts_calls {
            let count = long(layout::call_count);
            let next = count.clone().pointer(0).with(Wasm::I64Add, long(1));
            self.store(Access::Whole(Type::I64), &count, &next);
        }
        self.store_in_frame(layout::frame_position, &long(site.position.0));
        self.wasm([Wasm::LocalGet(FRAME)]);
        self.value(&operands[0]);
        self.wasm([Wasm::LocalGet(CONTEXT)]);
        self.value(&method.map_or_else(|| operands[1].clone(), |method| long(method.0)));

        if let Some(&index) = method.and_then(|method| self.names.methods.get(&method)) {
            return self.body.items.push(Item::CallOwn(index));
        }
        // A thread links modules in order, so it has every slot that is older than this module.
        if let Some(slot @ 1..) = method.map(|method| method.info().slot) {
            let import = self.names.import(slot.into(), method_signature());
            return self.wasm([Wasm::Call(import)]);
        }
        let slot = Op::Wasm(Wasm::LocalGet(CALLEE_SLOT)).of([]);
        self.wasm([Wasm::LocalTee(CALLEE)]);
        self.value(&Op::Wasm(Wasm::LocalGet(CALLEE)).of([]).field(layout::method_slot));
        self.wasm([Wasm::LocalSet(CALLEE_SLOT)]);
        let is_linked = (slot.clone().with(Wasm::I32Sub, int(1)))
            .with(Wasm::I32LtU, context().field(layout::context_last_slot));
        let code = Op::Wasm(Wasm::Select).of([slot, int(helper::interpret as i32), is_linked]);
        self.value(&code.map(Wasm::I64ExtendI32U));
        let type_index = self.names.ty(method_signature());
        self.wasm([Wasm::CallIndirect { type_index, table_index: 0 }]);
    }
}
