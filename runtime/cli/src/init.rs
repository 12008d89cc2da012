//! `gex init`.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use gex_harness::init::{self, Origin, Request};

#[derive(Args)]
pub struct Init {
    /// The game's folder, or with --debian its package
    game: String,
    /// Take the game from Debian
    #[arg(long)]
    debian: bool,
    /// The scenario's name; by default, the folder's or the package's
    #[arg(long)]
    name: Option<String>,
    /// Which of the game's programs to run
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
    /// Add a Debian package to the guest's root
    #[arg(long = "package", value_name = "PACKAGE")]
    packages: Vec<String>,
}

pub fn run(Init { game, debian, name, program, packages }: Init) -> Result<ExitCode> {
    let origin = if debian { Origin::DebianPackage(game) } else { Origin::Folder(game.into()) };
    let request = Request { origin, name, program, packages };
    // Not the nearest project above: `/usr/games` and `~/games` would pass for one.
    print!("{}", init::add_game(&env::current_dir()?, &request)?);
    Ok(ExitCode::SUCCESS)
}
