//! Embeds the toolchain's sources, for a gex that `cargo install` leaves without its checkout.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

#[path = "src/sources/folders.rs"]
mod folders;

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let (package, output) = (variable("CARGO_MANIFEST_DIR"), variable("OUT_DIR"));
    let checkout = package.parent().expect("the package is in the checkout");
    println!("cargo::rerun-if-changed=build.rs");

    let mut table = String::new();
    // A build into the checkout's own target reads them from there, or every edit of a C file or a
    // patch would compile gex again.
    if !output.starts_with(checkout.join("target")) {
        for folder in folders::FOLDERS {
            println!("cargo::rerun-if-changed={}", checkout.join(folder).display());
            add(checkout, Path::new(folder), &mut table)?;
        }
    }
    fs::write(output.join("sources.rs"), format!("&[{table}]"))
}

fn add(checkout: &Path, path: &Path, table: &mut String) -> io::Result<()> {
    let whole = checkout.join(path);
    if !whole.is_dir() {
        return writeln!(table, "({path:?}, include_bytes!({whole:?})),").map_err(io::Error::other);
    }
    fs::read_dir(whole)?.try_for_each(|entry| add(checkout, &path.join(entry?.file_name()), table))
}
