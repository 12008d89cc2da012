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
    /// Accept or reject the snapshots that `gex test` has proposed
    Review(scenario::Review),
    /// Repeat a run from its folder, or say which of its inputs differs
    Replay(scenario::Replay),
    /// Play a scenario's game by commands on standard input, and keep them as its input script
    Record(scenario::Record),
    /// Print the JSON Schema of a scenario file
    Schema,
    #[command(name = gex_harness::PLAY_COMMAND, hide = true)]
    Play(scenario::Play),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Run(invocation) => run::program(invocation),
        Command::Mono(invocation) => run::managed(invocation),
        Command::Test(arguments) => scenario::test(arguments),
        Command::Review(arguments) => scenario::review(arguments),
        Command::Replay(arguments) => scenario::replay(arguments),
        Command::Record(arguments) => scenario::record(arguments),
        Command::Schema => scenario::schema(),
        Command::Play(arguments) => scenario::play(arguments),
    };
    result.unwrap_or_else(|error| {
        eprintln!("gex: {error:#}");
        ExitCode::from(run::FAILED)
    })
}
