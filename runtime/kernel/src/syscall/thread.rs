//! The calling thread: its own state, its turn to run, and futexes.

use std::sync::atomic::Ordering::SeqCst;

use crate::errno::{Result, ensure};
use crate::memory::{Address, Ptr};
use crate::process::Pid;
use crate::time::{TimeBase, Timespec};
use crate::{Cpu, Diversion, Errno, Signal, Task, futex};

pub fn exit(task: &Task, code: i32) -> Result<Diversion> {
    task.exit_code.set(code as u8);
    task.thread.ended.store(true, SeqCst);
    Ok(Diversion::Exit)
}

pub fn set_tid_address(task: &Task, address: Ptr<u32>) -> Result<Pid> {
    task.clear_on_exit.set(address);
    Ok(task.tid())
}

pub fn set_robust_list(task: &Task, head: Address) -> Result<()> {
    task.robust_list.set(head);
    Ok(())
}

pub fn get_robust_list(task: &Task, tid: Pid, head: Ptr<Address>, size: Ptr<u64>) -> Result<()> {
    ensure(tid == 0 || tid == task.tid(), Errno::EPERM)?;
    head.write(task, &task.robust_list.get())?;
    size.write(task, &24)
}

pub fn arch_prctl(task: &Task, cpu: &mut dyn Cpu, operation: u32, address: Address) -> Result<()> {
    const SET_GS: u32 = 0x1001;
    const SET_FS: u32 = 0x1002;
    const GET_FS: u32 = 0x1003;
    const GET_GS: u32 = 0x1004;
    let mut registers = cpu.registers();
    match operation {
        SET_GS => registers.gs_base = address.0,
        SET_FS => registers.fs_base = address.0,
        GET_FS => return address.cast().write(task, &registers.fs_base),
        GET_GS => return address.cast().write(task, &registers.gs_base),
        _ => return Err(Errno::EINVAL),
    }
    cpu.set_registers(&registers);
    Ok(())
}

pub fn prctl(task: &Task, operation: u32, address: Address) -> Result<u32> {
    const SET_PARENT_DEATH_SIGNAL: u32 = 1;
    const GET_DUMPABLE: u32 = 3;
    const SET_DUMPABLE: u32 = 4;
    const SET_NAME: u32 = 15;
    const GET_NAME: u32 = 16;
    const SET_TIMER_SLACK: u32 = 29;
    const SET_NO_NEW_PRIVILEGES: u32 = 38;
    const SET_PTRACER: u32 = 0x5961_6d61;
    const NAME_SIZE: usize = 16;
    match operation {
        GET_DUMPABLE => return Ok(1),
        SET_DUMPABLE | SET_TIMER_SLACK | SET_NO_NEW_PRIVILEGES | SET_PTRACER => {}
        SET_PARENT_DEATH_SIGNAL => {
            let signal = (!address.is_null()).then(|| Signal::new(address.0 as i32));
            task.process.parent_death_signal.replace(signal.transpose()?);
        }
        SET_NAME => drop(task.thread.name.replace(address.read_string(task, NAME_SIZE - 1)?)),
        GET_NAME => {
            let mut name = task.thread.name.get();
            name.resize(NAME_SIZE, 0);
            address.write(task, &name)?;
        }
        _ => return Err(Errno::EINVAL),
    }
    Ok(0)
}

/// The switch comes on the way out of the syscall.
pub fn sched_yield(task: &Task) -> Result<()> {
    if task.system().is_seeded() {
        task.slice.set(0);
    } else {
        task.system().host.yield_now();
    }
    Ok(())
}

pub fn sched_getaffinity(task: &Task, _: Pid, room: usize, out: Ptr<u64>) -> Result<usize> {
    ensure(room >= 8, Errno::EINVAL)?;
    out.write(task, &(u64::MAX >> (64 - task.system().config.processors))).map(|()| 8)
}

