//! Compiles hot code with Cranelift, on a thread of its own.

use crate::Options;
use crate::cache::{Cache, Shelf};
use gex_machine::{Tier, TrapFrame};
use gex_x86::{Compiler, Image, ModuleId, Translation};
use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, RwLock, Weak};
use std::time::Duration;
use wasmtime::{Engine, Module};

/// Compiling a function costs about as much as interpreting it this many times.
const HOT: u32 = 400;

/// Code gets hot in bursts. Waiting for one to end puts callers in a module with their callees.
const GATHERING: Duration = Duration::from_millis(10);

/// Each module takes a few of the host's 65,530 mappings. Past this, new code stays interpreted.
const MAX_MODULES: usize = 16_000;

struct Compiled {
    module: Module,
    /// The guest address of each function.
    entries: Vec<u64>,
}

pub(crate) struct Cranelift {
    engine: Engine,
    cache: Cache,
    tier: Tier,
    exact_faults: bool,
    modules: RwLock<Vec<Compiled>>,
    /// Hashing a large image again for each of its modules would be slow.
    shelves: Mutex<HashMap<usize, Arc<Shelf>>>,
    requests: Sender<Arc<Image>>,
}

impl Cranelift {
    pub fn new(engine: Engine, cache: Cache, options: &Options) -> std::io::Result<Arc<Cranelift>> {
        let (requests, queue) = mpsc::channel();
        let Options { tier, exact_faults, .. } = *options;
        let (modules, shelves) = Default::default();
        let this =
            Arc::new(Cranelift { engine, cache, tier, exact_faults, modules, shelves, requests });
        let weak = Arc::downgrade(&this);
        std::thread::Builder::new().name("compiler".into()).spawn(|| work(weak, queue))?;
        Ok(this)
    }

    /// A module, and how many functions it puts in a thread's table.
    pub fn module(&self, id: ModuleId) -> (Module, u32) {
        let compiled = &self.modules.read().unwrap()[id.0 as usize];
        (compiled.module.clone(), compiled.entries.len() as u32)
    }

    /// The guest code behind a frame of a wasm backtrace, if it is translated code.
    pub fn frame(&self, frame: &wasmtime::FrameInfo) -> Option<TrapFrame> {
        let modules = self.modules.read().unwrap();
        let compiled = modules.iter().find(|known| Module::same(&known.module, frame.module()))?;
        let index = (frame.func_index() as usize).checked_sub(gex_x86::abi::Service::ALL.len())?;
        compiled.entries.get(index).copied().map(TrapFrame::Guest)
    }

    fn register(&self, image: &Image, module: Module, entries: &[u32]) -> Option<ModuleId> {
        let entries =
            entries.iter().map(|&entry| image.code().address + u64::from(entry)).collect();
        let mut modules = self.modules.write().unwrap();
        (modules.len() < MAX_MODULES).then(|| {
            modules.push(Compiled { module, entries });
            ModuleId(modules.len() as u32 - 1)
        })
    }

    fn compile(&self, image: &Image) {
        let shelf = self.shelves.lock().unwrap().get(&identity(image)).cloned();
        image.translate(|Translation { wasm, entries }| {
            let module = Module::from_binary(&self.engine, wasm).inspect_err(|error| {
                eprintln!("gex: a translation did not compile, and stays interpreted: {error:#}");
            });
            let module = module.ok()?;
            if let Some(shelf) = &shelf {
                shelf.add(&module, entries);
            }
            self.register(image, module, entries)
        });
    }
}

/// Tells live images apart. `load` sees every new one, and replaces what a dead one left.
fn identity(image: &Image) -> usize {
    std::ptr::from_ref(image).addr()
}

fn work(compiler: Weak<Cranelift>, queue: Receiver<Arc<Image>>) {
    while let Ok(first) = queue.recv() {
        std::thread::sleep(GATHERING);
        let Some(compiler) = compiler.upgrade() else { return };
        let images: Vec<_> = [first].into_iter().chain(queue.try_iter()).collect();
        images.iter().for_each(|image| compiler.compile(image));
    }
}

impl Compiler for Cranelift {
    fn threshold(&self) -> u32 {
        self.tier.threshold(HOT)
    }

    fn exact_faults(&self) -> bool {
        self.exact_faults
    }

    fn load(&self, image: &Image) {
        self.shelves.lock().unwrap().remove(&identity(image));
        if self.tier != Tier::Adaptive || !image.is_from_file() {
            return;
        }
        let code = image.code();
        let Some(shelf) = self.cache.shelf(&[code.settings().as_bytes(), code.bytes]) else {
            return;
        };
        for (module, entries) in shelf.modules() {
            if let Some(id) = self.register(image, module, &entries) {
                image.install(id, &entries);
            }
        }
        self.shelves.lock().unwrap().insert(identity(image), Arc::new(shelf));
    }

    fn request(&self, image: Arc<Image>) {
        match self.tier {
            Tier::Eager => self.compile(&image),
            _ => _ = self.requests.send(image),
        }
    }
}
