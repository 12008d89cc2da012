//! Addresses that x86 code can call although no code is there.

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

/// A reserved range of guest addresses, and what each stands for.
pub struct Callbacks {
    start: u64,
    stubs: Vec<Option<Stub>>,
    free: Vec<usize>,
}

impl Callbacks {
    /// The size of the range, which has room for about a million.
    pub const SIZE: u64 = 16 << 20;

    pub fn new(start: u64) -> Callbacks {
        Callbacks {
            start,
            stubs: vec![Some(Stub::Return), Some(Stub::ThreadExit)],
            free: Vec::new(),
        }
    }

    pub fn return_address(&self) -> u64 {
        self.start
    }

    pub fn thread_exit_address(&self) -> u64 {
        self.start + STRIDE
    }

    pub fn add(&mut self, callback: Callback) -> Option<u64> {
        let index = self.free.pop().unwrap_or(self.stubs.len());
        if index as u64 >= Self::SIZE / STRIDE {
            return None;
        }
        self.stubs.resize(self.stubs.len().max(index + 1), None);
        self.stubs[index] = Some(Stub::Callback(callback));
        Some(self.start + index as u64 * STRIDE)
    }

    pub fn remove(&mut self, address: u64) {
        if let (Some(index), Some(Stub::Callback(_))) = (self.index(address), self.get(address)) {
            self.stubs[index] = None;
            self.free.push(index);
        }
    }

    pub fn get(&self, address: u64) -> Option<Stub> {
        *self.stubs.get(self.index(address)?)?
    }

    fn index(&self, address: u64) -> Option<usize> {
        let offset = address.checked_sub(self.start)?;
        offset.is_multiple_of(STRIDE).then_some((offset / STRIDE) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_freed_address_is_reused_once() {
        let callback = |closure| Callback { provider: 0, closure };
        let mut callbacks = Callbacks::new(0x10_0000);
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
        let mut callbacks = Callbacks::new(0x10_0000);
        callbacks.remove(callbacks.return_address());
        assert_eq!(callbacks.get(callbacks.return_address()), Some(Stub::Return));
    }
}
