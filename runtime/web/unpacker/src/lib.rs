//! Unpacks an ejected site's chunks for `page/unpacker.ts`, since browsers do not know xz.
//!
//! It is a module of its own, because the runtime is in such a chunk.

#![cfg(target_family = "wasm")]
#![expect(unsafe_code, reason = "the script finds the functions by name")]

use std::cell::RefCell;
use std::io::Read;

use lzma_rust2::XzReader;

thread_local! {
    /// The script writes a chunk here, and later reads what it held.
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Gives the buffer a length, and returns its address.
#[unsafe(no_mangle)]
extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// Unpacks the buffer in place. Returns its new length, or -1 if it is not xz.
#[unsafe(no_mangle)]
extern "C" fn unpack() -> isize {
    let (packed, mut bytes) = (BUFFER.take(), Vec::new());
    let length = XzReader::new(&packed[..], false).read_to_end(&mut bytes);
    BUFFER.set(bytes);
    length.map_or(-1, |length| length as isize)
}
