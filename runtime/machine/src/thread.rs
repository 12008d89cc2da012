//! A guest thread's life, and the processor's view of it.

use crate::providers::{self, Visitor};
use crate::space::Space;
use crate::{Engine, Machine, Platform, Trap, TrapFrame, events, report};
use gex_kernel::{Exit, NewTask, Registers, Signal, Task};
use gex_x86::abi::Service;
use gex_x86::{Core, Cpu, Dispatcher, Environment, Event, Function};
use std::any::Any;
use std::sync::Arc;

/// Why the innermost dispatcher was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The guest function that a provider called has returned.
    Returned,
    /// A provider has dropped the guest's frames, as far as its own call into the guest.
    Abandoned,
    Exec,
    Exit,
}

impl From<gex_kernel::Ended> for Stop {
    fn from(_: gex_kernel::Ended) -> Stop {
        Stop::Exit
    }
}

/// How [`run`] ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Drop the thread.
    Exited,
    /// The thread has a new memory: run it again in a new engine.
    Replaced,
}

pub struct Thread<P: Platform> {
    pub(crate) task: Task,
    pub(crate) machine: Arc<Machine<P>>,
    pub(crate) space: Arc<Space<P>>,
    pub(crate) dispatcher: Dispatcher,
    pub(crate) visitor: Visitor,
    pub(crate) stop: Option<Stop>,
    /// What ended the thread, where that says more than the signal does.
    pub(crate) last_words: Option<String>,
    /// The processor's ticks when they were last reported to the kernel.
    pub(crate) ticks_granted: i64,
    /// The registers that it started with.
    pub(crate) initial: Registers,
}

impl<P: Platform> Thread<P> {
    /// Waits for the thread's first turn. There is no thread if its process has ended by then.
    pub fn begin(machine: Arc<Machine<P>>, task: NewTask) -> Option<Self> {
        let (task, initial) = task.begin()?;
        Some(Thread {
            space: space_of(task.memory()),
            task,
            machine,
            dispatcher: Dispatcher::default(),
            visitor: Visitor::default(),
            stop: None,
            last_words: None,
            ticks_granted: 0,
            initial,
        })
    }

    pub fn machine(&self) -> &Arc<Machine<P>> {
        &self.machine
    }

    pub fn memory(&self) -> &P::Memory {
        &self.space.memory
    }

    /// Ends the whole run with a message.
    pub fn abort(&self, message: String) {
        self.task.kernel().stop(Exit::Stopped(message));
    }
}

/// Shows `look` the memory that a thread will start in.
pub fn with_memory_of<P: Platform, T>(task: &NewTask, look: impl FnOnce(&P::Memory) -> T) -> T {
    look(&space_of::<P>(task.memory()).memory)
}

fn space_of<P: Platform>(memory: Arc<dyn Any + Send + Sync>) -> Arc<Space<P>> {
    memory.downcast().expect("the machine made every memory")
}

/// Runs a thread until it ends or replaces its program.
pub fn run(engine: &mut impl Engine) -> Outcome {
    let guest = &mut Guest(engine);
    let (thread, cpu) = guest.parts();
    events::set_registers(cpu, &thread.initial);
    let stop = match cpu.rip {
        0 => providers::run_main(guest),
        _ => guest.run_x86(),
    };
    let (thread, cpu) = guest.parts();
    if stop != Stop::Exec {
        thread.visitor.leave(&thread.task, &thread.space.residents);
        report::death(thread, cpu);
        return Outcome::Exited;
    }
    thread.initial = events::registers(cpu);
    thread.space = space_of(thread.task.memory());
    thread.dispatcher = Dispatcher::default();
    thread.visitor = Visitor::default();
    Outcome::Replaced
}

/// Answers a call from translated code.
pub fn serve(engine: &mut impl Engine, service: Service, rip: u64, depth: u32) -> u64 {
    gex_x86::serve(&mut Guest(engine), service, rip, depth)
}

/// A thread together with its engine.
pub(crate) struct Guest<'e, E>(pub &'e mut E);

impl<E: Engine> Guest<'_, E> {
    pub fn parts(&mut self) -> (&mut Thread<E::Platform>, &mut Cpu) {
        let (thread, state) = self.0.parts();
        (thread, &mut state.cpu)
    }

    pub fn thread(&mut self) -> &mut Thread<E::Platform> {
        self.parts().0
    }

    /// Runs x86 code from RIP until something stops it.
    pub fn run_x86(&mut self) -> Stop {
        if let Err(stop) = self.enter_x86() {
            return stop;
        }
        gex_x86::run(self);
        self.thread().stop.take().unwrap_or(Stop::Exit)
    }

    fn enter_x86(&mut self) -> Result<(), Stop> {
        let (thread, cpu) = self.parts();
        thread.visitor.enter_x86(&thread.task)?;
        thread.ticks_granted = thread.task.budget() as i64;
        cpu.ticks = thread.ticks_granted;
        E::Platform::runs_x86(true);
        Ok(())
    }

    fn leave_x86(&mut self) {
        E::Platform::runs_x86(false);
        let (thread, cpu) = self.parts();
        let ticks = (thread.ticks_granted - cpu.ticks) as u64;
        thread.task.charge(ticks);
        thread.machine.platform.ran_x86(ticks, thread.dispatcher.take_interpreted());
        thread.visitor.leave_x86(cpu);
    }

    fn stop(&mut self, reason: Stop) {
        let thread = self.thread();
        thread.stop = Some(reason);
        thread.dispatcher.stop();
    }

    /// Ends the process. No handler can run, since the trap took the registers with it.
    pub fn trapped(&mut self, trap: Trap) -> Stop {
        let thread = self.thread();
        thread.task.die(Signal::SEGV);
        thread.last_words.get_or_insert_with(|| report::describe_trap(&thread.task, &trap));
        Stop::Exit
    }
}

impl<E: Engine> Environment for Guest<'_, E> {
    type Memory = <E::Platform as Platform>::Memory;

    #[inline]
    fn core(&mut self) -> Core<'_, Self::Memory> {
        let (Thread { dispatcher, space, .. }, state) = self.0.parts();
        Core { state, dispatcher, code: &space.code, memory: &space.memory }
    }

    fn slot(&mut self, function: Function) -> Option<u32> {
        self.0.slot(function)
    }

    fn enter(&mut self, slot: u32, rip: u64, depth: u32) -> Option<u64> {
        let trap = match self.0.enter(slot, rip, depth) {
            Ok(next) => return Some(next),
            Err(trap) => trap,
        };
        let code = &self.thread().space.code;
        let is_exact = matches!(trap.frames[..], [TrapFrame::Guest(entry), ..] if code.has_exact_faults(entry));
        if !(trap.is_bad_access && is_exact) {
            let reason = self.trapped(trap);
            self.stop(reason);
        }
        None
    }

    fn handle(&mut self, event: Event) {
        self.leave_x86();
        if let Err(reason) = events::handle(self, event).and_then(|()| self.enter_x86()) {
            self.stop(reason);
        }
    }
}
