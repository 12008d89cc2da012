//! What a program without the standard library must bring: an allocator and a way to panic.

use alloc::format;
use core::alloc::{GlobalAlloc, Layout};
use core::cell::Cell;
use core::ptr::null_mut;

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut u8;
    fn free(memory: *mut u8);
    fn gex_jit_panic(message: *const u8) -> !;
}

/// The C library aligns to this, and nothing here needs more.
const GRAIN: usize = 16;
const LISTS: usize = 32;

/// Keeps freed small blocks, by size. `malloc` and its locks took half of the compiler's time.
struct Recycler([Cell<*mut u8>; LISTS]);

// SAFETY: one thread at a time is in the compiler.
unsafe impl Sync for Recycler {}

#[global_allocator]
static ALLOCATOR: Recycler = Recycler([const { Cell::new(null_mut()) }; LISTS]);

// SAFETY: each block is from `malloc`, and has room for any size of its list.
unsafe impl GlobalAlloc for Recycler {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let grains = layout.size().div_ceil(GRAIN);
        match self.0.get(grains).filter(|list| !list.get().is_null()) {
            // SAFETY: a block on a list starts with a pointer to the next.
            Some(list) => list.replace(unsafe { list.get().cast::<*mut u8>().read() }),
            None => malloc(grains * GRAIN),
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.0.get(layout.size().div_ceil(GRAIN)) {
            // SAFETY: the block is ours again, and is at least a grain.
            Some(list) => unsafe { block.cast::<*mut u8>().write(list.replace(block)) },
            // SAFETY: it is from `malloc`.
            None => unsafe { free(block) },
        }
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    // SAFETY: the message ends in a zero.
    unsafe { gex_jit_panic(format!("the JIT {info}\0").as_ptr()) }
}
