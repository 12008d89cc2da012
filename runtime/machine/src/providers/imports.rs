//! From a provider to the kernel and into x86 code.

use super::entry::{ABANDONED, checked, map_stack, note, report_stats};
use super::{extensions, fail, read_string};
use crate::thread::{Guest, Stop};
use crate::{Engine, Platform, events, lock};
use gex_kernel::{Ended, Errno, Registers};
use gex_provider::{Callback, Callbacks, Frame, Import};
use gex_x86::{Event, Gpr::*, Memory, Width};

const ESRCH: i64 = 3;
const EINTR: i64 = 4;
const EAGAIN: i64 = 11;

const MAX_STACK_ARGUMENTS: u64 = 1 << 20;

/// Answers a provider's call to one of its imports. On an error the engine must make it trap.
pub fn call_import(
    engine: &mut impl Engine,
    provider: usize,
    import: Import,
    arguments: [u64; 7],
) -> Result<u64, Ended> {
    let guest = &mut Guest(engine);
    answer(guest, provider, import, arguments).map_err(|stop| {
        guest.thread().stop = Some(stop);
        Ended
    })
}

fn answer(
    guest: &mut Guest<impl Engine>,
    provider: usize,
    import: Import,
    [first, rest @ ..]: [u64; 7],
) -> Result<u64, Stop> {
    let thread = guest.thread();
    Ok(match import {
        Import::Syscall => syscall(guest, first, rest)? as u64,
        Import::Tick => {
            thread.task.charge(first);
            thread.task.checkpoint()?;
            run_handlers(guest).map(|()| 0)?
        }
        Import::CallGuest => {
            let frame = Frame::read(thread.memory(), rest[0]);
            let mut frame = checked(guest, frame)?;
            if !call_guest(guest, first, &mut frame)? {
                return Ok(ABANDONED.into());
            }
            let written = frame.write(guest.thread().memory(), rest[0]);
            checked(guest, written).map(|()| 0)?
        }
        Import::MakeCallback => {
            let address = callbacks(guest, |all| all.add(Callback { provider, closure: first }))?;
            address.ok_or_else(|| fail(guest, "a provider has too many live callbacks"))?
        }
        Import::FreeCallback => callbacks(guest, |all| all.remove(first)).map(|()| 0)?,
        Import::GuestSymbol => guest_symbol(guest, first)?,
        Import::SpawnThread => spawn_thread(guest, first, rest[0])? as u64,
        Import::StopThread => stop_thread(guest, first as i32, rest[0])? as u64,
        Import::ResumeThread => {
            if let Some(gate) = lock(&thread.space.residents.gates).get(&(first as i32)) {
                gate.resume();
            }
            0
        }
        Import::InterruptThread => {
            thread.task.interrupt_thread(first as i32);
            0
        }
        Import::Fatal => {
            let message = read_string(thread.memory(), first) + &note(guest, provider);
            return Err(fail(guest, message));
        }
        Import::Compile => {
            extensions::compile(guest, provider, first, rest[0]).unwrap_or_else(negated)
        }
        Import::Link => {
            extensions::link(guest, provider, first, rest[0] != 0).map_or_else(negated, |()| 0)
        }
        Import::Setting => thread.machine.settings.get(&read_string(thread.memory(), first)) as u64,
        Import::Report => {
            thread.machine.platform.report(&read_string(thread.memory(), first));
            0
        }
    })
}

fn negated(Errno(number): Errno) -> u64 {
    u64::from(number).wrapping_neg()
}

fn callbacks<T>(
    guest: &mut Guest<impl Engine>,
    action: impl FnOnce(&Callbacks) -> T,
) -> Result<T, Stop> {
    let result = guest.thread().space.residents.callbacks.get().map(action);
    result.ok_or_else(|| fail(guest, "a provider called out before it was started"))
}

/// A signal that the guest handles interrupts a syscall that blocks.
fn syscall(guest: &mut Guest<impl Engine>, number: u64, arguments: [u64; 6]) -> Result<i64, Stop> {
    if number == events::SYS_EXIT_GROUP {
        report_stats(guest)?;
    }
    loop {
        let result = guest.thread().task.provider_syscall_or_signal(number, arguments)?;
        // A syscall that did not block may be made under a lock that the handler would hold up.
        if result.is_none_or(|value| value == -EINTR) {
            run_handlers(guest)?;
        }
        if let Some(value) = result {
            return Ok(value);
        }
    }
}

