//! One run: the kernel's embedder.

use crate::space::Space;
use crate::{Platform, ProviderSettings, lock, report};
use gex_kernel::{Embedder, GuestMemory, NewTask, Registers, Task};
use gex_provider::Manifest;
use gex_x86::ImagePool;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, Weak};

/// Past this many different warnings, a guest is only making noise.
const MAX_WARNINGS: usize = 100;

const SYSCALL_LENGTH: u64 = 2;

pub struct Machine<P> {
    pub platform: P,
    pub(crate) providers: Arc<[Manifest]>,
    pub(crate) settings: ProviderSettings,
    images: Arc<ImagePool>,
    warnings: Mutex<BTreeSet<String>>,
    this: Weak<Self>,
}

impl<P: Platform> Machine<P> {
    /// A provider is known from here on by its index in `providers`.
    pub fn new(platform: P, providers: Vec<Manifest>, settings: ProviderSettings) -> Arc<Self> {
        Arc::new_cyclic(|this| Machine {
            images: ImagePool::new(platform.compiler()),
            platform,
            providers: providers.into(),
            settings,
            warnings: Mutex::default(),
            this: this.clone(),
        })
    }

    /// Reports something that the run survives, once.
    pub(crate) fn warn(&self, message: String) {
        let mut warnings = lock(&self.warnings);
        if warnings.len() < MAX_WARNINGS && !warnings.contains(&message) {
            self.platform.report(&message);
            warnings.insert(message);
        }
    }
}

impl<P: Platform> Embedder for Machine<P> {
    fn new_memory(&self) -> Result<Arc<dyn GuestMemory>, String> {
        let memory = self.platform.new_memory()?;
        Ok(Arc::new(Space::<P>::new(memory, self.images.clone(), self.providers.clone())))
    }

    fn start_thread(&self, task: NewTask) -> Result<(), String> {
        P::start_thread(self.this.upgrade().ok_or("the machine is gone")?, task)
    }

    fn unknown_syscall(
        &self,
        task: &Task,
        caller: Option<Registers>,
        number: u64,
        name: Option<&'static str>,
    ) {
        let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
        let place = caller.map_or("in a provider".into(), |caller| {
            let instruction = report::locate(task, caller.rip - SYSCALL_LENGTH);
            format!("at {instruction}{}", report::backtrace(task, caller.gpr[Registers::RSP]))
        });
        self.warn(format!("ENOSYS for unknown syscall {number}{name} {place}"));
    }

    fn trace(&self, line: &str) {
        self.platform.report(line);
    }
}
