//! Rust for wasm64, and the parts of a Rust installation that it may lack.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use duct::{Expression, cmd};

use crate::Layout;

/// Where cargo looks for the standard library's sources in place of the sysroot.
pub(crate) const STD_SOURCES_VARIABLE: &str = "__CARGO_TESTS_ONLY_SRC_ROOT";

pub(crate) const WASM64: &str = "wasm64-unknown-unknown";

/// Where [`cargo_for_wasm64`] builds. In the host's folder, its flags would make cargo start afresh.
pub(crate) fn wasm64_folder(layout: &Layout) -> PathBuf {
    layout.state("wasm64")
}

/// `cargo COMMAND` for wasm64, with `last` after the common arguments.
pub fn cargo_for_wasm64(layout: &Layout, command: &str, last: &[&str]) -> Result<Expression> {
    Ok(cargo(layout, command, last, "std,panic_abort", &[])?.dir(layout.root()))
}

/// The same for a crate without `std` that is linked into a provider, which may load anywhere.
/// The caller chooses the workspace.
pub(crate) fn cargo_for_provider(
    layout: &Layout,
    command: &str,
    last: &[&str],
) -> Result<Expression> {
    // A panic's place would name the folder that its crate was fetched into.
    cargo(
        layout,
        command,
        last,
        "core,alloc",
        &["-Crelocation-model=pic", "-Zlocation-detail=none"],
    )
}

fn cargo(
    layout: &Layout,
    command: &str,
    last: &[&str],
    libraries: &str,
    more_flags: &[&str],
) -> Result<Expression> {
    let std_sources = std_sources(layout)?;
    // Messages of panics name source files, which must not say where they were built.
    let places = [(cargo_home(), "cargo"), (std_sources.clone(), "library")];
    let mut flags =
        places.map(|(from, to)| format!("--remap-path-prefix={}={to}", from.display())).to_vec();
    flags.push("-Ctarget-feature=+atomics,+bulk-memory,+simd128".into());
    flags.extend(more_flags.iter().map(|&flag| flag.into()));

    // wasm64 has no prebuilt standard library, and building one is an unstable feature.
    let common = [command, "--target", WASM64, &format!("-Zbuild-std={libraries}")];
    Ok(cmd("cargo", common.iter().chain(last))
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_TARGET_DIR", wasm64_folder(layout))
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env(STD_SOURCES_VARIABLE, std_sources))
}

pub(crate) fn cargo_home() -> PathBuf {
    let chosen = env::var_os("CARGO_HOME").map(PathBuf::from);
    chosen.or_else(|| Some(env::home_dir()?.join(".cargo"))).unwrap_or_default()
}

pub(crate) fn sysroot() -> Result<PathBuf> {
    Ok(cmd!("rustc", "--print", "sysroot").read()?.into())
}

pub fn succeeds(command: &Expression) -> bool {
    command.stdin_null().stdout_null().stderr_null().run().is_ok()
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
    let own = sysroot()?.join(LIBRARY);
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
