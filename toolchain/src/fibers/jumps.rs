//! Takes exception handling out of the functions that call `setjmp`, since Asyncify cannot process it.
//!
//! Each call that a `try_table` covers goes through a *catcher*, which turns a `longjmp` into a value
//! in a global, and the caller branches on that. A catcher keeps no state, so it can be unwound and
//! rewound as it is. Code with no `setjmp` does not change, and pays nothing.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use wasm_encoder::{BlockType, Catch, InstructionSink, ValType};
use wasmparser::{BinaryReader, FunctionBody, Operator};

use super::calls::Callee;
use super::module::{Module, body, number};

/// `longjmp`'s is C's only tag. So its payload, an `i64`, can stand for an `exnref`.
const TAG: u32 = 0;

struct Lowering {
    /// The global with the payload that a catcher has just caught, or 0.
    thrown: u32,
    /// The hook that carries a `longjmp` over to another fiber.
    caught: u32,
    stop_rewind: u32,
    catchers: BTreeMap<Callee, u32>,
}

pub fn lower(module: &mut Module) -> Result<()> {
    let is_stop_rewind =
        |(from, name): &(String, String)| from == "asyncify" && name == "stop_rewind";
    let stop_rewind = module.imports.iter().position(is_stop_rewind);
    let mut lowering = Lowering {
        stop_rewind: stop_rewind.context("the module does not import asyncify.stop_rewind")? as u32,
        thrown: module.add_global(),
        caught: module.hook("caught")?,
        catchers: BTreeMap::new(),
    };
    for function in module.indices() {
        retype_locals(module, function)?;
        // For each open block, the depth of the block that its `longjmp`s branch to.
        let mut handlers = vec![None];
        module.rewrite(function, |module, rest, bytes| {
            let wasm = &mut InstructionSink::new(bytes);
            lowering.lower(module, &rest[0].0, &mut handlers, wasm).map(usize::from)
        })?;
    }
    Ok(())
}

fn retype_locals(module: &mut Module, function: u32) -> Result<()> {
    let old = &module.function(function).body;
    if old.is_empty() {
        return Ok(());
    }
    let mut reader = FunctionBody::new(BinaryReader::new(old, 0)).get_locals_reader()?;
    let groups =
        (0..reader.get_count()).map(|_| reader.read().map(|(count, ty)| (count, value(ty))));
    let locals =
        wasm_encoder::Function::new(groups.collect::<Result<Vec<_>, _>>()?).into_raw_body();
    module.functions[function as usize].body =
        [&locals, &old[reader.original_position()..]].concat();
    Ok(())
}

impl Lowering {
    /// Says whether it has replaced the operator.
    fn lower(
        &mut self,
        module: &mut Module,
        operator: &Operator,
        handlers: &mut Vec<Option<u32>>,
        wasm: &mut InstructionSink,
    ) -> Result<bool> {
        let (depth, handler) = (handlers.len() as u32 - 1, *handlers.last().unwrap_or(&None));
        match (operator, handler.map(|handler| depth - handler)) {
            (Operator::TryTable { try_table }, _) => {
                let ([wasmparser::Catch::One { tag: TAG, label }]
                | [wasmparser::Catch::AllRef { label }]) = try_table.catches[..]
                else {
                    bail!("it handles exceptions other than longjmp, which fibers do not support")
                };
                handlers.push(Some(depth - label));
                wasm.block(block_type(try_table.ty));
            }
            (&Operator::Block { blockty }, _) => {
                handlers.push(handler);
                wasm.block(block_type(blockty));
            }
            (Operator::Loop { .. } | Operator::If { .. }, _) => {
                handlers.push(handler);
                return Ok(false);
            }
            (Operator::End, _) => return Ok(handlers.pop().is_none()),
            (Operator::Throw { .. }, Some(label)) => _ = wasm.call(self.caught).br(label),
            (Operator::ThrowRef, Some(label)) => _ = wasm.br(label),
            (Operator::ThrowRef, None) => _ = wasm.throw(TAG),
            (_, Some(label)) => {
                let Some(callee) = Callee::of(operator)? else { return Ok(false) };
                wasm.call(self.catcher(module, callee));
                wasm.global_get(self.thrown).i64_const(0).i64_ne().if_(BlockType::Empty);
                wasm.global_get(self.thrown).i64_const(0).global_set(self.thrown);
                wasm.call(self.caught).br(label + 1).end();
            }
            (_, None) => return Ok(false),
        }
        Ok(true)
    }

    fn catcher(&mut self, module: &mut Module, callee: Callee) -> u32 {
        *self.catchers.entry(callee).or_insert_with(|| {
            let signature = callee.signature(module);
            let code = body(|wasm| {
                // Asyncify leaves alone a function that names this, and still instruments its callers.
                wasm.i32_const(0).if_(BlockType::Empty).call(self.stop_rewind).end();
                wasm.block(BlockType::Result(ValType::I64));
                wasm.try_table(BlockType::Empty, [Catch::One { tag: TAG, label: 0 }]);
                callee.forward(module, wasm);
                wasm.return_().end().unreachable().end().global_set(self.thrown);
                signature.results.iter().for_each(|&ty| zero(wasm, ty));
            });
            module.add_function("__gex_fiber_catch".into(), signature, code)
        })
    }
}

fn block_type(ty: wasmparser::BlockType) -> BlockType {
    match ty {
        wasmparser::BlockType::Empty => BlockType::Empty,
        wasmparser::BlockType::FuncType(index) => BlockType::FunctionType(index),
        wasmparser::BlockType::Type(ty) => BlockType::Result(value(ty)),
    }
}

fn value(ty: wasmparser::ValType) -> ValType {
    number(ty).unwrap_or(ValType::I64)
}

fn zero(wasm: &mut InstructionSink, ty: ValType) {
    match ty {
        ValType::I32 => wasm.i32_const(0),
        ValType::F32 => wasm.f32_const(0.0.into()),
        ValType::F64 => wasm.f64_const(0.0.into()),
        ValType::V128 => wasm.v128_const(0),
        ValType::I64 | ValType::Ref(_) => wasm.i64_const(0),
    };
}
