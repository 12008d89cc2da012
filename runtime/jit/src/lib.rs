//! Compiles the bytecode of Mono's interpreter to wasm64. It runs inside the Mono provider.
//!
//! A method is translated to statements on the interpreter's own frame, with small callees inlined.
//! `facts` then turns accesses through known addresses into plain variables, `demand` finds the
//! forms in which each variable is needed, and `emit` writes the module. `stored` keeps a function for
//! another run. See docs/jit.md.

#![no_std]

extern crate alloc;

#[cfg(target_arch = "wasm64")]
#[allow(unsafe_code)]
mod bare;
mod bytecode;
mod demand;
mod emit;
mod facts;
mod finally;
mod ir;
#[allow(unsafe_code)]
mod mono;
mod pieces;
mod stored;
mod translate;
mod views;

use alloc::vec::Vec;
use core::ffi::CStr;

use gex_flow::Layout;

use emit::Body;
use mono::Unit;

/// Why a method stays with the interpreter.
type Refusal = &'static CStr;

/// The analyses keep a byte or two for each slot at each block.
const MAX_SLOTS_TIMES_BLOCKS: usize = 16 << 20;

fn compile(units: &mut [Unit], counts_calls: bool) -> Option<Vec<u8>> {
    let mut functions = Vec::new();
    for unit in units {
        match unit.stored.take().map_or_else(|| body(unit), |body| Ok(*body)) {
            Ok(body) => functions.push((&*unit, body)),
            Err(refusal) => unit.refuse(refusal),
        }
    }
    (!functions.is_empty()).then(|| emit::module(&functions, counts_calls))
}

fn body(unit: &Unit) -> Result<Body, Refusal> {
    let mut function = translate::function(unit.method, unit.loop_start())?;
    if function.slots() * function.blocks.len() > MAX_SLOTS_TIMES_BLOCKS {
        return Err(c"too large");
    }
    finally::drop_needless_protection(&mut function);
    let mut layout = Layout::new(&function);
    facts::apply(&mut function, &layout);
    demand::apply(&mut function, &layout);

    // The way from the method's start was kept for what the interpreter may have done on it.
    if let ir::Exit::Branch(_, to_loop, _) = function.blocks[0].exit {
        function.blocks[0].exit = ir::Exit::Jump(to_loop);
        layout = Layout::new(&function);
    }
    Ok(emit::body(&function, &layout))
}
