//! Describing syscalls as `strace` does.

use super::Syscall;
use super::handler::{Argument, Call, Outcome, Path, describe_number};
use super::socket::read_address;
use crate::errno::Result;
use crate::memory::Address;
use crate::{Signal, Task};

/// How much of a buffer or of a list is shown.
const MOST_SHOWN: usize = 32;

/// How to show an argument whose type does not say.
#[derive(Clone, Copy)]
enum Style {
    /// Bytes that the guest gives, as many as the next argument says.
    Input,
    /// Bytes that the guest gets, as many as the result says.
    Output,
    Strings,
    SocketAddress,
    Signal,
    Mode,
    Hexadecimal,
    /// Names for the values of the bits under a mask, and then for other bits.
    Flags(u64, &'static [&'static str], &'static [(u64, &'static str)]),
}

#[rustfmt::skip]
mod styles {
    use super::Style::{self, Flags};

    pub const OPEN: Style = Flags(3, &["O_RDONLY", "O_WRONLY", "O_RDWR"], &[
        (0o100, "O_CREAT"), (0o200, "O_EXCL"), (0o400, "O_NOCTTY"), (0o1000, "O_TRUNC"),
        (0o2000, "O_APPEND"), (0o4000, "O_NONBLOCK"), (0o100_000, "O_LARGEFILE"),
        (0o200_000, "O_DIRECTORY"), (0o400_000, "O_NOFOLLOW"), (0o2_000_000, "O_CLOEXEC"),
        (0o10_000_000, "O_PATH"),
    ]);
    pub const AT: Style = Flags(0, &[], &[
        (0x100, "AT_SYMLINK_NOFOLLOW"), (0x200, "AT_REMOVEDIR"), (0x1000, "AT_EMPTY_PATH"),
    ]);
    pub const ACCESS: Style = Flags(0, &[], &[(4, "R_OK"), (2, "W_OK"), (1, "X_OK")]);
    pub const SEEK: Style = Flags(7, &["SEEK_SET", "SEEK_CUR", "SEEK_END"], &[]);
    pub const PROTECTION: Style =
        Flags(0, &[], &[(1, "PROT_READ"), (2, "PROT_WRITE"), (4, "PROT_EXEC")]);
    pub const MAP: Style = Flags(0, &[], &[
        (1, "MAP_SHARED"), (2, "MAP_PRIVATE"), (0x10, "MAP_FIXED"), (0x20, "MAP_ANONYMOUS"),
        (0x40, "MAP_32BIT"), (0x800, "MAP_DENYWRITE"), (0x4000, "MAP_NORESERVE"),
        (0x2_0000, "MAP_STACK"),
    ]);
    pub const MASKING: Style = Flags(3, &["SIG_BLOCK", "SIG_UNBLOCK", "SIG_SETMASK"], &[]);
    pub const CLOCK: Style = Flags(7, &[
        "CLOCK_REALTIME", "CLOCK_MONOTONIC", "CLOCK_PROCESS_CPUTIME_ID", "CLOCK_THREAD_CPUTIME_ID",
        "CLOCK_MONOTONIC_RAW", "CLOCK_REALTIME_COARSE", "CLOCK_MONOTONIC_COARSE", "CLOCK_BOOTTIME",
    ], &[]);
    pub const FUTEX: Style = Flags(0x7f, &[
        "FUTEX_WAIT", "FUTEX_WAKE", "FUTEX_FD", "FUTEX_REQUEUE", "FUTEX_CMP_REQUEUE",
        "FUTEX_WAKE_OP", "FUTEX_LOCK_PI", "FUTEX_UNLOCK_PI", "FUTEX_TRYLOCK_PI",
        "FUTEX_WAIT_BITSET", "FUTEX_WAKE_BITSET",
    ], &[(0x80, "FUTEX_PRIVATE_FLAG"), (0x100, "FUTEX_CLOCK_REALTIME")]);
}

