//! Lets a provider's collector keep a thread out of x86 code and see its registers.
//!
//! A thread leaves x86 code at every event, and so at least once a time slice. Its registers are then
//! all in memory, whichever tier it was in.

use crate::lock;
use gex_kernel::{Ended, Task, WaitQueue};
use gex_x86::{Cpu, Gpr};
use std::sync::Mutex;

const RED_ZONE: u64 = 128;

pub(super) struct Gate {
    state: Mutex<State>,
    changed: WaitQueue,
    /// The thread's first stack pointer, and its thread pointer.
    origins: [u64; 2],
}

struct State {
    in_x86: bool,
    closed: bool,
    stops: u32,
    gprs: [u64; 16],
    xmm: [u128; 16],
}

impl Gate {
    pub fn new(cpu: &Cpu, first_stack_pointer: u64) -> Gate {
        let state =
            State { in_x86: false, closed: false, stops: 0, gprs: cpu.gprs(), xmm: cpu.xmm };
        let origins = [first_stack_pointer, cpu.segment_bases().0];
        Gate { state: Mutex::new(state), changed: WaitQueue::default(), origins }
    }

    pub fn enter(&self, task: &Task) -> Result<(), Ended> {
        let try_enter = || {
            let mut state = lock(&self.state);
            state.in_x86 = state.stops == 0;
            state.in_x86
        };
        if try_enter() { Ok(()) } else { task.wait_until(&self.changed, try_enter) }
    }

    pub fn leave(&self, cpu: &Cpu) {
        self.update(|state| (state.in_x86, state.gprs, state.xmm) = (false, cpu.gprs(), cpu.xmm));
    }

    /// The thread is gone.
    pub fn close(&self) {
        self.update(|state| (state.in_x86, state.closed) = (false, true));
    }

    /// Waits until the thread is out of x86 code, and keeps it so.
    pub fn stop(&self, caller: &Task) -> Result<(), Ended> {
        lock(&self.state).stops += 1;
        caller.wait_until(&self.changed, || !lock(&self.state).in_x86)
    }

    pub fn resume(&self) {
        self.update(|state| state.stops = state.stops.saturating_sub(1));
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.state);
        let watched = state.stops > 0;
        change(&mut state);
        drop(state);
        if watched {
            self.changed.wake_all();
        }
    }

    /// A `struct gex_roots` for the stopped thread, unless it has ended.
    pub fn roots(&self, caller: &Task) -> Option<Vec<u8>> {
        let State { closed: false, gprs, xmm, .. } = *lock(&self.state) else { return None };
        let pointer = gprs[Gpr::Rsp as usize];
        let stack = caller.mapping_at(pointer).map_or(pointer..pointer, |mapping| mapping.range);
        // The mapping may have merged with a neighbour. A thread's own part of it ends at its first
        // frame, or at its thread-local variables if those are there too.
        let origins =
            self.origins.into_iter().filter(|origin| (pointer..=stack.end).contains(origin));
        let bounds =
            [pointer.saturating_sub(RED_ZONE).max(stack.start), origins.max().unwrap_or(stack.end)];
        let words = bounds.into_iter().chain(gprs).flat_map(u64::to_le_bytes);
        Some(words.chain(xmm.into_iter().flat_map(u128::to_le_bytes)).collect())
    }
}
