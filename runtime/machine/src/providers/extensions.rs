//! The imports `compile` and `link`, through which a provider adds code to itself.

use crate::thread::Guest;
use crate::{Engine, Platform, lock};
use gex_kernel::Errno;
use gex_provider::{Manifest, TABLE_BASE, TABLE_LIMIT, extension_slots};
use gex_x86::Memory;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const MAX_MODULE_SIZE: u64 = 16 << 20;
/// Every module is kept for as long as its process, since a new thread may link it.
const MAX_TOTAL_SIZE: u64 = 256 << 20;
/// Natively each takes a few of the host's 65,530 mappings.
const MAX_MODULES: usize = 16_000;

/// One provider's extensions in one process.
pub(crate) struct Extensions<P: Platform>(Mutex<Registry<P>>);

struct Registry<P: Platform> {
    /// In order of their slots.
    modules: Vec<Arc<Extension<P>>>,
    next_slot: u64,
    total_size: u64,
}

struct Extension<P: Platform> {
    slots: Range<u64>,
    compilation: P::Compilation,
    is_reported: AtomicBool,
}

impl<P: Platform> Extensions<P> {
    pub fn new(provider: &Manifest) -> Self {
        let next_slot = TABLE_BASE + provider.table_size;
        Self(Mutex::new(Registry { modules: Vec::new(), next_slot, total_size: 0 }))
    }

    fn starting_at(&self, first: u64) -> Option<Arc<Extension<P>>> {
        let modules = &lock(&self.0).modules;
        let index = modules.binary_search_by_key(&first, |it| it.slots.start).ok()?;
        Some(modules[index].clone())
    }
}

/// Returns the first of the slots that the module's exports will have.
pub(super) fn compile(
    guest: &mut Guest<impl Engine>,
    provider: usize,
    address: u64,
    size: u64,
) -> Result<u64, Errno> {
    let thread = guest.thread();
    if size > MAX_MODULE_SIZE {
        return Err(Errno::ENOSPC);
    }
    let mut wasm = vec![0; size as usize];
    thread.memory().read(address, &mut wasm).map_err(|_| Errno::EFAULT)?;
    let count = extension_slots(&wasm).ok_or(Errno::EINVAL)?;

    let registry = &mut *lock(&thread.space.extensions[provider].0);
    let slots = registry.next_slot..registry.next_slot + count;
    let total_size = registry.total_size + size;
    if slots.end > TABLE_LIMIT
        || total_size > MAX_TOTAL_SIZE
        || registry.modules.len() == MAX_MODULES
    {
        return Err(Errno::ENOSPC);
    }
    (registry.next_slot, registry.total_size) = (slots.end, total_size);
    let (first, compilation) = (slots.start, thread.machine.platform.compile_extension(wasm));
    registry.modules.push(Arc::new(Extension { slots, compilation, is_reported: false.into() }));
    Ok(first)
}

pub(super) fn link<E: Engine>(
    guest: &mut Guest<E>,
    provider: usize,
    first: u64,
    wait: bool,
) -> Result<(), Errno> {
    let thread = guest.thread();
    if thread.visitor.linked.contains(&(provider, first)) {
        return Ok(());
    }
    let extension = thread.space.extensions[provider].starting_at(first).ok_or(Errno::EINVAL)?;
    // A seeded guest must not learn how long the host has taken. It waits with the baton in hand.
    if !(wait || thread.task.is_seeded() || E::Platform::is_compiled(&extension.compilation)) {
        return Err(Errno::EAGAIN);
    }
    let linked = guest.0.link_extension(provider, &extension.compilation, extension.slots.clone());
    let thread = guest.thread();
    if let Err(reason) = linked {
        if !extension.is_reported.swap(true, Relaxed) {
            let message = format!("a provider's module for slot {first} is invalid: {reason}");
            thread.machine.platform.report(&message);
        }
        return Err(Errno::EINVAL);
    }
    thread.visitor.linked.insert((provider, first));
    Ok(())
}
