//! Why guest code stops and asks for the outside world.

use crate::BadAccess;

/// Something that the processor cannot settle by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// A `syscall` has run: RIP is past it, and RCX and R11 are set.
    Syscall,
    /// An `rdtsc` or `rdtscp` has run, all but filling EDX:EAX.
    Timestamp,
    /// The time slice is used up.
    OutOfTicks,
    /// RIP is in a range that the environment runs itself.
    Foreign,
    Exception(Exception),
}

/// A fault, with RIP at its instruction, or a trap, with RIP past it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exception {
    Access(BadAccess),
    /// The instruction reaches this address, which is not executable.
    Fetch(u64),
    Divide,
    /// An unmasked floating-point exception, by its bits in the status word or in MXCSR.
    Float {
        exceptions: u8,
        is_x87: bool,
    },
    Breakpoint,
    /// A privileged instruction, or a misaligned operand of one that demands alignment.
    Protection,
    /// An instruction that this processor lacks, in Intel syntax.
    UnknownInstruction(Box<str>),
}

impl From<Exception> for Event {
    fn from(exception: Exception) -> Event {
        Event::Exception(exception)
    }
}

impl From<BadAccess> for Event {
    fn from(access: BadAccess) -> Event {
        Exception::Access(access).into()
    }
}
