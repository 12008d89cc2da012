//! Checks that stop a run where a fiber would otherwise corrupt it.
//!
//! Each traps in the function that is at fault, so that the host's report names that one first.

use anyhow::Result;
use wasm_encoder::{BlockType, ExportKind, InstructionSink};
use wasmparser::Operator;

use super::analysis::Analysis;
use super::calls::Callee;
use super::module::{Module, body};

/// A function that was left out cannot go on while its callee is unwinding.
pub fn watch_left_out(module: &mut Module, analysis: &Analysis) -> Result<()> {
    let is_unwinding = module.hook("is_unwinding")?;
    analysis.left_out.iter().try_for_each(|&function| {
        module.rewrite(function, |_, rest, bytes| {
            if !Callee::of(&rest[0].0)?.is_some_and(|callee| analysis.can_switch(callee)) {
                return Ok(0);
            }
            bytes.extend(rest[0].1);
            let mut wasm = InstructionSink::new(bytes);
            wasm.call(is_unwinding).if_(BlockType::Empty).unreachable().end();
            Ok(1)
        })
    })
}

/// Counts the calls from x86 code, whose frames cannot be unwound.
pub fn count_guest_calls(module: &mut Module) -> Result<()> {
    let count = module.hook("count_guest_call")?;
    for at in 0..module.exports.len() {
        let (name, ExportKind::Func, function) = module.exports[at].clone() else { continue };
        if name.starts_with("guest:") || name == "gex_callback" {
            let code = body(|wasm| {
                wasm.i32_const(1).call(count);
                Callee::Direct(function).forward(module, wasm);
                wasm.i32_const(-1).call(count);
            });
            let signature = module.signature_of(function).clone();
            module.exports[at].2 = module.add_function(name, signature, code);
        }
    }
    Ok(())
}

/// Compares the stack pointer with the fiber's limit wherever it may have gone down.
pub fn watch_stack(module: &mut Module, limit: u32) -> Result<()> {
    let (pointer, overflow) =
        (module.imported_global("__stack_pointer")?, module.hook("overflow")?);
    module.indices().try_for_each(|function| {
        module.rewrite(function, |_, rest, bytes| match rest {
            // A function gives its frame back.
            [
                (Operator::I64Const { value: 0.. }, size),
                (Operator::I64Add, add),
                (Operator::GlobalSet { .. }, set),
                ..,
            ] => {
                bytes.extend([*size, add, set].concat());
                Ok(3)
            }
            [(Operator::GlobalSet { global_index }, set), ..] if *global_index == pointer => {
                bytes.extend(*set);
                let mut wasm = InstructionSink::new(bytes);
                wasm.global_get(pointer).global_get(limit).i64_lt_s().if_(BlockType::Empty);
                wasm.call(overflow).unreachable().end();
                Ok(1)
            }
            _ => Ok(0),
        })
    })
}

/// Writes the hook that sets the limit, and returns the global that holds it.
pub fn add_stack_limit(module: &mut Module) -> Result<u32> {
    let (limit, hook) = (module.add_global(), module.hook("limit_stack")?);
    module.functions[hook as usize].body = body(|wasm| _ = wasm.local_get(0).global_set(limit));
    Ok(limit)
}
