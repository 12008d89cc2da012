//! The page as the machine and the kernel see it.

use super::accessors::Accessors;
use super::compiler::Translator;
use super::extension::{Compilation, ExtensionCompiler};
use super::memory::Memory;
use super::{engine, js, outbox, tally, workers};
use crate::Notice;
use gex_kernel::{Clock, Errno, Host, NewTask, Parker, Stream, Terminal};
use gex_machine::{Machine, Parking, Platform, Thread};
use gex_x86::{Compiler, Interpreted};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub struct Page {
    pub translator: Arc<Translator>,
    /// Each provider's module, and the size of its table.
    pub providers: Vec<(Vec<u8>, u64)>,
    pub extensions: ExtensionCompiler,
}

impl Platform for Page {
    type Memory = Memory;
    type Compilation = Arc<Compilation>;

    fn new_memory(&self) -> Result<Memory, String> {
        Memory::new()
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        self.translator.clone()
    }

    fn compile_extension(&self, wasm: Vec<u8>) -> Arc<Compilation> {
        self.extensions.start(wasm)
    }

    fn is_compiled(compilation: &Arc<Compilation>) -> bool {
        compilation.is_done()
    }

    fn start_thread(machine: Arc<Machine<Self>>, task: NewTask) -> Result<(), String> {
        let memory = gex_machine::with_memory_of::<Self, _>(&task, |memory| memory.id);
        workers::spawn(&format!("guest {}", task.tid()), Some(memory), move || {
            if let Some(thread) = Thread::begin(machine, task) {
                engine::run(thread);
            }
        });
        Accessors::forget(memory);
        Ok(())
    }

    fn report(&self, message: &str) {
        outbox::send(Notice::Report { text: message.into() });
    }

    fn ran_x86(&self, ticks: u64, interpreted: Interpreted) {
        tally::ran(ticks, interpreted);
    }
}

pub struct PageHost {
    started: Duration,
    /// In nanoseconds. Two Workers' clocks can be a little apart, and time must not go back.
    latest: AtomicU64,
}

fn now() -> Duration {
    Duration::from_secs_f64(js::now() / 1e3)
}

impl PageHost {
    pub fn new() -> Self {
        Self { started: now(), latest: AtomicU64::new(0) }
    }
}

impl Host for PageHost {
    /// A page cannot read processor time, so all the time that has passed stands in for it.
    fn now(&self, clock: Clock) -> Duration {
        let seen = now().saturating_sub(self.started).as_nanos() as u64;
        let elapsed =
            Duration::from_nanos(self.latest.fetch_max(seen, Ordering::Relaxed).max(seen));
        if clock == Clock::Realtime { self.started + elapsed } else { elapsed }
    }

    fn fill_random(&self, buffer: &mut [u8]) {
        const MOST_AT_ONCE: usize = 65_536;
        buffer.chunks_mut(MOST_AT_ONCE).for_each(|part| js::fill_random(&js::buffer(part)));
    }

    fn new_parker(&self) -> Box<dyn Parker> {
        Box::<Parking>::default()
    }

    /// The shortest sleep is the only way for wasm to give up its processor.
    fn yield_now(&self) {
        std::thread::sleep(Duration::from_nanos(1));
    }

    fn standard_streams(&self) -> [Arc<dyn Stream>; 3] {
        std::array::from_fn(|_| Arc::new(Console) as _)
    }
}

/// Output goes to the page's log, and input is empty.
struct Console;

impl Stream for Console {
    fn read(&self, _: &mut [u8]) -> Result<usize, Errno> {
        Ok(0)
    }

    fn write(&self, bytes: &[u8]) -> Result<usize, Errno> {
        outbox::send_with(Notice::Log, bytes);
        Ok(bytes.len())
    }

    fn wait_readable(&self, _: Duration) -> bool {
        true
    }

    fn terminal(&self) -> Option<Terminal> {
        None
    }
}
