//! From x86 code into a provider.

use super::trace::traced;
use super::{Gate, Stage, fail, read_string};
use crate::events::{SYS_EXIT, SYS_EXIT_GROUP};
use crate::objects::Binding;
use crate::thread::{Guest, Stop};
use crate::{Engine, Placement, Trap, lock, report};
use gex_kernel::{PAGE_SIZE, Protection, Registers};
use gex_provider::{Callback, Callbacks, Export, Frame, Stub};
use gex_x86::{BadAccess, CodeKind, Gpr::*, Memory, Width};
use std::sync::Arc;

const C_STACK_SIZE: u64 = 8 << 20;
/// Larger than any one frame, so that an overflow cannot step over it.
const C_STACK_GUARD: u64 = 256 << 10;
const STACK_MAPPING_SIZE: u64 = C_STACK_GUARD + C_STACK_SIZE;
/// The top of the mapping holds a C string, in which a provider says what it is doing.
const NOTE_SIZE: u64 = PAGE_SIZE;

const SYS_MPROTECT: u64 = 10;

/// `GEX_ABANDONED`.
pub(super) const ABANDONED: u32 = 1;

/// Does what the reserved address in RIP stands for.
pub(crate) fn arrive(guest: &mut Guest<impl Engine>) -> Result<(), Stop> {
    let (thread, cpu) = guest.parts();
    let address = cpu.rip;
    let stub = thread.space.residents.callbacks.get().and_then(|all| all.get(address));
    match stub {
        Some(Stub::Return) => return Err(Stop::Returned),
        Some(Stub::ThreadExit) => {
            take_leave(guest)?;
            let thread = guest.thread();
            let top = thread.initial.gpr[Registers::RSP].wrapping_add(8);
            _ = thread.task.unmap(top.wrapping_sub(STACK_MAPPING_SIZE), STACK_MAPPING_SIZE);
            return Err(exit(guest, SYS_EXIT, 0));
        }
        Some(Stub::Callback(Callback { provider, closure })) => {
            let export = required(guest, provider, "gex_callback")?;
            call(guest, provider, export, Some(closure))?;
        }
        None => {
            let binding = lock(&thread.space.objects).binding(address);
            let place = || report::locate(&thread.task, address);
            let problem = match binding {
                Some(Binding::Adapter { provider, export }) => {
                    traced(guest, provider, export, |guest| call(guest, provider, export, None))?;
                    return ret(guest);
                }
                Some(Binding::Nothing) => return ret(guest),
                Some(Binding::Missing(name)) => {
                    format!("the provider does not implement {name}, at {}", place())
                }
                None => {
                    format!("{} is neither an export of a provider nor a live callback", place())
                }
            };
            return Err(fail(guest, problem));
        }
    }
    ret(guest)
}

/// Runs the first provider's own `main`, in a process that has no x86 program.
pub(crate) fn run_main(guest: &mut Guest<impl Engine>) -> Stop {
    let mut main = || {
        let (thread, cpu) = guest.parts();
        let argc = thread.memory().load(cpu[Rsp], Width::W64).unwrap_or(0);
        (cpu[Rdi], cpu[Rsi]) = (argc as u64, cpu[Rsp] + 8);
        let export = required(guest, 0, "gex_main")?;
        call(guest, 0, export, None)?;
        let status = guest.parts().1[Rax];
        report_stats(guest)?;
        Ok(exit(guest, SYS_EXIT_GROUP, status))
    };
    main().unwrap_or_else(|stop| stop)
}

/// Tells each provider that the thread has been in that it is about to exit.
pub(crate) fn take_leave(guest: &mut Guest<impl Engine>) -> Result<(), Stop> {
    for (provider, _) in guest.thread().visitor.stacks.clone() {
        call_by_name(guest, provider, "gex_thread_leave", &[])?;
    }
    Ok(())
}

