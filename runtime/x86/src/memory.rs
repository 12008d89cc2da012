//! Guest memory as the interpreter sees it.

/// The size of an operand or a memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    W8 = 1,
    W16 = 2,
    W32 = 4,
    W64 = 8,
    W128 = 16,
}

impl Width {
    pub(crate) fn from_bytes(bytes: usize) -> Width {
        match bytes {
            1 => Width::W8,
            2 => Width::W16,
            4 => Width::W32,
            8 => Width::W64,
            _ => Width::W128,
        }
    }

    pub fn bytes(self) -> usize {
        self as usize
    }

    pub(crate) fn bits(self) -> i64 {
        8 * self as i64
    }

    /// All ones, as many as the width has bits.
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits())
    }
}

/// An access that the page's protection forbids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadAccess {
    pub address: u64,
    pub write: bool,
}

/// Checked access to a guest's address space. A failed write changes nothing.
pub trait Memory {
    fn read(&self, address: u64, into: &mut [u8]) -> Result<(), BadAccess>;

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), BadAccess>;

    /// Stores `new` if memory holds `expected`, atomically and at any alignment. Returns what it held.
    fn compare_exchange(
        &self,
        address: u64,
        width: Width,
        expected: u128,
        new: u128,
    ) -> Result<u128, BadAccess>;

    /// Reads a zero-extended value. An aligned one of up to 64 bits must not tear.
    fn load(&self, address: u64, width: Width) -> Result<u128, BadAccess> {
        let mut bytes = [0; 16];
        self.read(address, &mut bytes[..width.bytes()])?;
        Ok(u128::from_le_bytes(bytes))
    }

    /// Writes the low bits of a value. An aligned one of up to 64 bits must not tear.
    fn store(&self, address: u64, width: Width, value: u128) -> Result<(), BadAccess> {
        self.write(address, &value.to_le_bytes()[..width.bytes()])
    }
}

/// Atomically replaces a value by a function of it, and returns the old one.
pub(crate) fn fetch_update(
    memory: &impl Memory,
    address: u64,
    width: Width,
    update: impl Fn(u128) -> u128,
) -> Result<u128, BadAccess> {
    let mut expected = 0;
    loop {
        let new = update(expected) & width.mask();
        match memory.compare_exchange(address, width, expected, new)? {
            found if found == expected => return Ok(found),
            found => expected = found,
        }
    }
}
