//! The licences of the Rust crates that are linked into what the archive holds.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use gex_toolchain::{Layout, files};
use serde_json::Value;

const PLATFORM: &str = "x86_64-unknown-linux-gnu";
const TEXT_NAMES: [&str; 6] = ["AUTHORS", "COPYING", "COPYRIGHT", "LICEN", "NOTICE", "UNLICENSE"];

/// Fills `folder` with each crate's licence files, and a list of every crate with its terms.
pub fn copy_licences(layout: &Layout, folder: &Path) -> Result<()> {
    let tree = "tree --locked --workspace --exclude=xtask --edges=normal --prefix=none --target";
    let tree = layout.cargo(tree.split(' ').chain([PLATFORM])).read()?;
    let linked: BTreeSet<Vec<_>> =
        tree.lines().map(|line| line.split(' ').take(2).collect()).collect();
    let metadata = ["metadata", "--locked", "--format-version=1", "--filter-platform", PLATFORM];
    let metadata: Value = serde_json::from_str(&layout.cargo(metadata).read()?)?;

    let mut list = String::from("Rust's standard library: MIT OR Apache-2.0\n");
    for package in metadata["packages"].as_array().context("cargo listed no packages")? {
        let text = |key| package[key].as_str().unwrap_or_default();
        let (name, version) = (text("name"), text("version"));
        // The workspace's own crates have no source.
        if text("source").is_empty() || !linked.contains(&vec![name, &format!("v{version}")]) {
            continue;
        }
        let terms = package["license"].as_str().unwrap_or("see its folder");
        writeln!(list, "{name} {version}: {terms}")?;
        for entry in fs::read_dir(Path::new(text("manifest_path")).with_file_name(""))? {
            let entry = entry?;
            let file = entry.file_name().display().to_string();
            if TEXT_NAMES.iter().any(|start| file.to_uppercase().starts_with(start)) {
                files::copy(&entry.path(), &folder.join(format!("{name}-{version}")).join(file))?;
            }
        }
    }
    files::write(&folder.join("README.txt"), list)
}