/// Under `--stats`, has the process's providers report, since it is about to end.
pub(crate) fn report_stats(guest: &mut Guest<impl Engine>) -> Result<(), Stop> {
    let thread = guest.thread();
    let pid = thread.task.pid();
    let owing: Vec<_> =
        lock(&thread.space.residents.owing_stats).extract_if(.., |it| it.1 == pid).collect();
    for (provider, _) in owing {
        visit(guest, provider)?;
        call_by_name(guest, provider, "gex_stats", &[])?;
    }
    Ok(())
}

fn exit(guest: &mut Guest<impl Engine>, syscall: u64, status: u64) -> Stop {
    _ = guest.thread().task.provider_syscall(syscall, [status, 0, 0, 0, 0, 0]);
    Stop::Exit
}

fn ret(guest: &mut Guest<impl Engine>) -> Result<(), Stop> {
    let (thread, cpu) = guest.parts();
    let address = thread.memory().load(cpu[Rsp], Width::W64);
    let address = checked(guest, address)?;
    let (_, cpu) = guest.parts();
    (cpu.rip, cpu[Rsp]) = (address as u64, cpu[Rsp] + 8);
    Ok(())
}

/// Passes the call that the processor has just made to a provider, and its results back.
fn call(
    guest: &mut Guest<impl Engine>,
    provider: usize,
    export: Export,
    closure: Option<u64>,
) -> Result<(), Stop> {
    // The frame is on the guest's stack, so that a collector sees what is passing through it.
    let (thread, cpu) = guest.parts();
    let stack_pointer = cpu[Rsp];
    let frame = stack_pointer.wrapping_sub(Frame::SIZE) & !15;
    let written = Frame::from_arguments(cpu).write(thread.memory(), frame);
    cpu[Rsp] = frame;
    checked(guest, written)?;
    visit(guest, provider)?;

    let arguments = [closure.unwrap_or_default(), frame];
    if invoke(guest, provider, export, &arguments[usize::from(closure.is_none())..])? == ABANDONED {
        return Err(Stop::Abandoned);
    }
    let results = Frame::read(guest.thread().memory(), frame);
    let results = checked(guest, results)?;
    let (_, cpu) = guest.parts();
    results.pass_results(cpu);
    cpu[Rsp] = stack_pointer;
    Ok(())
}

fn invoke(
    guest: &mut Guest<impl Engine>,
    provider: usize,
    export: Export,
    arguments: &[u64],
) -> Result<u32, Stop> {
    // A thread that ends beneath a provider's frames gets out of them by a trap.
    guest.0.call(provider, export, arguments).map_err(|trap| match guest.thread().stop.take() {
        Some(stop) => stop,
        None => {
            let cause = trap.cause.clone() + &note(guest, provider);
            guest.trapped(Trap { cause, ..trap })
        }
    })
}

/// The provider's note for this thread, as a further line of a report.
pub(super) fn note(guest: &mut Guest<impl Engine>, provider: usize) -> String {
    let thread = guest.thread();
    let stack = thread.visitor.stacks.iter().find(|&&(entered, _)| entered == provider);
    let text = stack.map(|(_, stack)| read_string(thread.memory(), stack.end - NOTE_SIZE));
    text.filter(|text| !text.is_empty()).map(|text| format!("\n  {text}")).unwrap_or_default()
}

fn required(guest: &mut Guest<impl Engine>, provider: usize, name: &str) -> Result<Export, Stop> {
    let export =
        guest.thread().machine.providers.get(provider).and_then(|known| known.export(name));
    export.ok_or_else(|| fail(guest, format_args!("no provider exports {name}")))
}

fn call_by_name(
    guest: &mut Guest<impl Engine>,
    provider: usize,
    name: &str,
    arguments: &[u64],
) -> Result<(), Stop> {
    let export = required(guest, provider, name)?;
    invoke(guest, provider, export, arguments).map(|_| ())
}

