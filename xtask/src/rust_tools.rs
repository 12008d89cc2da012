//! The parts of a Rust installation that the tests need and that it may lack.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use duct::{Expression, cmd};
use gex_toolchain::Layout;

/// A release that this workspace's Rust can build.
const NEXTEST_VERSION: &str = "0.9.143";

/// Where cargo looks for the standard library's sources in place of the sysroot.
pub const STD_SOURCES_VARIABLE: &str = "__CARGO_TESTS_ONLY_SRC_ROOT";

fn succeeds(command: &Expression) -> bool {
    command.stdin_null().stdout_null().stderr_null().run().is_ok()
}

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

/// Makes sure that `cargo SUBCOMMAND` works, adding rustup's `component` if it does not.
pub fn require_component(layout: &Layout, subcommand: &str, component: &str) -> Result<()> {
    ensure!(
        succeeds(&layout.cargo([subcommand, "--version"])) || add_component(component),
        "{component} is missing and rustup cannot add it; install it, or work inside `nix develop`"
    );
    Ok(())
}

fn add_component(name: &str) -> bool {
    succeeds(&cmd!("rustup", "component", "add", name))
}

/// The sources of the standard library, from the dev shell, rustup or conda-forge.
pub fn std_sources(layout: &Layout) -> Result<PathBuf> {
    const LIBRARY: &str = "lib/rustlib/src/rust/library";
    if let Some(sources) = env::var_os(STD_SOURCES_VARIABLE) {
        return Ok(sources.into());
    }
    let own = Path::new(&cmd!("rustc", "--print", "sysroot").read()?).join(LIBRARY);
    let banner = cmd!("rustc", "--version").read()?;
    let version = banner.split(' ').nth(1).context("rustc printed no version")?;
    let prefix = layout.state("rust-src").join(version);
    if !prefix.join(LIBRARY).exists() && (own.exists() || add_component("rust-src")) {
        return Ok(own);
    }
    let package = format!("rust-src={version}");
    let create = cmd!("micromamba", "create", "-y", "-c", "conda-forge", "-p", &prefix, package);
    ensure!(
        prefix.join(LIBRARY).exists() || succeeds(&create),
        "rust-src is missing, and neither rustup nor micromamba can add it; \
         install it, or work inside `nix develop`"
    );
    Ok(prefix.join(LIBRARY))
}
