//! One guest thread's wasmtime store.

use crate::extension::{self, Compilation};
use crate::platform::Native;
use crate::profile::sampler::{self, Activity};
use crate::{faults, provider};
use gex_machine::{Outcome, Placement, Thread, Trap, TrapFrame};
use gex_provider::Export;
use gex_x86::abi::{Service, ThreadState};
use gex_x86::{Function, ModuleId};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::ptr::NonNull;
use std::rc::Rc;
use wasmtime::{
    AsContextMut, Caller, Extern, Func, Global, GlobalType, Instance, MemoryType, Mutability, Ref,
    RefType, Store, StoreContextMut, StoreLimits, StoreLimitsBuilder, Table, TableType, TypedFunc,
    ValType, WasmBacktrace,
};

const WASM_PAGE_SIZE: usize = 1 << 16;

type Translated = TypedFunc<(u64, u32), u64>;

/// What the store carries.
pub(crate) struct Data {
    pub thread: Thread<Native>,
    pub providers: FxHashMap<usize, provider::Resident>,
    linkage: Option<Linkage>,
    limits: StoreLimits,
}

/// What every translated module is instantiated with.
struct Linkage {
    state: NonNull<ThreadState>,
    table: Table,
    imports: Vec<Extern>,
    first_slots: FxHashMap<ModuleId, u32>,
    /// The table's functions, once the dispatcher has called them.
    entered: Vec<Option<Rc<Translated>>>,
}

/// Runs a guest thread to its end.
pub(crate) fn run(mut thread: Thread<Native>) {
    loop {
        sampler::attend(Activity::Kernel);
        let engine = thread.machine().platform.engine.clone();
        let limits = StoreLimitsBuilder::new().instances(usize::MAX).build();
        let data = Data { thread, providers: FxHashMap::default(), linkage: None, limits };
        let mut store = Store::new(&engine, data);
        store.limiter(|data| &mut data.limits);
        match link(&mut store) {
            Ok(linkage) => store.data_mut().linkage = Some(linkage),
            Err(error) => {
                return store.data().thread.abort(format!("cannot start a thread: {error:#}"));
            }
        }
        let mut engine = Engine(store.as_context_mut());
        let (space, state) = (engine.0.data().thread.memory().id, engine.linkage().state);
        #[expect(unsafe_code)]
        // SAFETY: the store owns the state, and outlives the call.
        let outcome = unsafe { sampler::as_guest(space, state, || gex_machine::run(&mut engine)) };
        if outcome == Outcome::Exited {
            return;
        }
        thread = store.into_data().thread;
    }
}

fn link(store: &mut Store<Data>) -> wasmtime::Result<Linkage> {
    let services = Service::ALL.map(|service| {
        Func::wrap(&mut *store, move |mut caller: Caller<Data>, rip: u64, depth: u32| {
            gex_machine::serve(&mut Engine(caller.as_context_mut()), service, rip, depth)
        })
    });
    let pages = size_of::<ThreadState>().div_ceil(WASM_PAGE_SIZE) as u32;
    let state = wasmtime::Memory::new(&mut *store, MemoryType::new(pages, Some(pages)))?;
    let resume = services[Service::Resume as usize];
    let ty = TableType::new(RefType::new(true, resume.ty(&*store).into()), 1, None);
    let table = Table::new(&mut *store, ty, resume.into())?;

    let mut imports = services.map(Extern::from).to_vec();
    imports.extend([
        store.data().thread.memory().shared.clone().into(),
        state.into(),
        table.into(),
    ]);
    let state = NonNull::new(state.data_ptr(store).cast()).expect("a memory has an address");
    Ok(Linkage { state, table, imports, first_slots: FxHashMap::default(), entered: Vec::new() })
}

/// The store, from wherever in the thread's stack it is being used.
pub(crate) struct Engine<'a>(pub StoreContextMut<'a, Data>);

