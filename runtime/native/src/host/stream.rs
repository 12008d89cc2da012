//! The host's standard input, output and error.

use std::io::SeekFrom;
use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::time::Duration;

use gex_kernel::{Errno, FileData, Kind, Stream, Terminal, TerminalSettings};
use rustix::event::{PollFd, PollFlags};
use rustix::termios::{
    self, InputModes, LocalModes, OptionalActions, OutputModes, SpecialCodeIndex,
};
use rustix::{fs, io};

use super::directory::HostFile;
use super::errno;

/// In the order of [`TerminalSettings::keys`].
#[rustfmt::skip]
const KEYS: [SpecialCodeIndex; 17] = {
    use SpecialCodeIndex as Key;
    [Key::VINTR, Key::VQUIT, Key::VERASE, Key::VKILL, Key::VEOF, Key::VTIME, Key::VMIN, Key::VSWTC,
     Key::VSTART, Key::VSTOP, Key::VSUSP, Key::VEOL, Key::VREPRINT, Key::VDISCARD, Key::VWERASE,
     Key::VLNEXT, Key::VEOL2]
};

pub struct StandardStream(pub BorrowedFd<'static>);

impl StandardStream {
    fn wait(&self, events: PollFlags, timeout: Option<Duration>) -> bool {
        let timeout = timeout.and_then(|timeout| timeout.try_into().ok());
        let ready = rustix::event::poll(&mut [PollFd::new(&self.0, events)], timeout.as_ref());
        ready.is_ok_and(|count| count > 0)
    }

    /// Blocks even if another program has made the descriptor non-blocking.
    fn blocking(
        &self,
        events: PollFlags,
        mut attempt: impl FnMut() -> io::Result<usize>,
    ) -> Result<usize, Errno> {
        loop {
            match attempt() {
                Err(io::Errno::AGAIN | io::Errno::INTR) => self.wait(events, None),
                done => return done.map_err(errno),
            };
        }
    }
}

impl Stream for StandardStream {
    fn read(&self, buffer: &mut [u8]) -> Result<usize, Errno> {
        self.blocking(PollFlags::IN, || io::read(self.0, &mut *buffer))
    }

    fn write(&self, bytes: &[u8]) -> Result<usize, Errno> {
        self.blocking(PollFlags::OUT, || io::write(self.0, bytes))
    }

    fn wait_readable(&self, timeout: Duration) -> bool {
        self.wait(PollFlags::IN, Some(timeout))
    }

    fn terminal(&self) -> Option<Terminal> {
        let size = termios::tcgetwinsize(self.0).ok()?;
        Some(Terminal { rows: size.ws_row, columns: size.ws_col })
    }

    fn file(&self) -> Option<Arc<dyn FileData>> {
        let file = HostFile(self.0.try_clone_to_owned().ok()?);
        (file.metadata().ok()?.kind == Kind::Regular).then(|| Arc::new(file) as _)
    }

    fn seek(&self, to: SeekFrom) -> Result<u64, Errno> {
        let to = match to {
            SeekFrom::Start(offset) => fs::SeekFrom::Start(offset),
            SeekFrom::Current(offset) => fs::SeekFrom::Current(offset),
            SeekFrom::End(offset) => fs::SeekFrom::End(offset),
        };
        fs::seek(self.0, to).map_err(errno)
    }

    fn terminal_settings(&self) -> TerminalSettings {
        let Ok(host) = termios::tcgetattr(self.0) else { return TerminalSettings::default() };
        TerminalSettings {
            input: host.input_modes.bits(),
            output: host.output_modes.bits(),
            control: host.control_modes.bits(),
            local: host.local_modes.bits(),
            discipline: 0,
            keys: std::array::from_fn(|at| KEYS.get(at).map_or(0, |key| host.special_codes[*key])),
        }
    }

    /// The line's speed and framing are not the guest's to change.
    fn set_terminal_settings(&self, settings: &TerminalSettings) -> Result<(), Errno> {
        let mut host = termios::tcgetattr(self.0).map_err(errno)?;
        host.input_modes = InputModes::from_bits_retain(settings.input);
        host.output_modes = OutputModes::from_bits_retain(settings.output);
        host.local_modes = LocalModes::from_bits_retain(settings.local);
        KEYS.into_iter().zip(settings.keys).for_each(|(key, byte)| host.special_codes[key] = byte);
        io::retry_on_intr(|| termios::tcsetattr(self.0, OptionalActions::Drain, &host))
            .map_err(errno)
    }
}
