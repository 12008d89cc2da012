//! Appends operations to a block, folding what is known as it goes.

use super::{Access, AtomicOp, BinaryOp, Block, Exit, Op, Type, UnaryOp, Val, Value};
use crate::Width;
use crate::cpu::{Var, VarSet};
use crate::float_mode::FloatMode;
use iced_x86::Instruction;
use std::cell::RefCell;

/// How far below a register the base of a negative displacement lies.
const BELOW: i64 = 2048;

/// Shared by reference, so that [`Val`]s can be combined with operators.
pub(crate) struct Builder {
    draft: RefCell<Draft>,
    pub mode: FloatMode,
}

struct Draft {
    ops: Vec<Op>,
    types: Vec<Type>,
    instructions: Vec<(u64, usize)>,
    screened: Option<Instruction>,
    /// Each variable's value so far.
    vars: [Option<Value>; Var::COUNT],
    /// The current instruction's writes. They wait for its end, so that a fault finds none done.
    pending: Vec<(Var, Value)>,
    /// The latest value that had [`BELOW`] taken off, and the result.
    below: Option<(Value, Value)>,
    /// The values that are known to have no denormal lane of some width.
    flushed: Vec<(Width, Value)>,
}

impl Draft {
    fn append(&mut self, op: Op, ty: Type) -> Value {
        self.ops.push(op);
        self.types.push(ty);
        Value(self.ops.len() as u16 - 1)
    }
}

impl Builder {
    pub fn new(mode: FloatMode) -> Builder {
        let draft = RefCell::new(Draft {
            ops: Vec::with_capacity(128),
            types: Vec::with_capacity(128),
            instructions: Vec::new(),
            screened: None,
            vars: [None; Var::COUNT],
            pending: Vec::new(),
            below: None,
            flushed: Vec::new(),
        });
        Builder { draft, mode }
    }

    pub fn screen_first(&self, instruction: Instruction) {
        self.draft.borrow_mut().screened = Some(instruction);
    }

    pub fn begin_instruction(&self, address: u64) {
        let draft = &mut *self.draft.borrow_mut();
        draft.instructions.push((address, draft.ops.len()));
    }

    /// Returns what the instruction wrote.
    pub fn end_instruction(&self) -> VarSet {
        let (draft, mut written) = (&mut *self.draft.borrow_mut(), VarSet::NONE);
        for index in 0..draft.pending.len() {
            let (var, value) = draft.pending[index];
            draft.append(Op::Set(var, value), Type::of_var(var));
            written.insert(var);
        }
        draft.pending.clear();
        written
    }

    /// Whether any operation of the current instruction is `wanted`.
    pub fn instruction_has(&self, wanted: impl Fn(&Op) -> bool) -> bool {
        let draft = self.draft.borrow();
        draft.instructions.last().is_some_and(|&(_, first)| draft.ops[first..].iter().any(wanted))
    }

    /// Forgets the current instruction. Only [`Builder::finish`] may follow.
    pub fn drop_instruction(&self) {
        let draft = &mut *self.draft.borrow_mut();
        if let Some((_, first)) = draft.instructions.pop() {
            draft.ops.truncate(first);
            draft.types.truncate(first);
        }
    }

    pub fn finish(&self, start: u64, end: u64, exit: Exit) -> Block {
        use std::mem::take;
        let draft = &mut *self.draft.borrow_mut();
        let (ops, types) = (take(&mut draft.ops), take(&mut draft.types));
        let (instructions, screened) = (take(&mut draft.instructions), draft.screened);
        Block { start, end, ops, types, instructions, screened, compared: None, exit }
    }

