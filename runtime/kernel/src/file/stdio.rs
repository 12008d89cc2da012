//! Standard input, output and error, passed through to the host.
//!
//! In a seeded run they are never terminals, and input comes a line at a time with no wait in
//! virtual time, so that the host's timing cannot change what a read returns.

use core::time::Duration;
use std::collections::VecDeque;
use std::sync::Arc;

use zerocopy::IntoBytes;

use super::{
    CHUNK, Events, Fd, FileOps, FileTable, O_RDONLY, O_WRONLY, OpenFile, Patience, transfer,
};
use crate::errno::{Result, ensure};
use crate::fs::Kind;
use crate::kernel::{System, Watcher};
use crate::memory::{Address, Buffers};
use crate::sync::Mutex;
use crate::time::Clocks;
use crate::wait::Waiter;
use crate::{Errno, Output, Signal, Stream, Task, Terminal};

/// The host cannot wake a sleeping thread when input comes, so it is looked for this often.
const INPUT_INTERVAL: Duration = Duration::from_millis(10);

struct Stdio {
    stream: Arc<dyn Stream>,
    is_terminal: bool,
    clocks: Arc<Clocks>,
    /// In a seeded run, the input that has been read ahead.
    unread: Option<Mutex<VecDeque<u8>>>,
    watchers: Vec<Watcher>,
}

/// The descriptors that the first process starts with.
pub fn standard_files(system: &System) -> FileTable {
    let mut table = FileTable::new(system.config.limits.descriptors);
    let outputs = [None, Some(Output::Stdout), Some(Output::Stderr)];
    for (stream, output) in system.host.standard_streams().into_iter().zip(outputs) {
        let is_terminal = !system.is_seeded() && stream.terminal().is_some();
        let kind = if is_terminal { Kind::CharacterDevice } else { Kind::Fifo };
        let flags = if output.is_some() { O_WRONLY } else { O_RDONLY };
        let watchers = output.map(|output| system.watchers_of(&output)).unwrap_or_default();
        let unread = system.is_seeded().then(Mutex::default);
        let stdio = Stdio { stream, is_terminal, clocks: system.clocks.clone(), unread, watchers };
        // Under a limit of fewer than three descriptors, the last are left out.
        let _ = table.add(&OpenFile::anonymous(system, stdio, kind, flags), Fd(0), false);
    }
    table
}

impl Stdio {
    fn read_some(&self, limit: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; limit];
        let length = self.stream.read(&mut bytes)?;
        bytes.truncate(length);
        Ok(bytes)
    }

    fn read_line(&self, unread: &mut VecDeque<u8>, limit: usize) -> Result<Vec<u8>> {
        loop {
            let line_end = unread.iter().take(limit).position(|byte| *byte == b'\n');
            let length = line_end.map_or(limit, |end| end + 1);
            if length > unread.len() {
                let more = self.read_some(CHUNK)?;
                if !more.is_empty() {
                    unread.extend(more);
                    continue;
                }
            }
            return Ok(unread.drain(..length.min(unread.len())).collect());
        }
    }
}

impl FileOps for Stdio {
    fn read(&self, task: &Task, file: &OpenFile, into: &Buffers) -> Result<usize> {
        let limit = into.length().min(CHUNK);
        let bytes = match (&self.unread, file.patience()) {
            (Some(unread), _) => self.read_line(&mut unread.lock(), limit)?,
            (None, Patience::None) => {
                ensure(self.stream.wait_readable(Duration::ZERO), Errno::EAGAIN)?;
                self.read_some(limit)?
            }
            (None, Patience::Until(_)) => {
                while !self.stream.wait_readable(INPUT_INTERVAL) {
                    task.fire_timers();
                    task.check_interruption()?;
                }
                self.read_some(limit)?
            }
        };
        into.scatter(task, 0, &bytes).map(|()| bytes.len())
    }

    fn write(&self, task: &Task, _: &OpenFile, from: &Buffers) -> Result<usize> {
        let written = transfer(from.length(), |done| {
            let bytes = from.gather(task, done, CHUNK)?;
            let length = self.stream.write(&bytes)?;
            self.watchers.iter().for_each(|watcher| watcher(&task.kernel, &bytes[..length]));
            Ok(length)
        });
        if written == Err(Errno::EPIPE) {
            task.raise(Signal::PIPE);
        }
        written
    }

    fn poll(&self, waiter: &mut Waiter, interest: Events) -> Events {
        if !interest.intersects(Events::IN) {
            return Events::OUT;
        }
        waiter.wake_at(Some(self.clocks.monotonic() + INPUT_INTERVAL));
        let has_input = self.unread.is_some() || self.stream.wait_readable(Duration::ZERO);
        Events::OUT | Events::IN.only_if(has_input)
    }

    /// A terminal stays in its usual line-by-line mode: changes to it are accepted and ignored.
    fn ioctl(&self, task: &Task, request: u32, argument: Address) -> Result<()> {
        const TCGETS: u32 = 0x5401;
        const TCSETS: u32 = 0x5402;
        const TCSETSF: u32 = 0x5404;
        const TIOCGWINSZ: u32 = 0x5413;
        /// The input, output, control and local flags of a new terminal.
        const MODES: [u32; 4] = [0x500, 0x5, 0xbf, 0x8a3b];
        /// Its line discipline and control characters.
        const KEYS: &[u8; 20] =
            b"\0\x03\x1c\x7f\x15\x04\0\x01\0\x11\x13\x1a\0\x12\x0f\x17\x16\0\0\0";

        let terminal = self.stream.terminal().filter(|_| self.is_terminal);
        let Terminal { rows, columns } = terminal.ok_or(Errno::ENOTTY)?;
        match request {
            TCGETS => argument.write(task, &[MODES.as_bytes(), KEYS].concat()),
            TCSETS..=TCSETSF => Ok(()),
            TIOCGWINSZ => argument.cast().write(task, &[rows, columns, 0, 0]),
            _ => Err(Errno::ENOTTY),
        }
    }
}
