//! The `gex` command.

mod run;
mod runtime;
mod scenario;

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
    /// Play the current project's scenarios and compare them with their snapshots
    Test(scenario::Test),
    #[command(name = gex_harness::PLAY_COMMAND, hide = true)]
    Play(scenario::Play),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Run(invocation) => run::program(invocation),
        Command::Mono(invocation) => run::managed(invocation),
        Command::Test(arguments) => scenario::test(arguments),
        Command::Play(arguments) => scenario::play(arguments),
    };
    result.unwrap_or_else(|error| {
        eprintln!("gex: {error:#}");
        ExitCode::from(run::FAILED)
    })
}
