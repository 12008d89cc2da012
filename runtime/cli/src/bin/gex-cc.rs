//! `gex-cc`: clang for the wasm64 sysroot. What it links is a provider.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;

use anyhow::{Context, Result};
use gex_toolchain::{Installation, cc};

const USAGE: &str = "\
Compiles C for wasm64, and links it as a provider for `gex run --provider SONAME=MODULE`

Usage: gex-cc [CLANG'S OPTIONS] FILE... -o MODULE.wasm";

fn main() -> ExitCode {
    if env::args_os().nth(1).is_none_or(|first| first == "--help" || first == "-h") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let Err(error) = become_clang();
    eprintln!("gex-cc: {error:#}");
    ExitCode::FAILURE
}

fn become_clang() -> Result<std::convert::Infallible> {
    let sysroot = Installation::current()?.part("sysroot")?;
    Err(cc::command(&sysroot, env::args_os().skip(1))?.exec()).context("cannot run clang")
}
