//! Making processes, replacing their programs, and waiting for them.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use zerocopy::FromZeros;

use super::handler::Path;
use super::path::AT_EMPTY_PATH;
use super::system::{ResourceUsage, resource_usage};
use crate::errno::{Result, ensure};
use crate::file::Fd;
use crate::loader::{self, ARGUMENT_SPACE, Invocation};
use crate::memory::{Address, Ptr};
use crate::process::{Pid, Process};
use crate::signal::{ChildEvent, SignalInfo};
use crate::time::duration_of_ticks;
use crate::{Cpu, Diversion, Errno, Exit, Registers, Task};

const CLONE_VM: u64 = 0x100;
const CLONE_FS: u64 = 0x200;
const CLONE_FILES: u64 = 0x400;
const CLONE_SIGHAND: u64 = 0x800;
const CLONE_VFORK: u64 = 0x4000;
const CLONE_THREAD: u64 = 0x1_0000;
const CLONE_SYSVSEM: u64 = 0x4_0000;
const CLONE_SETTLS: u64 = 0x8_0000;
const CLONE_PARENT_SETTID: u64 = 0x10_0000;
const CLONE_CHILD_CLEARTID: u64 = 0x20_0000;
const CLONE_DETACHED: u64 = 0x40_0000;
const CLONE_CHILD_SETTID: u64 = 0x100_0000;
const EXIT_SIGNAL: u64 = 0xff;

/// A thread shares all of these with its creator, and a process none.
const THREAD: u64 = CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
const OPTIONS: u64 = CLONE_VM
    | CLONE_VFORK
    | CLONE_SYSVSEM
    | CLONE_SETTLS
    | CLONE_PARENT_SETTID
    | CLONE_CHILD_CLEARTID
    | CLONE_DETACHED
    | CLONE_CHILD_SETTID
    | EXIT_SIGNAL;

pub fn clone(
    task: &Task,
    cpu: &mut dyn Cpu,
    flags: u64,
    stack: Address,
    parent_tid: Ptr<u32>,
    child_tid: Ptr<u32>,
    tls: Address,
) -> Result<Pid> {
    let has = |flag| flags & flag != 0;
    let child = match flags & !OPTIONS {
        THREAD if has(CLONE_VM) && !has(CLONE_VFORK) => task.new_sibling()?,
        0 if has(CLONE_VM) => task.new_child(task.space())?,
        0 => {
            let memory = task.system().embedder.new_memory().map_err(|_| Errno::ENOMEM)?;
            let space = Arc::new(task.space().fork(memory)?);
            task.system().segments.inherit(&task.space(), &space);
            task.new_child(space)?
        }
        _ => return Err(Errno::EINVAL),
    };
    let (tid, process) = (child.tid(), child.process.clone());
    // Linux ignores a bad address for either id.
    if has(CLONE_PARENT_SETTID) {
        let _ = parent_tid.write(task, &(tid as u32));
    }
    if has(CLONE_CHILD_SETTID) {
        let _ = child_tid.write(&child, &(tid as u32));
    }
    if has(CLONE_CHILD_CLEARTID) {
        child.clear_on_exit.set(child_tid);
    }
    let mut registers = cpu.registers();
    registers.gpr[Registers::RAX] = 0;
    if !stack.is_null() {
        registers.gpr[Registers::RSP] = stack.0;
    }
    if has(CLONE_SETTLS) {
        registers.fs_base = tls.0;
    }
    child.start(registers)?;
    if has(CLONE_VFORK) {
        let has_left = || process.has_left_parent.load(SeqCst);
        task.wait_until(&process.changed, has_left).map_err(|_| Errno::EINTR)?;
    }
    Ok(tid)
}

pub fn fork(task: &Task, cpu: &mut dyn Cpu) -> Result<Pid> {
    clone(task, cpu, 0, Address(0), Ptr::default(), Ptr::default(), Address(0))
}

pub fn vfork(task: &Task, cpu: &mut dyn Cpu) -> Result<Pid> {
    clone(task, cpu, CLONE_VM | CLONE_VFORK, Address(0), Ptr::default(), Ptr::default(), Address(0))
}

pub fn execve(
    task: &Task,
    cpu: &mut dyn Cpu,
    path: Path,
    arguments: Ptr<Address>,
    environment: Ptr<Address>,
) -> Result<Diversion> {
    execveat(task, cpu, Fd::CWD, path, arguments, environment, 0)
}

