//! `gex report`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use gex_harness::report;

#[derive(Args)]
pub struct Report {
    /// Folders of runs, such as one from each shard
    #[arg(default_value = "target/runs")]
    runs: Vec<PathBuf>,
    /// The folder to write
    #[arg(long, default_value = "target/report", value_name = "DIR")]
    output: PathBuf,
}

pub fn run(Report { runs, output }: Report) -> Result<ExitCode> {
    report::write(&report::gather(&runs)?, &output)?;
    println!("Wrote index.html, summary.md and junit.xml in {}", output.display());
    Ok(ExitCode::SUCCESS)
}
