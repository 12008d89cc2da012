//! `gex-cc`: clang for the wasm64 sysroot. What it links is a provider.

use std::env;
use std::process::ExitCode;

use gex_toolchain::{Installation, cc};

const USAGE: &str = "\
Compiles C for wasm64, and links it as a provider for `gex run --provider SONAME=MODULE`

Usage: gex-cc [OPTIONS] [CLANG'S OPTIONS] FILE... -o MODULE.wasm

Options, each of which implies the first:
  --fibers               Link with <gex/fiber.h> and <ucontext.h>, and instrument what can switch
  --fibers-add=NAMES     Also instrument these functions; commas part them, and * is any text
  --fibers-remove=NAMES  Leave these out; a switch under one then stops the run
  --fibers-report=FILE   Write down what was instrumented, why, and what it cost";

fn main() -> ExitCode {
    if env::args_os().nth(1).is_none_or(|first| first == "--help" || first == "-h") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let run = |installation| cc::run(&installation, env::args_os().skip(1));
    Installation::current().and_then(run).unwrap_or_else(|error| {
        eprintln!("gex-cc: {error:#}");
        ExitCode::FAILURE
    })
}
