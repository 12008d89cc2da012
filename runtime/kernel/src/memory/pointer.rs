//! Addresses that a guest has given, and reading and writing through them.

use std::marker::PhantomData;

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::PAGE_SIZE;
use crate::errno::{Result, ensure};
use crate::{Errno, Task};

/// The address of some bytes in guest memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Address(pub u64);

impl Address {
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    /// Saturates, so that an overflow gives an address that is never mapped.
    pub fn plus(self, bytes: u64) -> Self {
        Self(self.0.saturating_add(bytes))
    }

    pub fn cast<T>(self) -> Ptr<T> {
        Ptr(self, PhantomData)
    }

    /// The caller bounds `length`.
    pub fn read(self, task: &Task, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        task.read_memory(self.0, &mut bytes).map(|()| bytes)
    }

    pub fn write(self, task: &Task, bytes: &[u8]) -> Result<()> {
        task.write_memory(self.0, bytes)
    }

    /// Reads up to a zero byte, or `limit` bytes if there is none among them.
    pub fn read_string(self, task: &Task, limit: usize) -> Result<Vec<u8>> {
        const STEP: u64 = PAGE_SIZE / 16;
        let mut string = Vec::new();
        while string.len() < limit {
            let at = self.plus(string.len() as u64);
            let chunk = at.read(task, (STEP - at.0 % STEP) as usize)?;
            let end = chunk.iter().position(|byte| *byte == 0);
            string.extend_from_slice(&chunk[..end.unwrap_or(chunk.len())]);
            if end.is_some() {
                break;
            }
        }
        string.truncate(limit);
        Ok(string)
    }
}

/// The address of a `T` in guest memory. It need not be aligned.
pub struct Ptr<T>(Address, PhantomData<fn() -> T>);

impl<T> Ptr<T> {
    pub fn address(self) -> Address {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn at(self, index: usize) -> Self {
        self.0.plus((index as u64).saturating_mul(size_of::<T>() as u64)).cast()
    }
}

impl<T: FromBytes + IntoBytes + Immutable> Ptr<T> {
    pub fn read(self, task: &Task) -> Result<T> {
        let mut value = T::new_zeroed();
        task.read_memory(self.0.0, value.as_mut_bytes()).map(|()| value)
    }

    /// Gives nothing for a null pointer.
    pub fn read_optional(self, task: &Task) -> Result<Option<T>> {
        (!self.is_null()).then(|| self.read(task)).transpose()
    }

    /// The caller bounds `count`.
    pub fn read_array(self, task: &Task, count: usize) -> Result<Vec<T>> {
        let mut values: Vec<T> = (0..count).map(|_| T::new_zeroed()).collect();
        task.read_memory(self.0.0, values.as_mut_bytes()).map(|()| values)
    }

    pub fn write(self, task: &Task, value: &T) -> Result<()> {
        self.0.write(task, value.as_bytes())
    }

    /// Does nothing for a null pointer.
    pub fn write_optional(self, task: &Task, value: &T) -> Result<()> {
        if self.is_null() { Ok(()) } else { self.write(task, value) }
    }

    pub fn write_array(self, task: &Task, values: &[T]) -> Result<()> {
        self.0.write(task, values.as_bytes())
    }
}

// Deriving these would ask the same of `T`.
impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

impl<T> PartialEq for Ptr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Default for Ptr<T> {
    fn default() -> Self {
        Address(0).cast()
    }
}

/// The guest's side of a read or a write.
pub enum Buffers<'a> {
    /// Ranges of its memory, taken as one.
    Guest(Vec<(Address, usize)>),
    /// What the kernel has read from one file, to be written to another.
    Kernel(&'a [u8]),
}

impl Buffers<'_> {
    /// The most that Linux moves in one call.
    const LONGEST: u64 = 0x7fff_f000;
    const MOST_RANGES: usize = 1024;

    pub fn single(address: Address, length: u64) -> Self {
        Self::Guest(vec![(address, length.min(Self::LONGEST) as usize)])
    }

    /// Reads an array of `iovec`.
    pub fn vector(task: &Task, ranges: Ptr<[u64; 2]>, count: usize) -> Result<Self> {
        ensure(count <= Self::MOST_RANGES, Errno::EINVAL)?;
        let mut room = Self::LONGEST;
        let ranges = ranges.read_array(task, count)?.into_iter().map(|[address, length]| {
            ensure(length as i64 >= 0, Errno::EINVAL)?;
            let length = length.min(room);
            room -= length;
            Ok((Address(address), length as usize))
        });
        ranges.collect::<Result<_>>().map(Self::Guest)
    }

    pub fn length(&self) -> usize {
        match self {
            Self::Guest(ranges) => ranges.iter().map(|(_, length)| length).sum(),
            Self::Kernel(bytes) => bytes.len(),
        }
    }

    /// Copies out at most `limit` bytes, from `offset` on.
    pub fn gather(&self, task: &Task, offset: usize, limit: usize) -> Result<Vec<u8>> {
        let length = limit.min(self.length() - offset);
        if let Self::Kernel(bytes) = self {
            return Ok(bytes[offset..][..length].to_vec());
        }
        let mut bytes = vec![0; length];
        let mut rest = &mut bytes[..];
        for (address, length) in self.parts(offset, rest.len()) {
            let (part, after) = rest.split_at_mut(length);
            task.read_memory(address.0, part)?;
            rest = after;
        }
        Ok(bytes)
    }

    /// Copies in `bytes` from `offset` on, as far as they fit.
    pub fn scatter(&self, task: &Task, offset: usize, mut bytes: &[u8]) -> Result<()> {
        for (address, length) in self.parts(offset, bytes.len()) {
            let (part, after) = bytes.split_at(length);
            address.write(task, part)?;
            bytes = after;
        }
        Ok(())
    }

    fn parts(&self, mut skip: usize, mut left: usize) -> impl Iterator<Item = (Address, usize)> {
        let ranges = if let Self::Guest(ranges) = self { &ranges[..] } else { &[] };
        ranges.iter().map(move |&(address, length)| {
            let skipped = skip.min(length);
            let taken = left.min(length - skipped);
            skip -= skipped;
            left -= taken;
            (address.plus(skipped as u64), taken)
        })
    }
}