pub fn sched_getparam(task: &Task, _: Pid, priority: Ptr<i32>) -> Result<()> {
    priority.write(task, &0)
}

const REALTIME_POLICIES: [u32; 2] = [1, 2];

pub fn sched_get_priority_max(_: &Task, policy: u32) -> Result<u32> {
    Ok(if REALTIME_POLICIES.contains(&policy) { 99 } else { 0 })
}

pub fn sched_get_priority_min(_: &Task, policy: u32) -> Result<u32> {
    Ok(REALTIME_POLICIES.contains(&policy).into())
}

/// The syscall gives 20 less the niceness.
pub fn getpriority(_: &Task) -> Result<u32> {
    Ok(20)
}

pub fn getcpu(task: &Task, cpu: Ptr<u32>, node: Ptr<u32>) -> Result<()> {
    cpu.write_optional(task, &0)?;
    node.write_optional(task, &0)
}

pub fn futex(
    task: &Task,
    word: Ptr<u32>,
    operation: u32,
    value: u32,
    timeout: Ptr<Timespec>,
    other: Ptr<u32>,
    extra: u32,
) -> Result<usize> {
    const WAIT: u32 = 0;
    const WAKE: u32 = 1;
    const REQUEUE: u32 = 3;
    const COMPARE_REQUEUE: u32 = 4;
    const WAKE_OP: u32 = 5;
    const LOCK_PI: u32 = 6;
    const UNLOCK_PI: u32 = 7;
    const TRYLOCK_PI: u32 = 8;
    const WAIT_BITSET: u32 = 9;
    const WAKE_BITSET: u32 = 10;
    const LOCK_PI2: u32 = 13;
    const PRIVATE: u32 = 128;
    const REALTIME: u32 = 256;

    let clock = if operation & REALTIME != 0 { TimeBase::Realtime } else { TimeBase::Monotonic };
    let deadline = |base| {
        let time = timeout.read_optional(task)?.map(Timespec::duration).transpose()?;
        Ok::<_, Errno>(time.map(|time| task.system().clocks.deadline(time, base)))
    };
    let wait = |bitset, deadline: Option<_>| match futex::wait(task, word, value, bitset, deadline)
    {
        Err(error) if deadline.is_some() => Err(error.without_restart()),
        other => other.map(|()| 0),
    };
    // Linux wakes one even when it is asked for none.
    let wake = |word, count: u32, bitset| futex::wake(task, word, count.max(1) as usize, bitset);
    // Some operations pass a second count in place of the timeout.
    let second_count = timeout.address().0 as u32;
    let requeue = |expected| {
        futex::requeue(task, word, expected, value as usize, other, second_count as usize)
    };

    match operation & !(PRIVATE | REALTIME) {
        WAIT_BITSET | WAKE_BITSET if extra == 0 => Err(Errno::EINVAL),
        WAIT => wait(futex::ANY, deadline(None)?),
        WAIT_BITSET => wait(extra, deadline(Some(clock))?),
        WAKE => Ok(wake(word, value, futex::ANY)),
        WAKE_BITSET => Ok(wake(word, value, extra)),
        REQUEUE => requeue(None),
        COMPARE_REQUEUE => requeue(Some(extra)),
        WAKE_OP => {
            let passed = futex::apply_operation(task, other, extra)?;
            let woken = wake(word, value, futex::ANY);
            Ok(woken + if passed { wake(other, second_count, futex::ANY) } else { 0 })
        }
        LOCK_PI => futex::lock(task, word, true, deadline(Some(TimeBase::Realtime))?).map(|()| 0),
        LOCK_PI2 => futex::lock(task, word, true, deadline(Some(clock))?).map(|()| 0),
        TRYLOCK_PI => futex::lock(task, word, false, None).map(|()| 0),
        UNLOCK_PI => futex::unlock(task, word).map(|()| 0),
        _ => Err(Errno::ENOSYS),
    }
}
