//! The loop that takes a thread from block to block, and in and out of emitted code.
//!
//! Emitted code that meets cold code calls back in here, so dispatchers and wasm functions alternate
//! on the host's stack. A nested dispatcher counts calls and returns to guess when its guest function
//! is over. A wrong guess, after a `longjmp` say, costs time and nothing else; see [`crate::abi`].

use super::code_map::CodeMap;
use super::site::{Function, Way};
use super::thread_cache::{Entry, ThreadCache};
use crate::abi::{Miss, Service, ThreadState, reentry};
use crate::float_mode::FloatMode;
use crate::interpret::Transfer;
use crate::{Cpu, Event, Exception, Gpr, Memory};
use std::mem::{replace, take};

const LONGEST_INSTRUCTION: u64 = 15;

/// No call returns here and no instruction ends here, so emitted code never goes on after it.
const UNWIND: u64 = 0;

/// A thread's surroundings: its engine, and whatever answers its events.
pub trait Environment {
    type Memory: Memory;

    fn core(&mut self) -> Core<'_, Self::Memory>;

    /// The function's place in this thread's table, after instantiating its module if need be.
    fn slot(&mut self, function: Function) -> Option<u32>;

    /// Calls a function in the table. A trap gives nothing. Then guest code goes on from RIP, so
    /// unless [`CodeMap::has_exact_faults`] the environment must have called [`Dispatcher::stop`].
    fn enter(&mut self, slot: u32, rip: u64, depth: u32) -> Option<u64>;

    /// Deals with an event. Guest code goes on from whatever RIP is afterwards.
    fn handle(&mut self, event: Event);
}

/// What the processor works on.
pub struct Core<'a, M> {
    pub state: &'a mut ThreadState,
    pub dispatcher: &'a mut Dispatcher,
    pub code: &'a CodeMap,
    pub memory: &'a M,
}

/// What one thread's dispatchers share.
#[derive(Default)]
pub struct Dispatcher {
    cache: ThreadCache,
    /// A key for each entry in use in the thread's lookup table.
    linked: Vec<u64>,
    /// The [`CodeMap::replacements`] that the table is up to date with.
    replacements: u64,
    values: Vec<u128>,
    stopping: bool,
    /// The depth at which the innermost dispatcher enters emitted code.
    depth: u32,
    /// The mode that the innermost emitted code was translated for. It must not go on in another.
    mode: FloatMode,
    /// Set while that code is being left because the mode has changed. RIP is in the thread's state.
    diverted: bool,
    /// Set when that code came back without a guest return: by a jump, or to be interpreted.
    handed_back: Option<Arrival>,
    interpreted: Interpreted,
    /// The mode of the last step, and the stack pointer below which all frames are of that mode.
    latest: (FloatMode, u64),
    /// The target of the jump that has just ended a time slice.
    interrupted: u64,
}

/// Counts of instructions.
#[derive(Default)]
pub struct Interpreted {
    /// Those that emitted code could have run.
    pub ordinary: u64,
    /// Those that have no wasm form, and so are Rust functions in both tiers.
    pub special: u64,
}

impl Dispatcher {
    /// Makes the innermost [`run`] return, without running any more guest code.
    pub fn stop(&mut self) {
        self.stopping = true;
    }

    /// What has been interpreted since this was last asked.
    pub fn take_interpreted(&mut self) -> Interpreted {
        take(&mut self.interpreted)
    }

