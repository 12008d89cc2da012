//! The forms in which a slot's value can be at hand: in memory, or in a wasm local of some type.

use core::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use crate::ir::{Expr, SLOT, Type, Var, Wasm, long};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Views(u8);

/// Each view that is a wasm local, by its bit: its type and its offset in the slot.
const LOCALS: [(Type, u32); 6] = [
    (Type::I64, 0),
    (Type::F64, 0),
    (Type::I32, 0),
    (Type::F32, 0),
    (Type::I32, 4),
    (Type::F32, 4),
];

impl Views {
    pub const NONE: Views = Views(0);
    /// The only view that may be a reference.
    pub const I64: Views = Views(0b1);
    pub const WIDE: Views = Views(0b11);
    pub const INTEGER_HALVES: Views = Views(0b01_01_00);
    pub const MEMORY: Views = Views(0b11 << 6);
    const LOW: Views = Views(0b01_00_11_00);
    const HIGH: Views = Views(0b10_11_00_00);

    pub fn of(var: Var) -> Views {
        let is_it = |&view: &(Type, u32)| view == (var.ty, var.offset % SLOT);
        Views(1 << LOCALS.iter().position(is_it).expect("a variable is aligned to its size"))
    }

    /// Those that lie wholly in a variable.
    pub fn within(var: Var) -> Views {
        match (var.ty.is_wide(), var.offset % SLOT) {
            (true, _) => Views(!0),
            (false, 0) => Views::LOW,
            (false, _) => Views::HIGH,
        }
    }

    pub fn any(self, of: Views) -> bool {
        self & of != Views::NONE
    }

    /// The wasm locals among them, for a slot.
    pub fn vars(self, slot: usize) -> impl Iterator<Item = Var> + Clone {
        let present = LOCALS.into_iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 != 0);
        present.map(move |(_, (ty, offset))| ty.at(slot as u32 * SLOT + offset))
    }
}

impl BitOr for Views {
    type Output = Views;
    fn bitor(self, other: Views) -> Views {
        Views(self.0 | other.0)
    }
}

impl BitOrAssign for Views {
    fn bitor_assign(&mut self, other: Views) {
        self.0 |= other.0;
    }
}

impl BitAnd for Views {
    type Output = Views;
    fn bitand(self, other: Views) -> Views {
        Views(self.0 & other.0)
    }
}

impl Sub for Views {
    type Output = Views;
    fn sub(self, other: Views) -> Views {
        Views(self.0 & !other.0)
    }
}

/// The same bits, from an integer of their size.
pub fn from_bits(bits: Expr, ty: Type) -> Expr {
    match ty {
        Type::I32 | Type::I64 => bits,
        Type::F32 => bits.map(Wasm::F32ReinterpretI32),
        Type::F64 => bits.map(Wasm::F64ReinterpretI64),
    }
}

/// Makes one view out of another that covers it.
pub fn derive(view: Var, from: Var) -> Expr {
    let mut bits = match from.ty {
        Type::I32 | Type::I64 => from.get(),
        Type::F32 => from.get().map(Wasm::I32ReinterpretF32),
        Type::F64 => from.get().map(Wasm::I64ReinterpretF64),
    };
    if view.offset != from.offset {
        bits = bits.with(Wasm::I64ShrU, long(32));
    }
    if view.ty.size() != from.ty.size() {
        bits = bits.map(Wasm::I32WrapI64);
    }
    from_bits(bits, view.ty)
}

/// Makes a wide view out of its slot's integer halves.
pub fn join(view: Var) -> Expr {
    let half = |offset| Type::I32.at(view.offset + offset).get().map(Wasm::I64ExtendI32U);
    from_bits(half(0).with(Wasm::I64Or, half(4).with(Wasm::I64Shl, long(32))), view.ty)
}
