//! Lets a provider's collector keep a thread out of x86 code and see its registers.
//!
//! A thread leaves x86 code at every event, and so at least once a time slice. Its registers are then
//! all in memory, whichever tier it was in.

use gex_kernel::{Ended, Task, WaitQueue};
use gex_provider::Frame;
use gex_x86::{Cpu, Gpr};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// What is in use below the stack pointer: the red zone, or the aligned frame of a call.
const BELOW_STACK_POINTER: u64 = Frame::SIZE + 16;

const IN_X86: u64 = 1;
const CLOSED: u64 = 2;
/// The rest of the state counts those who keep the thread out.
const ONE_STOP: u64 = 4;

/// Each call to or from a provider passes it twice, so it has no lock.
pub(super) struct Gate {
    state: AtomicU64,
    changed: WaitQueue,
    /// The registers as the thread last left x86 code. They stand still while it is kept out.
    gprs: [AtomicU64; 16],
    xmm: [[AtomicU64; 2]; 16],
    /// The thread's first stack pointer, and its thread pointer.
    origins: [u64; 2],
}

impl Gate {
    pub fn new(cpu: &Cpu, first_stack_pointer: u64) -> Gate {
        let origins = [first_stack_pointer, cpu.segment_bases().0];
        let (state, changed, gprs, xmm) = Default::default();
        let gate = Gate { state, changed, gprs, xmm, origins };
        gate.leave(cpu);
        gate
    }

    #[inline]
    pub fn enter(&self, task: &Task) -> Result<(), Ended> {
        let unless_stopped = |state| (state < ONE_STOP).then_some(state | IN_X86);
        let try_enter = || self.state.fetch_update(SeqCst, SeqCst, unless_stopped).is_ok();
        if try_enter() { Ok(()) } else { task.wait_until(&self.changed, try_enter) }
    }

    pub fn leave(&self, cpu: &Cpu) {
        self.gprs.iter().zip(cpu.gprs()).for_each(|(saved, value)| saved.store(value, Relaxed));
        for ([low, high], &value) in self.xmm.iter().zip(&cpu.xmm) {
            low.store(value as u64, Relaxed);
            high.store((value >> 64) as u64, Relaxed);
        }
        self.update(|state| state & !IN_X86);
    }

    /// The thread is gone.
    pub fn close(&self) {
        self.update(|state| state & !IN_X86 | CLOSED);
    }

    /// Waits until the thread is out of x86 code, and keeps it so.
    pub fn stop(&self, caller: &Task) -> Result<(), Ended> {
        self.state.fetch_add(ONE_STOP, SeqCst);
        caller.wait_until(&self.changed, || self.state.load(SeqCst) & IN_X86 == 0)
    }

    pub fn resume(&self) {
        self.update(|state| state.checked_sub(ONE_STOP).unwrap_or(state));
    }

    fn update(&self, change: impl Fn(u64) -> u64) {
        let before = self.state.fetch_update(SeqCst, SeqCst, |state| Some(change(state)));
        if before.is_ok_and(|state| state >= ONE_STOP) {
            self.changed.wake_all();
        }
    }

    /// A `struct gex_roots` for the stopped thread, unless it has ended.
    pub fn roots(&self, caller: &Task) -> Option<Vec<u8>> {
        if self.state.load(SeqCst) & CLOSED != 0 {
            return None;
        }
        let pointer = self.gprs[Gpr::Rsp as usize].load(Relaxed);
        let stack = caller.mapping_at(pointer).map_or(pointer..pointer, |mapping| mapping.range);
        // The mapping may have merged with a neighbour. A thread's own part of it ends at its first
        // frame, or at its thread-local variables if those are there too.
        let origins =
            self.origins.into_iter().filter(|origin| (pointer..=stack.end).contains(origin));
        let low = pointer.saturating_sub(BELOW_STACK_POINTER).max(stack.start);
        let bounds = [low, origins.max().unwrap_or(stack.end)];
        let registers = self.gprs.iter().chain(self.xmm.as_flattened());
        let words = bounds.into_iter().chain(registers.map(|word| word.load(Relaxed)));
        Some(words.flat_map(u64::to_le_bytes).collect())
    }
}
