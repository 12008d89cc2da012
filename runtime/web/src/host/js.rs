//! What `page/worker.ts` does for the runtime. Each call acts on the calling Worker alone.

#![expect(unsafe_code)]

use serde::de::DeserializeOwned;

/// An address and a length in the runtime's memory, which the script reads before it returns.
#[repr(C)]
pub struct Bytes<'a>(*const u8, usize, std::marker::PhantomData<&'a [u8]>);

/// The same, for the script to fill.
#[repr(C)]
pub struct Buffer<'a>(*mut u8, usize, std::marker::PhantomData<&'a mut [u8]>);

pub fn bytes(slice: &(impl AsRef<[u8]> + ?Sized)) -> Bytes<'_> {
    Bytes(slice.as_ref().as_ptr(), slice.as_ref().len(), Default::default())
}

pub fn buffer(slice: &mut [u8]) -> Buffer<'_> {
    Buffer(slice.as_mut_ptr(), slice.len(), Default::default())
}

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    /// Milliseconds since 1970, on a clock that is never set.
    pub safe fn now() -> f64;
    pub safe fn fill_random(buffer: &Buffer);
    /// Posts a [`Notice`](crate::Notice), as JSON, and its body.
    pub safe fn post(notice: &Bytes, body: &Bytes);

    /// The inbox holds a command, or why a call here has failed.
    safe fn inbox_length() -> u32;
    safe fn take_inbox(buffer: &Buffer);

    /// Fills the buffer from a file, at an offset.
    pub safe fn download(hash: &Bytes, offset: u64, buffer: &Buffer) -> bool;

    pub safe fn new_memory(id: u32, size: u64) -> bool;
    pub safe fn grow_memory(id: u32, size: u64) -> bool;
    pub safe fn forget_memory(id: u32);
    /// Instantiates the accessors on a memory, and returns where they are in the runtime's table.
    /// That is zero if this Worker does not have the memory.
    pub safe fn bind_memory(id: u32, accessors: &Bytes) -> u32;

    /// The Worker gets this memory, if it is not zero. It calls `work(job)` on a stack that ends at
    /// `top`, and then sets the word at `is_free`.
    pub unsafe fn start_worker(name: &Bytes, memory: u32, job: usize, top: usize, is_free: usize);

    /// Once its thread has ended, this Worker carries out the calls that come to the mailbox.
    pub unsafe fn serve_graphics(mailbox: usize, commands: &Bytes);
    /// The mailbox must be empty.
    pub unsafe fn post_graphics(mailbox: usize, words: usize, count: usize);
    /// Waits until the mailbox is empty, and returns the last call's result.
    pub unsafe fn await_graphics(mailbox: usize) -> f64;

    /// Compiles a module and keeps it, so that other Workers find it in the browser's cache.
    pub safe fn compile(wasm: &Bytes) -> bool;
    /// Drops all instances, and every memory but this. Translated code will write to `state`.
    pub unsafe fn link(memory: u32, state: usize);
    /// Returns the slot of the module's first function, or zero.
    pub safe fn instantiate_translation(wasm: &Bytes, functions: u32) -> u32;
    /// After a trap this returns zero.
    pub safe fn enter(slot: u32, rip: u64, depth: u32) -> u64;
    pub safe fn instantiate_provider(
        provider: u32,
        wasm: &Bytes,
        table_size: u64,
        memory_base: u64,
        stack_top: u64,
    ) -> bool;
    /// Puts the module's exports in the provider's table, from slot `first` on.
    pub safe fn link_extension(provider: u32, wasm: &Bytes, first: u64) -> bool;
    /// After a trap this returns a negative number.
    pub safe fn call_provider(provider: u32, export: u32, a: u64, b: u64, c: u64) -> f64;
    /// Throws, as far as `call_provider`. No frame in between is dropped.
    pub unsafe fn unwind() -> !;
}

/// Takes the value that the script has left, if it has left one.
pub fn inbox<T: DeserializeOwned>() -> Option<T> {
    let mut json = vec![0; Some(inbox_length()).filter(|&length| length > 0)? as usize];
    take_inbox(&buffer(&mut json));
    Some(serde_json::from_slice(&json).expect("the script and the runtime agree"))
}

#[derive(Default, serde::Deserialize)]
pub struct Failure {
    pub cause: String,
    /// The names of the wasm functions on the stack, innermost first, without the runtime's own.
    pub frames: Vec<String>,
}

/// Why the last call failed.
pub fn failure() -> Failure {
    inbox().unwrap_or_default()
}
