//! Takes the processor's events to the kernel.

use crate::thread::{Guest, Stop};
use crate::{Engine, providers, report};
use gex_kernel::{Diversion, Fault, Registers};
use gex_x86::{BadAccess, Cpu, Event, Exception, Gpr::*};

pub(crate) const SYS_EXIT: u64 = 60;
pub(crate) const SYS_EXIT_GROUP: u64 = 231;

pub(crate) fn handle(guest: &mut Guest<impl Engine>, event: Event) -> Result<(), Stop> {
    match (&event, guest.parts().1[Rax]) {
        (Event::Syscall, SYS_EXIT) => providers::take_leave(guest)?,
        (Event::Syscall, SYS_EXIT_GROUP) => providers::report_stats(guest)?,
        _ => {}
    }
    let (thread, cpu) = guest.parts();
    let task = &thread.task;
    follow(match event {
        Event::Foreign => return providers::arrive(guest),
        Event::OutOfTicks => task.preempt(&mut View(cpu)),
        Event::Syscall => {
            let (number, arguments) = (cpu[Rax], [Rdi, Rsi, Rdx, R10, R8, R9].map(|r| cpu[r]));
            task.syscall(&mut View(cpu), number, arguments).map(|result| cpu[Rax] = result)
        }
        Event::Timestamp => {
            let now = task.timestamp_counter();
            (cpu[Rdx], cpu[Rax]) = (now >> 32, now & 0xffff_ffff);
            Ok(())
        }
        Event::Exception(exception) => {
            let (fault, cause) = classify(&exception);
            let words = format!("{cause} at {}", report::locate(task, cpu.rip));
            // A game's crash handler would hide this, and it is gex's failing rather than the game's.
            if matches!(&exception, Exception::UnknownInstruction(text) if &**text != "ud2") {
                thread.machine.warn(words.clone());
            }
            let diversion = task.fault(&mut View(cpu), fault);
            if diversion == Diversion::Exit {
                thread.last_words = Some(words);
            }
            Err(diversion)
        }
    })
}

fn follow(result: Result<(), Diversion>) -> Result<(), Stop> {
    match result {
        Ok(()) | Err(Diversion::Jump) => Ok(()),
        Err(Diversion::Exec) => Err(Stop::Exec),
        Err(Diversion::Exit) => Err(Stop::Exit),
    }
}

fn classify(exception: &Exception) -> (Fault, String) {
    match *exception {
        Exception::Access(BadAccess { address, write: false }) => {
            (Fault::Read(address), format!("bad read of {address:#x}"))
        }
        Exception::Access(BadAccess { address, write: true }) => {
            (Fault::Write(address), format!("bad write to {address:#x}"))
        }
        Exception::Fetch(address) => (Fault::Execute(address), "no code".into()),
        Exception::Divide => (Fault::Divide, "division error".into()),
        Exception::Float { exceptions, is_x87 } => {
            (Fault::Float { exceptions, is_x87 }, "floating-point exception".into())
        }
        Exception::Breakpoint => (Fault::Breakpoint, "breakpoint".into()),
        Exception::Protection => (Fault::GeneralProtection, "protection fault".into()),
        Exception::UnknownInstruction(ref text) => {
            (Fault::IllegalInstruction, format!("unknown instruction `{text}`"))
        }
    }
}

pub(crate) fn registers(cpu: &Cpu) -> Registers {
    let (fs_base, gs_base) = cpu.segment_bases();
    let (gpr, rip, rflags, fxsave) = (cpu.gprs(), cpu.rip, cpu.rflags(), cpu.fxsave());
    Registers { gpr, rip, rflags, fs_base, gs_base, fxsave }
}

pub(crate) fn set_registers(cpu: &mut Cpu, registers: &Registers) {
    cpu.set_gprs(registers.gpr);
    cpu.rip = registers.rip;
    cpu.set_rflags(registers.rflags);
    cpu.set_segment_bases(registers.fs_base, registers.gs_base);
    cpu.fxrstor(&registers.fxsave);
}

/// The processor as the kernel sees it.
struct View<'a>(&'a mut Cpu);

impl gex_kernel::Cpu for View<'_> {
    fn registers(&mut self) -> Registers {
        registers(self.0)
    }

    fn set_registers(&mut self, registers: &Registers) {
        set_registers(self.0, registers);
    }
}
