//! Allocation, boxes, casts and class initialization.

use super::Translator;
use crate::ir::Type::{I32, I64};
use crate::ir::{Access, Expr, Op, SLOT, Stmt, Var, Wasm, context, handle, int, locals, long};
use crate::mono::{Class, Fault, VTable, helper, layout};

/// What `test_instance` answers for an instance.
const IS_INSTANCE: u64 = 2;

pub fn vtable_of(object: Expr) -> Expr {
    object.pointer(0)
}

pub fn class_of(object: Expr) -> Expr {
    vtable_of(object).pointer(layout::vtable_class)
}

impl Translator<'_> {
    pub(super) fn objects(&mut self, name: &[&str]) -> Option<()> {
        match name {
            ["LDSTR" | "LDTOKEN" | "LDFTN"] | ["MONO", "LDPTR"] => {
                self.set(I64, handle(self.data(2)))
            }
            ["MONO", "GET", "SP"] => self.set(I64, Op::Frame.of([])),
            ["CKNULL"] => {
                let object = self.checked(2);
                self.set(I64, object);
            }
            ["INTRINS", "GET", "TYPE"] => {
                let ty = vtable_of(self.checked(2)).pointer(layout::vtable_type);
                self.set(I64, ty);
            }
            ["INTRINS", "GET", "HASHCODE"] => {
                let hash = self.scratch(0, I64);
                self.push(self.runtime_into(hash, helper::hash_identity, [self.get(2, I64)]));
                self.set(I32, hash.get().map(Wasm::I32WrapI64));
            }
            ["ARRAY", "RANK"] => {
                let rank = vtable_of(self.checked(2)).plus(layout::vtable_rank);
                self.load(Access::U8, rank);
            }
            ["NEWARR"] => {
                let (array, length) = (self.scratch(0, I64), self.get(2, I32));
                let operands = [handle(self.data(3)), length.map(Wasm::I64ExtendI32S)];
                self.push(self.runtime_into(array, helper::allocate_array, operands));
                self.set(I64, array.get());
            }
            ["BOX"] | ["BOX", "VT"] => self.new_box(locals(self.place(2))),
            ["BOX", "PTR"] => self.new_box(self.get(2, I64)),
            ["UNBOX"] => {
                let (object, element) = (self.checked(2), Class(self.data(3)).info().element);
                let rank = vtable_of(object.clone()).plus(layout::vtable_rank).load(Access::U8);
                let actual = class_of(object.clone()).pointer(layout::class_element);
                let differs = actual.with(Wasm::I64Ne, handle(element.0));
                self.fail_if(differs.with(Wasm::I32Or, rank), Fault::Cast);
                self.set(I64, object.plus(layout::object_size));
            }
            [cast @ ("CASTCLASS" | "ISINST"), kind @ ..] => {
                let (object, class) = (self.get(2, I64), Class(self.data(3)));
                let misfits = match kind {
                    ["COMMON"] => is_no_subclass(object.clone(), class),
                    _ => self.is_no_instance(object.clone(), handle(class.0)),
                };
                if *cast == "ISINST" {
                    self.set(I64, misfits.choose(I64, long(0), object));
                } else {
                    self.fail_if(misfits, Fault::Cast);
                    self.set(I64, object);
                }
            }
            _ => return None,
        }
        Some(())
    }

    pub(super) fn initialize(&mut self, vtable: VTable) {
        if !vtable.is_initialized() {
            let flag = handle(vtable.0).plus(layout::vtable_is_initialized).load(Access::U8);
            self.rarely(
                flag.map(Wasm::I32Eqz),
                self.runtime(helper::initialize, [handle(vtable.0)]),
            );
        }
    }

    /// Takes a cell, which is zero but for its link, from the thread's list for that size.
    pub(super) fn allocate(&mut self, vtable: VTable) -> Expr {
        let object = self.scratch(0, I64);
        let Ok(index) = u32::try_from(vtable.info().cell_list) else {
            self.push(self.runtime_into(object, helper::allocate, [handle(vtable.0)]));
            return object.get();
        };
        let list = self.scratch(1, I64);
        self.push(Stmt::Set(
            list,
            context().pointer(layout::context_free_cells).plus(index * SLOT),
        ));
        self.push(Stmt::Set(object, list.get().pointer(0)));
        let refill = self.runtime_into(object, helper::refill, [handle(vtable.0), list.get()]);
        self.rarely(object.get().equals_null(), refill);
        self.push(Stmt::Store(Access::Whole(I64), list.get(), object.get().pointer(0)));
        self.push(Stmt::Store(Access::Whole(I64), object.get(), handle(vtable.0)));
        object.get()
    }

    fn new_box(&mut self, value: Expr) {
        let vtable = VTable(self.data(3));
        let object = self.allocate(vtable);
        let size = vtable.info().class.value_size();
        self.push(Stmt::Copy(object.clone().plus(layout::object_size), value, size));
        self.set(I64, object);
    }

    /// The one entry of the cache that may be about this object's vtable and this method or class.
    fn cached_answer(&self, object: &Expr, question: &Expr) -> Expr {
        let vtable = vtable_of(object.clone());
        let hash = vtable.clone().with(Wasm::I64Xor, question.clone().with(Wasm::I64ShrU, long(1)));
        let place = hash.with(Wasm::I64And, long(layout::answers_mask));
        place.with(Wasm::I64Add, handle(layout::answers)).pointer(0)
    }

    /// Looks in the cache, and then asks `helper`. With `for_null`, the object may be null.
    pub(super) fn ask(
        &mut self,
        helper: u64,
        object: Expr,
        question: Expr,
        for_null: Option<u64>,
    ) -> Var {
        let (answer, entry) = (self.scratch(0, I64), self.scratch(1, I64));
        let unless_null = |value: Expr, instead: u64| match for_null {
            Some(_) => object.clone().equals_null().choose(I64, long(instead), value),
            None => value,
        };
        self.push(Stmt::Set(entry, unless_null(self.cached_answer(&object, &question), 0)));
        let is = |offset, wanted| entry.get().pointer(offset).with(Wasm::I64Eq, wanted);
        let fits = is(layout::answer_vtable, vtable_of(object.clone()))
            .with(Wasm::I32And, is(layout::answer_question, question.clone()));
        let value = fits.choose(I64, entry.get().pointer(layout::answer_value), long(0));
        self.push(Stmt::Set(answer, unless_null(value, for_null.unwrap_or(0))));
        self.rarely(
            answer.get().equals_null(),
            self.runtime_into(answer, helper, [object, question]),
        );
        answer
    }

    /// False for null.
    fn is_no_instance(&mut self, object: Expr, class: Expr) -> Expr {
        let answer = self.ask(helper::test_instance, object, class, Some(IS_INSTANCE));
        answer.get().with(Wasm::I64Ne, long(IS_INSTANCE))
    }

    pub(super) fn check_element_type(&mut self) {
        let element = class_of(self.get(1, I64)).pointer(layout::class_element);
        let misfits = self.is_no_instance(self.get(3, I64), element);
        self.fail_if(misfits, Fault::ArrayType);
    }
}

/// False for null.
fn is_no_subclass(object: Expr, class: Class) -> Expr {
    let (actual, depth) = (class_of(object.clone()), class.info().depth);
    let actual_depth = actual.clone().plus(layout::class_depth).load(Access::U16);
    let ancestor = actual.pointer(layout::class_supertypes).pointer(((depth - 1) * SLOT).into());
    let differs = ancestor.with(Wasm::I64Ne, handle(class.0));
    let misfits = actual_depth.with(Wasm::I32LtU, int(depth as i32)).choose(I32, int(1), differs);
    object.equals_null().choose(I32, int(0), misfits)
}
