//! The kernel with no processor: each guest thread is a Rust closure that makes syscalls.

mod determinism;
mod files;
mod hostile;
mod loader;
mod machine;
mod services;

/// `docs/syscalls.md` is the table's own account of itself.
#[test]
fn the_manual_lists_what_the_table_supports() {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/syscalls.md");
    let expected = format!(
        "# Syscalls\n\nThis page is made from `runtime/kernel/src/syscall/table.rs`, and a test \
         keeps the two alike.\n\n{}",
        gex_kernel::support_table()
    );
    let fresh = concat!(env!("CARGO_TARGET_TMPDIR"), "/syscalls.md");
    std::fs::write(fresh, &expected).unwrap();
    assert!(std::fs::read_to_string(page).is_ok_and(|it| it == expected), "copy {fresh} to {page}");
}
