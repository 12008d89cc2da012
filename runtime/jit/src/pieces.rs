//! Takes untyped accesses apart into variables, where they touch the frame, and loads and stores.

use alloc::vec::Vec;

use crate::ir::{Access, Act, Action, Expr, Op, SLOT, Stmt, Type, Var, Wasm, int, locals, long};

/// Past this, one bulk instruction is smaller and no slower.
const MAX_COPY: u32 = 128;
/// Most of a frame's zeroes are never read, and then cost nothing.
const MAX_ZERO_IN_FRAME: u32 = 1024;

/// How a slot was last written, and so the cheapest way to copy it. A reference is always whole.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Whole(Type),
    /// The high half may hold nothing.
    Halves(Type, Option<Type>),
}

impl Shape {
    pub const UNKNOWN: Shape = Shape::Whole(Type::I64);

    fn halves(self) -> (Type, Option<Type>) {
        match self {
            Shape::Whole(_) => (Type::I32, Some(Type::I32)),
            Shape::Halves(low, high) => (low, high),
        }
    }

    pub fn assign(&mut self, var: Var) {
        let (low, high) = self.halves();
        *self = match (var.ty.is_wide(), var.offset % SLOT) {
            (true, _) => Shape::Whole(var.ty),
            (false, 0) => Shape::Halves(var.ty, high.or(Some(Type::I32))),
            (false, _) => Shape::Halves(low, Some(var.ty)),
        };
    }

    pub fn drop_high_half(&mut self) {
        *self = Shape::Halves(self.halves().0, None);
    }
}

/// The offset in the frame of the bytes at a pointer, if it is known.
fn in_frame(pointer: &Expr, size: u32) -> Option<u32> {
    match &pointer.op {
        Op::Locals(offset) => Some(*offset),
        Op::Address(to) => (to.offset + size <= to.local.end).then_some(to.offset),
        _ => None,
    }
}

/// The variable that holds an access, and the bit of it at which the access starts.
fn holder(access: Access, pointer: &Expr) -> Option<(Var, i32)> {
    let offset = in_frame(pointer, access.size()).filter(|offset| offset % access.size() == 0)?;
    Some((access.ty().at(offset / 4 * 4), (offset % 4 * 8) as i32))
}

pub fn read(access: Access, from: Expr) -> Expr {
    match holder(access, &from) {
        Some((var, 0)) => access.narrow(var.get()),
        Some((var, bit)) => access.narrow(var.get().with(Wasm::I32ShrU, int(bit))),
        None => from.load(access),
    }
}

pub fn write(access: Access, to: Expr, value: Expr) -> Stmt {
    match (holder(access, &to), access) {
        (Some((var, _)), Access::Whole(_)) => Stmt::Set(var, value),
        (Some((var, bit)), _) => {
            let mask = ((1 << (8 * access.size())) - 1) << bit;
            let placed = value.with(Wasm::I32Shl, int(bit)).with(Wasm::I32And, int(mask));
            Stmt::Set(var, var.get().with(Wasm::I32And, int(!mask)).with(Wasm::I32Or, placed))
        }
        (None, _) => Stmt::Store(access, to, value),
    }
}

/// The widest access of at most `size` bytes that is aligned wherever it touches the frame.
fn widest(size: u32, offsets: &[Option<u32>]) -> Access {
    let fits = |access: &Access| {
        access.size() <= size && offsets.iter().flatten().all(|offset| offset % access.size() == 0)
    };
    let wide = [Access::Whole(Type::I64), Access::Whole(Type::I32), Access::U16];
    wide.into_iter().find(fits).unwrap_or(Access::U8)
}

pub fn copy(
    to: Expr,
    from: Expr,
    size: u32,
    shapes: &[Shape],
    scratch: u32,
    output: &mut Vec<Stmt>,
) {
    let (target, source) = (in_frame(&to, size), in_frame(&from, size));
    if size > MAX_COPY {
        let mut action = bulk(Wasm::MemoryCopy { src_mem: 0, dst_mem: 0 }, to, size);
        action.operands.insert(1, source.map_or(from, locals));
        action.reads.extend(source.map(|source| source..source + size));
        return output.push(action.into());
    }

    // The copy may overwrite a variable that one of its pointers is made from.
    let mut settle = |pointer: Expr, offset: Option<u32>, keep: Var| match offset {
        Some(offset) => locals(offset),
        None => {
            output.push(Stmt::Set(keep, pointer));
            keep.get()
        }
    };
    let to = settle(to, target, Type::I64.at(scratch));
    let from = settle(from, source, Type::I64.at(scratch + SLOT));

    let mut pieces = Vec::new();
    let mut done = 0;
    while done < size {
        let [target, source] = [target, source].map(|start| Some(start? + done));
        let mut access = widest(size - done, &[target, source]);
        let mut is_nothing = false;
        if let (Some(source), Access::Whole(ty)) = (source, access) {
            let shape = shapes[(source / SLOT) as usize];
            let (low, high) = shape.halves();
            is_nothing = source % SLOT != 0 && high.is_none();
            access = Access::Whole(match shape {
                Shape::Whole(whole) if ty.is_wide() => whole,
                _ if source % SLOT == 0 => low,
                _ => high.unwrap_or(Type::I32),
            });
        }
        pieces.push(match target {
            Some(target) if is_nothing && done >= 4 && target % SLOT != 0 => {
                Stmt::Extend(target - 4)
            }
            _ => write(access, to.clone().plus(done), read(access, from.clone().plus(done))),
        });
        done += access.size();
    }
    let overlaps_upward =
        source.zip(target).is_some_and(|(from, to)| from < to && to < from + size);
    if overlaps_upward {
        pieces.reverse();
        // An extension follows the write of its low half.
        for index in (1..pieces.len()).rev() {
            if matches!(pieces[index - 1], Stmt::Extend(_)) {
                pieces.swap(index - 1, index);
            }
        }
    }
    output.append(&mut pieces);
}

pub fn zero(to: Expr, size: u32, output: &mut Vec<Stmt>) {
    let target = in_frame(&to, size);
    if size > if target.is_some() { MAX_ZERO_IN_FRAME } else { MAX_COPY } {
        let mut action = bulk(Wasm::MemoryFill(0), to, size);
        action.operands.insert(1, int(0));
        return output.push(action.into());
    }
    let mut done = 0;
    while done < size {
        let access = widest(size - done, &[target.map(|start| start + done)]);
        let value = if access.ty().is_wide() { long(0) } else { int(0) };
        output.push(write(access, to.clone().plus(done), value));
        done += access.size();
    }
}

/// An instruction that writes `size` bytes, without its middle operand.
fn bulk(wasm: Wasm, to: Expr, size: u32) -> Action {
    let target = in_frame(&to, size);
    let mut action = Action::new(Act::Wasm(wasm), [target.map_or(to, locals), long(size.into())]);
    if let Some(start) = target {
        action.writes = start..start + size;
        let ragged = [start, start + size].into_iter().filter(|edge| edge % SLOT != 0);
        action.reads.extend(ragged.map(|edge| edge..edge + 1));
    }
    action
}
