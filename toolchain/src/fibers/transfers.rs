//! Recognises the code with which Asyncify saves a function's locals, and restores them.

use wasm_encoder::ValType;
use wasmparser::Operator;

/// As much of an operator as that code is told by.
#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    /// Gets the address of Asyncify's buffer, whose first word says where the next frame goes.
    Buffer,
    Load(ValType, u64),
    Store(ValType, u64),
    Get(u32),
    Set(u32),
    Tee(u32),
    Long(i64),
    Constant,
    Add,
    Subtract,
    Drop,
    Other,
}
use Token::*;

impl Token {
    pub fn of(operator: &Operator, buffer: u32) -> Self {
        match *operator {
            Operator::GlobalGet { global_index } if global_index == buffer => Buffer,
            Operator::I32Load { memarg } => Load(ValType::I32, memarg.offset),
            Operator::I64Load { memarg } => Load(ValType::I64, memarg.offset),
            Operator::F32Load { memarg } => Load(ValType::F32, memarg.offset),
            Operator::F64Load { memarg } => Load(ValType::F64, memarg.offset),
            Operator::V128Load { memarg } => Load(ValType::V128, memarg.offset),
            Operator::I32Store { memarg } => Store(ValType::I32, memarg.offset),
            Operator::I64Store { memarg } => Store(ValType::I64, memarg.offset),
            Operator::F32Store { memarg } => Store(ValType::F32, memarg.offset),
            Operator::F64Store { memarg } => Store(ValType::F64, memarg.offset),
            Operator::V128Store { memarg } => Store(ValType::V128, memarg.offset),
            Operator::LocalGet { local_index } => Get(local_index),
            Operator::LocalSet { local_index } => Set(local_index),
            Operator::LocalTee { local_index } => Tee(local_index),
            Operator::I64Const { value } => Long(value),
            Operator::I32Const { .. }
            | Operator::F32Const { .. }
            | Operator::F64Const { .. }
            | Operator::V128Const { .. } => Constant,
            Operator::I64Add => Add,
            Operator::I64Sub => Subtract,
            Operator::Drop => Drop,
            _ => Other,
        }
    }
}

pub struct Slot {
    pub ty: ValType,
    pub offset: u64,
    /// The place of the instruction that gives the value or takes it. A restored value with none
    /// stays on the operand stack.
    pub instruction: Option<usize>,
}

/// A run of instructions that moves a whole frame to the buffer, or from it.
pub struct Transfer {
    pub slots: Vec<Slot>,
    pub length: usize,
}

impl Transfer {
    /// Stores, and then a step forward.
    pub fn save(tokens: &[Token]) -> Option<Self> {
        let (pointer, mut at) = frame_pointer(tokens, 0)?;
        let mut slots = Vec::new();
        while let [Get(_) | Long(_) | Constant, Store(ty, offset), ..] = tokens[at..] {
            slots.push(Slot { ty, offset, instruction: Some(at) });
            at += 2;
            if tokens.get(at).copied() != pointer.map(Get) {
                break;
            }
            at += 1;
        }
        Self::filling(step(&tokens[at..])?, slots, at + STEP_LENGTH)
    }

    /// A step back, and then loads.
    pub fn restore(tokens: &[Token]) -> Option<Self> {
        let bytes = -step(tokens)?;
        let (pointer, mut at) = frame_pointer(tokens, STEP_LENGTH)?;
        let mut slots = Vec::new();
        while let [Load(ty, offset), next, ..] = tokens[at..] {
            let instruction = matches!(next, Set(_) | Drop).then_some(at + 1);
            slots.push(Slot { ty, offset, instruction });
            at = instruction.unwrap_or(at) + 1;
            if total(&slots) >= bytes || tokens.get(at).copied() != pointer.map(Get) {
                break;
            }
            at += 1;
        }
        let kept = slots.iter().filter(|slot| slot.instruction.is_none()).count();
        Self::filling(bytes, slots, at).filter(|_| kept <= 1)
    }

    fn filling(bytes: i64, slots: Vec<Slot>, length: usize) -> Option<Self> {
        (total(&slots) == bytes).then_some(Self { slots, length })
    }
}

const STEP_LENGTH: usize = 6;

/// How far the tokens move the place of the next frame.
fn step(tokens: &[Token]) -> Option<i64> {
    let [Buffer, Buffer, Load(ValType::I64, 0), Long(bytes), sign, Store(ValType::I64, 0), ..] =
        *tokens
    else {
        return None;
    };
    match sign {
        Add => Some(bytes),
        Subtract => Some(-bytes),
        _ => None,
    }
}

/// The local, if any, in which the tokens from `at` keep the frame's address, and where they end.
fn frame_pointer(tokens: &[Token], at: usize) -> Option<(Option<u32>, usize)> {
    match tokens[at..] {
        [Buffer, Load(ValType::I64, 0), Tee(local), ..] => Some((Some(local), at + 3)),
        [Buffer, Load(ValType::I64, 0), ..] => Some((None, at + 2)),
        _ => None,
    }
}

fn total(slots: &[Slot]) -> i64 {
    slots.iter().map(|slot| size(slot.ty)).sum()
}

pub fn size(ty: ValType) -> i64 {
    match ty {
        ValType::I32 | ValType::F32 => 4,
        ValType::V128 => 16,
        _ => 8,
    }
}
