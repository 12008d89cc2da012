//! Compiles hot code with Cranelift, on a thread of its own.

use crate::Options;
use crate::cache::{Cache, Shelf, Shelved};
use crate::host::heap;
use gex_machine::{Tier, TrapFrame};
use gex_x86::{Compiler, Image, ModuleId, Outline, Translation};
use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, RwLock, Weak};
use std::time::Duration;
use wasmtime::{Engine, Module};

/// Compiling a function costs about as much as interpreting it this many times.
const HOT: u32 = 400;

/// Code gets hot in bursts. Waiting for one to end puts callers in a module with their callees.
const GATHERING: Duration = Duration::from_millis(10);

/// After this long without work, the memory that compiling took goes back to the host.
const LULL: Duration = Duration::from_secs(1);

/// Each module takes a few of the host's 65,530 mappings. Past this, new code stays interpreted.
const MAX_MODULES: usize = 16_000;

/// How long a run that has ended waits for code that the next one could use.
const FINISHING: Duration = Duration::from_secs(5);

enum Request {
    Translate(Arc<Image>),
    /// Dropping it says that all before it is done.
    Finish(Sender<()>),
}

struct Compiled {
    module: Module,
    /// The guest address of each function.
    entries: Vec<u64>,
    is_from_file: bool,
}

pub(crate) struct Cranelift {
    engine: Engine,
    cache: Option<Cache>,
    tier: Tier,
    exact_faults: bool,
    rehearse: bool,
    modules: RwLock<Vec<Compiled>>,
    /// Hashing a large image again for each of its modules would be slow.
    shelves: Mutex<HashMap<usize, Arc<Shelf>>>,
    /// The images of files, if they are to be precompiled.
    images: Option<Mutex<Vec<Arc<Image>>>>,
    requests: Sender<Request>,
}

impl Cranelift {
    pub fn new(
        engine: Engine,
        cache: Option<Cache>,
        options: &Options,
    ) -> std::io::Result<Arc<Cranelift>> {
        let (requests, queue) = mpsc::channel();
        let Options { tier, exact_faults, rehearse, .. } = *options;
        let (modules, shelves) = Default::default();
        let images = options.precompile.then(Mutex::default);
        let this = Arc::new(Cranelift {
            engine,
            cache,
            tier,
            exact_faults,
            rehearse,
            modules,
            shelves,
            images,
            requests,
        });
        let weak = Arc::downgrade(&this);
        std::thread::Builder::new().name("compiler".into()).spawn(|| work(weak, queue))?;
        Ok(this)
    }

    /// A module, and how many functions it puts in a thread's table.
    pub fn module(&self, id: ModuleId) -> (Module, u32) {
        let compiled = &self.modules.read().unwrap()[id.0 as usize];
        (compiled.module.clone(), compiled.entries.len() as u32)
    }

    /// Every module, with the guest address of each of its functions.
    pub fn modules(&self) -> Vec<(Module, Vec<u64>)> {
        let modules = self.modules.read().unwrap();
        modules.iter().map(|it| (it.module.clone(), it.entries.clone())).collect()
    }

    pub fn generated_functions(&self) -> Vec<u64> {
        let modules = self.modules.read().unwrap();
        modules.iter().filter(|it| !it.is_from_file).flat_map(|it| it.entries.clone()).collect()
    }

    /// The images to precompile, once nothing else is being compiled for them.
    pub fn take_images(&self) -> Vec<Arc<Image>> {
        _ = self.drain().recv();
        self.images.iter().flat_map(|it| std::mem::take(&mut *it.lock().unwrap())).collect()
    }

    /// The guest code behind a frame of a wasm backtrace, if it is translated code.
    pub fn frame(&self, frame: &wasmtime::FrameInfo) -> Option<TrapFrame> {
        let modules = self.modules.read().unwrap();
        let compiled = modules.iter().find(|known| Module::same(&known.module, frame.module()))?;
        let index = (frame.func_index() as usize).checked_sub(gex_x86::abi::Service::ALL.len())?;
        compiled.entries.get(index).copied().map(TrapFrame::Guest)
    }

    fn register(&self, image: &Image, module: Module, outlines: &[Outline]) -> Option<ModuleId> {
        let entries =
            outlines.iter().map(|it| image.code().address + u64::from(it.entry)).collect();
        let mut modules = self.modules.write().unwrap();
        (modules.len() < MAX_MODULES).then(|| {
            modules.push(Compiled { module, entries, is_from_file: image.is_from_file() });
            ModuleId(modules.len() as u32 - 1)
        })
    }

    fn compile(&self, image: &Image) {
        let shelf = self.shelves.lock().unwrap().get(&identity(image)).cloned();
        image.translate(|Translation { wasm, outlines }| {
            let module = Module::from_binary(&self.engine, wasm).inspect_err(|error| {
                eprintln!("gex: a translation did not compile, and stays interpreted: {error:#}");
            });
            let module = module.ok()?;
            if let Some(shelf) = &shelf {
                _ = shelf.add(&module, outlines);
            }
            self.register(image, module, outlines)
        });
    }

    /// Waits for what has been asked for to reach the cache.
    pub fn finish(&self) {
        if !self.shelves.lock().unwrap().is_empty() {
            _ = self.drain().recv_timeout(FINISHING);
        }
    }

    fn drain(&self) -> Receiver<()> {
        let (done, waiting) = mpsc::channel();
        _ = self.requests.send(Request::Finish(done));
        waiting
    }
}

/// Tells live images apart. `load` sees every new one, and replaces what a dead one left.
fn identity(image: &Image) -> usize {
    std::ptr::from_ref(image).addr()
}

fn work(compiler: Weak<Cranelift>, queue: Receiver<Request>) {
    let after_a_lull = |_| {
        heap::release_free_pages();
        queue.recv()
    };
    while let Ok(first) = queue.recv_timeout(LULL).or_else(after_a_lull) {
        if let Request::Translate(_) = first {
            std::thread::sleep(GATHERING);
        }
        let Some(compiler) = compiler.upgrade() else { return };
        for request in [first].into_iter().chain(queue.try_iter()).collect::<Vec<_>>() {
            match request {
                Request::Translate(image) => compiler.compile(&image),
                Request::Finish(done) => drop(done),
            }
        }
    }
}

impl Compiler for Cranelift {
    fn threshold(&self) -> u32 {
        self.tier.threshold(HOT)
    }

    fn exact_faults(&self) -> bool {
        self.exact_faults
    }

    fn is_rehearsing(&self) -> bool {
        self.rehearse
    }

    fn load(&self, image: &Arc<Image>) {
        self.shelves.lock().unwrap().remove(&identity(image));
        if self.tier != Tier::Adaptive || !image.is_from_file() {
            return;
        }
        self.images.iter().for_each(|images| images.lock().unwrap().push(image.clone()));
        let Some(cache) = self.cache.as_ref().filter(|_| !self.rehearse) else { return };
        let shelf = cache.shelf(&image.code().key());
        for Shelved { module, outlines, .. } in shelf.modules() {
            if let Some(id) = self.register(image, module, &outlines) {
                image.install(id, outlines);
            }
        }
        self.shelves.lock().unwrap().insert(identity(image), Arc::new(shelf));
    }

    fn request(&self, image: Arc<Image>) {
        if self.tier == Tier::Eager || self.rehearse {
            return self.compile(&image);
        }
        _ = self.requests.send(Request::Translate(image));
    }
}
