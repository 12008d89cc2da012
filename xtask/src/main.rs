//! `cargo xtask`: the command line over the toolchain and the tests.

mod bench;
mod checks;
mod dist;
mod gate;
mod rust_tools;

use std::env;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use gex_toolchain::tools::{CHROMIUM, TESTED_PROGRAMS, Tools, XVFB};
use gex_toolchain::{Layout, Toolchain, patches, reproduce, steps};

/// Builds and tests gex.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
struct Arguments {
    /// Fetch Debian's packages from this mirror, not from the one this machine's apt uses
    #[arg(long, global = true, value_name = "URL")]
    debian_mirror: Option<String>,
    /// How many commands a step runs at once; by default, one for each processor
    #[arg(long, short, global = true, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Work on this checkout, not on the one that cargo runs the xtask in
    #[arg(long, global = true, value_name = "DIR", hide = true)]
    checkout: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build what is stale, run the scenarios and compare their snapshots
    Gate {
        /// Run only the scenarios whose names contain this
        filter: Option<String>,
    },
    /// Check formatting, lints and portability, then run every test
    Test {
        /// Also run the tests that take minutes
        #[arg(long)]
        long: bool,
    },
    /// Build the toolchain, the providers, the pinned games and target/release/gex
    Build {
        /// Build only these steps and what they need
        steps: Vec<String>,
        /// Build the steps, by default all that fill lib/gex, again elsewhere and compare
        #[arg(long)]
        check_reproducible: bool,
    },
    /// Make an archive from which gex can be installed
    Dist,
    /// Download every pin, crate and host tool, so that the gate needs no network
    Fetch,
    /// Compare the time that programs take natively, under qemu-user, on gex and in the page
    Bench {
        /// Measure only what has this in its name
        filter: Option<String>,
    },
    /// Work on the patches to an upstream source
    #[command(subcommand)]
    Patch(Patch),
    /// Work on toolchain/pins.json
    #[command(subcommand)]
    Pins(Pins),
}

#[derive(Subcommand)]
enum Patch {
    /// Make a git tree of the source with a commit for each patch
    Edit { pin: String },
    /// Write that tree's commits back as the series
    Save { pin: String },
}

#[derive(Subcommand)]
enum Pins {
    /// Resolve pins afresh and show what moved
    Update {
        /// The pins to move; by default, the guest roots
        pins: Vec<String>,
    },
}

/// The steps that only tests need.
const FOR_TESTS: [&str; 9] = [
    "lua",
    "pth",
    "qemu-tests",
    "licences",
    "bench-root",
    "mono-bench",
    "nix-root",
    "sound-root",
    "sound-headers",
];

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<()> {
    let own = || Some(PathBuf::from(env::var_os("CARGO_MANIFEST_DIR")?).parent()?.to_owned());
    let root = arguments.checkout.or_else(own).context("run this as `cargo xtask`")?;
    let layout = Layout::new(std::path::absolute(root)?);
    let mut toolchain = Toolchain::open(layout, arguments.debian_mirror)?;
    toolchain.jobs = arguments.jobs.unwrap_or(toolchain.jobs);
    let layout = &toolchain.layout;
    match arguments.command {
        Command::Gate { filter } => {
            build(&toolchain, &[])?;
            gate::run(layout, filter.as_deref())?;
        }
        Command::Test { long } => {
            build(&toolchain, &checks::STEPS.map(String::from))?;
            checks::run(layout)?;
            Tools::require(TESTED_PROGRAMS)?;
            build(&toolchain, &[])?;
            build(&toolchain, &FOR_TESTS.map(String::from))?;
            Tools::require([CHROMIUM, XVFB])?;
            let profile = if long { "long" } else { "default" };
            rust_tools::nextest(layout, &["--profile", profile])?.run()?;
        }
        Command::Build { steps, check_reproducible: false } => build(&toolchain, &steps)?,
        Command::Build { steps: mut goals, check_reproducible: true } => {
            if goals.is_empty() {
                goals = installed_steps();
            }
            let count = reproduce::check(&toolchain, &steps::all(), &goals, &env::current_exe()?)?;
            println!("Both builds gave the same {count} files.");
        }
        Command::Dist => {
            build(&toolchain, &[installed_steps(), dist::STEPS.map(String::from).into()].concat())?;
            println!("{}", dist::run(layout)?.display());
        }
        Command::Fetch => {
            gex_toolchain::fetch_all(&toolchain)?;
            Tools::require(
                gex_toolchain::tools_for(&toolchain, &steps::all())?.into_iter().chain([CHROMIUM]),
            )?;
            layout.cargo(["fetch"]).run()?;
            gex_toolchain::rust::cargo_for_wasm64(layout, "fetch", &[])?.run()?;
        }
        Command::Bench { filter } => {
            build(&toolchain, &bench::STEPS.map(String::from))?;
            bench::run(layout, filter.as_deref())?;
        }
        Command::Patch(Patch::Edit { pin }) => {
            let tree = patches::edit(&toolchain, &pin)?;
            println!("Commit in {}, then run `cargo xtask patch save {pin}`.", tree.display());
        }
        Command::Patch(Patch::Save { pin }) => {
            println!("patches/{pin} now holds {} patches.", patches::save(layout, &pin)?);
        }
        Command::Pins(Pins::Update { pins }) => {
            let moves = gex_toolchain::update_pins(&toolchain, &pins)?;
            println!(
                "{}",
                if moves.is_empty() { "Nothing moved.".into() } else { moves.join("\n") }
            );
        }
    }
    Ok(())
}

/// The steps that fill `lib/gex`.
fn installed_steps() -> Vec<String> {
    steps::all().iter().filter(|step| step.is_installed()).map(|step| step.name().into()).collect()
}

fn build(toolchain: &Toolchain, goals: &[String]) -> Result<()> {
    let start = Instant::now();
    let count = gex_toolchain::build(toolchain, &steps::all(), goals)?.len();
    eprintln!("{count} steps are up to date after {:.1} s.", start.elapsed().as_secs_f32());
    Ok(())
}
