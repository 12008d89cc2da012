//! `gex-cc --fibers`: makes a linked module able to unwind and rewind its fibers.
//!
//! Binaryen's Asyncify does that. The passes here choose what it instruments, keep from it what it
//! cannot process, add guards, and shorten its output. `toolchain/libc/fibers` is the other half.

mod analysis;
mod binaryen;
mod calls;
mod compact;
mod guards;
mod hooks;
mod jumps;
mod module;
mod report;
mod transfers;

use std::collections::BTreeMap;

use anyhow::Result;
use wasm_encoder::InstructionSink;

use analysis::Analysis;
pub use binaryen::Binaryen;
use calls::Callee;
use module::{Module, body};

/// The pin, and the step that unpacks it.
pub(crate) const BINARYEN: &str = "binaryen";

#[derive(Default)]
pub(crate) struct Options {
    /// Patterns for the functions to instrument whatever the analysis says, and to leave out.
    pub add: Vec<String>,
    pub remove: Vec<String>,
    pub wants_report: bool,
}

pub(crate) struct Instrumented {
    pub wasm: Vec<u8>,
    /// Empty unless it was wanted.
    pub report: String,
}

pub(crate) fn are_used(wasm: &[u8]) -> Result<bool> {
    Ok(Module::parse(wasm)?.find_hook("main").is_some())
}

pub(crate) fn instrument(
    binaryen: &Binaryen,
    wasm: &[u8],
    options: &Options,
) -> Result<Instrumented> {
    let (mut module, stack_limit) = prepare(wasm)?;
    let analysis = Analysis::of(&module, options)?;
    hide_harmless_calls(&mut module, &analysis)?;
    guards::watch_left_out(&mut module, &analysis)?;
    guards::watch_stack(&mut module, stack_limit)?;
    guards::count_guest_calls(&mut module)?;

    let mut result = binaryen.asyncify(&module, analysis.instrumented())?;
    compact::apply(&mut result, |function| analysis.can_switch(Callee::Direct(function)))?;
    drop_exports(&mut result);
    let report = match options.wants_report {
        true => report::write(&module, &analysis, &plain(binaryen, wasm)?, &result)?,
        false => String::new(),
    };
    Ok(Instrumented { wasm: result.encode()?, report })
}

/// What the benchmark compares `gex-cc --fibers` with. Each is made from a module that was linked
/// with `-lfibers`, and has the same sections.
#[derive(Clone, Copy)]
pub enum Baseline {
    /// No instrumentation, in Binaryen's shorter encoding. It cannot run.
    Plain,
    /// `wasm-opt --asyncify`, with none of our analysis or guards.
    Defaults,
    /// The same, tidied by Binaryen as ours is.
    OptimisedDefaults,
}

impl Baseline {
    pub fn make(self, binaryen: &Binaryen, wasm: &[u8]) -> Result<Vec<u8>> {
        let flags = match self {
            Self::Plain => return plain(binaryen, wasm)?.encode(),
            Self::Defaults => vec!["--asyncify"],
            Self::OptimisedDefaults => [&binaryen::OPTIMISE[..], &["--asyncify"]].concat(),
        };
        let mut module = binaryen.run(&prepare(wasm)?.0, &flags)?;
        drop_exports(&mut module);
        module.encode()
    }
}

fn plain(binaryen: &Binaryen, wasm: &[u8]) -> Result<Module> {
    let mut module = binaryen.run(&Module::parse(wasm)?, &[])?;
    drop_exports(&mut module);
    Ok(module)
}

/// Does what any use of Asyncify needs. Also returns the global for the stack's limit.
fn prepare(wasm: &[u8]) -> Result<(Module, u32)> {
    let mut module = Module::parse(wasm)?;
    let stack_limit = guards::add_stack_limit(&mut module)?;
    hooks::write_apply(&mut module)?;
    jumps::lower(&mut module)?;
    Ok((module, stack_limit))
}

/// Asyncify instruments every indirect call of a function, so those that cannot switch move out.
fn hide_harmless_calls(module: &mut Module, analysis: &Analysis) -> Result<()> {
    let mut relays = BTreeMap::new();
    analysis.instrumented().try_for_each(|function| {
        module.rewrite(function, |module, rest, bytes| match Callee::of(&rest[0].0)? {
            Some(callee @ Callee::Indirect(_)) if !analysis.can_switch(callee) => {
                let relay = *relays.entry(callee).or_insert_with(|| {
                    let code = body(|wasm| callee.forward(module, wasm));
                    module.add_function("__gex_fiber_relay".into(), callee.signature(module), code)
                });
                InstructionSink::new(bytes).call(relay);
                Ok(1)
            }
            _ => Ok(0),
        })
    })
}

fn drop_exports(module: &mut Module) {
    let is_ours = |name: &str| name.starts_with(hooks::PREFIX) || name.starts_with("asyncify_");
    module.exports.retain(|(name, ..)| !is_ours(name));
}
