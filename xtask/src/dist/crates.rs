//! The licences of the Rust crates that are linked into what the archive holds.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use gex_toolchain::crates::{self, Crate};
use gex_toolchain::{Layout, files};

const PLATFORM: &str = "x86_64-unknown-linux-gnu";

/// Fills `folder` with each crate's licence files, and a list of every crate with its terms.
pub fn copy_licences(layout: &Layout, folder: &Path) -> Result<()> {
    let mut list = String::from(crates::STANDARD_LIBRARY);
    for Crate { name, version, terms, texts } in
        crates::linked(layout, "--workspace --exclude=xtask", PLATFORM)?
    {
        writeln!(list, "{name} {version}: {terms}")?;
        for text in texts {
            let file = text.file_name().unwrap_or_default();
            files::copy(&text, &folder.join(format!("{name}-{version}")).join(file))?;
        }
    }
    files::write(&folder.join("README.txt"), list)
}
