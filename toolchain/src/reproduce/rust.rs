//! Gives the second build a Rust of its own, since the other user may not be allowed near ours.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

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

/// Copies the compiler and the downloaded crates into `scratch`, and has `build` use those.
pub fn lend(first: &Layout, scratch: &Path, build: &mut Command) -> Result<()> {
    let cargo_home = scratch.join("cargo");
    let crates = ["config.toml", "registry/cache", "registry/index"];
    copy_present(&rust::cargo_home(), &crates, &cargo_home)?;
    build.env("CARGO_HOME", cargo_home).env("CARGO_NET_OFFLINE", "true");

    let (mut sysroot, std_sources) = (rust::sysroot()?, rust::std_sources(first)?);
    if !std_sources.starts_with(&sysroot) {
        let copy = scratch.join("library");
        files::copy(&std_sources, &copy)?;
        build.env(rust::STD_SOURCES_VARIABLE, copy);
    }
    if env::home_dir().is_some_and(|home| sysroot.starts_with(home)) {
        copy_present(&sysroot, &["bin", "lib"], &scratch.join("rust"))?;
        sysroot = scratch.join("rust");
    }
    let search_path = env::var_os("PATH").unwrap_or_default();
    let folders = [sysroot.join("bin")].into_iter().chain(env::split_paths(&search_path));
    build.env("PATH", env::join_paths(folders)?);
    Ok(())
}

fn copy_present(from: &Path, parts: &[&str], to: &Path) -> Result<()> {
    let mut present = parts.iter().filter(|part| from.join(part).exists());
    present.try_for_each(|part| files::copy(&from.join(part), &to.join(part)))
}
