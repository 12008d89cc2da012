//! Handling, masking, sending and awaiting signals.

use super::descriptor::install_anonymous;
use super::process::selects;
use crate::errno::{Result, ensure};
use crate::file::{Fd, O_CLOEXEC, O_NONBLOCK, SignalFd};
use crate::fs::Kind;
use crate::memory::Ptr;
use crate::process::Pid;
use crate::signal::{self, Action, AlternateStack, SignalInfo, SignalSet};
use crate::time::Timespec;
use crate::{Cpu, Diversion, Errno, Registers, Signal, Task};

pub fn rt_sigaction(task: &Task, number: i32, new: Ptr<Action>, old: Ptr<Action>) -> Result<()> {
    let signal = Signal::new(number)?;
    let current = task.process.actions.get(signal);
    if let Some(action) = new.read_optional(task)? {
        ensure(!SignalSet::UNBLOCKABLE.contains(signal), Errno::EINVAL)?;
        task.process.set_action(signal, action);
    }
    old.write_optional(task, &current)
}

pub fn rt_sigprocmask(
    task: &Task,
    how: u32,
    set: Ptr<SignalSet>,
    old: Ptr<SignalSet>,
) -> Result<()> {
    const BLOCK: u32 = 0;
    const UNBLOCK: u32 = 1;
    const SET: u32 = 2;
    let current = task.thread.mask.get();
    if let Some(set) = set.read_optional(task)? {
        task.set_mask(match how {
            BLOCK => current | set,
            UNBLOCK => current & !set,
            SET => set,
            _ => return Err(Errno::EINVAL),
        });
    }
    old.write_optional(task, &current)
}

pub fn rt_sigreturn(task: &Task, cpu: &mut dyn Cpu) -> Result<Diversion> {
    let mut registers = cpu.registers();
    if signal::leave_handler(task, &mut registers).is_err() {
        task.die(Signal::SEGV);
    }
    Ok(task.resume(cpu, registers))
}

pub fn sigaltstack(
    task: &Task,
    cpu: &mut dyn Cpu,
    new: Ptr<AlternateStack>,
    old: Ptr<AlternateStack>,
) -> Result<()> {
    let stack_pointer = cpu.registers().gpr[Registers::RSP];
    let current = task.alternate_stack.get().seen_from(stack_pointer);
    if let Some(stack) = new.read_optional(task)? {
        stack.install(task, stack_pointer)?;
    }
    old.write_optional(task, &current)
}

pub fn rt_sigpending(task: &Task, out: Ptr<SignalSet>) -> Result<()> {
    out.write(task, &(task.pending_signals() & task.thread.mask.get()))
}

pub fn pause(task: &Task) -> Result<()> {
    task.sleep_until(None)
}

pub fn rt_sigsuspend(task: &Task, mask: Ptr<SignalSet>) -> Result<()> {
    task.with_mask(Some(mask.read(task)?), || pause(task))
}

pub fn rt_sigtimedwait(
    task: &Task,
    set: Ptr<SignalSet>,
    out: Ptr<SignalInfo>,
    timeout: Ptr<Timespec>,
) -> Result<u32> {
    let wanted = set.read(task)? & !SignalSet::UNBLOCKABLE;
    let timeout = timeout.read_optional(task)?.map(Timespec::duration).transpose()?;
    let taken = task.wait(timeout.map(|timeout| task.now() + timeout), |waiter| {
        waiter.watch(&task.process.signalled);
        task.take_signal(wanted)
    });
    let info = taken
        .map_err(|it| if it == Errno::ETIMEDOUT { Errno::EAGAIN } else { it.without_restart() })?;
    out.write_optional(task, &info).map(|()| info.signal().number().into())
}

pub fn signalfd(task: &Task, fd: Fd, set: Ptr<SignalSet>, size: usize) -> Result<Fd> {
    signalfd4(task, fd, set, size, 0)
}

pub fn signalfd4(task: &Task, fd: Fd, set: Ptr<SignalSet>, size: usize, flags: u32) -> Result<Fd> {
    ensure(
        size == size_of::<SignalSet>() && flags & !(O_CLOEXEC | O_NONBLOCK) == 0,
        Errno::EINVAL,
    )?;
    let wanted = set.read(task)? & !SignalSet::UNBLOCKABLE;
    let fd = match fd {
        Fd(-1) => install_anonymous(task, SignalFd::default(), Kind::Anonymous, flags)?,
        _ => fd,
    };
    task.file(fd)?.get::<SignalFd>().ok_or(Errno::EINVAL)?.wanted.set(wanted);
    task.process.signalled.wake_all();
    Ok(fd)
}

/// Signal zero only asks whether the target exists.
fn from_caller(task: &Task, number: i32) -> Result<Option<SignalInfo>> {
    let signal = (number != 0).then(|| Signal::new(number)).transpose()?;
    Ok(signal.map(|signal| SignalInfo::from_process(signal, task.pid(), task.system().config.uid)))
}

pub fn kill(task: &Task, selector: Pid, number: i32) -> Result<()> {
    send_to_processes(task, selector, from_caller(task, number)?)
}

pub fn rt_sigqueueinfo(task: &Task, pid: Pid, number: i32, info: Ptr<SignalInfo>) -> Result<()> {
    ensure(pid > 0, Errno::ESRCH)?;
    send_to_processes(task, pid, Some(info.read(task)?.with_signal(Signal::new(number)?)))
}

fn send_to_processes(task: &Task, selector: Pid, info: Option<SignalInfo>) -> Result<()> {
    // The table stays locked, so that no target ends before all have the signal.
    let table = task.system().processes.lock();
    let mut targets = table.all();
    targets.retain(|process| selects(task, selector, process));
    if let Some(info) = info {
        targets.iter().for_each(|process| process.send(info));
    }
    ensure(!targets.is_empty(), Errno::ESRCH)
}

pub fn tkill(task: &Task, tid: Pid, number: i32) -> Result<()> {
    tgkill(task, -1, tid, number)
}

pub fn tgkill(task: &Task, pid: Pid, tid: Pid, number: i32) -> Result<()> {
    let info = from_caller(task, number)?.map(|info| info.with_code(SignalInfo::FROM_TKILL));
    send_to_thread(task, pid, tid, info)
}

pub fn rt_tgsigqueueinfo(
    task: &Task,
    pid: Pid,
    tid: Pid,
    number: i32,
    info: Ptr<SignalInfo>,
) -> Result<()> {
    send_to_thread(task, pid, tid, Some(info.read(task)?.with_signal(Signal::new(number)?)))
}

/// A `pid` of -1 matches any process.
fn send_to_thread(task: &Task, pid: Pid, tid: Pid, info: Option<SignalInfo>) -> Result<()> {
    let processes = task.system().processes.lock().all();
    let mut matching = processes.iter().filter(|process| pid == -1 || pid == process.pid);
    let found = matching.find_map(|it| Some((it, it.threads.lock().get(&tid)?.clone())));
    let (process, thread) = found.ok_or(Errno::ESRCH)?;
    info.into_iter().for_each(|info| process.send_to_thread(&thread, info));
    Ok(())
}
