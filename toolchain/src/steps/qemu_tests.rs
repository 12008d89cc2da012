//! The sources of qemu's user-mode tests, which `runtime/cli/tests/qemu.rs` compiles and runs.

use anyhow::Result;

use crate::{Job, Step};

const PIN: &str = "qemu-tests";

pub fn step() -> Step {
    Step::new(PIN, unpack).pins([PIN]).output(format!("pins/{PIN}"))
}

fn unpack(job: &Job) -> Result<()> {
    job.unpack(PIN, &job.output())
}