    pub fn constant(&self, ty: Type, bits: u128) -> Val<'_> {
        let bits = match ty {
            Type::I32 | Type::F32 => bits & Width::W32.mask(),
            Type::I64 | Type::F64 => bits & Width::W64.mask(),
            Type::V128 => bits,
        };
        self.append(Op::Const(bits.to_le_bytes()), ty)
    }

    /// An integer of this width.
    pub fn int(&self, width: Width, value: i64) -> Val<'_> {
        self.constant(Type::of_width(width), value as u128 & width.mask())
    }

    /// A vector with `bits` in every lane.
    pub fn splat(&self, width: Width, bits: u64) -> Val<'_> {
        self.constant(Type::V128, u128::MAX / width.mask() * u128::from(bits))
    }

    pub fn code_address(&self, address: u64) -> Val<'_> {
        self.append(Op::Address(address), Type::I64)
    }

    pub fn get(&self, var: impl Into<Var>) -> Val<'_> {
        let var = var.into();
        let known = self.draft.borrow().vars[var.index()];
        let value = known.unwrap_or_else(|| self.append(Op::Get(var), Type::of_var(var)).id);
        self.draft.borrow_mut().vars[var.index()] = Some(value);
        self.val(value)
    }

    pub fn set(&self, var: impl Into<Var>, value: Val) {
        let var = var.into();
        debug_assert_eq!(value.ty(), Type::of_var(var));
        let draft = &mut *self.draft.borrow_mut();
        draft.vars[var.index()] = Some(value.id);
        draft.pending.push((var, value.id));
    }

    pub fn load(&self, width: Width, address: Val) -> Val<'_> {
        self.append(Op::Load(self.access(width, address)), Type::of_width(width))
    }

    pub fn store(&self, width: Width, address: Val, value: Val) {
        debug_assert_eq!(value.ty(), Type::of_width(width));
        self.append(Op::Store(self.access(width, address), value.id), Type::I32);
    }

    pub fn atomic(&self, op: AtomicOp, width: Width, address: Val, operand: Val) -> Val<'_> {
        self.append(Op::Atomic(op, self.access(width, address), operand.id), operand.ty())
    }

    pub fn compare_exchange(&self, width: Width, address: Val, expected: Val, new: Val) -> Val<'_> {
        let access = self.access(width, address);
        self.append(Op::CompareExchange { access, expected: expected.id, new: new.id }, new.ty())
    }

    pub fn fence(&self) {
        self.append(Op::Fence, Type::I32);
    }

    pub fn bail_if(&self, condition: Val) {
        self.append(Op::BailIf(condition.id), Type::I32);
    }

    /// wasm's offsets do not wrap around as x86's sums do. For a small one that makes no difference,
    /// since the sum would land in the lowest 64 KiB, which are never mapped.
    ///
    /// They cannot be negative either. So accesses just below a register, such as a function's
    /// pushes, get a lower base in common, and with it one bounds check.
    fn access(&self, width: Width, address: Val) -> Access {
        if let Op::Binary(BinaryOp::I64Add, base, offset) = self.op(address.id)
            && let Some(displacement) = self.known(offset).map(|bits| bits as i64)
        {
            if let Ok(offset) = u16::try_from(displacement) {
                return Access { width, base, offset };
            }
            if (-BELOW..0).contains(&displacement) {
                let offset = (displacement + BELOW) as u16;
                return Access { width, base: self.below(base), offset };
            }
        }
        Access { width, base: address.id, offset: 0 }
    }

    fn below(&self, base: Value) -> Value {
        let latest = self.draft.borrow().below.filter(|&(of, _)| of == base);
        let lower = latest.map_or_else(|| (self.val(base) - BELOW).id, |(_, lower)| lower);
        self.draft.borrow_mut().below = Some((base, lower));
        lower
    }

    pub(super) fn note_flushed(&self, width: Width, value: Value) {
        self.draft.borrow_mut().flushed.push((width, value));
    }

    pub(super) fn is_flushed(&self, width: Width, value: Value) -> bool {
        self.draft.borrow().flushed.contains(&(width, value))
    }

    pub(super) fn type_of(&self, value: Value) -> Type {
        self.draft.borrow().types[value.index()]
    }

    pub(super) fn known(&self, value: Value) -> Option<u128> {
        match self.op(value) {
            Op::Const(bytes) => Some(u128::from_le_bytes(bytes)),
            _ => None,
        }
    }

    fn op(&self, value: Value) -> Op {
        self.draft.borrow().ops[value.index()]
    }

    fn val(&self, id: Value) -> Val<'_> {
        Val { builder: self, id }
    }

    fn append(&self, op: Op, ty: Type) -> Val<'_> {
        self.val(self.draft.borrow_mut().append(op, ty))
    }

    /// Appends an operation that has no effect, or finds a simpler way to its value.
    pub(super) fn pure(&self, op: Op, ty: Type) -> Val<'_> {
        self.simplify(op, ty).unwrap_or_else(|| self.append(op, ty))
    }

    fn simplify(&self, op: Op, ty: Type) -> Option<Val<'_>> {
        use UnaryOp::*;
        match op {
            Op::Unary(op, a) => match (op, self.op(a)) {
                (_, Op::Const(_)) => Some(self.constant(ty, op.evaluate(self.known(a)?))),
                (I32WrapI64, Op::Unary(I64ExtendI32U | I64ExtendI32S, a)) => Some(self.val(a)),
                (I64Eqz, Op::Unary(I64ExtendI32U, a)) => Some(self.val(a).is_zero()),
                _ => None,
            },
            Op::Binary(op, a, b) => self.simplify_binary(op, self.val(a), self.known(b)?, ty),
            Op::Select { condition, then, otherwise } => {
                Some(self.val(if self.known(condition)? != 0 { then } else { otherwise }))
            }
            Op::Extract(lane, vector) => match self.op(vector) {
                Op::Replace(replaced, _, value) if replaced == lane => Some(self.val(value)),
                _ => None,
            },
            Op::Replace(lane, vector, value) => match self.op(vector) {
                Op::Replace(replaced, older, _) if replaced == lane => {
                    Some(self.append(Op::Replace(lane, older, value), ty))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn simplify_binary<'b>(
        &'b self,
        op: BinaryOp,
        a: Val<'b>,
        b: u128,
        ty: Type,
    ) -> Option<Val<'b>> {
        use BinaryOp::*;
        match (op, self.op(a.id), b) {
            (_, Op::Const(_), _) => Some(self.constant(ty, op.evaluate(a.known()?, b))),
            (I32Add | I32Sub | I32Or | I32Xor | I32Shl | I32ShrU | I32ShrS, _, 0) => Some(a),
            (I64Add | I64Sub | I64Or | I64Xor | I64Shl | I64ShrU | I64ShrS, _, 0) => Some(a),
            (I32And, Op::Load(Access { width, .. }), _) if width.mask() & !b == 0 => Some(a),
            (I32And, Op::Binary(I32And, _, mask), _) if self.known(mask)? & !b == 0 => Some(a),
            (I64Sub, ..) => Some(a + (b as i64).wrapping_neg()),
            (I64Add, Op::Binary(I64Add, base, first), _) => {
                Some(self.val(base) + (self.known(first)? + b) as i64)
            }
            _ => None,
        }
    }
}
