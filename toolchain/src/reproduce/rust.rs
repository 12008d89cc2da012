//! Gives the second build a Rust of its own, since the other user may not be allowed near ours.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::{Layout, files, rust};

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: PathBuf,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    src_path: PathBuf,
}

/// Cargo builds no member of a workspace unless it finds every member's manifest and root files.
pub fn copy_workspace(first: &Layout, second: &Layout) -> Result<()> {
    let listing = first.cargo(["metadata", "--no-deps", "--format-version=1"]).read()?;
    let root = first.root().canonicalize()?;
    for package in serde_json::from_str::<Workspace>(&listing)?.packages {
        let roots = package.targets.into_iter().map(|target| target.src_path);
        for file in roots.chain([package.manifest_path]) {
            files::copy(&file, &second.root().join(file.canonicalize()?.strip_prefix(&root)?))?;
        }
    }
    Ok(())
}

/// Copies the compiler and the downloaded crates into `scratch`. Returns the variables that select them.
pub fn lend(first: &Layout, scratch: &Path) -> Result<Vec<(&'static str, OsString)>> {
    let cargo_home = scratch.join("cargo");
    let crates = ["config.toml", "registry/cache", "registry/index"];
    copy_present(&rust::cargo_home(), &crates, &cargo_home)?;
    let mut variables =
        vec![("CARGO_HOME", cargo_home.into()), ("CARGO_NET_OFFLINE", "true".into())];

    let (mut sysroot, std_sources) = (rust::sysroot()?, rust::std_sources(first)?);
    if !std_sources.starts_with(&sysroot) {
        let copy = scratch.join("library");
        files::copy(&std_sources, &copy)?;
        variables.push((rust::STD_SOURCES_VARIABLE, copy.into()));
    }
    if env::home_dir().is_some_and(|home| sysroot.starts_with(home)) {
        copy_present(&sysroot, &["bin", "lib"], &scratch.join("rust"))?;
        sysroot = scratch.join("rust");
    }
    let search_path = env::var_os("PATH").unwrap_or_default();
    let folders = [sysroot.join("bin")].into_iter().chain(env::split_paths(&search_path));
    variables.push(("PATH", env::join_paths(folders)?));
    Ok(variables)
}

fn copy_present(from: &Path, parts: &[&str], to: &Path) -> Result<()> {
    let mut present = parts.iter().filter(|part| from.join(part).exists());
    present.try_for_each(|part| files::copy(&from.join(part), &to.join(part)))
}
