//! The machine as a guest sees it: its name, its limits, and random bytes.

use core::time::Duration;

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::identity::process_of;
use super::time::processor_time;
use crate::errno::{Result, ensure};
use crate::file::Device;
use crate::fs::TOTAL_MEMORY;
use crate::memory::{Address, Buffers, Ptr, STACK_SIZE};
use crate::process::Pid;
use crate::time::Timeval;
use crate::{Clock, Errno, Task};

pub fn uname(task: &Task, out: Ptr<[[u8; 65]; 6]>) -> Result<()> {
    let fields = ["Linux", "gex", "6.1.0", "#1 SMP", "x86_64", "(none)"].map(|text| {
        let mut field = [0; 65];
        field[..text.len()].copy_from_slice(text.as_bytes());
        field
    });
    out.write(task, &fields)
}

pub fn sysinfo(task: &Task, out: Ptr<[u64; 14]>) -> Result<()> {
    let (uptime, total, free) = (task.now().as_secs(), TOTAL_MEMORY, TOTAL_MEMORY / 2);
    let (processes, unit) = (task.system().processes.lock().live_threads as u64, 1);
    out.write(task, &[uptime, 0, 0, 0, total, free, 0, 0, 0, 0, processes, 0, 0, unit])
}

pub fn getrandom(task: &Task, buffer: Address, length: u64) -> Result<usize> {
    Device::Urandom.fill(task, &Buffers::single(buffer, length))
}

/// A soft limit and a hard one.
type Limit = [u64; 2];

/// The soft `RLIMIT_AS`, if the process has set one.
pub fn address_space_limit(task: &Task) -> Option<u64> {
    const ADDRESS_SPACE: u32 = 9;
    task.process.limits.lock().get(&ADDRESS_SPACE).map(|[soft, _]| *soft)
}

pub fn getrlimit(task: &Task, resource: u32, old: Ptr<Limit>) -> Result<()> {
    prlimit64(task, 0, resource, Ptr::default(), old)
}

pub fn setrlimit(task: &Task, resource: u32, new: Ptr<Limit>) -> Result<()> {
    prlimit64(task, 0, resource, new, Ptr::default())
}

pub fn prlimit64(
    task: &Task,
    pid: Pid,
    resource: u32,
    new: Ptr<Limit>,
    old: Ptr<Limit>,
) -> Result<()> {
    const STACK: u32 = 3;
    const CORE: u32 = 4;
    const THREADS: u32 = 6;
    const DESCRIPTORS: u32 = 7;
    const UNLIMITED: u64 = u64::MAX;
    let process = process_of(task, pid)?;
    let limits = &task.system().config.limits;
    let initial = match resource {
        STACK => [STACK_SIZE, UNLIMITED],
        CORE => [0, UNLIMITED],
        THREADS => [limits.threads as u64; 2],
        DESCRIPTORS => [limits.descriptors as u64; 2],
        ..16 => [UNLIMITED; 2],
        _ => return Err(Errno::EINVAL),
    };
    let current = process.limits.lock().get(&resource).copied().unwrap_or(initial);
    if let Some([soft, hard]) = new.read_optional(task)? {
        ensure(soft <= hard, Errno::EINVAL)?;
        ensure(hard <= current[1], Errno::EPERM)?;
        process.limits.lock().insert(resource, [soft, hard]);
        if resource == DESCRIPTORS {
            process.files.lock().limit = soft as usize;
        }
    }
    old.write_optional(task, &current)
}

/// `struct rusage`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct ResourceUsage {
    user_time: Timeval,
    rest: [u64; 16],
}

pub fn resource_usage(user_time: Duration) -> ResourceUsage {
    ResourceUsage { user_time: user_time.into(), rest: [0; 16] }
}

pub fn getrusage(task: &Task, who: i32, out: Ptr<ResourceUsage>) -> Result<()> {
    let time = match who {
        -1 => Duration::ZERO,
        0 => processor_time(task, Clock::ProcessCpu),
        1 => processor_time(task, Clock::ThreadCpu),
        _ => return Err(Errno::EINVAL),
    };
    out.write(task, &resource_usage(time))
}

pub fn times(task: &Task, out: Ptr<[u64; 4]>) -> Result<u64> {
    let hundredths = |time: Duration| time.as_millis() as u64 / 10;
    out.write_optional(task, &[hundredths(processor_time(task, Clock::ProcessCpu)), 0, 0, 0])?;
    Ok(hundredths(task.now()))
}
