//! Writes the table of commands and the constants, from the Khronos registry.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let registry = gex_gl_registry::Registry::load();
    fs::write(folder.join("table.rs"), registry.rust_table())?;
    fs::write(folder.join("enums.rs"), registry.rust_enums())
}
