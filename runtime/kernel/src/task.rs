//! A guest thread, as the host thread that runs it sees it.

use core::time::Duration;
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::errno::Result;
use crate::kernel::System;
use crate::memory::{Address, AddressSpace, Placement, Ptr, Request};
use crate::process::{Process, Thread};
use crate::signal::{AlternateStack, SignalSet};
use crate::{
    Cpu, Diversion, Errno, Exit, Fault, GuestMemory, Kernel, MappingInfo, Protection, Registers,
    Signal, WaitQueue, futex, syscall,
};

/// The thread is over: unwind and drop the [`Task`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ended;

impl From<Ended> for Diversion {
    fn from(_: Ended) -> Self {
        Self::Exit
    }
}

/// A guest thread that has yet to run.
pub struct NewTask {
    task: Task,
    registers: Registers,
}

impl NewTask {
    pub(crate) fn new(task: Task, registers: Registers) -> Self {
        Self { task, registers }
    }

    pub fn tid(&self) -> i32 {
        self.task.tid()
    }

    pub fn memory(&self) -> Arc<dyn GuestMemory> {
        self.task.memory()
    }

    /// Waits for the thread's first turn. Returns nothing if its process has ended by then.
    pub fn begin(self) -> Option<(Task, Registers)> {
        let Self { task, registers } = self;
        task.begun.set(true);
        task.slice.set(task.system().scheduler.await_turn(&task.thread));
        task.check_alive().ok().map(|()| (task, registers))
    }
}

/// A running guest thread. Dropping it ends the thread and lets the next one run.
pub struct Task {
    pub(crate) kernel: Kernel,
    pub(crate) process: Arc<Process>,
    pub(crate) thread: Arc<Thread>,
    pub(crate) space: RefCell<Arc<AddressSpace>>,
    /// Ticks left before the next [`preempt`](Self::preempt).
    pub(crate) slice: Cell<u64>,
    pub(crate) ticks: Cell<u64>,
    /// Set while there are no registers to enter a signal handler with.
    pub(crate) handlers_deferred: Cell<bool>,
    /// Set during a syscall that [`Self::interrupt_thread`] can cut short.
    pub(crate) interruptible: Cell<bool>,
    pub(crate) alternate_stack: Cell<AlternateStack>,
    /// The mask to go back to after a wait under a temporary one.
    pub(crate) saved_mask: Cell<Option<SignalSet>>,
    pub(crate) fatal_signal: Cell<Option<Signal>>,
    pub(crate) exit_code: Cell<u8>,
    pub(crate) clear_on_exit: Cell<Ptr<u32>>,
    pub(crate) robust_list: Cell<Address>,
    begun: Cell<bool>,
}

impl Task {
    pub(crate) fn new(
        kernel: Kernel,
        process: Arc<Process>,
        thread: Arc<Thread>,
        space: Arc<AddressSpace>,
    ) -> Self {
        Self {
            kernel,
            process,
            thread,
            space: RefCell::new(space),
            slice: Cell::new(0),
            ticks: Cell::new(0),
            handlers_deferred: Cell::new(false),
            interruptible: Cell::new(false),
            alternate_stack: Cell::default(),
            saved_mask: Cell::new(None),
            fatal_signal: Cell::new(None),
            exit_code: Cell::new(0),
            clear_on_exit: Cell::default(),
            robust_list: Cell::default(),
            begun: Cell::new(false),
        }
    }

    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    pub fn pid(&self) -> i32 {
        self.process.pid
    }

    pub fn tid(&self) -> i32 {
        self.thread.tid
    }

    pub fn name(&self) -> String {
        self.thread.display_name()
    }

    /// The embedder's memory for this thread's address space. It can be downcast through `Any`.
    pub fn memory(&self) -> Arc<dyn GuestMemory> {
        self.space.borrow().memory.clone()
    }

    /// Where `argc` lay when the program started.
    pub fn initial_stack_pointer(&self) -> u64 {
        self.process.image.lock().stack_pointer.0
    }

    /// Whether the run must be a function of its seed.
    pub fn is_seeded(&self) -> bool {
        self.system().is_seeded()
    }

    /// How many ticks the thread may run before it calls [`preempt`](Self::preempt). At least one.
    /// Any call that can wait changes it.
    pub fn budget(&self) -> u64 {
        self.slice.get().max(1)
    }

    /// Accounts for ticks that the thread has run. It never switches threads.
    pub fn charge(&self, ticks: u64) {
        self.slice.set(self.slice.get().saturating_sub(ticks));
        self.ticks.set(self.ticks.get().saturating_add(ticks));
        if self.system().is_seeded() {
            self.process.ticks.fetch_add(ticks, Relaxed);
            self.system().clocks.advance(ticks);
        }
    }

    /// Lets other threads run if the budget is spent, and delivers signals.
    pub fn preempt(&self, cpu: &mut dyn Cpu) -> Result<(), Diversion> {
        self.checkpoint()?;
        self.deliver_signals(cpu)
    }

    /// [`preempt`](Self::preempt) for a thread with no registers at hand: handlers stay pending.
    pub fn checkpoint(&self) -> Result<(), Ended> {
        if self.slice.get() == 0 {
            self.slice.set(self.system().scheduler.end_slice(&self.thread));
        }
        self.fire_timers();
        self.take_default_actions();
        self.check_alive()
    }

    /// Runs the `syscall` instruction, and returns the value for `rax`.
    pub fn syscall(
        &self,
        cpu: &mut dyn Cpu,
        number: u64,
        arguments: [u64; 6],
    ) -> Result<u64, Diversion> {
        syscall::from_instruction(self, cpu, number, arguments)
    }

