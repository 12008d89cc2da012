//! `gex setup` and `gex completions`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use clap_complete::Shell;
use gex_toolchain::{Installation, manifest};

#[derive(Args)]
pub struct Setup {
    /// Also fetch these of gex's guest roots and games, which `gex test` otherwise does on demand
    pins: Vec<String>,
    /// Fetch Debian's packages from this mirror, not from the one this machine's apt uses
    #[arg(long, value_name = "URL")]
    debian_mirror: Option<String>,
}

pub fn run(Setup { pins, debian_mirror }: Setup) -> Result<ExitCode> {
    let installation = Installation::current()?;
    installation.setup(&pins, debian_mirror)?;
    let library = installation.library()?;
    manifest::verify(&library).context(installation.remedy())?;
    println!("gex is ready. Its provider and sysroot are in {}.", library.display());
    Ok(ExitCode::SUCCESS)
}

pub fn completions(shell: Shell, mut command: clap::Command) -> Result<ExitCode> {
    // The generator would panic at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "gex", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
