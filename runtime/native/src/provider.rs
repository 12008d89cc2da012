//! A provider's module on wasmtime.

use crate::engine::{Data, Engine};
use crate::platform::Native;
use crate::{Options, Replacement};
use gex_machine::Placement;
use gex_provider::{Export, Import, Manifest, TABLE_BASE, TABLE_LIMIT, with_whole_memory};
use std::path::Path;
use std::rc::Rc;
use std::sync::Mutex;
use wasmtime::error::Context;
use wasmtime::{
    AsContextMut, Caller, Extern, ExternType, Func, Global, ImportType, Instance, Module, Ref,
    Result, StoreContextMut, Table, TableType, TypedFunc, Val, ValType, bail, ensure, format_err,
};

pub(crate) struct Provider {
    wasm: Vec<u8>,
    export_names: Vec<String>,
    table_size: u64,
    /// Compiled when a guest first needs it.
    module: Mutex<Option<Module>>,
}

/// Opens the providers in their folders, and then each module that replaces a library, once.
pub(crate) fn open_all(options: &Options) -> Result<Vec<(Provider, Manifest)>> {
    let own = options.providers.iter().map(|folder| Provider::open(&folder.join("provider.wasm")));
    let mut all = own.collect::<Result<Vec<_>>>()?;
    for Replacement { soname, module } in &options.replacements {
        let (provider, manifest) = Provider::open(module)?;
        ensure!(
            manifest.export("gex_start").is_some() && manifest.has_adapters(),
            "{} is not a provider; link it with gex-cc, with a GEX_GUEST_EXPORT for each function",
            module.display()
        );
        let index = all.iter().position(|(known, _)| known.wasm == provider.wasm);
        let index = index.unwrap_or_else(|| {
            all.push((provider, manifest));
            all.len() - 1
        });
        Manifest::assign(all.iter_mut().map(|(_, manifest)| manifest), index, soname);
    }
    Ok(all)
}

impl Provider {
    fn open(path: &Path) -> Result<(Provider, Manifest)> {
        let failed = || format!("cannot read the provider {}", path.display());
        let wasm = std::fs::read(path).with_context(failed)?;
        ensure!(wasm.starts_with(b"\0asm"), "the provider {} is not a wasm module", path.display());
        let manifest = Manifest::parse(&wasm).with_context(failed)?;
        let (export_names, table_size) = (manifest.export_names.clone(), manifest.table_size);
        Ok((Provider { wasm, export_names, table_size, module: Mutex::default() }, manifest))
    }

    pub fn compiled(&self) -> Option<Module> {
        self.module.lock().unwrap().clone()
    }

    fn module(&self, native: &Native) -> Result<Module> {
        let mut known = self.module.lock().unwrap();
        if let Some(module) = &*known {
            return Ok(module.clone());
        }
        let shelf = native.cache.as_ref().map(|it| it.shelf(&blake3::hash(&self.wasm).to_hex()));
        let module = match shelf.as_ref().and_then(|shelf| shelf.modules().pop()) {
            Some(shelved) => shelved.module,
            // With the engine's reservation, a module that asked for less could reach only 4 GiB.
            None => Module::from_binary(&native.engine, &with_whole_memory(&self.wasm)?)
                .inspect(|module| shelf.iter().for_each(|shelf| _ = shelf.add(module, &[])))?,
        };
        Ok(known.insert(module).clone())
    }
}

/// One thread's instance of a provider.
pub(crate) struct Resident {
    instance: Instance,
    exports: Vec<Option<Rc<Callable>>>,
    /// What it shares with its extensions.
    pub table: Option<Table>,
    pub stack_pointer: Option<Global>,
}

/// Adapters are called all the time, and are worth the typed path.
enum Callable {
    Adapter(TypedFunc<u64, u32>),
    Other(Func),
}

pub(crate) fn instantiate(
    store: &mut StoreContextMut<Data>,
    index: usize,
    placement: Placement,
) -> Result<()> {
    let machine = store.data().thread.machine().clone();
    let provider = &machine.platform.providers[index];
    let module = provider.module(&machine.platform)?;
    let imports =
        module.imports().map(|import| match (import.module(), import.name(), import.ty()) {
            ("gex", ..) => service(store, index, &import).map(Extern::from),
            ("env", "memory", _) => Ok(store.data().thread.memory().shared.clone().into()),
            ("env", "__indirect_function_table", ExternType::Table(wanted)) => {
                let (element, size) = (wanted.element().clone(), TABLE_BASE + provider.table_size);
                let ty = match wanted.is_64() {
                    true => TableType::new64(element, size, Some(TABLE_LIMIT)),
                    false => TableType::new(element, size as u32, None),
                };
                Ok(Table::new(&mut *store, ty, Ref::Func(None))?.into())
            }
            ("env", name, ExternType::Global(ty)) => {
                let value = match name {
                    "__stack_pointer" => placement.stack_top,
                    "__memory_base" => placement.memory_base,
                    "__table_base" | "__table_base32" => TABLE_BASE,
                    _ => return Err(unknown(&import)),
                };
                let narrow = matches!(ty.content(), ValType::I32);
                let value = if narrow { Val::I32(value as i32) } else { Val::I64(value as i64) };
                Ok(Global::new(&mut *store, ty, value)?.into())
            }
            _ => Err(unknown(&import)),
        });
    let imports = imports.collect::<Result<Vec<_>>>()?;
    let instance = Instance::new(&mut *store, &module, &imports)?;
    let exports = vec![None; provider.export_names.len()];
    let given = |name| Some(imports[module.imports().position(|it| it.name() == name)?].clone());
    let table = given("__indirect_function_table").and_then(Extern::into_table);
    let stack_pointer = given("__stack_pointer").and_then(Extern::into_global);
    store.data_mut().providers.insert(index, Resident { instance, exports, table, stack_pointer });
    Ok(())
}

