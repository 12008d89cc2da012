//! A method as blocks of statements. Its variables are places in the interpreter's frame.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use serde::{Deserialize, Serialize};
use wasm_encoder::Instruction;

use crate::mono::{Method, Position};

pub type Wasm = Instruction<'static>;

/// The frame is made of slots of this size. No variable lies in two.
pub const SLOT: u32 = 8;

/// The slots that these bytes of the frame touch.
pub fn slots(bytes: &Range<u32>) -> Range<usize> {
    let start = bytes.start / SLOT;
    let end = if bytes.is_empty() { start } else { bytes.end.div_ceil(SLOT) };
    start as usize..end as usize
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Type {
    I32,
    I64,
    F32,
    F64,
}

impl Type {
    pub fn is_wide(self) -> bool {
        matches!(self, Type::I64 | Type::F64)
    }

    pub fn size(self) -> u32 {
        if self.is_wide() { 8 } else { 4 }
    }

    /// The variable of this type at an offset in the frame.
    pub fn at(self, offset: u32) -> Var {
        Var { offset, ty: self }
    }
}

/// Aligned to its size.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Var {
    pub offset: u32,
    pub ty: Type,
}

impl Var {
    pub fn slot(self) -> usize {
        (self.offset / SLOT) as usize
    }

    pub fn bytes(self) -> Range<u32> {
        self.offset..self.offset + self.ty.size()
    }

    pub fn get(self) -> Expr {
        Op::Var(self).of([])
    }
}

/// How a value lies in memory.
#[derive(Clone, Copy)]
pub enum Access {
    I8,
    U8,
    I16,
    U16,
    Whole(Type),
}

impl Access {
    pub fn size(self) -> u32 {
        match self {
            Access::I8 | Access::U8 => 1,
            Access::I16 | Access::U16 => 2,
            Access::Whole(ty) => ty.size(),
        }
    }

    pub fn ty(self) -> Type {
        if let Access::Whole(ty) = self { ty } else { Type::I32 }
    }

    /// What is left of an `i32` that is stored this way and loaded again.
    pub fn narrow(self, value: Expr) -> Expr {
        match self {
            Access::I8 => value.map(Wasm::I32Extend8S),
            Access::U8 => value.with(Wasm::I32And, int(0xff)),
            Access::I16 => value.map(Wasm::I32Extend16S),
            Access::U16 => value.with(Wasm::I32And, int(0xffff)),
            Access::Whole(_) => value,
        }
    }
}

/// A pointer to a local that the program has made. If it has to exist, the local stays in memory.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    pub offset: u32,
    pub local: Range<u32>,
}

#[derive(Clone)]
pub enum Op {
    Var(Var),
    Wasm(Wasm),
    /// A number from Mono that another run would not have, such as an address.
    Handle(u64),
    /// A C function without effects, whose parameters and result have one type.
    Pure(u64, Type),
    Load(Access),
    Offset(u32),
    Address(Address),
    /// A pointer into the frame that only its statement uses.
    Locals(u32),
    /// Evaluates its first operand, and then one of the other two.
    If(Type),
    Context,
    /// The frame on the C stack, which stack walks read.
    Frame,
}

impl Op {
    pub fn of<const N: usize>(self, operands: [Expr; N]) -> Expr {
        Expr { op: self, operands: operands.into() }
    }
}

/// Has no effects, and cannot fail.
#[derive(Clone)]
pub struct Expr {
    pub op: Op,
    pub operands: Vec<Expr>,
}

pub fn int(value: i32) -> Expr {
    Op::Wasm(Wasm::I32Const(value)).of([])
}

pub fn long(value: u64) -> Expr {
    Op::Wasm(Wasm::I64Const(value as i64)).of([])
}

pub fn handle(value: u64) -> Expr {
    Op::Handle(value).of([])
}

pub fn locals(offset: u32) -> Expr {
    Op::Locals(offset).of([])
}

pub fn context() -> Expr {
    Op::Context.of([])
}

impl Expr {
    pub fn map(self, wasm: Wasm) -> Expr {
        Op::Wasm(wasm).of([self])
    }

    pub fn with(self, wasm: Wasm, right: Expr) -> Expr {
        Op::Wasm(wasm).of([self, right])
    }

    pub fn choose(self, ty: Type, yes: Expr, no: Expr) -> Expr {
        Op::If(ty).of([self, yes, no])
    }

    pub fn plus(mut self, bytes: impl Into<u64>) -> Expr {
        let bytes = bytes.into() as u32;
        match &mut self.op {
            Op::Offset(offset) | Op::Locals(offset) | Op::Address(Address { offset, .. }) => {
                *offset += bytes;
                self
            }
            _ if bytes == 0 => self,
            _ => Op::Offset(bytes).of([self]),
        }
    }

    pub fn load(self, access: Access) -> Expr {
        Op::Load(access).of([self])
    }

    /// Loads the pointer at an offset from this one.
    pub fn pointer(self, offset: u64) -> Expr {
        self.plus(offset).load(Access::Whole(Type::I64))
    }

    /// Loads the `i32` at an offset from this pointer.
    pub fn field(self, offset: u64) -> Expr {
        self.plus(offset).load(Access::Whole(Type::I32))
    }

    pub fn equals_null(self) -> Expr {
        self.map(Wasm::I64Eqz)
    }