impl Engine<'_> {
    fn linkage(&mut self) -> &mut Linkage {
        self.0.data_mut().linkage.as_mut().expect("linked before anything runs")
    }

    fn instantiate_translation(&mut self, id: ModuleId) -> wasmtime::Result<u32> {
        let (module, functions) = self.0.data().thread.machine().platform.compiler.module(id);
        let (table, mut imports) = (self.linkage().table, self.linkage().imports.clone());
        let first = table.grow(&mut self.0, functions.into(), Ref::Func(None))? as u32;
        let ty = GlobalType::new(ValType::I32, Mutability::Const);
        imports.push(Global::new(&mut self.0, ty, (first as i32).into())?.into());
        Instance::new(&mut self.0, &module, &imports)?;
        self.linkage().entered.resize((first + functions) as usize, None);
        self.linkage().first_slots.insert(id, first);
        Ok(first)
    }

    fn translated(&mut self, slot: u32) -> Rc<Translated> {
        if let Some(known) = &self.linkage().entered[slot as usize] {
            return known.clone();
        }
        let table = self.linkage().table;
        let element = table.get(&mut self.0, slot.into());
        let typed = element.and_then(|element| element.as_func()??.typed(&self.0).ok());
        let function = Rc::new(typed.expect("a slot holds a translated function"));
        self.linkage().entered[slot as usize].insert(function).clone()
    }

    fn trap(&self, error: wasmtime::Error) -> Trap {
        let thread = &self.0.data().thread;
        let address = faults::take_address().and_then(|host| thread.memory().guest_address(host));
        let cause = match address {
            Some(address) => format!("bad access to {address:#x}"),
            None => error.root_cause().to_string(),
        };
        let frames = error.downcast_ref::<WasmBacktrace>().map_or(&[][..], WasmBacktrace::frames);
        let frames = frames.iter().map(|frame| {
            let in_provider = || TrapFrame::Provider(frame.func_name().unwrap_or("code").into());
            thread.machine().platform.compiler.frame(frame).unwrap_or_else(in_provider)
        });
        let is_bad_access = error.downcast_ref() == Some(&wasmtime::Trap::MemoryOutOfBounds);
        Trap { cause, is_bad_access, frames: frames.collect() }
    }
}

impl gex_machine::Engine for Engine<'_> {
    type Platform = Native;

    #[inline]
    fn parts(&mut self) -> (&mut Thread<Native>, &mut ThreadState) {
        let mut state = self.linkage().state;
        #[expect(unsafe_code)]
        // SAFETY: the memory is page-aligned, large enough, fixed, and the store's alone, and any
        // bytes are a valid state. No wasm can run while the store is borrowed through `self`.
        (&mut self.0.data_mut().thread, unsafe { state.as_mut() })
    }

    fn slot(&mut self, function: Function) -> Option<u32> {
        let known = self.linkage().first_slots.get(&function.module).copied();
        Some(known.or_else(|| self.instantiate_translation(function.module).ok())? + function.index)
    }

    fn enter(&mut self, slot: u32, rip: u64, depth: u32) -> Result<u64, Trap> {
        self.translated(slot).call(&mut self.0, (rip, depth)).map_err(|error| self.trap(error))
    }

    fn instantiate(&mut self, provider: usize, placement: Placement) -> Result<(), Trap> {
        provider::instantiate(&mut self.0, provider, placement).map_err(|error| Trap {
            cause: format!("{error:#}"),
            is_bad_access: false,
            frames: Vec::new(),
        })
    }

    fn link_extension(
        &mut self,
        provider: usize,
        compilation: &Compilation,
        slots: Range<u64>,
    ) -> Result<(), String> {
        extension::link(&mut self.0, provider, compilation, slots).map_err(|it| format!("{it:#}"))
    }

    fn call(&mut self, provider: usize, export: Export, arguments: &[u64]) -> Result<u32, Trap> {
        provider::call(&mut self.0, provider, export, arguments).map_err(|error| self.trap(error))
    }
}
