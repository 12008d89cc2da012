//! Standard input, output and error, passed through to the host.
//!
//! In a seeded run they are always pipes, and input comes a line at a time with no wait in
//! virtual time, so that the host's timing cannot change what a read returns.

use core::time::Duration;
use std::collections::VecDeque;
use std::io::SeekFrom;
use std::sync::Arc;

use super::{
    CHUNK, Events, Fd, FileOps, FileTable, O_RDONLY, O_RDWR, O_WRONLY, OpenFile, Patience, Regular,
    Seek, transfer,
};
use crate::errno::{Result, ensure};
use crate::fs::{Directory, Kind, Metadata};
use crate::kernel::{System, Watcher};
use crate::memory::{Address, Buffers};
use crate::sync::Mutex;
use crate::terminal::Tty;
use crate::time::Clocks;
use crate::wait::Waiter;
use crate::{Errno, Output, Signal, Stream, Task};

/// The host cannot wake a sleeping thread when input comes, so it is looked for this often.
const INPUT_INTERVAL: Duration = Duration::from_millis(10);

pub struct Stdio {
    stream: Arc<dyn Stream>,
    terminal: Option<Arc<Tty>>,
    /// For reading and mapping at an offset, if the stream is a regular file.
    pub(super) contents: Option<Regular>,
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
        let terminal = system.console.clone().filter(|_| stream.terminal().is_some());
        let node = terminal.as_ref().and_then(|_| system.files.devices.metadata(b"tty").ok());
        let flags = if output.is_some() { O_WRONLY } else { O_RDONLY };
        let stdio = Stdio::new(system, stream, terminal, output);
        let file = match (node, stdio.metadata()) {
            (Some(node), _) => {
                OpenFile::new(Box::new(stdio), O_RDWR, b"/dev/tty".into(), node, false)
            }
            (_, Some(Ok(metadata))) => {
                OpenFile::new(Box::new(stdio), flags, b"/dev/stream".into(), metadata, false)
            }
            _ => OpenFile::anonymous(system, stdio, Kind::Fifo, flags),
        };
        // Under a limit of fewer than three descriptors, the last are left out.
        let _ = table.add(&file, Fd(0), false);
    }
    table
}

impl Stdio {
    pub fn new(
        system: &System,
        stream: Arc<dyn Stream>,
        terminal: Option<Arc<Tty>>,
        output: Option<Output>,
    ) -> Self {
        let watchers = output.map(|output| system.watchers_of(&output)).unwrap_or_default();
        let unread = system.is_seeded().then(Mutex::default);
        let file = stream.file().filter(|_| !system.is_seeded());
        let contents = file
            .and_then(|it| Some(Regular::new(it.clone(), it.metadata().ok()?.id(), Vec::new())));
        Self { stream, terminal, contents, clocks: system.clocks.clone(), unread, watchers }
    }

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
        let await_turn = || self.terminal.iter().try_for_each(|it| it.check_reading(task));
        await_turn()?;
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
                    await_turn()?;
                }
                self.read_some(limit)?
            }
        };
        into.scatter(task, 0, &bytes).map(|()| bytes.len())
    }

    fn write(&self, task: &Task, _: &OpenFile, from: &Buffers) -> Result<usize> {
        self.terminal.iter().try_for_each(|terminal| terminal.check_writing(task))?;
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

    fn seek(&self, seek: Seek) -> Result<u64> {
        ensure(self.contents.is_some(), Errno::ESPIPE)?;
        self.stream.seek(match seek {
            Seek::Start(offset) => SeekFrom::Start(offset as u64),
            Seek::Current(offset) => SeekFrom::Current(offset),
            Seek::End(offset) => SeekFrom::End(offset),
            Seek::Data(_) | Seek::Hole(_) => return Err(Errno::EINVAL),
        })
    }

    fn metadata(&self) -> Option<Result<Metadata>> {
        self.contents.as_ref()?.metadata()
    }

    fn ioctl(&self, task: &Task, _: &OpenFile, request: u32, argument: Address) -> Result<()> {
        self.terminal.as_ref().ok_or(Errno::ENOTTY)?.ioctl(task, request, argument)
    }
}
