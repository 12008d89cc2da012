//! Shortens Asyncify's output, and keeps a suspended fiber's locals within its stack.
//!
//! Asyncify gives each function a store and a load for each local, and checks for room only when
//! all is written. Here functions share a few that push and pop several values, and check first.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use wasm_encoder::{BlockType, InstructionSink, MemArg, ValType};
use wasmparser::Operator;

use super::module::{Module, Signature, body_with};
use super::transfers::{Slot, Token, Transfer, size};

/// The most values that one call moves. Each count that is used needs two functions.
const MAX_VALUES: usize = 8;

/// The words of Asyncify's buffer.
const NEXT: MemArg = MemArg { offset: 0, align: 3, memory_index: 0 };
const END: MemArg = MemArg { offset: 8, ..NEXT };

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Push,
    Pop,
}

struct Compactor {
    /// Asyncify's globals.
    state: u32,
    buffer: u32,
    overflow: u32,
    movers: BTreeMap<(Way, ValType, usize), u32>,
}

/// `is_instrumented` takes a function's index from before Binaryen.
pub fn apply(module: &mut Module, is_instrumented: impl Fn(u32) -> bool) -> Result<()> {
    let [state, buffer] = globals(module)?;
    let overflow = module.hook("overflow")?;
    let mut compactor = Compactor { state, buffer, overflow, movers: BTreeMap::new() };
    for function in module.indices() {
        if module.function(function).origin.is_some_and(&is_instrumented) {
            compactor.shorten(module, function)?;
        }
    }
    Ok(())
}

/// Starting to unwind sets the state, and then the buffer.
fn globals(module: &Module) -> Result<[u32; 2]> {
    let start = module.export("asyncify_start_unwind").context("Asyncify has not been applied")?;
    let (_, instructions) = module.function(start).decode()?;
    let set = instructions.iter().filter_map(|(operator, _)| match *operator {
        Operator::GlobalSet { global_index } => Some(global_index),
        _ => None,
    });
    set.collect::<Vec<_>>().try_into().ok().context("cannot find Asyncify's globals")
}

impl Compactor {
    fn shorten(&mut self, module: &mut Module, function: u32) -> Result<()> {
        let (_, instructions) = module.function(function).decode()?;
        let tokens: Vec<_> =
            instructions.iter().map(|(it, _)| Token::of(it, self.buffer)).collect();
        // A value that a restore leaves on the operand stack has to be popped last.
        let restores = (0..tokens.len()).filter_map(|at| Transfer::restore(&tokens[at..]));
        let mut slots = restores.filter(|it| it.slots.len() > 1).flat_map(|it| it.slots);
        let kept = slots.find(|slot| slot.instruction.is_none()).map(|slot| slot.offset);
        let order = |slot: &Slot| (Some(slot.offset) != kept, slot.ty, slot.offset);

        module.rewrite(function, |module, rest, bytes| {
            // A function is never entered unwinding, and a call never returns rewinding.
            if let [
                (Operator::GlobalGet { global_index }, get),
                (Operator::I32Const { value: 1 | 2 }, _),
                (Operator::I32Eq, _),
                ..,
            ] = rest
                && *global_index == self.state
                && is_only_tested(&rest[3].0)
            {
                bytes.extend(*get);
                return Ok(3);
            }
            let tokens = &tokens[tokens.len() - rest.len()..];
            let save = Transfer::save(tokens).map(|it| (Way::Push, it));
            let Some((way, mut transfer)) =
                save.or(Transfer::restore(tokens).map(|it| (Way::Pop, it)))
            else {
                ensure!(
                    tokens[0] != Token::Buffer,
                    "Binaryen saves locals in a way that gex does not know"
                );
                return Ok(0);
            };
            transfer.slots.sort_by_key(order);
            let runs = transfer.slots.chunk_by(|a, b| a.ty == b.ty);
            let groups = runs.flat_map(|run| run.chunks(MAX_VALUES));
            let text = |slot: &Slot| slot.instruction.map_or(&[][..], |at| rest[at].1);
            match way {
                Way::Push => groups.for_each(|group| {
                    bytes.extend(group.iter().flat_map(text));
                    InstructionSink::new(bytes).call(self.mover(module, way, group));
                }),
                Way::Pop => groups.collect::<Vec<_>>().into_iter().rev().for_each(|group| {
                    InstructionSink::new(bytes).call(self.mover(module, way, group));
                    bytes.extend(group.iter().rev().flat_map(text));
                }),
            }
            Ok(transfer.length)
        })
    }

    /// The function that pushes or pops these slots, which have one type.
    fn mover(&mut self, module: &mut Module, way: Way, slots: &[Slot]) -> u32 {
        let (ty, count, buffer) = (slots[0].ty, slots.len(), self.buffer);
        let (values, bytes) = (vec![ty; count], size(ty) * count as i64);
        let place = |index| MemArg { offset: u64::from(index) * size(ty) as u64, align: 2, ..NEXT };
        *self.movers.entry((way, ty, count)).or_insert_with(|| match way {
            Way::Push => {
                let frame = count as u32;
                let code = body_with(&[ValType::I64], |wasm| {
                    wasm.global_get(buffer)
                        .i64_load(NEXT)
                        .local_tee(frame)
                        .i64_const(bytes)
                        .i64_add();
                    wasm.global_get(buffer).i64_load(END).i64_gt_u().if_(BlockType::Empty);
                    wasm.call(self.overflow).unreachable().end();
                    wasm.global_get(buffer)
                        .local_get(frame)
                        .i64_const(bytes)
                        .i64_add()
                        .i64_store(NEXT);
                    (0..frame)
                        .for_each(|at| store(wasm.local_get(frame).local_get(at), ty, place(at)));
                });
                let signature = Signature { params: values, results: Vec::new() };
                module.add_function("__gex_fiber_push".into(), signature, code)
            }
            Way::Pop => {
                let code = body_with(&[ValType::I64], |wasm| {
                    wasm.global_get(buffer).global_get(buffer).i64_load(NEXT);
                    wasm.i64_const(bytes).i64_sub().local_tee(0).i64_store(NEXT);
                    (0..count as u32).for_each(|at| load(wasm.local_get(0), ty, place(at)));
                });
                let signature = Signature { params: Vec::new(), results: values };
                module.add_function("__gex_fiber_pop".into(), signature, code)
            }
        })
    }
}

/// Whether an operator asks of its last operand only that it is not zero.
fn is_only_tested(operator: &Operator) -> bool {
    matches!(operator, Operator::If { .. } | Operator::BrIf { .. })
}

fn store(wasm: &mut InstructionSink, ty: ValType, place: MemArg) {
    match ty {
        ValType::I32 => wasm.i32_store(place),
        ValType::F32 => wasm.f32_store(place),
        ValType::F64 => wasm.f64_store(place),
        ValType::V128 => wasm.v128_store(place),
        _ => wasm.i64_store(place),
    };
}

fn load(wasm: &mut InstructionSink, ty: ValType, place: MemArg) {
    match ty {
        ValType::I32 => wasm.i32_load(place),
        ValType::F32 => wasm.f32_load(place),
        ValType::F64 => wasm.f64_load(place),
        ValType::V128 => wasm.v128_load(place),
        _ => wasm.i64_load(place),
    };
}
