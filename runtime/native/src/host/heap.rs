//! gex's own heap.

/// glibc otherwise keeps freed pages for the thread that used them, however long it idles.
pub(crate) fn release_free_pages() {
    #[cfg(target_env = "gnu")]
    #[expect(unsafe_code)]
    // SAFETY: it takes no pointer, and locks each arena that it trims.
    unsafe {
        libc::malloc_trim(0);
    }
}
