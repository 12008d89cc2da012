//! What emitted code expects of the host that instantiates it.
//!
//! Every translated function, and each of [`Service`], has the type `(rip: i64, depth: i32) -> i64`.
//! It runs guest code from `rip` until the current guest function returns, and gives the address to
//! go on from. All registers are in the [`ThreadState`] on the way in and out. A caller that gets an
//! address other than the one after its call returns that in turn, so the wasm stack only ever
//! predicts the guest's. `depth` counts the calls that the wasm stack still has room for.
//!
//! A module imports, from [`MODULE`] and in this order: the services, the guest's memory, the
//! thread's own 32-bit memory with a `ThreadState` at address 0, the thread's function table, and
//! the index in that table at which to put its functions. [`Embedding::Page`] differs in two of these.

use crate::Cpu;
use std::mem::offset_of;
use wasm_encoder::MemoryType;

pub const MODULE: &str = "gex";

/// The size of a guest's address space, which is the most that Chromium allows.
pub const MEMORY_SIZE: u64 = 16 << 30;

pub(crate) const WASM_PAGE: u64 = 1 << 16;

/// How a module imports a guest's memory natively.
pub const MEMORY_TYPE: MemoryType = MemoryType {
    minimum: MEMORY_SIZE / WASM_PAGE,
    maximum: Some(MEMORY_SIZE / WASM_PAGE),
    memory64: true,
    shared: true,
    page_size_log2: None,
};

/// How it imports the guest's and the runtime's in the page, where they grow as they are needed.
pub const GROWING_MEMORY_TYPE: MemoryType = MemoryType { minimum: 0, ..MEMORY_TYPE };

/// No access has an offset much over this. Where as much address space is left unmapped after the
/// guest's, an engine need only check an access's operand.
pub const MAX_OFFSET: u64 = 1 << 30;

pub(crate) const DEPTH_MASK: u32 = 0xffff;

/// With this added to `depth`, a function goes on from its switch with that number, as if from an
/// indirect jump to the state's RIP. So a long-running interpreter can change tiers.
pub(crate) fn reentry(switch: usize) -> u32 {
    1 << 31 | (switch as u32) << DEPTH_MASK.count_ones()
}

/// What kind of host the code is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Embedding {
    /// The host's own pages carry the guest's protections, and the stack is large.
    #[default]
    Native,
    /// The host is itself wasm, and can hold a [`ThreadState`] only in its own memory. That memory,
    /// of the guest's type, is imported instead of the thread's, and the state's address comes last.
    Page,
}

impl Embedding {
    /// How many guest calls the wasm stack holds. A Worker has half a megabyte, and V8's baseline
    /// compiler gives every local a place in the frame.
    pub(crate) fn call_depth(self) -> u32 {
        match self {
            Embedding::Native => 4000,
            Embedding::Page => 200,
        }
    }

    /// What a nested dispatcher counts as. There is one for each function on the stack that is being
    /// called for the first time, and the page's depth already allows for very large frames.
    pub(crate) fn dispatcher_depth(self) -> u32 {
        match self {
            Embedding::Native => 8,
            Embedding::Page => 2,
        }
    }

    /// The size of a precompiled module. Natively it bounds the memory that compiling takes. In the
    /// page, each thread has to copy the whole of every module that it enters.
    pub(super) fn module_instructions(self) -> u32 {
        match self {
            Embedding::Native => 120_000,
            Embedding::Page => 4000,
        }
    }

    /// Where no page can be protected, this moves from each address to its offset. An address
    /// below it then wraps around, so that a NULL access still traps.
    pub(super) fn null_guard(self) -> u64 {
        match self {
            Embedding::Native => 0,
            Embedding::Page => 4096,
        }
    }
}

/// The ways in which emitted code calls the dispatcher; see [`crate::serve`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// Goes on with code that has no function in the table. Slot 0 of the table must hold it too.
    Resume,
    /// The same, but the first block must be interpreted.
    Bail,
    /// Runs one special instruction, and returns the next address.
    Step,
    /// Ends the time slice, and returns the address at which the next one starts.
    Tick,
}

impl Service {
    pub const ALL: [Service; 4] = [Service::Resume, Service::Bail, Service::Step, Service::Tick];

    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

const LOOKUP_ENTRIES: usize = 1 << 16;

/// An entry's offset in the lookup table is `(address << 4 ^ address) & LOOKUP_MASK`.
pub(crate) const LOOKUP_MASK: u64 = (LOOKUP_ENTRIES as u64 - 1) << 4;
pub(crate) const OUTDATED: usize = offset_of!(ThreadState, outdated);
pub(crate) const LOOKUP_ADDRESS: usize = offset_of!(ThreadState, lookup);
pub(crate) const LOOKUP_SLOT: usize = LOOKUP_ADDRESS + offset_of!(LookupEntry, slot);

#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
struct LookupEntry {
    address: u64,
    slot: u32,
}

/// The latest indirect jump that left its function.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Miss {
    pub entry: u64,
    pub jump: u64,
    pub target: u64,
}

/// The contents of a thread's own memory. All zeros, like every other bit pattern, is a valid value.
#[repr(C)]
pub struct ThreadState {
    pub cpu: Cpu,
    /// The entry of a function that has just found its code changed, or zero.
    pub(crate) outdated: u64,
    pub(crate) miss: Miss,
    /// A direct-mapped cache from guest addresses, tagged with a float mode, to slots of the function table.
    lookup: [LookupEntry; LOOKUP_ENTRIES],
}

impl ThreadState {
    fn index(address: u64) -> usize {
        ((address << 4 ^ address) & LOOKUP_MASK) as usize / size_of::<LookupEntry>()
    }

    pub(crate) fn slot(&self, address: u64) -> Option<u32> {
        let entry = self.lookup[Self::index(address)];
        (entry.address == address && entry.slot != 0).then_some(entry.slot)
    }

    /// Says whether the entry was empty.
    pub(crate) fn remember(&mut self, address: u64, slot: u32) -> bool {
        let entry = &mut self.lookup[Self::index(address)];
        std::mem::replace(entry, LookupEntry { address, slot }).slot == 0
    }

    pub(crate) fn forget(&mut self, address: u64) {
        self.remember(address, 0);
    }
}