/// Runs the guest's signal handlers that are due, in a nested dispatcher that they return from.
fn run_handlers(guest: &mut Guest<impl Engine>) -> Result<(), Stop> {
    if !guest.thread().task.handler_is_due() {
        return Ok(());
    }
    let return_address = callbacks(guest, |all| all.return_address())?;
    let (_, cpu) = guest.parts();
    let saved = events::registers(cpu);
    cpu.rip = return_address;
    events::handle(guest, Event::OutOfTicks)?;
    match guest.run_x86() {
        stop @ (Stop::Exec | Stop::Exit) => return Err(stop),
        Stop::Abandoned => return Err(fail(guest, "an exception left a signal handler")),
        Stop::Returned => events::set_registers(guest.parts().1, &saved),
    }
    Ok(())
}

/// Calls x86 code in a nested dispatcher. Says whether it returned, rather than being abandoned.
fn call_guest(
    guest: &mut Guest<impl Engine>,
    address: u64,
    frame: &mut Frame,
) -> Result<bool, Stop> {
    let return_address = callbacks(guest, |all| all.return_address())?;
    let (thread, cpu) = guest.parts();
    let (saved, rip) = (cpu.gprs(), cpu.rip);
    let mut in_memory = vec![0; frame.stack_size.min(MAX_STACK_ARGUMENTS) as usize];
    let arguments = cpu[Rsp].wrapping_sub(in_memory.len() as u64) & !15;
    (cpu.rip, cpu[Rsp]) = (address, arguments.wrapping_sub(8));
    frame.pass_arguments(cpu);
    let memory = thread.memory();
    let mut pushed = memory.store(cpu[Rsp], Width::W64, return_address.into());
    if !in_memory.is_empty() {
        let read = pushed.and_then(|()| memory.read(frame.stack, &mut in_memory));
        pushed = read.and_then(|()| memory.write(arguments, &in_memory));
    }
    checked(guest, pushed)?;

    let stop = guest.run_x86();
    let (_, cpu) = guest.parts();
    if matches!(stop, Stop::Exec | Stop::Exit) {
        return Err(stop);
    }
    frame.take_results(cpu);
    cpu.set_gprs(saved);
    cpu.rip = rip;
    Ok(stop == Stop::Returned)
}

fn guest_symbol(guest: &mut Guest<impl Engine>, name: u64) -> Result<u64, Stop> {
    let name = read_string(guest.thread().memory(), name);
    let Some(symbol) = lock(&guest.thread().space.objects).symbol(&name) else { return Ok(0) };
    if !symbol.is_indirect {
        return Ok(symbol.address);
    }
    let mut frame = Frame::default();
    call_guest(guest, symbol.address, &mut frame)?;
    Ok(frame.integer_results[0])
}

fn spawn_thread(guest: &mut Guest<impl Engine>, address: u64, argument: u64) -> Result<i64, Stop> {
    let return_address = callbacks(guest, |all| all.thread_exit_address())?;
    let stack_pointer = map_stack(guest)?.end - 8;
    let pushed = guest.thread().memory().store(stack_pointer, Width::W64, return_address.into());
    checked(guest, pushed)?;
    let mut registers = Registers::at_entry(address, stack_pointer);
    registers.gpr[Registers::RDI] = argument;
    Ok(guest.thread().task.spawn_thread(registers).map_or(-EAGAIN, i64::from))
}

fn stop_thread(guest: &mut Guest<impl Engine>, tid: i32, roots: u64) -> Result<i64, Stop> {
    let thread = guest.thread();
    let gate = lock(&thread.space.residents.gates).get(&tid).cloned();
    let Some(gate) = gate else { return Ok(-ESRCH) };
    if tid != thread.task.tid() {
        gate.stop(&thread.task)?;
    }
    let Some(bytes) = gate.roots(&thread.task) else { return Ok(-ESRCH) };
    let written = thread.memory().write(roots, &bytes);
    checked(guest, written).map(|()| 0)
}
