//! Says where a guest is, and why it died.

use crate::{Platform, Thread, Trap, TrapFrame};
use gex_kernel::{Signal, Task};
use gex_x86::{Cpu, Gpr};
use std::fmt::Write;

const MAX_FRAMES: usize = 24;
const STACK_WORDS_SEARCHED: u64 = 4096;

/// The signals that mean a crash, rather than a request to end.
const CRASHES: [Signal; 6] =
    [Signal::SEGV, Signal::BUS, Signal::ILL, Signal::FPE, Signal::TRAP, Signal::ABRT];

/// An address, as its object and the offset in that file.
pub(crate) fn locate(task: &Task, address: u64) -> String {
    match task.mapping_at(address).and_then(|mapping| Some((mapping.range.start, mapping.file?))) {
        Some((start, file)) => {
            format!("{}+{:#x} ({address:#x})", file.path, address - start + file.offset)
        }
        None => format!("{address:#x}"),
    }
}

/// Reports a thread that took a fatal signal.
pub(crate) fn death<P: Platform>(thread: &Thread<P>, cpu: &Cpu) {
    let task = &thread.task;
    let Some(signal) = task.fatal_signal().filter(|signal| CRASHES.contains(signal)) else {
        return;
    };
    let words =
        thread.last_words.clone().unwrap_or_else(|| format!("at {}", locate(task, cpu.rip)));
    let (tid, name, backtrace) = (task.tid(), task.name(), backtrace(task, cpu[Gpr::Rsp]));
    let message = format!("{signal} in thread {tid} ({name}): {words}{backtrace}");
    thread.machine.platform.report(&message);
}

pub(crate) fn describe_trap(task: &Task, trap: &Trap) -> String {
    let lines = trap.frames.iter().take(MAX_FRAMES).map(|frame| match frame {
        TrapFrame::Guest(entry) => format!("\n  in the code from {}", locate(task, *entry)),
        TrapFrame::Provider(function) => format!("\n  in the provider's {function}"),
    });
    trap.cause.clone() + &lines.collect::<String>()
}

/// The words on the stack that point just past a call. That needs no unwind tables, and may include
/// calls that have already returned.
pub(crate) fn backtrace(task: &Task, stack_pointer: u64) -> String {
    let words = (0..STACK_WORDS_SEARCHED)
        .map_while(|index| read(task, stack_pointer.wrapping_add(8 * index)))
        .map(u64::from_le_bytes);
    let mut text = String::new();
    for address in words.filter(|&word| follows_call(task, word)).take(MAX_FRAMES) {
        _ = write!(text, "\n  called from {}", locate(task, address));
    }
    text
}

fn follows_call(task: &Task, address: u64) -> bool {
    const DIRECT: u8 = 0xe8;
    const INDIRECT: u8 = 0xff;
    let is_code = task.mapping_at(address).is_some_and(|at| at.protection.is_executable());
    is_code
        && read(task, address - 8).is_some_and(|before| {
            let indirect = |pair: &[u8]| pair[0] == INDIRECT && pair[1] >> 3 & 7 == 2;
            before[3] == DIRECT || before.windows(2).any(indirect)
        })
}

fn read(task: &Task, address: u64) -> Option<[u8; 8]> {
    let mut bytes = [0; 8];
    task.read_memory(address, &mut bytes).ok().map(|()| bytes)
}
