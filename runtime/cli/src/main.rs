//! The `gex` command.

// Unlike std's, these do not panic once the reader has gone, as in `gex test | head`.
#[macro_use(eprint, eprintln, print, println)]
extern crate anstream;

mod doctor;
mod eject;
mod init;
mod report;
mod run;
mod runtime;
mod scan;
mod scenario;
mod serve;
mod setup;
mod window;

use clap::{CommandFactory, Parser};
use std::process::ExitCode;

/// Runs unmodified x86-64 Linux games on WebAssembly.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Run an x86-64 Linux program; its standard streams and exit status pass through
    Run(run::Invocation),
    /// Run a managed program on the wasm64 Mono
    Mono(run::Invocation),
    /// Report what a Unity game needs that gex lacks, without running it
    Scan(scan::Scan),
    /// Write a first scenario for a game, in the current folder
    Init(init::Init),
    /// Play the current project's scenarios and compare them with their snapshots
    Test(scenario::Test),
    /// Accept or reject the snapshots that `gex test` has proposed
    Review(scenario::Review),
    /// Repeat a run from its folder, or say which of its inputs differs
    Replay(scenario::Replay),
    /// Play a scenario's game, in a window or by commands, and keep that as its input script
    Record(scenario::Record),
    /// Play a scenario, and compile all the code that it ran, for later runs and for the page
    Precompile(scenario::Precompile),
    /// Serve a game to a browser on this machine, where all of it then runs
    Serve(serve::Serve),
    /// Write a scenario's game as a static web site, compiled ahead of time
    Eject(eject::Eject),
    /// Merge the runs of several shards into one report
    Report(report::Report),
    /// Print the JSON Schema of a scenario file
    Schema,
    /// Build what this installation lacks, in the user's cache
    Setup(setup::Setup),
    /// Check this machine and this installation, and say how to mend what is wrong
    Doctor,
    /// Print the script that completes gex's arguments in a shell
    Completions { shell: clap_complete::Shell },
    #[command(name = gex_harness::PLAY_COMMAND, hide = true)]
    Play(scenario::Play),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Run(invocation) => run::program(invocation),
        Command::Mono(invocation) => run::managed(invocation),
        Command::Scan(arguments) => scan::run(arguments),
        Command::Init(arguments) => init::run(arguments),
        Command::Test(arguments) => scenario::test(arguments),
        Command::Review(arguments) => scenario::review(arguments),
        Command::Replay(arguments) => scenario::replay(arguments),
        Command::Record(arguments) => scenario::record(arguments),
        Command::Precompile(arguments) => scenario::precompile(arguments),
        Command::Serve(arguments) => serve::run(arguments),
        Command::Eject(arguments) => eject::run(arguments),
        Command::Report(arguments) => report::run(arguments),
        Command::Schema => scenario::schema(),
        Command::Setup(arguments) => setup::run(arguments),
        Command::Doctor => doctor::run(),
        Command::Completions { shell } => setup::completions(shell, Command::command()),
        Command::Play(arguments) => scenario::play(arguments),
    };
    result.unwrap_or_else(|error| {
        eprintln!("gex: {error:#}");
        ExitCode::from(run::FAILED)
    })
}
