//! The modules that providers make while they run.

use crate::engine::Data;
use crate::provider::Resident;
use gex_provider::with_whole_memory;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock};
use wasmtime::error::Context;
use wasmtime::{Engine, Extern, Instance, Module, Ref, Result, StoreContextMut, format_err};

/// Empty until the module has been compiled, or found invalid.
pub(crate) type Compilation = Arc<OnceLock<Result<Module, String>>>;

pub(crate) struct ExtensionCompiler {
    engine: Engine,
    /// A guest may be waiting, so its modules do not queue behind x86 code in wasmtime's own pool.
    threads: OnceLock<Result<ThreadPool, String>>,
    /// All that has been compiled, if a profile will want the names.
    kept: Option<Mutex<Vec<Compilation>>>,
}

impl ExtensionCompiler {
    pub fn new(engine: Engine, keeps_modules: bool) -> Self {
        Self { engine, threads: OnceLock::new(), kept: keeps_modules.then(Mutex::default) }
    }

    pub fn start(&self, wasm: Vec<u8>) -> Compilation {
        let threads = self.threads.get_or_init(|| {
            let pool = ThreadPoolBuilder::new().thread_name(|_| "extensions".into()).build();
            pool.map_err(|error| format!("there is no thread to compile it: {error}"))
        });
        let compilation = Compilation::default();
        let (engine, result) = (self.engine.clone(), compilation.clone());
        match threads {
            Ok(threads) => threads.spawn(move || _ = result.set(compile(&engine, &wasm))),
            Err(reason) => _ = result.set(Err(reason.clone())),
        }
        self.kept.iter().for_each(|kept| kept.lock().unwrap().push(compilation.clone()));
        compilation
    }

    pub fn kept_modules(&self) -> Vec<Module> {
        let kept = self.kept.iter().flat_map(|kept| kept.lock().unwrap().clone());
        kept.filter_map(|compilation| compilation.get()?.clone().ok()).collect()
    }
}

/// The bytes are a guest's, so a fault in Cranelift that they bring out is no reason to stop.
fn compile(engine: &Engine, wasm: &[u8]) -> Result<Module, String> {
    let attempt = || Module::from_binary(engine, &with_whole_memory(wasm)?);
    let compiled = catch_unwind(AssertUnwindSafe(attempt)).map_err(|_| "the compiler panicked")?;
    compiled.map_err(|error| format!("{error:#}"))
}

/// Waits for the module, and puts its exports in these slots of the thread's table.
pub(crate) fn link(
    store: &mut StoreContextMut<Data>,
    provider: usize,
    compilation: &Compilation,
    slots: Range<u64>,
) -> Result<()> {
    let module = compilation.wait().as_ref().map_err(|reason| format_err!("{reason}"))?;
    let Resident { table, stack_pointer, .. } =
        *store.data().providers.get(&provider).context("the provider has not started")?;
    let table = table.context("the provider has no table")?;
    let imports = module.imports().map(|import| match import.name() {
        "memory" => Ok(store.data().thread.memory().shared.clone().into()),
        "__indirect_function_table" => Ok(table.into()),
        "__stack_pointer" => stack_pointer.map(Extern::from).context("the provider has no stack"),
        slot => match table.get(&mut *store, slot.parse()?) {
            Some(Ref::Func(Some(function))) => Ok(function.into()),
            _ => Err(format_err!("it imports slot {slot}, which is empty")),
        },
    });
    let imports = imports.collect::<Result<Vec<Extern>>>()?;
    let instance = Instance::new(&mut *store, module, &imports)?;

    let missing = slots.end.saturating_sub(table.size(&*store));
    table.grow(&mut *store, missing, Ref::Func(None))?;
    for (slot, export) in slots.zip(module.exports()) {
        let function = instance.get_func(&mut *store, export.name());
        table.set(&mut *store, slot, Ref::Func(function))?;
    }
    Ok(())
}
