//! Calls and constructors: inlined, direct, guarded by what the interpreter has seen, or looked up.

use super::objects::vtable_of;
use super::{Caller, Translator};
use crate::bytecode::instructions;
use crate::ir::Type::I64;
use crate::ir::{Act, Action, Address, Exit, Expr, Op, SLOT, Stmt, Wasm, handle, locals, long};
use crate::mono::{Inlining, Method, Scope, Signature, Sizes, VTable, helper, layout};

/// In words of bytecode: for a whole function; a cold method, a warm one, and one that asks for it.
pub const INLINING_BUDGET: usize = 2000;
const TINY_METHOD: usize = 24;
const SMALL_METHOD: usize = 160;
const EAGER_METHOD: usize = 400;
const MAX_INLINING_DEPTH: usize = 6;
/// Inlined frames may bring a function's to this size. More would cost depth of recursion.
const MAX_INLINED_LOCALS: u32 = 8 << 10;

/// In place of a constructor that the interpreter has inlined.
const NO_METHOD: u32 = 0xffff;

impl Translator<'_> {
    pub(super) fn calls(&mut self, name: &[&str]) -> Option<()> {
        match name {
            ["CALL"] => self.call(Method(self.data(2)), self.place(1)),
            ["CALLVIRT"] => self.dispatch(),
            ["CALLVIRT", "FAST"] => self.virtual_call(),
            ["CALL", "DELEGATE"] => self.delegate_call(),
            ["LDVIRTFTN"] => {
                let object = self.checked(2);
                let answer = self.ask(helper::find_override, object, handle(self.data(3)), None);
                self.set(I64, answer.get().with(Wasm::I64And, long(!1)));
            }
            ["CALLI", "NAT"] => {
                let sizes = Signature(self.data(3)).sizes();
                self.native_call(helper::call_native, self.get(2, I64), &sizes);
            }
            ["ICALL", parameters, _] => {
                let arguments = parameters.matches('P').count() as u32 * SLOT;
                let sizes = Sizes { arguments, ..Sizes::default() };
                self.native_call(helper::call_runtime, handle(self.data(2)), &sizes);
            }
            ["NEWOBJ", "FAST"] => self.new_object(),
            ["NEWOBJ", "VT", "FAST"] => self.new_struct(),
            ["NEWOBJ", "STRING"] => {
                let start = self.place(1);
                self.push(Stmt::Copy(locals(start + SLOT), locals(start), self.at.word(3)));
                self.set(I64, long(0));
                self.call(Method(self.data(2)), start);
            }
            _ => return None,
        }
        Some(())
    }

    /// The result replaces the arguments.
    fn call(&mut self, method: Method, start: u32) {
        if self.is_worth_inlining(method) {
            return self.inline(method, start);
        }
        let action = Action::new(Act::Call(Some(method), self.site()), [locals(start)]);
        self.push_call(action, start, &method.info().signature.sizes());
    }

    fn computed_call(&mut self, method: Expr, sizes: &Sizes) {
        let start = self.place(1);
        self.push_call(
            Action::new(Act::Call(None, self.site()), [locals(start), method]),
            start,
            sizes,
        );
    }

    fn native_call(&mut self, helper: u64, function: Expr, sizes: &Sizes) {
        let start = self.place(1);
        self.push_call(self.runtime(helper, [function, locals(start)]), start, sizes);
    }

    fn push_call(&mut self, mut action: Action, start: u32, sizes: &Sizes) {
        self.function.makes_calls |= matches!(action.act, Act::Call(..));
        let bytes = |size: u32| start..(start + size).min(self.function.locals_size);
        action.reads.push(bytes(sizes.arguments));
        action.writes = bytes(sizes.result.max(SLOT));
        self.push(action);
        if sizes.result == 4 {
            self.push(Stmt::Extend(start));
        }
    }

    /// The one target that the interpreter has seen this call have.
    fn seen(&self) -> Option<u64> {
        self.method.seen(&self.info, self.at.word(4))
    }

    fn virtual_call(&mut self) {
        let Some(vtable) = self.seen().map(VTable).filter(|it| !it.info().is_proxy) else {
            return self.dispatch();
        };
        let target = Method(self.data(2)).override_in(vtable);
        let expected = |this: &mut Self| {
            if vtable.info().class.info().is_struct && target.info().is_of_struct {
                this.set(I64, this.get(1, I64).plus(layout::object_size));
            }
            this.call(target, this.place(1));
        };
        let is_expected = vtable_of(self.checked(1)).with(Wasm::I64Eq, handle(vtable.0));
        self.either(is_expected, expected, Self::dispatch);
    }

    fn dispatch(&mut self) {
        let (object, method) = (self.checked(1), Method(self.data(2)));
        let answer = self.ask(helper::find_override, object.clone(), handle(method.0), None);
        let unboxes = answer.get().with(Wasm::I64And, long(1));
        self.set(
            I64,
            object.with(Wasm::I64Add, unboxes.with(Wasm::I64Mul, long(layout::object_size))),
        );
        let target = answer.get().with(Wasm::I64And, long(!1));
        self.computed_call(target, &method.info().signature.sizes());
    }

    fn delegate_call(&mut self) {
        let delegate = self.checked(1);
        let Some(target) = self.seen().map(Method) else { return self.any_delegate_call() };
        let is_expected =
            delegate.pointer(layout::delegate_method).with(Wasm::I64Eq, handle(target.0));
        self.either(is_expected, |this| this.known_delegate_call(target), Self::any_delegate_call);
    }

    fn known_delegate_call(&mut self, target: Method) {
        let (start, info) = (self.place(1), target.info());
        let passed = Signature(self.data(3)).sizes();
        let taken = info.signature.sizes().parameter_count + u32::from(info.has_this);
        if taken > passed.parameter_count {
            let header = if info.has_this && info.is_of_struct { layout::object_size } else { 0 };
            self.set(I64, self.get(1, I64).pointer(layout::delegate_target).plus(header));
        } else {
            self.push(Stmt::Copy(locals(start), locals(start + SLOT), passed.arguments - SLOT));
        }
        self.call(target, start);
    }

    fn any_delegate_call(&mut self) {
        let (start, sizes) = (self.place(1), Signature(self.data(3)).sizes());
        let target = self.scratch(0, I64);
        let mut prepare = self.runtime_into(target, helper::prepare_delegate, []);
        prepare.writes = start..start + sizes.arguments;
        prepare.reads.push(prepare.writes.clone());
        self.push(prepare);
        self.computed_call(target.get(), &sizes);
    }

    /// Leaves the object, and above it a frame for the constructor.
    fn new_object(&mut self) {
        let (start, vtable) = (self.place(1), VTable(self.data(3)));
        self.initialize(vtable);
        let object = self.allocate(vtable);
        self.push(Stmt::Copy(locals(start + 2 * SLOT), locals(start), self.at.word(4)));
        self.push(Stmt::Set(I64.at(start + SLOT), object.clone()));
        self.set(I64, object);
        if self.at.word(2) != NO_METHOD {
            self.call(Method(self.data(2)), start + SLOT);
        }
    }

    /// Leaves the struct, and above it a frame for the constructor.
    fn new_struct(&mut self) {
        let (start, size) = (self.place(1), self.at.word(3));
        let this = I64.at(start + size);
        self.push(Stmt::Copy(locals(this.offset + SLOT), locals(start), self.at.word(4)));
        let constructor = (self.at.word(2) != NO_METHOD).then(|| Method(self.data(2)));
        let local = match constructor {
            Some(method) if !self.is_worth_inlining(method) => {
                self.push(Stmt::Zero(locals(start), size));
                self.push(Stmt::Set(this, locals(start)));
                let mut call =
                    Action::new(Act::Call(constructor, self.site()), [locals(this.offset)]);
                call.reads.push(start..this.offset + SLOT + self.at.word(4));
                call.writes = start..this.offset;
                self.function.makes_calls = true;
                return self.push(call);
            }
            // Apart, so that a pointer that escapes does not keep a slot of the stack in memory.
            Some(_) => self.grow_frame(size),
            None => start..this.offset,
        };
        self.function.exposed.push(local.clone());
        self.push(Stmt::Zero(locals(local.start), size));
        let address = Address { offset: local.start, local: local.clone() };
        self.push(Stmt::Set(this, Op::Address(address).of([])));
        if let Some(constructor) = constructor {
            self.inline(constructor, this.offset);
            self.push(Stmt::Copy(locals(start), locals(local.start), size));
        }
    }

    fn outer_methods(&self) -> impl Iterator<Item = Method> {
        self.caller.iter().flat_map(|caller| caller.methods.iter().copied()).chain([self.method])
    }

    fn is_worth_inlining(&self, method: Method) -> bool {
        let info = method.info();
        let most_words = match info.inlining {
            Inlining::Never => return false,
            _ if !info.is_warm => TINY_METHOD,
            Inlining::IfSmall => SMALL_METHOD,
            Inlining::Eagerly => EAGER_METHOD,
        };
        let needs_own_frame = |name: &str| {
            let starts =
                ["LOCALLOC", "INIT_ARGLIST", "JMP", "MONO_RETOBJ", "PROF", "SDB", "BREAK", "NIY"];
            starts.iter().any(|start| name.starts_with(start))
        };
        info.code().len() <= most_words.min(*self.inlining_budget)
            && self.function.locals_size + info.locals_size <= MAX_INLINED_LOCALS
            && info.temporaries_start == 0
            && self.outer_methods().count() <= MAX_INLINING_DEPTH
            && self.outer_methods().all(|outer| outer != method)
            && !instructions(info.code()).any(|instruction| needs_own_frame(instruction.name()))
    }

    fn inline(&mut self, method: Method, start: u32) {
        let (info, site) = (method.info(), self.site());
        *self.inlining_budget -= info.code().len();
        let frame = self.grow_frame(info.locals_size);
        let arguments = info.signature.sizes().arguments.min(info.locals_size);
        self.push(Stmt::Copy(locals(frame.start), locals(start), arguments));

        let next_block = self.new_block();
        let methods = self.outer_methods().collect();
        let caller = Caller { methods, is_protected: site.is_protected, result: start, next_block };
        let scope = Scope::new(method, site.position, frame.clone());
        let (function, budget) = (&mut *self.function, &mut *self.inlining_budget);
        let mut callee =
            Translator::new(function, budget, method, scope, frame.start, Some(caller));
        let first_block = callee.block_at(0);
        self.refusal = self.refusal.or(callee.run().err());
        self.end(Exit::Jump(first_block));
        self.block = Some(next_block);
    }
}
