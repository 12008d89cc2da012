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
    /// RIP is not in executable memory.
    Fetch,
    Divide,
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
