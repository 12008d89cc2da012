//! The heap. The standard library's would grow the memory at once, and leave its first part unused.

#![expect(unsafe_code)]

use dlmalloc::Dlmalloc;
use gex_machine::lock;
use std::alloc::{GlobalAlloc, Layout};
use std::sync::Mutex;

struct Heap(Mutex<Dlmalloc>);

#[global_allocator]
static HEAP: Heap = Heap(Mutex::new(Dlmalloc::new()));

// SAFETY: each call goes to dlmalloc, whose contract is the same, under a lock that never allocates.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { lock(&self.0).malloc(layout.size(), layout.align()) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { lock(&self.0).free(block, layout.size(), layout.align()) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        unsafe { lock(&self.0).realloc(block, layout.size(), layout.align(), size) }
    }
}
