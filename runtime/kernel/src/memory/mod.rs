//! Guest memory: the map of an address space, and checked access to it.
//!
//! A guest address is an address in the embedder's one flat memory, and a file is copied in when it
//! is mapped. A shared mapping is `aliased` if the host can do that, and otherwise `copied` back.

mod aliased;
mod budget;
mod copied;
mod map;
mod mapping;
mod pointer;
mod segments;
mod space;

pub use aliased::{SharedFile, SharedFiles};
pub use budget::Budget;
pub use map::{MOST_MAPPINGS, Placement};
pub use mapping::{MappedFile, MappingInfo, Protection, Sharing};
pub use pointer::{Address, Buffers, Ptr};
pub use segments::Segments;
pub use space::{AddressSpace, Request};

use std::ops::Range;

use crate::Errno;
use crate::errno::{Result, ensure};

pub const PAGE_SIZE: u64 = 4096;

/// The size of every address space.
pub const MEMORY_SIZE: u64 = 16 << 30;

/// Nothing is mapped below this, so that an access through a null pointer is never valid.
pub const LOWEST_ADDRESS: u64 = 64 << 10;

/// Where a position-independent program goes, and the least address of a heap. The layout is
/// compact because a browser counts all the memory below the highest mapping as used.
pub const PROGRAM_BASE: u64 = 256 << 20;

/// The main thread's stack. It does not grow.
pub const STACK_SIZE: u64 = 8 << 20;
pub const STACK_BASE: u64 = PROGRAM_BASE - (64 << 10) - STACK_SIZE;

/// Mappings go downwards in here first. The gap above catches a stack overflow.
const FIRST_MAPPINGS: Range<u64> = (16 << 20)..STACK_BASE - (1 << 20);

/// The rest go upwards from here, which leaves room for the heap and for `MAP_32BIT`.
const LATER_MAPPINGS: u64 = 2 << 30;

/// Rounds a length or an address up to whole pages.
pub fn round_up(value: u64) -> Result<u64> {
    ensure(value <= MEMORY_SIZE, Errno::ENOMEM)?;
    Ok(value.next_multiple_of(PAGE_SIZE))
}
