//! cargo-nextest, which a Rust installation may lack.

use std::env;

use anyhow::{Context, Result};
use duct::{Expression, cmd};
use gex_toolchain::Layout;
use gex_toolchain::rust::succeeds;

/// A release that this workspace's Rust can build.
const NEXTEST_VERSION: &str = "0.9.143";

/// `cargo nextest run` on the workspace. If nextest is missing, it is built under `target/` first.
pub fn nextest(layout: &Layout, arguments: &[&str]) -> Result<Expression> {
    let run = ["nextest", "run", "--release", "--workspace"].iter().chain(arguments);
    let command = layout.cargo(run.copied());
    if succeeds(&layout.cargo(["nextest", "--version"])) {
        return Ok(command);
    }
    let home = layout.state("nextest");
    if !home.join("bin/cargo-nextest").exists() {
        let package = format!("cargo-nextest@{NEXTEST_VERSION}");
        cmd!("cargo", "install", "--locked", "--debug", "--root", &home, package)
            .run()
            .context("cargo-nextest is missing; install it, or work inside `nix develop`")?;
    }
    let search_path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&search_path).chain([home.join("bin")]);
    Ok(command.env("PATH", env::join_paths(folders)?))
}
