//! The engine's settings, and a host thread for each guest thread.

use crate::Options;
use crate::cache::Cache;
use crate::compiler::Cranelift;
use crate::extension::{Compilation, ExtensionCompiler};
use crate::mappings::Mappings;
use crate::memory::Memory;
use crate::profile::sampler::{self, Activity};
use crate::provider::Provider;
use gex_kernel::NewTask;
use gex_machine::{Machine, Platform, Thread};
use gex_x86::Compiler;
use gex_x86::abi::MAX_OFFSET;
use std::io::Write;
use std::sync::Arc;
use wasmtime::{Config, Engine};

/// Only the part that is used takes memory.
const WASM_STACK_SIZE: usize = 64 << 20;
const HOST_STACK_SIZE: usize = WASM_STACK_SIZE + (8 << 20);

pub(crate) struct Native {
    pub engine: Engine,
    pub cache: Option<Cache>,
    pub compiler: Arc<Cranelift>,
    pub providers: Vec<Provider>,
    pub extensions: ExtensionCompiler,
    pub mappings: Option<Arc<Mappings>>,
}

impl Native {
    pub fn new(options: &Options, providers: Vec<Provider>) -> wasmtime::Result<Native> {
        let engine = crate::faults::around_wasmtime(|| Engine::new(&config(options)))?;
        let cache = options.cache.as_ref().map(|it| Cache::new(it, options.cache_limit, &engine));
        let compiler = Cranelift::new(engine.clone(), cache.clone(), options)?;
        let mappings = (options.profile || options.precompile).then(Arc::default);
        let extensions = ExtensionCompiler::new(engine.clone(), options.profile);
        Ok(Native { engine, cache, compiler, providers, extensions, mappings })
    }
}

fn config(options: &Options) -> Config {
    let mut config = Config::new();
    config
        .shared_memory(true)
        .wasm_exceptions(true)
        .wasm_branch_hinting(true)
        .wasm_relaxed_simd(false)
        // A memory that is larger than the reservation is checked against its size alone, with the
        // guard behind it, so that accesses with one base share a check. A 32-bit one needs none.
        .memory_reservation(1 << 32)
        .memory_reservation_for_growth(0)
        .memory_guard_size(2 * MAX_OFFSET)
        .guard_before_linear_memory(false)
        .memory_may_move(false)
        .table_lazy_init(false)
        .async_stack_size(HOST_STACK_SIZE)
        .max_wasm_stack(WASM_STACK_SIZE)
        .generate_address_map(false)
        .native_unwind_info(false);
    // The mitigations double the cost of a memory access, and the process has no other tenant.
    for check in ["heap", "table"].into_iter().filter(|_| !options.spectre_mitigations) {
        #[expect(unsafe_code)]
        // SAFETY: these flags change only what is executed speculatively; the checks stay.
        unsafe {
            config
                .cranelift_flag_set(&format!("enable_{check}_access_spectre_mitigation"), "false");
        }
    }
    config
}

impl Platform for Native {
    type Memory = Memory;
    type Compilation = Compilation;

    fn new_memory(&self) -> Result<Memory, String> {
        Memory::new(&self.engine, self.mappings.clone())
            .map_err(|error| format!("cannot reserve guest memory: {error:#}"))
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        self.compiler.clone()
    }

    fn compile_extension(&self, wasm: Vec<u8>) -> Compilation {
        self.extensions.start(wasm)
    }

    fn is_compiled(compilation: &Compilation) -> bool {
        compilation.get().is_some()
    }

    fn start_thread(machine: Arc<Machine<Self>>, task: NewTask) -> Result<(), String> {
        let builder = std::thread::Builder::new().name(format!("guest {}", task.tid()));
        let body = move || Thread::begin(machine, task).map(crate::engine::run);
        builder.stack_size(HOST_STACK_SIZE).spawn(body).map(drop).map_err(|error| error.to_string())
    }

    #[inline]
    fn runs_x86(is_running: bool) {
        sampler::attend(if is_running { Activity::Interpreting } else { Activity::Kernel });
    }

    fn report(&self, message: &str) {
        _ = std::io::stderr().write_all(format!("gex: {message}\n").as_bytes());
    }
}
