//! The functions of `toolchain/libc/fibers` that the passes call, and those that they write.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use wasm_encoder::{BlockType, InstructionSink, MemArg, ValType};

use super::module::{Module, body};

/// What the names of their exports start with.
pub const PREFIX: &str = "gex.fibers:";

/// As in `ucontext.c`.
const MAX_ARGUMENTS: usize = 16;

impl Module {
    pub fn find_hook(&self, name: &str) -> Option<u32> {
        self.export(&format!("{PREFIX}{name}"))
    }

    pub fn hook(&self, name: &str) -> Result<u32> {
        self.find_hook(name).with_context(|| format!("libfibers.a has no hook `{name}`"))
    }
}

/// Writes `apply(function, arguments)`, with which `makecontext` calls a function of any type.
pub fn write_apply(module: &mut Module) -> Result<()> {
    let Some(apply) = module.find_hook("apply") else { return Ok(()) };
    let (fail, table_base) =
        (module.hook("cannot_apply")?, module.imported_global("__table_base")?);
    let suits = |&signature: &u32| {
        let params = &module.signatures[signature as usize].params;
        params.len() <= MAX_ARGUMENTS
            && params.iter().all(|ty| matches!(ty, ValType::I32 | ValType::I64))
    };
    let slots: Vec<_> = module.table.iter().map(|&slot| module.function(slot).signature).collect();
    let cases = Vec::from_iter(slots.iter().copied().filter(suits).collect::<BTreeSet<_>>());
    let unsuitable = cases.len() as u32;
    let label = |signature| cases.binary_search(signature).map_or(unsuitable, |case| case as u32);

    module.functions[apply as usize].body = body(|wasm| {
        (0..=unsuitable).for_each(|_| _ = wasm.block(BlockType::Empty));
        wasm.local_get(0).global_get(table_base).i64_sub().i32_wrap_i64();
        wasm.br_table(slots.iter().map(label), unsuitable).end();
        for &signature in &cases {
            load_arguments(wasm, &module.signatures[signature as usize].params);
            wasm.local_get(0).call_indirect(0, signature).return_().end();
        }
        wasm.call(fail);
    });
    Ok(())
}

/// The arguments of a variadic call lie in order, each aligned to its size.
fn load_arguments(wasm: &mut InstructionSink, params: &[ValType]) {
    let mut end = 0u64;
    for &ty in params {
        let size = if ty == ValType::I32 { 4 } else { 8 };
        let place = MemArg { offset: end.next_multiple_of(size), align: 2, memory_index: 0 };
        wasm.local_get(1);
        _ = if ty == ValType::I32 { wasm.i32_load(place) } else { wasm.i64_load(place) };
        end = place.offset + size;
    }
}