pub(super) fn checked<T>(
    guest: &mut Guest<impl Engine>,
    access: Result<T, BadAccess>,
) -> Result<T, Stop> {
    access.map_err(|BadAccess { address, .. }| {
        fail(
            guest,
            format_args!("a call between guest and provider has a bad address, {address:#x}"),
        )
    })
}

pub(super) fn map(
    guest: &mut Guest<impl Engine>,
    size: u64,
    protection: Protection,
) -> Result<u64, Stop> {
    let mapped = guest.thread().task.map_anonymous(size.next_multiple_of(PAGE_SIZE), protection);
    mapped.map_err(|_| fail(guest, "the guest's address space has no room for a provider"))
}

/// Maps a stack with a guard below it, and returns the range of both.
pub(super) fn map_stack(guest: &mut Guest<impl Engine>) -> Result<std::ops::Range<u64>, Stop> {
    let start = map(guest, STACK_MAPPING_SIZE, Protection::READ_WRITE)?;
    guest.thread().task.provider_syscall(SYS_MPROTECT, [start, C_STACK_GUARD, 0, 0, 0, 0])?;
    Ok(start..start + STACK_MAPPING_SIZE)
}

/// Sets a provider up for this thread, and first for this process, unless that has been done.
fn visit(guest: &mut Guest<impl Engine>, provider: usize) -> Result<(), Stop> {
    let (thread, cpu) = guest.parts();
    if thread.visitor.stacks.iter().any(|&(entered, _)| entered == provider) {
        return Ok(());
    }
    let (space, machine) = (thread.space.clone(), thread.machine.clone());
    let residents = &space.residents;
    if thread.visitor.gate.is_none() {
        let gate = Arc::new(Gate::new(cpu, thread.initial.gpr[Registers::RSP]));
        lock(&residents.gates).insert(thread.task.tid(), gate.clone());
        thread.visitor.gate = Some(gate);
    }
    let mut stage = Stage::Starting;
    thread.task.wait_until(&residents.started, || {
        let shared = &mut lock(&residents.stages)[provider];
        stage = *shared;
        if stage == Stage::Absent {
            *shared = Stage::Starting;
        }
        stage != Stage::Starting
    })?;

    let memory_base = match stage {
        Stage::Ready { memory_base } => memory_base,
        _ => map(guest, machine.providers[provider].memory_size.max(1), Protection::READ_WRITE)?,
    };
    let stack = map_stack(guest)?;
    let (low, high) = (stack.start + C_STACK_GUARD, stack.end - NOTE_SIZE);
    let placed = guest.0.instantiate(provider, Placement { memory_base, stack_top: high });
    placed.map_err(|trap| fail(guest, format_args!("cannot start a provider: {}", trap.cause)))?;
    guest.thread().visitor.stacks.push((provider, stack));
    if stage != Stage::Absent {
        return call_by_name(guest, provider, "gex_thread_enter", &[low, high]);
    }

    if residents.callbacks.get().is_none() {
        // An unwinder reads the bytes at a return address that it has no tables for.
        let start = map(guest, Callbacks::SIZE, Protection::READ)?;
        space.code.map(start..start + Callbacks::SIZE, CodeKind::Foreign);
        residents.callbacks.get_or_init(|| Callbacks::new(start));
    }
    if let Some(relocate) = machine.providers[provider].export("__wasm_apply_data_relocs") {
        invoke(guest, provider, relocate, &[])?;
    }
    let process_stack = guest.thread().task.initial_stack_pointer();
    call_by_name(guest, provider, "gex_start", &[process_stack, low, high])?;
    lock(&residents.stages)[provider] = Stage::Ready { memory_base };
    if machine.settings.stats && machine.providers[provider].export("gex_stats").is_some() {
        lock(&residents.owing_stats).push((provider, guest.thread().task.pid()));
    }
    residents.started.wake_all();
    Ok(())
}
