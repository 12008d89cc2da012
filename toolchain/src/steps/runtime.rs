//! The `gex` and `gex-cc` programs.

use anyhow::Result;

use crate::{Job, Step};

pub fn step() -> Step {
    Step::new("gex", build).always()
}

fn build(job: &Job) -> Result<()> {
    job.status("cargo build --release");
    // Asking for the workspace and its examples gives every dependency the features that it has
    // under `cargo test --workspace`. With fewer, the tests would compile wasmtime a second time.
    let arguments =
        ["build", "--release", "--workspace", "--bin=gex", "--bin=gex-cc", "--examples"];
    // Cargo gets the user's own environment, so that their builds and this one share their work.
    job.log.run(&job.layout().cargo(arguments))
}
