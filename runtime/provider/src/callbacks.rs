//! Addresses that x86 code can call although no code is there.

use std::sync::{Mutex, MutexGuard, PoisonError};

const STRIDE: u64 = 16;

/// What the guest reaches by calling or returning to a reserved address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stub {
    /// The end of a call from a provider.
    Return,
    /// The end of a thread that a provider started.
    ThreadExit,
    Callback(Callback),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Callback {
    pub provider: usize,
    pub closure: u64,
}

/// They come first in the range. Every call to x86 code ends at one, so they are outside the lock.
const FIXED: [Stub; 2] = [Stub::Return, Stub::ThreadExit];

/// A reserved range of guest addresses, and what each stands for.
pub struct Callbacks {
    start: u64,
    made: Mutex<Made>,
}

/// By index in the range.
struct Made {
    callbacks: Vec<Option<Callback>>,
    free: Vec<usize>,
}

impl Callbacks {
    /// The size of the range, which has room for about a million.
    pub const SIZE: u64 = 16 << 20;

    pub fn new(start: u64) -> Callbacks {
        let made = Made { callbacks: vec![None; FIXED.len()], free: Vec::new() };
        Callbacks { start, made: made.into() }
    }

    pub fn return_address(&self) -> u64 {
        self.start
    }

    pub fn thread_exit_address(&self) -> u64 {
        self.start + STRIDE
    }

    pub fn add(&self, callback: Callback) -> Option<u64> {
        let Made { callbacks, free } = &mut *self.made();
        let index = free.pop().unwrap_or(callbacks.len());
        if index as u64 >= Self::SIZE / STRIDE {
            return None;
        }
        callbacks.resize(callbacks.len().max(index + 1), None);
        callbacks[index] = Some(callback);
        Some(self.start + index as u64 * STRIDE)
    }

    pub fn remove(&self, address: u64) {
        let Made { callbacks, free } = &mut *self.made();
        if let Some(index) = self.index(address)
            && callbacks.get_mut(index).and_then(Option::take).is_some()
        {
            free.push(index);
        }
    }

    #[inline]
    pub fn get(&self, address: u64) -> Option<Stub> {
        let index = self.index(address)?;
        FIXED.get(index).copied().or_else(|| self.made().callbacks.get(index)?.map(Stub::Callback))
    }

    fn made(&self) -> MutexGuard<'_, Made> {
        self.made.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn index(&self, address: u64) -> Option<usize> {
        let offset = address.checked_sub(self.start).filter(|&offset| offset < Self::SIZE)?;
        offset.is_multiple_of(STRIDE).then_some((offset / STRIDE) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_freed_address_is_reused_once() {
        let callback = |closure| Callback { provider: 0, closure };
        let callbacks = Callbacks::new(0x10_0000);
        let first = callbacks.add(callback(1)).unwrap();
        callbacks.remove(first);
        callbacks.remove(first);
        assert_eq!(callbacks.get(first), None);
        assert_eq!(callbacks.add(callback(2)), Some(first));
        assert_ne!(callbacks.add(callback(3)), Some(first));
        assert_eq!(callbacks.get(first), Some(Stub::Callback(callback(2))));
    }

    #[test]
    fn the_fixed_stubs_cannot_be_freed() {
        let callbacks = Callbacks::new(0x10_0000);
        callbacks.remove(callbacks.return_address());
        assert_eq!(callbacks.get(callbacks.return_address()), Some(Stub::Return));
    }
}
