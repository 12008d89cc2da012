//! Linux for x86-64 guests, with no I/O and no processor of its own.
//!
//! The kernel stands between two sets of traits. Below it, a [`Host`] gives clocks, parking and
//! standard streams, and [`Directory`] gives files. Above it, an [`Embedder`] gives each address
//! space a [`GuestMemory`] and each guest thread a host thread, which runs this loop:
//!
//! ```text
//! let (task, registers) = new_task.begin()?;
//! loop {
//!     run guest code for at most task.budget() ticks, then task.charge(ticks used)
//!     on `syscall`:       task.syscall(cpu, number, arguments)
//!     on `rdtsc`:         task.timestamp_counter()
//!     on a fault:         task.fault(cpu, fault)
//!     on an empty budget: task.preempt(cpu)
//!     and follow the Diversion, if there is one
//! }
//! drop(task)
//! ```
//!
//! A blocking syscall waits in place. With [`Config::seed`] the threads pass a baton so that exactly
//! one runs, and time is virtual. A host thread must then wait for another only through
//! [`Task::wait_until`], and hold no lock that another needs across a call into its [`Task`].
//!
//! # Lock order
//!
//! A thread that holds one of these takes only later ones, and sleeps holding none.
//!
//! 1. A service's session. Sessions and output watchers run with nothing else held.
//! 2. An open file's position, then the lock on appending; an epoll set; a socket's state.
//! 3. The System V segments, the futexes, the pseudo-terminals.
//! 4. The process table, then one process's threads, timers, descriptors or signal actions.
//!    Then a connection's reminder, an ALSA stream, the mixer and its speakers.
//! 5. An address space's map.
//! 6. A shared file's pages, a directory's entries, then a file's contents; a pseudo-terminal's line,
//!    then a channel; pending signals.
//! 7. A wait queue.
//! 8. The scheduler.

mod alarm;
mod cpu;
mod embedder;
mod errno;
mod exit;
mod file;
mod fs;
mod futex;
mod host;
mod kernel;
mod loader;
mod memory;
mod net;
mod process;
mod random;
mod scheduler;
mod signal;
mod sound;
mod sync;
mod syscall;
mod task;
mod terminal;
mod time;
mod wait;

pub use cpu::{Cpu, Diversion, Fault, Registers};
pub use embedder::{BadAddress, CodeMapping, Embedder, GuestMemory};
pub use errno::Errno;
pub use exit::Exit;
pub use file::{Driver, Handle};
pub use fs::{Access, Change, Directory, FileData, Kind, Metadata};
pub use host::{Clock, Host, Parker, SharedPages, Stream, Terminal};
pub use kernel::{Config, Kernel, Limits, Output, Program};
pub use loader::LoadError;
pub use memory::{MEMORY_SIZE, MappedFile, MappingInfo, PAGE_SIZE, PROGRAM_BASE, Protection};
pub use net::{Connection, Endpoint, HostNetwork, HostSocket, Service, Session, Switch};
pub use signal::Signal;
pub use sound::SoundCard;
pub use syscall::support_table;
pub use task::{Ended, NewTask, Task};
pub use terminal::TerminalSettings;
pub use wait::WaitQueue;