fn unknown(import: &ImportType) -> wasmtime::Error {
    format_err!("it imports {}.{}, which gex does not offer", import.module(), import.name())
}

fn service(
    store: &mut StoreContextMut<Data>,
    provider: usize,
    import: &ImportType,
) -> Result<Func> {
    macro_rules! wrap {
        ($import:ident($($word:ident),* $(; $flag:ident)?) -> $result:ty = $convert:expr) => {
            Func::wrap(store, move |mut caller: Caller<Data>, $($word: u64),* $(, $flag: u32)?| -> Result<$result> {
                let given = [$($word),* $(, $flag.into())?];
                let arguments = std::array::from_fn(|at| given.get(at).copied().unwrap_or(0));
                let engine = &mut Engine(caller.as_context_mut());
                match gex_machine::call_import(engine, provider, Import::$import, arguments) {
                    Ok(result) => Ok($convert(result)),
                    Err(_) => bail!("the thread has ended"),
                }
            })
        };
    }
    let (narrow, nothing) = (|result: u64| result as u32, |_| ());
    Ok(match import.name() {
        "syscall" => wrap!(Syscall(number, a, b, c, d, e, f) -> u64 = u64::from),
        "call_guest" => wrap!(CallGuest(address, frame) -> u32 = narrow),
        "make_callback" => wrap!(MakeCallback(closure) -> u64 = u64::from),
        "free_callback" => wrap!(FreeCallback(address) -> () = nothing),
        "guest_symbol" => wrap!(GuestSymbol(name) -> u64 = u64::from),
        "spawn_thread" => wrap!(SpawnThread(address, argument) -> u64 = u64::from),
        "stop_thread" => wrap!(StopThread(tid, roots) -> u32 = narrow),
        "resume_thread" => wrap!(ResumeThread(tid) -> () = nothing),
        "interrupt_thread" => wrap!(InterruptThread(tid) -> () = nothing),
        "tick" => wrap!(Tick(ticks) -> () = nothing),
        "fatal" => wrap!(Fatal(message) -> () = nothing),
        "compile" => wrap!(Compile(module, size) -> u64 = u64::from),
        "link" => wrap!(Link(first; wait) -> u32 = narrow),
        "setting" => wrap!(Setting(name) -> u64 = u64::from),
        "report" => wrap!(Report(line) -> () = nothing),
        _ => return Err(unknown(import)),
    })
}

pub(crate) fn call(
    store: &mut StoreContextMut<Data>,
    provider: usize,
    export: Export,
    arguments: &[u64],
) -> Result<u32> {
    match (&*callable(store, provider, export)?, arguments) {
        (Callable::Adapter(adapter), &[frame]) => adapter.call(store, frame),
        (Callable::Adapter(_), _) => bail!("a provider's export has the wrong type"),
        (Callable::Other(function), _) => {
            let arguments: Vec<Val> = arguments.iter().map(|&word| Val::I64(word as i64)).collect();
            let mut results = vec![Val::I32(0); function.ty(&*store).results().len()];
            function.call(store, &arguments, &mut results)?;
            Ok(results.first().and_then(Val::i32).unwrap_or(0) as u32)
        }
    }
}

fn callable(
    store: &mut StoreContextMut<Data>,
    provider: usize,
    export: Export,
) -> Result<Rc<Callable>> {
    let resident = &store.data().providers[&provider];
    if let Some(known) = &resident.exports[export.0] {
        return Ok(known.clone());
    }
    let (instance, machine) = (resident.instance, store.data().thread.machine().clone());
    let name = &machine.platform.providers[provider].export_names[export.0];
    let function = instance.get_func(&mut *store, name).context("a provider lost an export")?;
    let callable =
        Rc::new(function.typed(&*store).map_or(Callable::Other(function), Callable::Adapter));
    if let Some(resident) = store.data_mut().providers.get_mut(&provider) {
        resident.exports[export.0] = Some(callable.clone());
    }
    Ok(callable)
}