    pub fn visit(&self, visit: &mut impl FnMut(&Op)) {
        visit(&self.op);
        self.operands.iter().for_each(|operand| operand.visit(visit));
    }

    /// Replaces each node, operands first.
    pub fn rewrite(&mut self, replace: &mut impl FnMut(Expr) -> Expr) {
        self.operands.iter_mut().for_each(|operand| operand.rewrite(replace));
        *self = replace(core::mem::replace(self, context()));
    }
}

/// Where an exception may be thrown.
#[derive(Clone, Copy)]
pub struct Site {
    pub position: Position,
    /// A handler in this function may run, in the interpreter, on the locals in memory.
    pub is_protected: bool,
}

#[derive(Clone)]
pub enum Act {
    Wasm(Wasm),
    /// Calls a helper, whose operands and result are all `i64`.
    Runtime(u64, Site),
    /// The first operand is where the callee's frame starts. The second is the method, unless known.
    Call(Option<Method>, Site),
}

/// Something that sees the frame only in memory.
#[derive(Clone)]
pub struct Action {
    pub act: Act,
    pub operands: Vec<Expr>,
    /// A scratch variable.
    pub result: Option<Var>,
    pub reads: Vec<Range<u32>>,
    /// It may leave any of these bytes as they were only if it also reads them.
    pub writes: Range<u32>,
}

impl Action {
    pub fn new<const N: usize>(act: Act, operands: [Expr; N]) -> Action {
        Action { act, operands: operands.into(), result: None, reads: Vec::new(), writes: 0..0 }
    }

    pub fn site(&self) -> Option<Site> {
        match self.act {
            Act::Wasm(_) => None,
            Act::Runtime(_, site) | Act::Call(_, site) => Some(site),
        }
    }
}

pub enum Stmt {
    Set(Var, Expr),
    /// The slot at this offset has been given four bytes. Should it be read whole, as loose IL
    /// does, they are sign-extended.
    Extend(u32),
    Store(Access, Expr, Expr),
    /// To, from and size. `facts` takes this and the next two apart.
    Copy(Expr, Expr, u32),
    Zero(Expr, u32),
    CheckNull(Expr, Site),
    FailIf(Expr, Site),
    Action(Box<Action>),
    /// A slow path.
    When(Expr, Vec<Stmt>),
}

impl From<Action> for Stmt {
    fn from(action: Action) -> Stmt {
        Stmt::Action(Box::new(action))
    }
}

impl Stmt {
    /// Not those of nested statements.
    pub fn expressions(&mut self, mut visit: impl FnMut(&mut Expr)) {
        match self {
            Stmt::Extend(_) => {}
            Stmt::Set(_, only)
            | Stmt::Zero(only, _)
            | Stmt::CheckNull(only, _)
            | Stmt::FailIf(only, _)
            | Stmt::When(only, _) => visit(only),
            Stmt::Store(_, first, second) | Stmt::Copy(first, second, _) => {
                visit(first);
                visit(second);
            }
            Stmt::Action(action) => action.operands.iter_mut().for_each(visit),
        }
    }
}

#[derive(Default)]
pub enum Exit {
    Jump(usize),
    Branch(Expr, usize, usize),
    /// The last block is the default.
    Switch(Expr, Vec<usize>),
    /// With this many bytes of result at the start of the frame.
    Return(u32),
    #[default]
    Unreachable,
}

impl Exit {
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        let (few, many) = match self {
            Exit::Jump(to) => ([Some(*to), None], &[][..]),
            // The search leaves the last one first in the order, where it falls through.
            Exit::Branch(_, yes, no) => ([Some(*yes), Some(*no)], &[][..]),
            Exit::Switch(_, cases) => ([None; 2], &cases[..]),
            Exit::Return(_) | Exit::Unreachable => ([None; 2], &[][..]),
        };
        few.into_iter().flatten().chain(many.iter().copied())
    }

    pub fn expression(&mut self) -> Option<&mut Expr> {
        match self {
            Exit::Branch(value, ..) | Exit::Switch(value, _) => Some(value),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Block {
    pub statements: Vec<Stmt>,
    pub exit: Exit,
}

#[derive(Default)]
pub struct Function {
    pub method: Method,
    /// The first has no statements of the method's, and no block leads to it.
    pub blocks: Vec<Block>,
    /// Bytes of the interpreter's stack, with those of inlined methods.
    pub locals_size: u32,
    /// The bytes that hold something when the function starts.
    pub incoming: u32,
    /// The bytes that its handlers may read.
    pub handler_locals: u32,
    /// Two slots for `pieces`.
    pub scratch: u32,
    /// The locals whose address is taken.
    pub exposed: Vec<Range<u32>>,
    /// The locals that stay in memory, whatever the function does with them.
    pub pinned: Vec<Range<u32>>,
    /// Bytes of the C stack.
    pub frame_size: u32,
    pub starts_in_loop: bool,
    pub makes_calls: bool,
    pub has_clauses: bool,
    pub has_stackalloc: bool,
}

impl Function {
    pub fn slots(&self) -> usize {
        (self.locals_size / SLOT) as usize
    }
}

impl gex_flow::Graph for Function {
    fn nodes(&self) -> usize {
        self.blocks.len()
    }

    fn nodes_after(&self, node: usize) -> impl Iterator<Item = usize> {
        self.blocks[node].exit.successors()
    }
}
