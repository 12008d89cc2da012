//! The `gex` program.

use anyhow::Result;

use crate::{Job, Step};

pub fn step() -> Step {
    Step::new("gex", build).always()
}

fn build(job: &Job) -> Result<()> {
    job.status("cargo build --release");
    // Cargo gets the user's own environment, so that their builds and this one share their work.
    job.log.run(&job.layout().cargo(["build", "--release", "--package", "gex"]))
}