pub fn execveat(
    task: &Task,
    cpu: &mut dyn Cpu,
    directory: Fd,
    path: Path,
    arguments: Ptr<Address>,
    environment: Ptr<Address>,
    flags: u32,
) -> Result<Diversion> {
    let mut path = path.read(task)?;
    ensure(!path.is_empty() || flags & AT_EMPTY_PATH != 0, Errno::ENOENT)?;
    if directory != Fd::CWD && !path.starts_with(b"/") {
        task.file(directory)?;
        // As on Linux, this is the name that a script's interpreter is given.
        let separator = if path.is_empty() { "" } else { "/" };
        path.splice(..0, format!("/dev/fd/{}{separator}", directory.0).bytes());
    }
    let invocation = Invocation {
        path,
        arguments: read_strings(task, arguments)?,
        environment: read_strings(task, environment)?,
    };
    let loaded = loader::load(&task.kernel, &task.process, invocation).map_err(|it| it.errno)?;
    cpu.set_registers(&task.exec(loaded)?);
    Ok(Diversion::Exec)
}

fn read_strings(task: &Task, array: Ptr<Address>) -> Result<Vec<Vec<u8>>> {
    let mut strings = Vec::new();
    let mut room = ARGUMENT_SPACE;
    while let Some(address) =
        array.at(strings.len()).read_optional(task)?.filter(|it| !it.is_null())
    {
        let string = address.read_string(task, room)?;
        room = room.checked_sub(string.len() + size_of::<Address>()).ok_or(Errno::E2BIG)?;
        strings.push(string);
    }
    Ok(strings)
}

pub fn exit_group(task: &Task, code: i32) -> Result<Diversion> {
    task.process.kill(Exit::Code(code as u8));
    Ok(Diversion::Exit)
}

const NO_HANG: u32 = 1;
const STOPPED: u32 = 2;
const ENDED: u32 = 4;
const CONTINUED: u32 = 8;
const LEAVE_WAITABLE: u32 = 0x0100_0000;

pub fn wait4(
    task: &Task,
    pid: Pid,
    status: Ptr<i32>,
    options: u32,
    usage: Ptr<ResourceUsage>,
) -> Result<Pid> {
    let options = options & (NO_HANG | STOPPED | CONTINUED) | ENDED;
    let Some((child, event)) = wait_for_child(task, pid, options, usage)? else { return Ok(0) };
    status.write_optional(task, &event.wait_status()).map(|()| child)
}

pub fn waitid(
    task: &Task,
    kind: u32,
    id: Pid,
    out: Ptr<SignalInfo>,
    options: u32,
    usage: Ptr<ResourceUsage>,
) -> Result<()> {
    ensure(options & (STOPPED | ENDED | CONTINUED) != 0, Errno::EINVAL)?;
    let selector = match kind {
        0 => -1,
        1 if id > 0 => id,
        2 if id >= 0 => -id,
        _ => return Err(Errno::EINVAL),
    };
    let info = match wait_for_child(task, selector, options, usage)? {
        Some((child, event)) => event.info(child, task.system().config.uid),
        None => SignalInfo::new_zeroed(),
    };
    out.write_optional(task, &info)
}

/// Whether the `pid` argument of `wait4` or `kill` covers a process.
pub fn selects(task: &Task, selector: Pid, process: &Process) -> bool {
    let group = process.group.load(SeqCst);
    match selector {
        1.. => process.pid == selector,
        0 => group == task.process.group.load(SeqCst),
        -1 => process.pid != task.pid(),
        _ => group == selector.wrapping_neg(),
    }
}

fn wait_for_child(
    task: &Task,
    selector: Pid,
    options: u32,
    usage: Ptr<ResourceUsage>,
) -> Result<Option<(Pid, ChildEvent)>> {
    let reap = || {
        let mut table = task.system().processes.lock();
        let mut children = table.all();
        children.retain(|it| it.parent.load(SeqCst) == task.pid() && selects(task, selector, it));
        ensure(!children.is_empty(), Errno::ECHILD)?;
        let found = children.into_iter().find_map(|it| Some((take_event(&it, options)?, it)));
        if let Some((ChildEvent::Ended(_), child)) = &found
            && options & LEAVE_WAITABLE == 0
        {
            table.by_pid.remove(&child.pid);
        }
        Ok(found)
    };
    let found = task.wait(None, |waiter| {
        waiter.watch(&task.process.changed);
        Some(reap())
            .filter(|found: &Result<_>| options & NO_HANG != 0 || !matches!(found, Ok(None)))
    })??;
    let Some((event, child)) = found else { return Ok(None) };
    usage.write_optional(task, &resource_usage(duration_of_ticks(child.ticks.load(SeqCst))))?;
    Ok(Some((child.pid, event)))
}

/// What has happened to a child, if the options ask for that.
fn take_event(child: &Process, options: u32) -> Option<ChildEvent> {
    if child.is_zombie.load(SeqCst) {
        return child.exit.get().filter(|_| options & ENDED != 0).map(ChildEvent::Ended);
    }
    let mut unreported = child.unreported.lock();
    let option = if *unreported == Some(ChildEvent::Continued) { CONTINUED } else { STOPPED };
    match options & LEAVE_WAITABLE {
        _ if options & option == 0 => None,
        0 => unreported.take(),
        _ => unreported.clone(),
    }
}
