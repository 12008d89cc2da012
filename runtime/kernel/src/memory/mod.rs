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

use crate::Errno;
use crate::errno::{Result, ensure};

pub const PAGE_SIZE: u64 = 4096;

/// The size of every address space.
pub const MEMORY_SIZE: u64 = 16 << 30;

/// Nothing is mapped below this, so that an access through a null pointer is never valid.
pub const LOWEST_ADDRESS: u64 = 64 << 10;

/// The main thread's stack. It does not grow.
pub const STACK_SIZE: u64 = 8 << 20;
pub const STACK_TOP: u64 = MEMORY_SIZE - (64 << 10);

/// Where the search for free memory begins, downwards. The gap catches a stack overflow.
const MAPPING_TOP: u64 = STACK_TOP - STACK_SIZE - (1 << 20);

/// Rounds a length or an address up to whole pages.
pub fn round_up(value: u64) -> Result<u64> {
    ensure(value <= MEMORY_SIZE, Errno::ENOMEM)?;
    Ok(value.next_multiple_of(PAGE_SIZE))
}
