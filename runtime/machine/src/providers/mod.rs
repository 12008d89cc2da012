//! Providers at run time: calls into them, their calls back out, and what a collector needs.

mod entry;
mod extensions;
mod gate;
mod imports;
mod settings;
mod trace;

pub(crate) use entry::{arrive, report_stats, run_main, take_leave};
pub(crate) use extensions::Extensions;
pub use imports::call_import;
pub use settings::{AheadOfTime, ProviderSettings};

use crate::lock;
use crate::thread::{Guest, Stop};
use crate::{Engine, report};
use gate::Gate;
use gex_kernel::{Ended, Task, WaitQueue};
use gex_provider::Callbacks;
use gex_x86::{Cpu, Gpr, Memory, Width};
use once_cell::sync::OnceCell;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex};

const MAX_STRING: u64 = 1 << 16;

/// How far a provider has got in one process.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Absent,
    Starting,
    Ready { memory_base: u64 },
}

/// The providers of one address space, and the threads that have been in them.
pub(crate) struct Residents {
    stages: Mutex<Vec<Stage>>,
    started: WaitQueue,
    callbacks: OnceCell<Callbacks>,
    gates: Mutex<FxHashMap<i32, Arc<Gate>>>,
    /// The providers that have yet to report their statistics, each with the pid that started it.
    /// A child of `vfork` shares the space, and its end is not theirs.
    owing_stats: Mutex<Vec<(usize, i32)>>,
}

impl Residents {
    pub fn new(providers: usize) -> Residents {
        Residents {
            stages: Mutex::new(vec![Stage::Absent; providers]),
            started: WaitQueue::default(),
            callbacks: OnceCell::new(),
            gates: Mutex::default(),
            owing_stats: Mutex::default(),
        }
    }
}

/// One thread's dealings with providers.
#[derive(Default)]
pub(crate) struct Visitor {
    /// The providers that it has entered, each with the C stack that it has there.
    stacks: Vec<(usize, Range<u64>)>,
    gate: Option<Arc<Gate>>,
    /// The extensions that it has linked, by provider and first slot.
    linked: FxHashSet<(usize, u64)>,
}

impl Visitor {
    pub fn enter_x86(&self, task: &Task) -> Result<(), Ended> {
        self.gate.as_ref().map_or(Ok(()), |gate| gate.enter(task))
    }

    pub fn leave_x86(&self, cpu: &Cpu) {
        if let Some(gate) = &self.gate {
            gate.leave(cpu);
        }
    }

    /// Gives back what the thread holds, when it has run its last wasm.
    pub fn leave(&mut self, task: &Task, residents: &Residents) {
        if let Some(gate) = self.gate.take() {
            lock(&residents.gates).remove(&task.tid());
            gate.close();
        }
        for (_, stack) in self.stacks.drain(..) {
            _ = task.unmap(stack.start, stack.end - stack.start);
        }
    }
}

/// Ends the run with a message, and the guest's way there.
fn fail(guest: &mut Guest<impl Engine>, message: impl std::fmt::Display) -> Stop {
    let (thread, cpu) = guest.parts();
    thread.abort(format!("{message}{}", report::backtrace(&thread.task, cpu[Gpr::Rsp])));
    Stop::Exit
}

fn read_string(memory: &impl Memory, address: u64) -> String {
    let bytes =
        (0..MAX_STRING).map_while(|at| memory.load(address.wrapping_add(at), Width::W8).ok());
    let bytes: Vec<u8> = bytes.map(|byte| byte as u8).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into()
}
