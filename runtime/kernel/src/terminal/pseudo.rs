//! Pseudo-terminals. The master types and sees the output; the slave is the terminal.

use core::time::Duration;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::line::Line;
use super::settings::{ICANON, Key, TerminalSettings};
use super::{Device, Size, TIOCGPGRP, Tty};
use crate::errno::{Result, ensure};
use crate::file::{Channel, Events, FileOps, Framing, OpenFile, Packet, Patience, transfer};
use crate::fs::Directory;
use crate::kernel::System;
use crate::memory::{Address, Buffers};
use crate::sync::Mutex;
use crate::wait::Waiter;
use crate::{Errno, Signal, Task, WaitQueue};

/// The device numbers of `/dev/ptmx` and `/dev/pts/0`.
pub const MULTIPLEXER: u64 = 0x502;
const FIRST_SLAVE: u64 = 0x8800;
const MOST_TERMINALS: u64 = 256;

const OUTPUT_CAPACITY: usize = 64 << 10;
/// How much is typed or shown at a time.
const STEP: usize = 2048;

/// Those whose masters are open, by their names in `/dev/pts`.
#[derive(Default)]
pub struct PseudoTerminals(Mutex<BTreeMap<u64, Arc<Tty>>>);

pub struct Pty {
    pub size: Mutex<Size>,
    state: Mutex<State>,
    /// Closed while no slave is open, once one has been.
    output: Arc<Channel>,
    typed: WaitQueue,
    consumed: WaitQueue,
}

#[derive(Default)]
struct State {
    settings: TerminalSettings,
    line: Line,
    is_unlocked: bool,
    is_hung_up: bool,
    slaves: usize,
}

impl PseudoTerminals {
    pub(super) fn create(&self, task: &Task) -> Result<Master> {
        let mut terminals = self.0.lock();
        let index = (0..MOST_TERMINALS).find(|it| !terminals.contains_key(it));
        let index = index.ok_or(Errno::ENOSPC)?;
        task.system().files.terminals.add_device(&index.to_string(), FIRST_SLAVE + index)?;
        let (size, state, typed, consumed) = Default::default();
        let output = Channel::new(Framing::Stream, OUTPUT_CAPACITY);
        let device = Device::Pseudo(Pty { size, state, output, typed, consumed });
        let terminal = Arc::new(Tty { control: Mutex::default(), device });
        terminals.insert(index, terminal.clone());
        Ok(Master { terminal, index, system: Arc::downgrade(&task.kernel.0) })
    }

    pub(super) fn find(&self, device: u64) -> Option<Arc<Tty>> {
        self.0.lock().get(&device.checked_sub(FIRST_SLAVE)?).cloned()
    }
}

impl Tty {
    fn pty(&self) -> &Pty {
        let Device::Pseudo(pty) = &self.device else { unreachable!("the console has no ends") };
        pty
    }
}

impl Pty {
    pub fn settings(&self) -> TerminalSettings {
        self.state.lock().settings
    }

    pub fn configure(&self, settings: TerminalSettings, drops_input: bool) {
        let mut state = self.state.lock();
        state.settings = settings;
        if drops_input {
            state.line = Line::default();
        } else if !settings.has(ICANON) {
            state.line.release();
        }
        self.typed.wake_all();
        self.consumed.wake_all();
    }

    fn show(&self, bytes: Vec<u8>) {
        self.output.push_unbounded(Packet { bytes, ..Packet::default() });
    }
}

pub struct Master {
    terminal: Arc<Tty>,
    index: u64,
    system: Weak<System>,
}

impl FileOps for Master {
    fn read(&self, task: &Task, file: &OpenFile, into: &Buffers) -> Result<usize> {
        let output = &self.terminal.pty().output;
        let bytes = output.receive(task, into.length(), false, file.patience())?.bytes;
        ensure(!bytes.is_empty() || into.length() == 0, Errno::EIO)?;
        into.scatter(task, 0, &bytes).map(|()| bytes.len())
    }

    fn write(&self, task: &Task, file: &OpenFile, from: &Buffers) -> Result<usize> {
        let pty = self.terminal.pty();
        transfer(from.length(), |done| {
            let keys = from.gather(task, done, STEP)?;
            let signals: Vec<Signal> = file.patience().retry(task, |waiter| {
                waiter.watch(&pty.consumed);
                let State { settings, line, .. } = &mut *pty.state.lock();
                ensure(line.has_room(), Errno::EAGAIN)?;
                let mut echo = Vec::new();
                let signals =
                    keys.iter().filter_map(|key| line.type_key(settings, *key, &mut echo));
                let signals = signals.collect();
                if pty.output.unread() < OUTPUT_CAPACITY {
                    pty.show(settings.translate(&echo));
                }
                Ok(signals)
            })?;
            signals.into_iter().for_each(|it| self.terminal.signal_foreground(task.system(), it));
            pty.typed.wake_all();
            Ok(keys.len())
        })
    }

