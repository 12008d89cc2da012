//! The character devices in `/dev`.

use super::{CHUNK, FileOps, OpenFile, Seek, transfer};
use crate::errno::Result;
use crate::memory::Buffers;
use crate::{Errno, Task};

/// The values are Linux's device numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Device {
    Null = 0x103,
    Zero = 0x105,
    Full = 0x107,
    Random = 0x108,
    Urandom = 0x109,
}

impl Device {
    pub const ALL: [(&str, Self); 5] = [
        ("null", Self::Null),
        ("zero", Self::Zero),
        ("full", Self::Full),
        ("random", Self::Random),
        ("urandom", Self::Urandom),
    ];

    pub(super) fn numbered(number: u64) -> Option<Self> {
        Self::ALL.into_iter().map(|(_, device)| device).find(|device| *device as u64 == number)
    }

    pub fn fill(self, task: &Task, into: &Buffers) -> Result<usize> {
        let total = if self == Self::Null { 0 } else { into.length() };
        transfer(total, |done| {
            let mut bytes = vec![0; CHUNK.min(total - done)];
            if matches!(self, Self::Random | Self::Urandom) {
                task.system().fill_random(&mut bytes);
            }
            into.scatter(task, done, &bytes).map(|()| bytes.len())
        })
    }
}

impl FileOps for Device {
    fn read(&self, task: &Task, _: &OpenFile, into: &Buffers) -> Result<usize> {
        self.fill(task, into)
    }

    fn write(&self, _: &Task, _: &OpenFile, from: &Buffers) -> Result<usize> {
        if *self == Self::Full { Err(Errno::ENOSPC) } else { Ok(from.length()) }
    }

    fn seek(&self, _: Seek) -> Result<u64> {
        Ok(0)
    }
}
