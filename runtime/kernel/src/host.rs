//! What the kernel asks of the system beneath it. Files come through [`crate::Directory`].

use core::time::Duration;
use std::any::Any;
use std::io::SeekFrom;
use std::ops::Range;
use std::sync::Arc;

use crate::{Errno, FileData, TerminalSettings};

/// Time, randomness and waiting. A seeded run uses only parkers and streams.
pub trait Host: Send + Sync {
    fn now(&self, clock: Clock) -> Duration;
    fn fill_random(&self, buffer: &mut [u8]);
    fn new_parker(&self) -> Box<dyn Parker>;
    /// Lets other host threads run.
    fn yield_now(&self);
    /// Standard input, output and error.
    fn standard_streams(&self) -> [Arc<dyn Stream>; 3];

    /// Gives nothing if the host cannot show the same pages in several places. Shared mappings are
    /// then copies, and processes share no memory.
    fn new_shared_pages(&self) -> Option<Result<Arc<dyn SharedPages>, Errno>> {
        None
    }
}

/// Bytes that start as zero, for [`GuestMemory::share`](crate::GuestMemory::share).
pub trait SharedPages: Any + Send + Sync {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Errno>;
    fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), Errno>;
    /// Makes some bytes zero again.
    fn discard(&self, range: Range<u64>) -> Result<(), Errno>;
}

impl dyn SharedPages {
    /// Only those that are touched take memory.
    pub const SIZE: u64 = 1 << 60;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// Since any fixed moment.
    Monotonic,
    /// Since 1970.
    Realtime,
    ProcessCpu,
    /// The processor time of the calling host thread.
    ThreadCpu,
}

/// Lets one host thread sleep until another wakes it.
pub trait Parker: Send + Sync {
    /// Returns after an `unpark`, even one that came first, or after the timeout, or for no reason.
    fn park(&self, timeout: Option<Duration>);
    fn unpark(&self);
}

/// A byte stream to or from the world outside. Its calls may block.
pub trait Stream: Send + Sync {
    fn read(&self, buffer: &mut [u8]) -> Result<usize, Errno>;
    fn write(&self, bytes: &[u8]) -> Result<usize, Errno>;
    /// Waits at most `timeout` until `read` would not block, and says whether it would not.
    fn wait_readable(&self, timeout: Duration) -> bool;
    fn terminal(&self) -> Option<Terminal>;

    /// The regular file that the stream reads or writes, if it is one.
    fn file(&self) -> Option<Arc<dyn FileData>> {
        None
    }

    /// Moves the stream's place in that file.
    fn seek(&self, _to: SeekFrom) -> Result<u64, Errno> {
        Err(Errno::ESPIPE)
    }

    fn terminal_settings(&self) -> TerminalSettings {
        TerminalSettings::default()
    }

    /// A terminal that cannot change stays as it is.
    fn set_terminal_settings(&self, _settings: &TerminalSettings) -> Result<(), Errno> {
        Ok(())
    }
}

/// The size of the terminal behind a [`Stream`].
#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    pub rows: u16,
    pub columns: u16,
}