    fn poll(&self, waiter: &mut Waiter, _: Events) -> Events {
        let pty = self.terminal.pty();
        waiter.watch(&pty.consumed);
        let reading = pty.output.poll_reading(waiter);
        reading & Events::IN
            | Events::HANG_UP.only_if(reading.intersects(Events::PEER_CLOSED))
            | Events::OUT.only_if(pty.state.lock().line.has_room())
    }

    fn available(&self) -> Result<usize> {
        Ok(self.terminal.pty().output.unread())
    }

    fn ioctl(&self, task: &Task, _: &OpenFile, request: u32, argument: Address) -> Result<()> {
        const TIOCGPTN: u32 = 0x8004_5430;
        const TIOCSPTLCK: u32 = 0x4004_5431;
        match request {
            TIOCGPTN => argument.cast().write(task, &(self.index as u32)),
            TIOCSPTLCK => argument.cast::<i32>().read(task).map(|lock| {
                self.terminal.pty().state.lock().is_unlocked = lock == 0;
            }),
            TIOCGPGRP => argument.cast().write(task, &self.terminal.foreground().unwrap_or(0)),
            _ => self.terminal.ioctl(task, request, argument),
        }
    }
}

impl Drop for Master {
    fn drop(&mut self) {
        let Some(system) = self.system.upgrade() else { return };
        let mut terminals = system.pseudo_terminals.0.lock();
        terminals.remove(&self.index);
        // Nothing else removes names there.
        let _ = system.files.terminals.remove_file(self.index.to_string().as_bytes());
        drop(terminals);

        let pty = self.terminal.pty();
        if let Some(control) = self.terminal.control.get() {
            system.hang_up(control.session);
        }
        pty.state.lock().is_hung_up = true;
        pty.output.abandon();
        pty.typed.wake_all();
    }
}

pub struct Slave(Arc<Tty>);

impl Slave {
    pub fn open(terminal: &Arc<Tty>) -> Result<Self> {
        let pty = terminal.pty();
        let mut state = pty.state.lock();
        ensure(state.is_unlocked && !state.is_hung_up, Errno::EIO)?;
        state.slaves += 1;
        pty.output.set_closed(false);
        Ok(Self(terminal.clone()))
    }
}

impl FileOps for Slave {
    fn read(&self, task: &Task, file: &OpenFile, into: &Buffers) -> Result<usize> {
        let (pty, settings) = (self.0.pty(), self.0.settings());
        let [minimum, time] = [Key::Minimum, Key::Time].map(|key| settings.key(key));
        let may_time_out = !settings.has(ICANON) && minimum == 0;
        let patience = match file.patience() {
            Patience::Until(_) if may_time_out => {
                Patience::Until(Some(task.now() + Duration::from_millis(100) * time.into()))
            }
            usual => usual,
        };
        let least = if settings.has(ICANON) || time > 0 { 0 } else { minimum.into() };
        let read = patience.retry(task, |waiter| {
            // A job may be stopped while it waits here, and go on in the background.
            self.0.check_reading(task)?;
            waiter.watch(&pty.typed);
            let State { settings, line, is_hung_up, .. } = &mut *pty.state.lock();
            let is_enough = line.is_readable() && line.unread() >= into.length().min(least);
            ensure(is_enough || *is_hung_up || into.length() == 0, Errno::EAGAIN)?;
            Ok(line.take(settings, into.length()))
        });
        let bytes = match (read, patience) {
            (Err(Errno::EAGAIN), Patience::Until(_)) => Vec::new(),
            (read, _) => read?,
        };
        pty.consumed.wake_all();
        into.scatter(task, 0, &bytes).map(|()| bytes.len())
    }

    fn write(&self, task: &Task, file: &OpenFile, from: &Buffers) -> Result<usize> {
        let pty = self.0.pty();
        self.0.check_writing(task)?;
        transfer(from.length(), |done| {
            let bytes = from.gather(task, done, STEP)?;
            file.patience().retry(task, |waiter| {
                match pty.output.poll_writing(waiter, Events::OUT) {
                    Events::OUT => Ok(()),
                    Events::NONE => Err(Errno::EAGAIN),
                    _ => Err(Errno::EIO),
                }
            })?;
            pty.show(pty.settings().translate(&bytes));
            Ok(bytes.len())
        })
    }

    fn poll(&self, waiter: &mut Waiter, interest: Events) -> Events {
        let pty = self.0.pty();
        waiter.watch(&pty.typed);
        let state = pty.state.lock();
        Events::IN.only_if(state.line.is_readable() || state.is_hung_up)
            | Events::HANG_UP.only_if(state.is_hung_up)
            | pty.output.poll_writing(waiter, interest)
    }

    fn available(&self) -> Result<usize> {
        Ok(self.0.pty().state.lock().line.unread())
    }

    fn ioctl(&self, task: &Task, _: &OpenFile, request: u32, argument: Address) -> Result<()> {
        ensure(!self.0.pty().state.lock().is_hung_up, Errno::EIO)?;
        self.0.ioctl(task, request, argument)
    }
}

impl Drop for Slave {
    fn drop(&mut self) {
        let pty = self.0.pty();
        let mut state = pty.state.lock();
        state.slaves -= 1;
        pty.output.set_closed(state.slaves == 0 || state.is_hung_up);
    }
}
