//! The host's standard input, output and error.

use std::os::fd::BorrowedFd;
use std::time::Duration;

use gex_kernel::{Errno, Stream, Terminal};
use rustix::event::{PollFd, PollFlags};
use rustix::io;

use super::errno;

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
        let size = rustix::termios::tcgetwinsize(self.0).ok()?;
        Some(Terminal { rows: size.ws_row, columns: size.ws_col })
    }
}
