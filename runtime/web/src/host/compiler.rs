//! Translates hot code, in a Worker of its own.
//!
//! A blocked Worker cannot be sent a compiled module, so each makes its own from the same bytes.
//! V8 then finds them in its cache, and all share one copy of the machine code.

use super::{chunks, js, outbox, tally, workers};
use crate::{Content, Notice, Settings};
use gex_kernel::Parker;
use gex_machine::{Parking, Tier, lock};
use gex_x86::abi::Embedding;
use gex_x86::{Compiler, Image, ModuleId, Outline, Translation, Unit, named_for_page};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Lower than natively, since the browser's first compiler is twenty times as fast as Cranelift.
const HOT: u32 = 100;

/// Code gets hot in bursts. Waiting for one to end puts callers in a module with their callees.
const GATHERING: Duration = Duration::from_millis(10);

pub struct Translator {
    settings: Settings,
    units: BTreeMap<String, Content>,
    /// Each module, and how many functions it has.
    modules: Mutex<Vec<(Arc<[u8]>, u32)>>,
    requests: Mutex<Vec<Arc<Image>>>,
    /// Precompiled modules that the browser has not seen yet.
    unchecked: Mutex<Vec<Arc<[u8]>>>,
    idle: Parking,
}

impl Translator {
    pub fn new(settings: Settings, units: BTreeMap<String, Content>) -> Arc<Self> {
        let (modules, requests, unchecked, idle) = Default::default();
        let this = Arc::new(Self { settings, units, modules, requests, unchecked, idle });
        let worker = this.clone();
        workers::spawn("compiler", None, move || {
            loop {
                worker.idle.park(None);
                worker.check_units();
                std::thread::sleep(GATHERING);
                let images = std::mem::take(&mut *lock(&worker.requests));
                images.iter().for_each(|image| worker.compile(image));
            }
        });
        this
    }

    pub fn module(&self, id: ModuleId) -> (Arc<[u8]>, u32) {
        lock(&self.modules)[id.0 as usize].clone()
    }

    /// A guest that wants one sooner does the same work itself.
    fn check_units(&self) {
        let unchecked = std::mem::take(&mut *lock(&self.unchecked));
        unchecked.iter().for_each(|wasm| _ = is_valid(wasm));
    }

    fn compile(&self, image: &Image) {
        image.translate(|Translation { wasm, outlines }| {
            let entries = outlines.iter().map(|it| image.code().address + u64::from(it.entry));
            entries.for_each(tally::compiled);
            let wasm = named_for_page(image.code(), wasm, outlines);
            is_valid(&wasm).then(|| self.add(wasm.into(), outlines))
        });
    }

    fn add(&self, wasm: Arc<[u8]>, outlines: &[Outline]) -> ModuleId {
        let mut modules = lock(&self.modules);
        modules.push((wasm, outlines.len() as u32));
        ModuleId(modules.len() as u32 - 1)
    }
}

/// The calling Worker keeps a module that is.
fn is_valid(wasm: &[u8]) -> bool {
    let is_valid = js::compile(&js::bytes(wasm));
    if !is_valid {
        let cause = js::failure().cause;
        let text = format!("a translation did not compile, and stays interpreted: {cause}");
        outbox::send(Notice::Report { text });
    }
    is_valid
}

impl Compiler for Translator {
    fn threshold(&self) -> u32 {
        self.settings.tier.threshold(HOT)
    }

    fn exact_faults(&self) -> bool {
        self.settings.exact_faults
    }

    fn embedding(&self) -> Embedding {
        Embedding::Page
    }

    /// Units only save time, so those that cannot be fetched are done without.
    fn load(&self, image: &Arc<Image>) {
        if self.units.is_empty() || self.settings.tier != Tier::Adaptive || !image.is_from_file() {
            return;
        }
        let Some(content) = self.units.get(&image.code().key()) else { return };
        let Ok(bytes) = chunks::read_all(content) else { return };
        let (_key, units): (&str, Vec<Unit>) = postcard::from_bytes(&bytes).unwrap_or_default();
        for Unit { outlines, code } in units {
            let wasm = Arc::<[u8]>::from(named_for_page(image.code(), code, &outlines));
            lock(&self.unchecked).push(wasm.clone());
            image.install(self.add(wasm, &outlines), outlines);
        }
        self.idle.unpark();
    }

    fn request(&self, image: Arc<Image>) {
        if self.settings.tier == Tier::Eager {
            return self.compile(&image);
        }
        lock(&self.requests).push(image);
        self.idle.unpark();
    }
}
