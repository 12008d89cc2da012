//! Expressions, loads and stores.

use alloc::vec;

use wasm_encoder::{BlockType, MemArg, ValType};

use super::body::{CONTEXT, FRAME, Item, LOCALS};
use super::function::Emitter;
use crate::ir::{Access, Address, Expr, Op, Type, Wasm};

impl From<Type> for ValType {
    fn from(ty: Type) -> ValType {
        match ty {
            Type::I32 => ValType::I32,
            Type::I64 => ValType::I64,
            Type::F32 => ValType::F32,
            Type::F64 => ValType::F64,
        }
    }
}

impl Emitter<'_> {
    pub fn value(&mut self, value: &Expr) {
        let operands = &value.operands;
        match &value.op {
            Op::Var(var) => {
                let local = self.local(*var);
                self.wasm([Wasm::LocalGet(local)]);
            }
            Op::Handle(value) => self.body.items.push(Item::Handle(*value)),
            Op::Context => self.wasm([Wasm::LocalGet(CONTEXT)]),
            Op::Frame => self.wasm([Wasm::LocalGet(FRAME)]),
            Op::Wasm(wasm) => {
                operands.iter().for_each(|operand| self.value(operand));
                self.wasm([wasm.clone()]);
            }
            Op::Pure(slot, ty) => {
                operands.iter().for_each(|operand| self.value(operand));
                self.call_c(*slot, (vec![*ty; operands.len()], Some(*ty)));
            }
            Op::Offset(_) | Op::Address(_) | Op::Locals(_) => {
                let offset = self.base(value);
                self.wasm([Wasm::I64Const(offset.into()), Wasm::I64Add]);
            }
            Op::Load(access) => {
                let place = self.place(*access, &operands[0]);
                self.wasm([match access {
                    Access::I8 => Wasm::I32Load8S(place),
                    Access::U8 => Wasm::I32Load8U(place),
                    Access::I16 => Wasm::I32Load16S(place),
                    Access::U16 => Wasm::I32Load16U(place),
                    Access::Whole(Type::I32) => Wasm::I32Load(place),
                    Access::Whole(Type::I64) => Wasm::I64Load(place),
                    Access::Whole(Type::F32) => Wasm::F32Load(place),
                    Access::Whole(Type::F64) => Wasm::F64Load(place),
                }]);
            }
            Op::If(ty) => {
                self.value(&operands[0]);
                self.wasm([Wasm::If(BlockType::Result((*ty).into()))]);
                self.value(&operands[1]);
                self.wasm([Wasm::Else]);
                self.value(&operands[2]);
                self.wasm([Wasm::End]);
            }
        }
    }

    pub fn store(&mut self, access: Access, to: &Expr, value: &Expr) {
        let place = self.place(access, to);
        self.value(value);
        self.wasm([match access {
            Access::I8 | Access::U8 => Wasm::I32Store8(place),
            Access::I16 | Access::U16 => Wasm::I32Store16(place),
            Access::Whole(Type::I32) => Wasm::I32Store(place),
            Access::Whole(Type::I64) => Wasm::I64Store(place),
            Access::Whole(Type::F32) => Wasm::F32Store(place),
            Access::Whole(Type::F64) => Wasm::F64Store(place),
        }]);
    }

    pub fn place(&mut self, access: Access, pointer: &Expr) -> MemArg {
        MemArg { offset: self.base(pointer).into(), align: access.size().ilog2(), memory_index: 0 }
    }

    /// Evaluates a pointer but for its constant part, which it returns.
    fn base(&mut self, pointer: &Expr) -> u32 {
        match pointer.op {
            Op::Offset(offset) => self.base(&pointer.operands[0]) + offset,
            Op::Locals(offset) | Op::Address(Address { offset, .. }) => {
                self.wasm([Wasm::LocalGet(LOCALS)]);
                offset
            }
            _ => {
                self.value(pointer);
                0
            }
        }
    }
}
