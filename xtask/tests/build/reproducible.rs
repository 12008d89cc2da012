//! `cargo xtask build --check-reproducible`.

use std::os::unix::fs::PermissionsExt;

use crate::checkout::{Checkout, fails, passes, repository, xtask};

const DATE: &str = "const char *built_on(void) { return __DATE__; }\n";

/// The second build, which a failure keeps, goes into a folder that is removed.
fn fails_to_reproduce(checkout: &Checkout, step: &str, phrases: &[&str]) {
    let folder =
        tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o755)).tempdir().unwrap();
    let check = checkout.xtask(&format!("build --check-reproducible {step}"));
    fails(&check.env("TMPDIR", folder.path()), phrases);
}

#[test]
fn a_small_step_is_reproducible_until_it_names_the_date() {
    let checkout = Checkout::new();
    passes(&checkout.xtask("build --check-reproducible embed"), &["the same 4 files"]);
    checkout.append("games/embed/embed.c", DATE);
    fails_to_reproduce(&checkout, "embed", &["embed is not reproducible: embed differs at byte"]);
}

#[test]
fn long_the_sysroot_the_provider_and_the_page_are_reproducible() {
    passes(&xtask(repository(), "build --check-reproducible"), &["Both builds gave the same"]);
}

#[test]
fn long_a_date_in_the_libc_is_found_by_file_and_section() {
    let checkout = Checkout::new();
    checkout.append("toolchain/libc/src/start.c", DATE);
    let place = ["lib/libc.a differs in member start-", "in the data section"];
    fails_to_reproduce(&checkout, "sysroot", &place);
}
