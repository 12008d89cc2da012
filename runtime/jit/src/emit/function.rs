//! A function's prologue, its statements, and the tails that all its exceptions share.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use gex_flow::Layout;
use wasm_encoder::{BlockType, ValType};

use super::body::{Body, CONTEXT, FIRST_VAR, FRAME, Item, LOCALS, PARENT};
use super::nesting::Label;
use super::{STACK_POINTER, Signature, method_signature};
use crate::ir::{
    Access, Act, Action, Expr, Function, Op, Site, Stmt, Type, Var, Wasm, context, handle, locals,
    long,
};
use crate::mono::{Method, helper, layout};

/// The position, the frame, the locals and the context.
const SITE_PARAMETERS: usize = 4;

pub struct Emitter<'a> {
    pub function: &'a Function,
    pub layout: &'a Layout,
    /// The open blocks, outermost first.
    pub labels: Vec<Label>,
    vars: BTreeMap<Var, u32>,
    pub body: Body,
}

pub fn emit(function: &Function, layout: &Layout) -> Body {
    let body = Body::default();
    let mut emitter = Emitter { function, layout, labels: Vec::new(), vars: BTreeMap::new(), body };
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
        instructions.iter().for_each(|instruction| self.body.push(instruction));
    }

    pub fn local(&mut self, var: Var) -> u32 {
        let next = FIRST_VAR + self.vars.len() as u32;
        *self.vars.entry(var).or_insert_with(|| {
            self.body.vars.push(var.ty);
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
            self.wasm([PARENT, LOCALS, CONTEXT].map(Wasm::LocalGet));
            self.value(&handle(self.function.method.0));
            self.body.items.push(Item::CallC(helper::interpret, method_signature()));
            self.wasm([Wasm::Return]);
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
        self.wasm([FRAME, CONTEXT].map(Wasm::LocalGet));
        self.value(&long(self.function.starts_in_loop.into()));
        self.call_c(helper::unwind, (vec![Type::I64; 3], Some(Type::I64)));
        self.wasm([Wasm::I32WrapI64]);
    }

    /// Compiled code has no use for the stack pointer, so only a call to C brings it up to date.
    pub fn call_c(&mut self, slot: u64, signature: Signature) {
        self.wasm([Wasm::LocalGet(FRAME), Wasm::GlobalSet(STACK_POINTER)]);
        self.body.items.push(Item::CallC(slot, signature));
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
                self.body.items.push(Item::Position(site.position));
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
                self.body.items.push(Item::Position(site.position));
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
        let parameters = vec![Type::I64; SITE_PARAMETERS + operands.len()];
        self.wasm([FRAME, LOCALS, CONTEXT].map(Wasm::LocalGet));
        operands.iter().for_each(|operand| self.value(operand));
        self.call_c(helper, (parameters, has_result.then_some(Type::I64)));
    }

    fn call(&mut self, method: Option<Method>, operands: &[Expr], site: Site) {
        let position =
            self.place(Access::Whole(Type::I64), &Op::Frame.of([]).plus(layout::frame_position));
        self.body.items.push(Item::Position(site.position));
        self.wasm([Wasm::I64Store(position), Wasm::LocalGet(FRAME)]);
        self.value(&operands[0]);
        self.wasm([Wasm::LocalGet(CONTEXT)]);
        self.value(&method.map_or_else(|| operands[1].clone(), |method| handle(method.0)));
        self.body.items.push(Item::CallMethod(method));
    }
}
