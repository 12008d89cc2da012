//! What a host has to supply.

use crate::{Machine, Thread};
use gex_kernel::{BadAddress, CodeMapping, NewTask, Protection, SharedPages};
use gex_provider::Export;
use gex_x86::abi::ThreadState;
use gex_x86::{Compiler, Function, Interpreted};
use std::ops::Range;
use std::sync::Arc;

/// The host's services for a whole run.
pub trait Platform: Sized + Send + Sync + 'static {
    type Memory: LinearMemory;
    /// A provider's extension, from when it is handed to the engine.
    type Compilation: Send + Sync;

    fn new_memory(&self) -> Result<Self::Memory, String>;

    fn compiler(&self) -> Arc<dyn Compiler>;

    /// Starts to compile a module that has an extension's shape, off the calling thread.
    fn compile_extension(&self, wasm: Vec<u8>) -> Self::Compilation;

    /// Whether linking it would be over soon, be it valid or not.
    fn is_compiled(compilation: &Self::Compilation) -> bool;

    /// Starts a host thread that calls [`Thread::begin`] and then [`run`](crate::run).
    fn start_thread(machine: Arc<Machine<Self>>, task: NewTask) -> Result<(), String>;

    /// Shows the user a diagnostic.
    fn report(&self, message: &str);

    /// Is told when the calling thread starts to run x86 code and when it stops, for a profiler.
    fn runs_x86(_: bool) {}

    /// Is told of the ticks that some x86 code has taken, and of its interpreted instructions.
    fn ran_x86(&self, _ticks: u64, _: Interpreted) {}
}

/// A shared 64-bit wasm memory. Every page starts out zero and inaccessible.
pub trait LinearMemory: gex_x86::Memory + Send + Sync + 'static {
    fn protect(&self, range: Range<u64>, protection: Protection) -> Result<(), BadAddress>;

    /// Makes the pages read as zero.
    fn discard(&self, range: Range<u64>);

    /// As [`GuestMemory::share`](gex_kernel::GuestMemory::share), for a host that has such pages.
    fn share(&self, _: Range<u64>, _: &dyn SharedPages, _offset: u64) -> Result<(), BadAddress> {
        Err(BadAddress)
    }

    fn unshare(&self, _: Range<u64>) -> Result<(), BadAddress> {
        Err(BadAddress)
    }

    /// Is told where code has come from, for a profiler.
    fn code_mapped(&self, _mapping: &CodeMapping) {}
}

/// One thread's wasm instances.
pub trait Engine {
    type Platform: Platform;

    fn parts(&mut self) -> (&mut Thread<Self::Platform>, &mut ThreadState);

    /// A translated function's place in the thread's table.
    fn slot(&mut self, function: Function) -> Option<u32>;

    fn enter(&mut self, slot: u32, rip: u64, depth: u32) -> Result<u64, Trap>;

    /// Instantiates a provider for this thread, with [`call_import`](crate::call_import) behind its
    /// imports.
    fn instantiate(&mut self, provider: usize, placement: Placement) -> Result<(), Trap>;

    /// Waits until an extension is compiled, instantiates it for this thread, and puts its exports
    /// in these slots of the provider's table. An error is the engine's reason.
    fn link_extension(
        &mut self,
        provider: usize,
        compilation: &<Self::Platform as Platform>::Compilation,
        slots: Range<u64>,
    ) -> Result<(), String>;

    /// Calls a provider's function. One without a result gives 0.
    fn call(&mut self, provider: usize, export: Export, arguments: &[u64]) -> Result<u32, Trap>;
}

/// Where in guest memory a provider's data is, and where one thread's C stack ends.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub memory_base: u64,
    pub stack_top: u64,
}

/// wasm has stopped, and the registers that it held are lost.
#[derive(Clone, Debug)]
pub struct Trap {
    pub cause: String,
    pub is_bad_access: bool,
    /// The wasm stack, innermost first.
    pub frames: Vec<TrapFrame>,
}

#[derive(Clone, Debug)]
pub enum TrapFrame {
    /// A translated function, by the address of its entry.
    Guest(u64),
    Provider(String),
}
