//! Moves, fields, statics, arrays and raw memory. A collector that neither moves nor has
//! generations needs no write barrier.

use super::objects::class_of;
use super::{Translator, access};
use crate::ir::Type::{I32, I64};
use crate::ir::{
    Access, Act, Action, Address, Expr, Op, SLOT, Stmt, Wasm, handle, int, locals, long,
};
use crate::mono::{Class, Fault, Field, VTable, helper, layout};

/// What an instruction loads or stores.
#[derive(Clone, Copy)]
enum Value {
    Scalar(Access),
    Struct(u32),
}

impl Translator<'_> {
    pub(super) fn memory(&mut self, name: &[&str]) -> Option<()> {
        let name = name.strip_suffix(&["UNALIGNED"]).unwrap_or(name);
        let at = self.at;
        let class_size = |this: &Self, operand| Class(this.data(operand)).value_size();
        // A struct's size is the last operand, where it is one.
        let value = |kind: &str| match kind {
            "VT" => Some(Value::Struct(at.last_word())),
            _ => access(kind).map(Value::Scalar),
        };
        match name {
            ["MOV", "VT"] => self.copy_result(locals(self.place(2)), at.word(3)),
            ["MOV", size @ ("4" | "8")] => {
                let size = size.parse().ok()?;
                self.copy_result(locals(self.place(2)), size);
                self.end_result(size);
            }
            ["MOV", kind] => self.set(I32, access(kind)?.narrow(self.get(2, I32))),
            ["INITLOCALS"] => self.push(Stmt::Zero(locals(self.place(1)), at.word(2))),
            ["LDLOCA", "S"] => {
                let offset = self.place(2);
                let local = offset..offset + at.word(3).max(1).next_multiple_of(SLOT);
                self.function.exposed.push(local.clone());
                self.set(I64, Op::Address(Address { offset, local }).of([]));
            }

            ["LDFLD", "VT", kind] => self.field_of_local(value(kind)?),
            ["LDFLD", kind] => {
                let (value, field) = (value(kind)?, self.checked(2).plus(at.word(3)));
                self.load_value(value, field);
            }
            ["LDFLDA"] => {
                let field = self.checked(2).plus(at.word(3));
                self.set(I64, field);
            }
            ["LDFLDA", "UNSAFE"] => self.set(I64, self.get(2, I64).plus(at.word(3))),
            ["STFLD", kind, no_references @ ..] => {
                let value = match (*kind, no_references) {
                    ("VT", []) => Value::Struct(class_size(self, 4)),
                    _ => value(kind)?,
                };
                let field = self.checked(1).plus(at.word(3));
                self.store_value(value, field, 2);
            }

            ["LDRMFLD", ..] => self.remotable_field(name, 2, Self::load_value),
            ["STRMFLD", ..] => {
                self.remotable_field(name, 1, |this, value, field| {
                    this.store_value(value, field, 2)
                });
            }

            ["LDSFLDA"] => {
                let field = self.static_field();
                self.set(I64, field);
            }
            ["LDSFLD", kind] => {
                let (value, field) = (value(kind)?, self.static_field());
                self.load_value(value, field);
            }
            ["STSFLD", kind] => {
                let (value, field) = (value(kind)?, self.static_field());
                self.store_value(value, field, 1);
            }
            ["LDTSFLD", kind] => self.load(access(kind)?, self.thread_static()),
            ["STTSFLD", kind] => self.store_value(value(kind)?, self.thread_static(), 1),

            ["LDIND", kind] => self.load(access(kind)?, self.get(2, I64)),
            ["LDIND", kind, "CHECK"] => {
                let (access, pointer) = (access(kind)?, self.checked(2));
                self.load(access, pointer);
            }
            ["STIND", kind] => {
                let (value, pointer) = (value(kind)?, self.checked(1));
                self.store_value(value, pointer, 2);
            }
            ["INITOBJ"] => {
                let pointer = self.checked(1);
                self.push(Stmt::Zero(pointer, at.word(2)));
            }
            ["LDOBJ", "VT"] => {
                let pointer = self.checked(2);
                self.copy_result(pointer, at.word(3));
            }
            ["STOBJ", "VT"] => {
                let pointer = self.checked(1);
                self.store_value(Value::Struct(class_size(self, 3)), pointer, 2);
            }
            ["CPOBJ", "VT"] => {
                let (to, from) = (self.checked(1), self.checked(2));
                self.push(Stmt::Copy(to, from, class_size(self, 3)));
            }
            ["CPBLK"] => {
                let operands = [self.checked(1), self.checked(2), self.unsigned(3)];
                let copy = Wasm::MemoryCopy { src_mem: 0, dst_mem: 0 };
                self.push(Action::new(Act::Wasm(copy), operands));
            }
            ["INITBLK"] => {
                let operands = [self.checked(1), self.get(2, I32), self.unsigned(3)];
                self.push(Action::new(Act::Wasm(Wasm::MemoryFill(0)), operands));
            }
            ["LOCALLOC"] => {
                self.function.has_stackalloc = true;
                let (memory, size) = (self.scratch(0, I64), self.unsigned(2));
                self.push(self.runtime_into(memory, helper::allocate_local, [size]));
                self.set(I64, memory.get());
            }
            ["MONO", "MEMORY", "BARRIER"] => {
                self.push(Action::new(Act::Wasm(Wasm::AtomicFence), []))
            }

            ["LDELEM", kind] => {
                let value = value(kind)?;
                let element = self.element(2, value.size());
                self.load_value(value, element);
            }
            ["LDELEMA1"] => {
                let element = self.element(2, at.word(4));
                self.set(I64, element);
            }
            ["LDELEMA"] => self.element_by_ranks(),
            ["STELEM", kind] => {
                let value = value(kind)?;
                let element = self.element(1, value.size());
                if *kind == "REF" {
                    self.check_element_type();
                }
                self.store_value(value, element, 3);
            }
            ["LDLEN"] => {
                let length = self.checked(2).field(layout::array_length);
                self.set(I64, length.map(Wasm::I64ExtendI32U));
            }
            ["STRLEN"] => {
                let length = self.checked(2).field(layout::string_length);
                self.set(I32, length);
            }
            ["GETCHR"] => {
                let string = self.checked(2);
                let length = string.clone().field(layout::string_length);
                let character = self.indexed(string, length, 3, 2).plus(layout::string_characters);
                self.load(Access::U16, character);
            }
            ["LDLEN", "SPAN"] => {
                let length = self.checked(2).field(at.word(3).into());
                self.set(I64, length.map(Wasm::I64ExtendI32S));
            }
            ["GETITEM", "SPAN"] => {
                let span = self.checked(2);
                let length = span.clone().field(at.word(5).into());
                let item = self.indexed(span.pointer(at.word(6).into()), length, 3, at.word(4));
                self.set(I64, item);
            }
            ["INTRINS", "SPAN", "CTOR"] => {
                let (span, length) = (self.place(1), self.scratch(0, I32));
                self.push(Stmt::Set(length, self.get(3, I32)));
                // Only to throw.
                self.rarely(length.get().with(Wasm::I32LtS, int(0)), self.step(name));
                self.set(I64, self.get(2, I64));
                self.push(Stmt::Set(I32.at(span + SLOT), length.get()));
            }
            ["INTRINS", "BYREFERENCE", "GET", "VALUE"] => {
                self.set(I64, self.get(2, I64).pointer(0))
            }
            ["INTRINS", "UNSAFE", "ADD", "BYTE", "OFFSET"] => {
                self.set(I64, self.get(2, I64).with(Wasm::I64Add, self.get(3, I64)));
            }
            _ => return None,
        }
        Some(())
    }

    fn load_value(&mut self, value: Value, pointer: Expr) {
        match value {
            Value::Scalar(access) => self.load(access, pointer),
            Value::Struct(size) => self.copy_result(pointer, size),
        }
    }

    fn store_value(&mut self, value: Value, pointer: Expr, operand: usize) {
        self.push(match value {
            Value::Scalar(access) => Stmt::Store(access, pointer, self.get(operand, access.ty())),
            Value::Struct(size) => Stmt::Copy(pointer, locals(self.place(operand)), size),
        });
    }

    fn field_of_local(&mut self, value: Value) {
        let mut offset = self.place(2) + self.at.word(3);
        if matches!(value, Value::Scalar(access) if !offset.is_multiple_of(access.size())) {
            let aligned = self.scratch(0, I64).offset;
            self.push(Stmt::Copy(locals(aligned), locals(offset), value.size()));
            offset = aligned;
        }
        self.load_value(value, locals(offset));
    }

    /// A field of a `MarshalByRefObject`, which may be a proxy.
    fn remotable_field(
        &mut self,
        name: &[&str],
        operand: usize,
        use_field: impl FnOnce(&mut Self, Value, Expr),
    ) {
        const BY_MINT_TYPE: [&str; 9] = ["I1", "U1", "I2", "U2", "I4", "I8", "R4", "R8", "O"];
        let (object, field) = (self.checked(operand), Field(self.data(3)).info());
        let scalar = BY_MINT_TYPE.get(field.mint_type as usize).and_then(|kind| access(kind));
        let value = scalar.map_or(Value::Struct(field.size), Value::Scalar);
        let is_local = class_of(object.clone()).with(Wasm::I64Ne, handle(field.proxy_class.0));
        let local = |this: &mut Self| use_field(this, value, object.plus(field.offset));
        self.either(is_local, local, |this| this.push(this.step(name)));
    }

    fn static_field(&mut self) -> Expr {
        self.initialize(VTable(self.data(2)));
        handle(self.data(3))
    }

    fn thread_static(&self) -> Expr {
        Op::Pure(helper::thread_static, I64).of([long((self.at.int(2) as u32).into())])
    }

    fn unsigned(&self, operand: usize) -> Expr {
        self.get(operand, I32).map(Wasm::I64ExtendI32U)
    }

    /// `start` plus so many elements, after a check of the index.
    fn indexed(&mut self, start: Expr, length: Expr, index: usize, size: u32) -> Expr {
        self.fail_if(self.get(index, I32).with(Wasm::I32GeU, length), Fault::Index);
        start.with(Wasm::I64Add, self.unsigned(index).with(Wasm::I64Mul, long(size.into())))
    }

    /// The index is the operand after the array.
    fn element(&mut self, operand: usize, size: u32) -> Expr {
        let array = self.checked(operand);
        let length = array.clone().field(layout::array_length);
        self.indexed(array, length, operand + 1, size).plus(layout::array_elements)
    }

    fn element_by_ranks(&mut self) {
        let array = self.checked(1);
        let mut place = long(0);
        for rank in 0..self.at.word(2) {
            let bounds = array.clone().pointer(layout::array_bounds);
            let bounds = bounds.plus(u64::from(rank) * layout::bounds_size);
            let length = bounds.clone().field(layout::bounds_length);
            let index = I32.at(self.place(1) + (1 + rank) * SLOT).get();
            let index = index.with(Wasm::I32Sub, bounds.field(layout::bounds_lower));
            self.fail_if(index.clone().with(Wasm::I32GeU, length.clone()), Fault::Index);
            let outer = place.with(Wasm::I64Mul, length.map(Wasm::I64ExtendI32U));
            place = outer.with(Wasm::I64Add, index.map(Wasm::I64ExtendI32U));
        }
        let distance = place.with(Wasm::I64Mul, long(self.at.word(3).into()));
        self.set(I64, array.with(Wasm::I64Add, distance).plus(layout::array_elements));
    }
}

impl Value {
    fn size(self) -> u32 {
        match self {
            Value::Scalar(access) => access.size(),
            Value::Struct(size) => size,
        }
    }
}
