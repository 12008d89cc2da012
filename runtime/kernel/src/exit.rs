//! How a process or a run ends.

use std::fmt;

use crate::Signal;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    /// The guest exited with this status.
    Code(u8),
    Signal(Signal),
    /// In a seeded run, every thread waits and nothing can wake one. Holds a line for each thread.
    Deadlock(String),
    /// The embedder ended the run, for this reason.
    Stopped(String),
}

impl Exit {
    /// The status as `wait` encodes it.
    pub(crate) fn wait_status(&self) -> i32 {
        match self {
            Self::Code(code) => i32::from(*code) << 8,
            Self::Signal(signal) => signal.number().into(),
            Self::Deadlock(_) | Self::Stopped(_) => Signal::KILL.number().into(),
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with status {code}"),
            Self::Signal(signal) => write!(f, "killed by {signal}"),
            Self::Deadlock(threads) => {
                write!(f, "deadlock: every thread waits for another\n{threads}")
            }
            Self::Stopped(reason) => f.write_str(reason),
        }
    }
}