    /// Runs a syscall with no registers, and returns its result or a negative error number.
    /// Handlers stay pending and do not interrupt it. Syscalls that need registers give `ENOSYS`.
    pub fn provider_syscall(&self, number: u64, arguments: [u64; 6]) -> Result<i64, Ended> {
        let result = self.deferring_handlers(|| self.provider_syscall_or_signal(number, arguments));
        result?.ok_or(Ended)
    }

    /// Like [`provider_syscall`](Self::provider_syscall), but a handler that is due ends a wait:
    /// with `EINTR`, or with `None` if the syscall is to be made again once the handler has run.
    pub fn provider_syscall_or_signal(
        &self,
        number: u64,
        arguments: [u64; 6],
    ) -> Result<Option<i64>, Ended> {
        syscall::from_provider(self, number, arguments)
    }

    /// Makes a thread's present or next blocking provider syscall fail with `EINTR`. A provider has
    /// no signal handlers to do that with. Futex waits go on, since their callers would only retry.
    pub fn interrupt_thread(&self, tid: i32) {
        let thread = self.process.threads.lock().get(&tid).cloned();
        if let Some(thread) = thread {
            thread.interrupted.store(true, SeqCst);
            thread.wake();
        }
    }

    /// The value of `rdtsc`: the monotonic clock at 1 GHz.
    pub fn timestamp_counter(&self) -> u64 {
        self.now().as_nanos() as u64
    }

    /// Enters the guest's handler for a fault, or ends the process.
    pub fn fault(&self, cpu: &mut dyn Cpu, fault: Fault) -> Diversion {
        if let Fault::Execute(address) = fault
            && let Some(diversion) = syscall::vsyscall::call(self, cpu, address)
        {
            return diversion;
        }
        self.deliver_fault(cpu, fault)
    }

    /// Ends the process as if by `signal`, for a fault after which the registers are not known.
    pub fn die(&self, signal: Signal) {
        if self.process.kill(Exit::Signal(signal)) {
            self.fatal_signal.set(Some(signal));
        }
    }

    /// The signal that ended the process, if this is the thread that took it. The embedder can
    /// then describe the thread before it drops the task.
    pub fn fatal_signal(&self) -> Option<Signal> {
        self.fatal_signal.get()
    }

    /// Starts another thread in this process, with this thread's signal mask, and returns its id.
    pub fn spawn_thread(&self, registers: Registers) -> Result<i32, Errno> {
        let task = self.new_sibling()?;
        let tid = task.tid();
        task.start(registers).map(|()| tid)
    }

    /// Sleeps until `ready` holds. Whoever makes it hold must then wake `queue`.
    pub fn wait_until(
        &self,
        queue: &WaitQueue,
        mut ready: impl FnMut() -> bool,
    ) -> Result<(), Ended> {
        let wait = || {
            self.wait(None, |waiter| {
                waiter.watch(queue);
                ready().then_some(())
            })
        };
        self.deferring_handlers(wait).map_err(|_| Ended)
    }

    /// Reads guest memory, if it is mapped readable or executable.
    pub fn read_memory(&self, address: u64, buffer: &mut [u8]) -> Result<(), Errno> {
        self.space.borrow().read(Address(address), buffer)
    }

    /// Writes guest memory, if it is mapped writable.
    pub fn write_memory(&self, address: u64, bytes: &[u8]) -> Result<(), Errno> {
        self.space.borrow().write(Address(address), bytes)
    }

    /// Maps zeroed memory wherever there is room, and returns its address.
    pub fn map_anonymous(&self, length: u64, protection: Protection) -> Result<u64, Errno> {
        let request = Request::anonymous(Placement::Anywhere, length, protection);
        self.space().map(request).map(|address| address.0)
    }

    pub fn unmap(&self, address: u64, length: u64) -> Result<(), Errno> {
        self.space().unmap(Address(address), length)
    }

    pub fn mapping_at(&self, address: u64) -> Option<MappingInfo> {
        self.space.borrow().mapping_at(Address(address))
    }

    pub(crate) fn system(&self) -> &System {
        &self.kernel.0
    }

    pub(crate) fn space(&self) -> Arc<AddressSpace> {
        self.space.borrow().clone()
    }

    pub(crate) fn now(&self) -> Duration {
        self.system().clocks.monotonic()
    }

    pub(crate) fn fire_timers(&self) {
        self.process.fire_timers(&self.system().clocks);
        self.kernel.fire_alarms();
    }

    pub(crate) fn check_alive(&self) -> Result<(), Ended> {
        if self.thread.ended.load(SeqCst) { Err(Ended) } else { Ok(()) }
    }

    pub(crate) fn deferring_handlers<T>(&self, body: impl FnOnce() -> T) -> T {
        let before = self.handlers_deferred.replace(true);
        let result = body();
        self.handlers_deferred.set(before);
        result
    }

    /// Tells the threads that outlive this one, or its program, that it is gone.
    pub(crate) fn release_futexes(&self) {
        futex::release_robust_list(self, self.robust_list.take());
        let tid = self.clear_on_exit.take();
        if !tid.is_null() && tid.write(self, &0).is_ok() {
            futex::wake(self, tid, 1, futex::ANY);
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        if self.begun.get() {
            if self.check_alive().is_ok() {
                self.kernel.stop(Exit::Stopped(format!("thread {} was abandoned", self.tid())));
            }
            self.release_futexes();
        }
        self.process.remove_thread(self);
    }
}
