//! Terminals: whose they are, and which of their jobs may use them.
//!
//! The console is the host's terminal, which edits its own lines. A pseudo-terminal is the kernel's.

mod line;
mod pseudo;
mod settings;

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

pub use pseudo::{MULTIPLEXER, PseudoTerminals};
pub use settings::TerminalSettings;

use self::pseudo::{Pty, Slave};
use crate::errno::{Result, ensure};
use crate::file::{FileOps, Stdio};
use crate::kernel::System;
use crate::memory::Address;
use crate::process::{Pid, Process};
use crate::sync::Mutex;
use crate::{Errno, Signal, Stream, Task};

/// The device number of `/dev/tty`, which is the terminal of whoever opens it.
pub const CONTROLLING: u64 = 0x500;

pub struct Tty {
    control: Mutex<Option<Control>>,
    device: Device,
}

/// The session that a terminal belongs to.
#[derive(Clone, Copy)]
struct Control {
    session: Pid,
    foreground: Pid,
}

enum Device {
    Console(Arc<dyn Stream>),
    Pseudo(Pty),
}

/// `struct winsize`: rows, columns, and the size in pixels.
type Size = [u16; 4];

impl Tty {
    pub fn console(stream: Arc<dyn Stream>) -> Arc<Self> {
        Arc::new(Self { control: Mutex::default(), device: Device::Console(stream) })
    }

    /// Makes this the controlling terminal of a process and its session.
    pub fn give_to(self: &Arc<Self>, process: &Process) {
        let (session, foreground) = (process.session.load(SeqCst), process.group.load(SeqCst));
        self.control.replace(Some(Control { session, foreground }));
        process.terminal.replace(Some(self.clone()));
    }

    pub fn foreground(&self) -> Option<Pid> {
        self.control.get().map(|control| control.foreground)
    }

    /// Called when the leader of its session ends, or lets go of it.
    pub fn release(&self, system: &System) {
        if let Some(control) = self.control.replace(None) {
            system.hang_up(control.foreground);
        }
    }

    /// Only the leader of a session that has no terminal can take one, and only one that is free.
    fn claim(self: &Arc<Self>, process: &Process) -> Result<()> {
        let is_free = self.control.get().is_none() && process.controlling_terminal().is_none();
        ensure(process.leads_session() && is_free, Errno::EPERM).map(|()| self.give_to(process))
    }

    fn controlled_by(&self, process: &Process) -> Result<Control> {
        let session = process.session.load(SeqCst);
        self.control.get().filter(|control| control.session == session).ok_or(Errno::ENOTTY)
    }

    fn signal_foreground(&self, system: &System, signal: Signal) {
        self.foreground().into_iter().for_each(|group| system.signal_group(group, signal));
    }

    fn settings(&self) -> TerminalSettings {
        match &self.device {
            Device::Console(stream) => stream.terminal_settings(),
            Device::Pseudo(pty) => pty.settings(),
        }
    }

    pub fn check_reading(&self, task: &Task) -> Result<()> {
        self.await_foreground(task, Signal::TTIN)
    }

    pub fn check_writing(&self, task: &Task) -> Result<()> {
        let may_stop = self.is_in_background(task) && self.settings().has(settings::TOSTOP);
        if may_stop { self.await_foreground(task, Signal::TTOU) } else { Ok(()) }
    }

    fn is_in_background(&self, task: &Task) -> bool {
        let group = task.process.group.load(SeqCst);
        self.controlled_by(&task.process).is_ok_and(|control| control.foreground != group)
    }

    /// Stops a job that uses the terminal from the background, for as long as it is there.
    fn await_foreground(&self, task: &Task, signal: Signal) -> Result<()> {
        while self.is_in_background(task) {
            if task.disregards(signal) {
                return ensure(signal == Signal::TTOU, Errno::EIO);
            }
            let group = task.process.group.load(SeqCst);
            ensure(!task.system().processes.lock().is_orphaned(group), Errno::EIO)?;
            task.system().signal_group(group, signal);
            task.check_interruption()?;
            // With no handler to enter, as in a provider, the signal would be sent for ever.
            ensure(!task.handlers_deferred.get(), Errno::EIO)?;
        }
        Ok(())
    }

