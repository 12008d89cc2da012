//! The ids of users, processes, groups and sessions. The whole run has one user and one group.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use crate::errno::{Result, ensure};
use crate::memory::Ptr;
use crate::process::{Pid, Process};
use crate::{Errno, Task};

pub fn getpid(task: &Task) -> Result<Pid> {
    Ok(task.pid())
}

pub fn gettid(task: &Task) -> Result<Pid> {
    Ok(task.tid())
}

pub fn getppid(task: &Task) -> Result<Pid> {
    Ok(task.process.parent.load(SeqCst))
}

/// Zero is the caller's own.
pub fn process_of(task: &Task, pid: Pid) -> Result<Arc<Process>> {
    if pid == 0 { Ok(task.process.clone()) } else { task.system().processes.lock().get(pid) }
}

pub fn getpgrp(task: &Task) -> Result<Pid> {
    getpgid(task, 0)
}

pub fn getpgid(task: &Task, pid: Pid) -> Result<Pid> {
    Ok(process_of(task, pid)?.group.load(SeqCst))
}

pub fn setpgid(task: &Task, pid: Pid, group: Pid) -> Result<()> {
    ensure(group >= 0, Errno::EINVAL)?;
    let process = process_of(task, pid)?;
    let is_child = process.parent.load(SeqCst) == task.pid();
    ensure(is_child || process.pid == task.pid(), Errno::ESRCH)?;
    let (session, group) = (getsid(task, 0)?, if group == 0 { process.pid } else { group });
    let is_in_session = |it: &Arc<Process>| it.session.load(SeqCst) == session;
    let table = task.system().processes.lock();
    let exists = group == process.pid || table.members_of(group).iter().any(is_in_session);
    ensure(exists && is_in_session(&process) && !process.leads_session(), Errno::EPERM)?;
    process.group.store(group, SeqCst);
    Ok(())
}

pub fn getsid(task: &Task, pid: Pid) -> Result<Pid> {
    Ok(process_of(task, pid)?.session.load(SeqCst))
}

pub fn setsid(task: &Task) -> Result<Pid> {
    let table = task.system().processes.lock();
    ensure(table.members_of(task.pid()).is_empty(), Errno::EPERM)?;
    task.process.group.store(task.pid(), SeqCst);
    task.process.session.store(task.pid(), SeqCst);
    Ok(task.pid())
}

pub fn getuid(task: &Task) -> Result<u32> {
    Ok(task.system().config.uid)
}

pub fn getgid(task: &Task) -> Result<u32> {
    Ok(task.system().config.gid)
}

pub fn getresuid(task: &Task, real: Ptr<u32>, effective: Ptr<u32>, saved: Ptr<u32>) -> Result<()> {
    [real, effective, saved].iter().try_for_each(|out| out.write(task, &getuid(task)?))
}

pub fn getresgid(task: &Task, real: Ptr<u32>, effective: Ptr<u32>, saved: Ptr<u32>) -> Result<()> {
    [real, effective, saved].iter().try_for_each(|out| out.write(task, &getgid(task)?))
}

/// The guest has no capabilities.
pub fn capget(task: &Task, version: Ptr<u32>, sets: Ptr<[u32; 3]>) -> Result<()> {
    const FIRST: u32 = 0x1998_0330;
    const SECOND: u32 = 0x2007_1026;
    const THIRD: u32 = 0x2008_0522;
    match version.read(task)? {
        SECOND | THIRD | FIRST if sets.is_null() => Ok(()),
        FIRST => sets.write(task, &[0; 3]),
        SECOND | THIRD => sets.write_array(task, &[[0; 3]; 2]),
        _ => version.write(task, &THIRD).and(ensure(sets.is_null(), Errno::EINVAL)),
    }
}

/// There are no supplementary groups.
pub fn getgroups(_: &Task) -> Result<usize> {
    Ok(0)
}

/// Allows a change of ids that changes nothing.
fn keep(current: u32, wanted: &[u32]) -> Result<()> {
    const UNCHANGED: u32 = u32::MAX;
    ensure(wanted.iter().all(|id| [current, UNCHANGED].contains(id)), Errno::EPERM)
}

pub fn setuid(task: &Task, id: u32) -> Result<()> {
    keep(getuid(task)?, &[id])
}

pub fn setgid(task: &Task, id: u32) -> Result<()> {
    keep(getgid(task)?, &[id])
}

pub fn setreuid(task: &Task, real: u32, effective: u32) -> Result<()> {
    keep(getuid(task)?, &[real, effective])
}

pub fn setregid(task: &Task, real: u32, effective: u32) -> Result<()> {
    keep(getgid(task)?, &[real, effective])
}

pub fn setresuid(task: &Task, real: u32, effective: u32, saved: u32) -> Result<()> {
    keep(getuid(task)?, &[real, effective, saved])
}

pub fn setresgid(task: &Task, real: u32, effective: u32, saved: u32) -> Result<()> {
    keep(getgid(task)?, &[real, effective, saved])
}
