//! The `gex` command.

mod run;
mod runtime;

use clap::Parser;
use std::process::ExitCode;

/// Runs unmodified x86-64 Linux games on WebAssembly.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Run an x86-64 Linux program; its standard streams and exit status pass through
    Run(run::Invocation),
    /// Run a managed program on the wasm64 Mono
    Mono(run::Invocation),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Run(invocation) => run::program(invocation),
        Command::Mono(invocation) => run::managed(invocation),
    };
    result.unwrap_or_else(|error| {
        eprintln!("gex: {error:#}");
        ExitCode::from(run::FAILED)
    })
}