    pub fn ioctl(self: &Arc<Self>, task: &Task, request: u32, argument: Address) -> Result<()> {
        const TCGETS: u32 = 0x5401;
        const TCSETS: u32 = 0x5402;
        const TCSETSF: u32 = 0x5404;
        const TCSBRK: u32 = 0x5409;
        const TCXONC: u32 = 0x540a;
        const TCFLSH: u32 = 0x540b;
        const TIOCSCTTY: u32 = 0x540e;
        const TIOCSPGRP: u32 = 0x5410;
        const TIOCOUTQ: u32 = 0x5411;
        const TIOCGWINSZ: u32 = 0x5413;
        const TIOCSWINSZ: u32 = 0x5414;
        const TIOCNOTTY: u32 = 0x5422;
        const TIOCGSID: u32 = 0x5429;
        const ONLY_OUTPUT: u64 = 1;

        let process = &task.process;
        if matches!(request, TCSETS..=TCSETSF | TCFLSH | TIOCSPGRP) {
            self.await_foreground(task, Signal::TTOU)?;
        }
        match (request, &self.device) {
            (TCGETS, _) => argument.cast().write(task, &self.settings()),
            (TCSETS..=TCSETSF, Device::Console(stream)) => {
                stream.set_terminal_settings(&argument.cast().read(task)?)
            }
            (TCSETS..=TCSETSF, Device::Pseudo(pty)) => {
                pty.configure(argument.cast().read(task)?, request == TCSETSF);
                Ok(())
            }
            (TCFLSH, Device::Pseudo(pty)) => {
                pty.configure(pty.settings(), argument.0 != ONLY_OUTPUT);
                Ok(())
            }
            // Output leaves at once, so there is none to wait for, hold back or drop.
            (TCSBRK | TCXONC | TCFLSH, _) => Ok(()),
            (TIOCOUTQ, _) => argument.cast().write(task, &0_i32),
            (TIOCGWINSZ, Device::Console(stream)) => {
                let size = stream.terminal().ok_or(Errno::EIO)?;
                argument.cast::<Size>().write(task, &[size.rows, size.columns, 0, 0])
            }
            (TIOCGWINSZ, Device::Pseudo(pty)) => argument.cast().write(task, &pty.size.get()),
            (TIOCSWINSZ, Device::Console(_)) => Ok(()),
            (TIOCSWINSZ, Device::Pseudo(pty)) => {
                let size = argument.cast().read(task)?;
                if pty.size.replace(size) != size {
                    self.signal_foreground(task.system(), Signal::WINCH);
                }
                Ok(())
            }
            (TIOCSCTTY, _) if self.controlled_by(process).is_ok() => Ok(()),
            (TIOCSCTTY, _) => self.claim(process),
            (TIOCNOTTY, _) => {
                self.controlled_by(process)?;
                process.leave_terminal(task.system());
                Ok(())
            }
            (TIOCGSID, _) => argument.cast().write(task, &self.controlled_by(process)?.session),
            (TIOCGPGRP, _) => argument.cast().write(task, &self.controlled_by(process)?.foreground),
            (TIOCSPGRP, _) => self.set_foreground(task, argument.cast().read(task)?),
            _ => Err(Errno::ENOTTY),
        }
    }

    fn set_foreground(&self, task: &Task, foreground: Pid) -> Result<()> {
        let Control { session, .. } = self.controlled_by(&task.process)?;
        let member = task.system().processes.lock().members_of(foreground).pop();
        ensure(member.ok_or(Errno::ESRCH)?.session.load(SeqCst) == session, Errno::EPERM)?;
        self.control.replace(Some(Control { session, foreground }));
        Ok(())
    }
}

const TIOCGPGRP: u32 = 0x540f;

impl Process {
    pub fn leads_session(&self) -> bool {
        self.session.load(SeqCst) == self.pid
    }

    pub fn controlling_terminal(&self) -> Option<Arc<Tty>> {
        self.terminal.get().filter(|terminal| terminal.controlled_by(self).is_ok())
    }

    pub fn leave_terminal(&self, system: &System) {
        let terminal = self.controlling_terminal();
        self.terminal.replace(None);
        terminal.into_iter().filter(|_| self.leads_session()).for_each(|it| it.release(system));
    }
}

/// Opens the terminal with this device number, if it is one.
pub fn open(task: &Task, device: u64, flags: u32) -> Result<Box<dyn FileOps>> {
    const O_NOCTTY: u32 = 0o400;
    let system = task.system();
    let terminal = match device {
        MULTIPLEXER => return Ok(Box::new(system.pseudo_terminals.create(task)?)),
        CONTROLLING => task.process.controlling_terminal(),
        _ => system.pseudo_terminals.find(device),
    };
    let terminal = terminal.ok_or(Errno::ENXIO)?;
    if let Device::Console(stream) = &terminal.device {
        return Ok(Box::new(Stdio::new(system, stream.clone(), Some(terminal.clone()), None)));
    }
    let slave = Slave::open(&terminal)?;
    if flags & O_NOCTTY == 0 {
        // Whoever cannot have it as a controlling terminal just opens it.
        let _ = terminal.claim(&task.process);
    }
    Ok(Box::new(slave))
}
