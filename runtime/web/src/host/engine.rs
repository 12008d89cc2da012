//! One guest thread's instances. The script holds them, and calls into them so as to catch traps.
//! They call back here directly.

#![expect(unsafe_code)]

use super::extension::Compilation;
use super::js;
use super::platform::Page;
use gex_machine::{Outcome, Placement, Thread, Trap, TrapFrame};
use gex_provider::{Export, Import};
use gex_x86::abi::{Service, ThreadState};
use gex_x86::{Function, ModuleId};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

struct Data {
    thread: Thread<Page>,
    state: Box<ThreadState>,
    first_slots: FxHashMap<ModuleId, u32>,
    /// The provider whose code the thread is in, or was last.
    provider: usize,
}

thread_local! {
    static RUNNING: Cell<Option<NonNull<Data>>> = const { Cell::new(None) };
}

/// Runs a guest thread to its end.
pub fn run(mut thread: Thread<Page>) {
    loop {
        // SAFETY: all zeros is a valid state.
        let state = unsafe { Box::new_zeroed().assume_init() };
        let mut data = Data { thread, state, first_slots: FxHashMap::default(), provider: 0 };
        RUNNING.set(Some(NonNull::from(&mut data)));
        let mut engine = Engine::current();
        let (running, state) = gex_machine::Engine::parts(&mut engine);
        // SAFETY: the state outlives all calls to the instances that get it.
        unsafe { js::link(running.memory().id, std::ptr::from_mut(state).expose_provenance()) };
        let outcome = gex_machine::run(&mut engine);
        RUNNING.take();
        if outcome == Outcome::Exited {
            return;
        }
        thread = data.thread;
    }
}

/// The running thread, from wherever in its stack it is being used.
struct Engine(NonNull<Data>);

impl Engine {
    fn current() -> Engine {
        Engine(RUNNING.get().expect("only a guest thread's code calls the runtime"))
    }

    #[inline]
    fn data(&mut self) -> &mut Data {
        // SAFETY: `run` keeps the data alive. A nested engine is made only beneath a call into
        // wasm, for which the outer one has given up this borrow.
        unsafe { self.0.as_mut() }
    }
}

fn trap(js::Failure { cause, frames }: js::Failure) -> Trap {
    let frame = |name: String| {
        let entry = name.strip_prefix("x86_").and_then(|hex| u64::from_str_radix(hex, 16).ok());
        entry.map_or(TrapFrame::Provider(name), TrapFrame::Guest)
    };
    let is_bad_access = cause.contains("out of bounds");
    Trap { cause, is_bad_access, frames: frames.into_iter().map(frame).collect() }
}

impl gex_machine::Engine for Engine {
    type Platform = Page;

    #[inline]
    fn parts(&mut self) -> (&mut Thread<Page>, &mut ThreadState) {
        let Data { thread, state, .. } = self.data();
        (thread, state)
    }

    fn slot(&mut self, Function { module, index }: Function) -> Option<u32> {
        let Data { thread, first_slots, .. } = self.data();
        let first = *first_slots.entry(module).or_insert_with(|| {
            let (wasm, functions) = thread.machine().platform.translator.module(module);
            let first = js::instantiate_translation(&js::bytes(&wasm), functions);
            // The compiler's Worker reports it. Left in the inbox, the reason would pass for a trap.
            if first == 0 {
                js::failure();
            }
            first
        });
        (first != 0).then_some(first + index)
    }

    fn enter(&mut self, slot: u32, rip: u64, depth: u32) -> Result<u64, Trap> {
        match js::enter(slot, rip, depth) {
            0 => js::inbox().map(trap).map_or(Ok(0), Err),
            next => Ok(next),
        }
    }

    fn instantiate(&mut self, provider: usize, placement: Placement) -> Result<(), Trap> {
        let machine = self.data().thread.machine().clone();
        let (wasm, table_size) = &machine.platform.providers[provider];
        let Placement { memory_base, stack_top } = placement;
        js::instantiate_provider(
            provider as u32,
            &js::bytes(wasm),
            *table_size,
            memory_base,
            stack_top,
        )
        .then_some(())
        .ok_or_else(|| trap(js::failure()))
    }

    fn link_extension(
        &mut self,
        provider: usize,
        compilation: &Arc<Compilation>,
        slots: Range<u64>,
    ) -> Result<(), String> {
        js::link_extension(provider as u32, &js::bytes(&compilation.wasm), slots.start)
            .then_some(())
            .ok_or_else(|| js::failure().cause)
    }

    fn call(&mut self, provider: usize, export: Export, arguments: &[u64]) -> Result<u32, Trap> {
        let [a, b, c] = padded(arguments);
        let outer = std::mem::replace(&mut self.data().provider, provider);
        let result = js::call_provider(provider as u32, export.0 as u32, a, b, c);
        self.data().provider = outer;
        if result < 0.0 { Err(trap(js::failure())) } else { Ok(result as u32) }
    }
}

fn padded<const N: usize>(given: &[u64]) -> [u64; N] {
    std::array::from_fn(|at| given.get(at).copied().unwrap_or(0))
}

/// Exports what translated code imports.
macro_rules! services {
    ($($name:ident: $service:ident,)*) => {$(
        #[unsafe(export_name = concat!("service:", stringify!($name)))]
        extern "C" fn $name(rip: u64, depth: u32) -> u64 {
            gex_machine::serve(&mut Engine::current(), Service::$service, rip, depth)
        }
    )*};
}

services! {
    resume: Resume,
    bail: Bail,
    step: Step,
    tick: Tick,
}

fn answer(import: Import, arguments: &[u64]) -> u64 {
    let mut engine = Engine::current();
    let provider = engine.data().provider;
    // SAFETY: neither this frame nor its caller's holds anything to drop.
    gex_machine::call_import(&mut engine, provider, import, padded(arguments))
        .unwrap_or_else(|_| unsafe { js::unwind() })
}

/// Exports what providers import.
macro_rules! imports {
    ($($name:literal => $import:ident($($word:ident),* $(; $flag:ident)?) $(-> $result:ty)?,)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("import:", $name))]
            extern "C" fn import($($word: u64),* $(, $flag: u32)?) $(-> $result)? {
                let _answer = answer(Import::$import, &[$($word),* $(, $flag.into())?]);
                $(_answer as $result)?
            }
        };
    )*};
}

imports! {
    "syscall" => Syscall(number, a, b, c, d, e, f) -> i64,
    "call_guest" => CallGuest(address, frame) -> u32,
    "make_callback" => MakeCallback(closure) -> i64,
    "free_callback" => FreeCallback(address),
    "guest_symbol" => GuestSymbol(name) -> i64,
    "spawn_thread" => SpawnThread(address, argument) -> i64,
    "stop_thread" => StopThread(tid, roots) -> u32,
    "resume_thread" => ResumeThread(tid),
    "interrupt_thread" => InterruptThread(tid),
    "tick" => Tick(ticks),
    "fatal" => Fatal(message),
    "compile" => Compile(module, size) -> i64,
    "link" => Link(first; wait) -> u32,
    "setting" => Setting(name) -> i64,
    "report" => Report(line),
}
