//! The Rust crates that are linked into a program, and their licences.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::Layout;

pub const STANDARD_LIBRARY: &str = "Rust's standard library: MIT OR Apache-2.0\n";

const TEXT_NAMES: [&str; 6] = ["AUTHORS", "COPYING", "COPYRIGHT", "LICEN", "NOTICE", "UNLICENSE"];

pub struct Crate {
    pub name: String,
    pub version: String,
    pub terms: String,
    /// The files that state them.
    pub texts: Vec<PathBuf>,
}

/// The crates from outside the workspace that some `packages`, in cargo's flags, have on a platform.
pub fn linked(layout: &Layout, packages: &str, platform: &str) -> Result<Vec<Crate>> {
    let tree = format!("tree --locked {packages} --edges=normal --prefix=none --target={platform}");
    let tree = layout.cargo(tree.split(' ')).read()?;
    let linked: BTreeSet<Vec<_>> =
        tree.lines().map(|line| line.split(' ').take(2).collect()).collect();
    let metadata = ["metadata", "--locked", "--format-version=1", "--filter-platform", platform];
    let metadata: Value = serde_json::from_str(&layout.cargo(metadata).read()?)?;

    let mut crates = Vec::new();
    for package in metadata["packages"].as_array().context("cargo listed no packages")? {
        let text = |key| package[key].as_str().unwrap_or_default();
        let (name, version) = (text("name"), text("version"));
        // The workspace's own crates have no source.
        if text("source").is_empty() || !linked.contains(&vec![name, &format!("v{version}")]) {
            continue;
        }
        let mut texts = Vec::new();
        for entry in fs::read_dir(Path::new(text("manifest_path")).with_file_name(""))? {
            let entry = entry?;
            let file = entry.file_name().display().to_string().to_uppercase();
            texts.extend(TEXT_NAMES.iter().any(|it| file.starts_with(it)).then(|| entry.path()));
        }
        texts.sort();
        let terms = package["license"].as_str().unwrap_or("see its text").into();
        crates.push(Crate { name: name.into(), version: version.into(), terms, texts });
    }
    Ok(crates)
}
