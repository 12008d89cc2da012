//! What the kernel asks of the machine that runs guest code.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use crate::{MappedFile, NewTask, Protection, Registers, SharedPages, Task};

/// The owner of guest threads and memories.
pub trait Embedder: Send + Sync {
    /// Makes the memory of a new address space: [`MEMORY_SIZE`](crate::MEMORY_SIZE) zero bytes.
    fn new_memory(&self) -> Result<Arc<dyn GuestMemory>, String>;

    /// Starts a host thread that calls [`NewTask::begin`], and returns without waiting for it.
    /// On an error the task must have been dropped.
    fn start_thread(&self, task: NewTask) -> Result<(), String>;

    /// Called on the guest's thread the first time that a run uses a syscall the kernel lacks.
    /// The guest gets `ENOSYS`. `name` is absent when Linux has no such syscall either,
    /// and `caller` when a provider made the call.
    fn unknown_syscall(
        &self,
        task: &Task,
        caller: Option<Registers>,
        number: u64,
        name: Option<&'static str>,
    );

    /// Takes one line for each syscall, under [`Config::trace_syscalls`](crate::Config).
    fn trace(&self, line: &str);
}

/// An access outside the memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadAddress;

/// The bytes of one address space, and whatever the embedder knows about the code in them.
///
/// The kernel checks every access against its own map, which it keeps locked meanwhile, so it
/// touches only pages whose last [`protect`](Self::protect) allows that. Ranges are page-aligned.
pub trait GuestMemory: Any + Send + Sync {
    fn read(&self, address: u64, buffer: &mut [u8]) -> Result<(), BadAddress>;
    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), BadAddress>;

    /// An atomic load from an aligned address.
    fn load_u32(&self, address: u64) -> Result<u32, BadAddress>;

    /// An atomic compare-and-exchange at an aligned address. Returns the value found there.
    fn compare_exchange_u32(&self, address: u64, current: u32, new: u32)
    -> Result<u32, BadAddress>;

    /// Sets what guest code may do with some pages. Unmapped pages have [`Protection::NONE`].
    fn protect(&self, range: Range<u64>, protection: Protection) -> Result<(), BadAddress>;

    /// Makes some pages read as zero and frees what backs them. Their protection stays.
    fn discard(&self, range: Range<u64>);

    /// Shows shared pages in a range, until [`unshare`](Self::unshare) makes it private and zero
    /// again. A call to [`protect`](Self::protect) follows the first, and comes before the second.
    /// Neither is used unless the [`Host`](crate::Host) makes such pages.
    fn share(&self, _: Range<u64>, _: &dyn SharedPages, _offset: u64) -> Result<(), BadAddress> {
        Err(BadAddress)
    }

    fn unshare(&self, _: Range<u64>) -> Result<(), BadAddress> {
        Err(BadAddress)
    }

    /// A range has become executable, by `mmap`, `mprotect`, `execve` or `fork`.
    /// No kernel lock is held.
    fn code_mapped(&self, mapping: &CodeMapping);

    /// An executable range is about to be unmapped, replaced or given another protection.
    /// The map is locked, so this must not call the kernel.
    fn code_unmapped(&self, range: Range<u64>);
}

/// An executable range of an address space.
#[derive(Clone)]
pub struct CodeMapping {
    pub range: Range<u64>,
    pub protection: Protection,
    /// Absent for anonymous memory. A file's bytes may have been changed since they were mapped,
    /// unless the range is `pristine`.
    pub file: Option<MappedFile>,
    /// The range has never been writable.
    pub pristine: bool,
}
