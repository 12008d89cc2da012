//! Syscalls: one table, and thin handlers grouped by subject.

mod descriptor;
mod handler;
mod identity;
mod io;
mod memory;
mod message;
mod path;
mod poll;
mod process;
mod signal;
mod socket;
mod stat;
mod system;
mod table;
mod thread;
mod time;
mod trace;
pub mod vsyscall;

use std::fmt::Write;
use std::sync::atomic::Ordering::Relaxed;

use self::handler::{Call, Outcome};
use crate::errno::Result;
use crate::{Cpu, Diversion, Ended, Errno, Task};

/// The virtual time that a syscall takes, so that a thread that polls the clock sees it move.
const SYSCALL_TICKS: u64 = 128;

/// Linux's numbers end below this. Those beyond count as one when they are reported.
const NUMBER_LIMIT: u64 = 1024;

struct Syscall {
    name: &'static str,
    support: Support,
    run: fn(Call) -> Result<Outcome>,
    describe: fn(&Task, [u64; 6]) -> Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Support {
    Full,
    /// It works, but for what the text says.
    Partial(&'static str),
    /// It succeeds and does nothing.
    Ignored,
    /// It fails in a way that programs expect and work around.
    Refused,
    /// It gives `ENOSYS` and is reported.
    Missing,
}

pub fn name(number: u64) -> Option<&'static str> {
    table::lookup(number).map(|syscall| syscall.name)
}

pub fn from_instruction(
    task: &Task,
    cpu: &mut dyn Cpu,
    number: u64,
    arguments: [u64; 6],
) -> Result<u64, Diversion> {
    let result = match run(number, Call { task, cpu: Some(cpu), arguments })? {
        Ok(Outcome::Diverted(diversion)) => return Err(diversion),
        Ok(Outcome::Value(value)) => Ok(value),
        Err(error) => Err(error),
    };
    if task.handler_is_due() || result.is_err_and(Errno::is_restart) {
        return Err(task.deliver_after_syscall(cpu, number, result));
    }
    Ok(result.unwrap_or_else(Errno::to_register))
}

pub fn from_provider(task: &Task, number: u64, arguments: [u64; 6]) -> Result<Option<i64>, Ended> {
    const FUTEX: u64 = 202;
    task.interruptible.set(number != FUTEX);
    let result = run(number, Call { task, cpu: None, arguments });
    task.interruptible.set(false);
    match result? {
        Ok(Outcome::Value(value)) => Ok(Some(value as i64)),
        Ok(Outcome::Diverted(_)) => Err(Ended),
        // A futex's timeout would start over.
        Err(Errno::ERESTARTSYS) if number != FUTEX => Ok(None),
        Err(error) if error.is_restart() => Ok(Some(Errno::EINTR.to_register() as i64)),
        Err(error) => Ok(Some(error.to_register() as i64)),
    }
}

fn run(number: u64, call: Call) -> Result<Result<Outcome>, Ended> {
    let task = call.task;
    let system = task.system();
    task.check_alive()?;
    task.thread.syscall.store(number, Relaxed);
    task.charge(SYSCALL_TICKS);

    let result = match table::lookup(number) {
        Some(syscall) if syscall.support != Support::Missing && system.config.trace_syscalls => {
            trace::run(syscall, call)
        }
        Some(syscall) if syscall.support != Support::Missing => (syscall.run)(call),
        missing => {
            let is_new = system.reported_syscalls.lock().insert(number.min(NUMBER_LIMIT));
            if is_new {
                let caller = call.cpu.map(|cpu| cpu.registers());
                system.embedder.unknown_syscall(task, caller, number, missing.map(|it| it.name));
            }
            Err(Errno::ENOSYS)
        }
    };
    task.checkpoint().map(|()| result)
}

/// Describes the support for every syscall, in Markdown.
pub fn support_table() -> String {
    let all: Vec<_> = (0..NUMBER_LIMIT).filter_map(table::lookup).collect();
    let mut page = String::from("## Supported in part\n\n| Syscall | Limits |\n|---|---|\n");
    for syscall in &all {
        if let Support::Partial(limits) = syscall.support {
            let _ = writeln!(page, "| `{}` | {limits} |", syscall.name);
        }
    }
    for (support, heading) in [
        (Support::Full, "Supported"),
        (Support::Ignored, "Accepted, with no effect"),
        (Support::Refused, "Refused, with an error that programs expect"),
        (Support::Missing, "Missing: `ENOSYS`, reported once"),
    ] {
        let matching = all.iter().filter(|syscall| syscall.support == support);
        let names: Vec<_> = matching.map(|syscall| format!("`{}`", syscall.name)).collect();
        let lines: Vec<_> = names.chunks(6).map(|line| line.join(", ")).collect();
        let _ = write!(page, "\n## {heading}\n\n{}\n", lines.join(",\n"));
    }
    page
}