    /// Whether emitted code would go on here from the middle of a function, whichever tier has run.
    /// A change of mode unwinds the wasm stack, and a switch is left when it ends a time slice.
    fn resumes(&mut self, cpu: &Cpu, mode: FloatMode, arrival: Arrival) -> bool {
        let returns = arrival == Arrival::By(Transfer::Return) && cpu[Gpr::Rsp] > self.latest.1;
        let is_unwound = returns || mode != self.latest.0;
        if is_unwound {
            self.latest = (mode, cpu[Gpr::Rsp]);
        }
        take(&mut self.interrupted) == cpu.rip || is_unwound
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Arrival {
    By(Transfer),
    /// Emitted code must not be entered here, since it is what asked for the interpreter.
    ForInterpreter,
}

/// Runs guest code from RIP until the environment calls [`Dispatcher::stop`]. It may be called from
/// within [`Environment::handle`].
pub fn run(env: &mut impl Environment) {
    refresh(env.core());
    let Core { state, dispatcher, code, .. } = env.core();
    state.cpu.checks_alignment = code.checks_alignment().into();
    let outer = replace(&mut dispatcher.depth, code.embedding().call_depth());
    while !env.core().dispatcher.stopping {
        run_function(env, Arrival::By(Transfer::Return));
    }
    let dispatcher = env.core().dispatcher;
    (dispatcher.depth, dispatcher.stopping) = (outer, false);
}

/// Answers a call from emitted code.
pub fn serve(env: &mut impl Environment, service: Service, rip: u64, depth: u32) -> u64 {
    let Core { state, dispatcher, .. } = env.core();
    if dispatcher.stopping {
        return UNWIND;
    }
    if !take(&mut dispatcher.diverted) {
        state.cpu.rip = rip;
    }
    if let outdated @ 1.. = take(&mut state.outdated) {
        state.forget(outdated ^ dispatcher.mode.tag());
        dispatcher.cache.retire(outdated, dispatcher.mode);
    }
    match service {
        Service::Step => _ = step(env, Arrival::ForInterpreter),
        Service::Tick => {
            raise(env, Event::OutOfTicks);
            env.core().dispatcher.interrupted = rip;
        }
        Service::Resume => resume(env, depth, Arrival::By(Transfer::Indirect)),
        Service::Bail => resume(env, depth, Arrival::ForInterpreter),
    }
    let Core { state, dispatcher, .. } = env.core();
    dispatcher.diverted = !dispatcher.stopping && FloatMode::of(&state.cpu) != dispatcher.mode;
    if dispatcher.stopping || dispatcher.diverted { UNWIND } else { state.cpu.rip }
}

fn resume(env: &mut impl Environment, depth: u32, arrival: Arrival) {
    let Core { dispatcher, code, .. } = env.core();
    if depth == dispatcher.depth {
        dispatcher.handed_back = Some(arrival);
    } else if let Some(inner) = depth.checked_sub(code.embedding().dispatcher_depth()) {
        let outer = replace(&mut dispatcher.depth, inner);
        run_function(env, arrival);
        env.core().dispatcher.depth = outer;
    }
}

/// Runs until there has been one more return than there were calls.
fn run_function(env: &mut impl Environment, mut arrival: Arrival) {
    let mut calls = 0u64;
    while !env.core().dispatcher.stopping {
        arrival = step(env, arrival);
        match arrival {
            Arrival::By(Transfer::Call) => calls += 1,
            Arrival::By(Transfer::Return) if calls == 0 => return,
            Arrival::By(Transfer::Return) => calls -= 1,
            _ => {}
        }
    }
}

/// Runs one block or one emitted function.
fn step(env: &mut impl Environment, arrival: Arrival) -> Arrival {
    let Core { state, dispatcher, code, memory } = env.core();
    let (rip, mode) = (state.cpu.rip, FloatMode::of(&state.cpu));
    let (may_enter, counted) = match arrival {
        Arrival::By(how) => (true, Some(how).filter(|&how| how != Transfer::Forward)),
        Arrival::ForInterpreter => (false, None),
    };
    let resumes = dispatcher.resumes(&state.cpu, mode, arrival);
    if may_enter
        && !resumes
        && let Some(slot) = state.slot(rip ^ mode.tag())
    {
        return enter(env, slot, rip, 0, mode);
    }
    let (program, origin) = match dispatcher.cache.get(rip, mode, code, memory) {
        None => (None, None),
        Some(Entry::Foreign) => {
            raise(env, Event::Foreign);
            return Arrival::By(Transfer::Return);
        }
        Some(Entry::Image(image, site)) => {
            if state.miss.target == rip {
                let Miss { entry, jump, target } = take(&mut state.miss);
                image.note_jump(jump, target, Some(entry), state.cpu[Gpr::Rsp]);
            }
            if resumes {
                image.note_resumption(rip);
            }
            counted.inspect(|&how| image.warm(site, rip, how));
            match site.way().filter(|_| may_enter) {
                Some(Way { function, switch: None, .. }) => {
                    return link_and_enter(env, function, rip, mode);
                }
                // The switch charges a tick, which is given back, and must not end the time slice.
                Some(Way { function, switch: Some((entry, switch)), .. })
                    if state.cpu.ticks > 0 && dispatcher.depth > 0 =>
                {
                    let Some(slot) = env.slot(function) else { return Arrival::ForInterpreter };
                    env.core().state.cpu.ticks += 1;
                    return enter(env, slot, entry, reentry(switch), mode);
                }
                _ => {}
            }
            (image.program(site, rip), Some((&*image, &*site)))
        }
        Some(Entry::Snapshot(snapshot)) => {
            if may_enter && let Some(function) = snapshot.function() {
                return link_and_enter(env, function, rip, mode);
            }
            if let Some(how) = counted.filter(|&how| snapshot.warm(how, code.threshold(mode))) {
                dispatcher.cache.translate(rip, mode, how, code, memory);
                return Arrival::By(Transfer::Forward);
            }
            (Some(&snapshot.program), None)
        }
    };
    let cannot_fetch =
        || Exception::Fetch(rip + code.executable_length(rip, LONGEST_INSTRUCTION)).into();
    let outcome = program.ok_or_else(cannot_fetch).and_then(|program| {
        let special = u64::from(program.ends_specially());
        dispatcher.interpreted.special += special;
        dispatcher.interpreted.ordinary += program.instruction_count() - special;
        let transfer = program.run(&mut state.cpu, memory, &mut dispatcher.values)?;
        let (target, stack_pointer) = (state.cpu.rip, state.cpu[Gpr::Rsp]);
        match (origin, transfer) {
            (Some((image, _)), _) if program.may_switch => {
                image.note_jump(program.last_instruction(), target, None, stack_pointer);
            }
            (Some((image, site)), Transfer::Call | Transfer::Indirect) => {
                image.note_call(site, program.end(), target);
            }
            _ => {}
        }
        Ok(transfer)
    });
    match outcome {
        Ok(transfer @ (Transfer::Backward | Transfer::Indirect)) if state.cpu.ticks <= 0 => {
            let target = if transfer == Transfer::Indirect { state.cpu.rip } else { 0 };
            raise(env, Event::OutOfTicks);
            env.core().dispatcher.interrupted = target;
            Arrival::By(transfer)
        }
        Ok(transfer) => Arrival::By(transfer),
        Err(event) => {
            raise(env, event);
            Arrival::By(Transfer::Forward)
        }
    }
}

fn link_and_enter(
    env: &mut impl Environment,
    function: Function,
    rip: u64,
    mode: FloatMode,
) -> Arrival {
    let Some(slot) = env.slot(function) else { return Arrival::ForInterpreter };
    let (Core { state, dispatcher, .. }, key) = (env.core(), rip ^ mode.tag());
    if state.remember(key, slot) {
        dispatcher.linked.push(key);
    }
    enter(env, slot, rip, 0, mode)
}

fn enter(
    env: &mut impl Environment,
    slot: u32,
    entry: u64,
    reentry: u32,
    mode: FloatMode,
) -> Arrival {
    let dispatcher = env.core().dispatcher;
    let (depth, outer) = (dispatcher.depth, replace(&mut dispatcher.mode, mode));
    let next = env.enter(slot, entry, depth | reentry);
    let Core { state, dispatcher, .. } = env.core();
    dispatcher.mode = outer;
    let handed_back = take(&mut dispatcher.handed_back);
    // After a trap the interpreter repeats the access, and raises the fault exactly.
    let Some(next) = next.filter(|_| !dispatcher.stopping) else { return Arrival::ForInterpreter };
    if !take(&mut dispatcher.diverted) {
        state.cpu.rip = next;
    }
    handed_back.unwrap_or(Arrival::By(Transfer::Return))
}

fn raise(env: &mut impl Environment, event: Event) {
    env.handle(event);
    refresh(env.core());
}

fn refresh(Core { state, dispatcher, code, .. }: Core<impl Memory>) {
    let replacements = code.replacements();
    let has_better = replace(&mut dispatcher.replacements, replacements) != replacements;
    if dispatcher.cache.refresh(code) || has_better {
        dispatcher.linked.drain(..).for_each(|key| state.forget(key));
    }
}
