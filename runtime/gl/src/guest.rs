//! Guest memory, which is only ever copied.

use std::borrow::Cow;

use gex_kernel::{PAGE_SIZE, Protection, Task};

use crate::call::{Failure, OUT_OF_MEMORY, Result, require};

/// The most bytes that one argument, or one buffer, may have.
pub(crate) const LARGEST: u64 = 1 << 30;

/// The same for a string.
pub(crate) const LONGEST_TEXT: u64 = 16 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Guest<'a> {
    pub task: &'a Task,
    /// The arrays that came with the batch, and where the guest has them.
    pub copies: (u64, &'a [u8]),
}

impl<'a> Guest<'a> {
    pub fn read(self, address: u64, length: u64) -> Result<Cow<'a, [u8]>> {
        require(length <= LARGEST, OUT_OF_MEMORY)?;
        let (start, copies) = self.copies;
        let rest = copies.get(address.wrapping_sub(start) as usize..).unwrap_or_default();
        if let Some(copy) = rest.get(..length as usize) {
            return Ok(copy.into());
        }
        // A wild length should not cost its weight in memory.
        if length > PAGE_SIZE {
            let last = self.read_into(address.saturating_add(length - 1), &mut [0]);
            last.or(Err(Failure::Wild(address)))?;
        }
        let mut bytes = vec![0; length as usize];
        self.read_into(address, &mut bytes).map(|()| bytes.into())
    }

    fn read_into(self, address: u64, bytes: &mut [u8]) -> Result {
        self.task.read_memory(address, bytes).or(Err(Failure::Wild(address)))
    }

    pub fn read_u32s(self, address: u64, count: u64) -> Result<Vec<u32>> {
        Ok(u32s(&self.read(address, count.saturating_mul(4))?).collect())
    }

    pub fn read_u64s(self, address: u64, count: u64) -> Result<Vec<u64>> {
        let bytes = self.read(address, count.saturating_mul(8))?;
        Ok(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }

    /// A string and a closing zero. If `length` is negative, it ends at its own.
    pub fn read_text(self, address: u64, length: i32) -> Result<Vec<u8>> {
        const STEP: u64 = PAGE_SIZE / 16;
        if let Ok(length) = u64::try_from(length) {
            require(length <= LONGEST_TEXT, OUT_OF_MEMORY)?;
            return Ok([&self.read(address, length)?[..], &[0]].concat());
        }
        let mut text = Vec::new();
        loop {
            let at = address.saturating_add(text.len() as u64);
            let chunk = self.read(at, STEP - at % STEP)?;
            let end = chunk.iter().position(|&byte| byte == 0);
            text.extend(&chunk[..end.map_or(chunk.len(), |end| end + 1)]);
            require(text.len() as u64 <= LONGEST_TEXT, OUT_OF_MEMORY)?;
            if end.is_some() {
                return Ok(text);
            }
        }
    }

    pub fn write(self, address: u64, bytes: &[u8]) -> Result {
        if bytes.is_empty() {
            return Ok(());
        }
        self.task.write_memory(address, bytes).or(Err(Failure::Wild(address)))
    }

    pub fn allocate(self, length: u64) -> Result<u64> {
        self.task.map_anonymous(length, Protection::READ_WRITE).or(Err(OUT_OF_MEMORY))
    }
}

pub(crate) fn u32s(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)
}

pub(crate) fn bytes_of(values: impl IntoIterator<Item = u32>) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_le_bytes).collect()
}