/// By the argument's position.
fn styles_of(syscall: &str) -> &'static [(usize, Style)] {
    use styles::*;
    match syscall {
        "write" | "pwrite64" | "sendto" => &[(1, Style::Input)],
        "read" | "pread64" | "recvfrom" | "readlink" => &[(1, Style::Output)],
        "readlinkat" => &[(2, Style::Output)],
        "open" => &[(1, OPEN), (2, Style::Mode)],
        "openat" => &[(2, OPEN), (3, Style::Mode)],
        "mkdir" | "chmod" | "fchmod" => &[(1, Style::Mode)],
        "mkdirat" | "fchmodat" => &[(2, Style::Mode)],
        "newfstatat" => &[(3, AT)],
        "statx" | "unlinkat" => &[(2, AT)],
        "access" => &[(1, ACCESS)],
        "faccessat" | "faccessat2" => &[(2, ACCESS)],
        "ioctl" => &[(1, Style::Hexadecimal)],
        "lseek" => &[(2, SEEK)],
        "mmap" => &[(2, PROTECTION), (3, MAP)],
        "mprotect" => &[(2, PROTECTION)],
        "execve" => &[(1, Style::Strings)],
        "bind" | "connect" => &[(1, Style::SocketAddress)],
        "rt_sigaction" => &[(0, Style::Signal)],
        "kill" | "tkill" => &[(1, Style::Signal)],
        "tgkill" => &[(2, Style::Signal)],
        "rt_sigprocmask" => &[(0, MASKING)],
        "clock_gettime" | "clock_nanosleep" => &[(0, CLOCK)],
        "futex" => &[(1, FUTEX)],
        _ => &[],
    }
}

impl Style {
    /// Gives nothing for what cannot be read.
    fn show(self, task: &Task, value: u64, length: u64) -> Option<String> {
        let address = Address(value);
        Some(match self {
            Self::Input | Self::Output => {
                let bytes = address.read(task, MOST_SHOWN.min(length as usize)).ok()?;
                let more = if length > MOST_SHOWN as u64 { "..." } else { "" };
                format!("\"{}\"{more}", bytes.escape_ascii())
            }
            Self::Strings => {
                let items = (0..MOST_SHOWN).map_while(|at| address.cast().at(at).read(task).ok());
                let items = items.take_while(|it| *it != 0).map(|it| Path::describe(task, it));
                format!("[{}]", items.collect::<Vec<_>>().join(", "))
            }
            Self::SocketAddress => {
                format!("{{{}}}", read_address(task, address, length as u32).ok()?)
            }
            Self::Signal => Signal::new(value as i32).ok()?.to_string(),
            Self::Hexadecimal => format!("{:#x}", value as u32),
            Self::Mode => format!("0{:o}", value & 0o7777),
            Self::Flags(mask, choices, bits) => {
                let choice = (mask != 0).then(|| choices.get((value & mask) as usize));
                let mut names =
                    Vec::from_iter(choice.map_or(Some(None), |it| it.map(Some))?.copied());
                names.extend(bits.iter().filter(|(bit, _)| value & bit != 0).map(|(_, name)| name));
                let unnamed =
                    bits.iter().fold(value as u32 as u64 & !mask, |it, (bit, _)| it & !bit);
                let unnamed = (unnamed != 0 || names.is_empty()).then(|| describe_number(unnamed));
                names.extend(unnamed.as_deref());
                names.join("|")
            }
        })
    }
}

/// Runs a syscall and describes it.
pub fn run(syscall: &Syscall, call: Call) -> Result<Outcome> {
    let (task, values) = (call.task, call.arguments);
    let mut arguments = (syscall.describe)(task, values);
    let mut show = |at: usize, style: Style, length| {
        if let (Some(shown), Some(text)) =
            (arguments.get_mut(at), style.show(task, values[at], length))
        {
            *shown = text;
        }
    };
    let (outputs, inputs): (Vec<_>, Vec<_>) =
        styles_of(syscall.name).iter().partition(|(_, style)| matches!(style, Style::Output));
    inputs.into_iter().for_each(|(at, style)| show(at, style, values[at + 1]));
    let result = (syscall.run)(call);
    let returned = match result {
        Ok(Outcome::Value(value)) => {
            outputs.into_iter().for_each(|(at, style)| show(at, style, value));
            describe_number(value)
        }
        Ok(Outcome::Diverted(_)) => "?".into(),
        Err(error) => format!("-1 {error:?} ({error})"),
    };
    task.trace(|| format!("{}({}) = {returned}", syscall.name, arguments.join(", ")));
    result
}

impl Task {
    /// Logs a line, if syscalls are traced.
    pub(crate) fn trace(&self, line: impl FnOnce() -> String) {
        if self.system().config.trace_syscalls {
            let (tid, now) = (self.tid(), self.now().as_secs_f64());
            self.system().embedder.trace(&format!("[{tid}] {now:.6} {}", line()));
        }
    }
}
