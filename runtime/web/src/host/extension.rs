//! The modules that providers make while they run.
//!
//! A Worker of their own has the browser check and keep each, so that a guest's Worker finds it in the
//! browser's cache. One that cannot wait for that does the same work itself, with the same result.

use super::{js, workers};
use gex_kernel::Parker;
use gex_machine::{Parking, lock};
use once_cell::sync::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

pub struct Compilation {
    pub wasm: Vec<u8>,
    is_done: AtomicBool,
}

impl Compilation {
    pub fn is_done(&self) -> bool {
        self.is_done.load(Relaxed)
    }
}

#[derive(Default)]
struct Queue {
    waiting: Mutex<Vec<Arc<Compilation>>>,
    idle: Parking,
}

/// Its Worker starts with the first module.
#[derive(Default)]
pub struct ExtensionCompiler(OnceCell<Arc<Queue>>);

impl ExtensionCompiler {
    pub fn start(&self, wasm: Vec<u8>) -> Arc<Compilation> {
        let queue = self.0.get_or_init(|| {
            let queue = Arc::<Queue>::default();
            let served = queue.clone();
            workers::spawn("extensions", None, move || work(&served));
            queue
        });
        let compilation = Arc::new(Compilation { wasm, is_done: false.into() });
        lock(&queue.waiting).push(compilation.clone());
        queue.idle.unpark();
        compilation
    }
}

fn work(queue: &Queue) {
    loop {
        queue.idle.park(None);
        let waiting = std::mem::take(&mut *lock(&queue.waiting));
        for compilation in waiting {
            // Whoever links an invalid module learns the reason for itself.
            js::compile(&js::bytes(&compilation.wasm));
            compilation.is_done.store(true, Relaxed);
        }
    }
}
