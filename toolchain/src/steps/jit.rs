//! The compiler of managed code, as a library for the Mono provider to link.

use anyhow::Result;

use crate::tools::RUSTC;
use crate::{Job, Step, rust};

pub(super) const LIBRARY: &str = "libgex_jit.a";
const WORKSPACE: [&str; 3] = ["Cargo.lock", "runtime/flow", "runtime/jit"];

pub fn step() -> Step {
    Step::new("jit", build)
        .sources(WORKSPACE)
        .sources(["toolchain/src/rust.rs", "toolchain/src/steps/jit.rs"])
        .tools([RUSTC])
}

fn build(job: &Job) -> Result<()> {
    let work = job.work();
    WORKSPACE.into_iter().try_for_each(|path| job.copy(&job.source(path), &work.join(path)))?;
    job.copy(&job.source("runtime/jit/workspace.toml"), &work.join("Cargo.toml"))?;

    job.status("cargo rustc for wasm64");
    let arguments = ["--package=gex-jit", "--release", "--crate-type=staticlib"];
    job.log.run(&rust::cargo_for_provider(job.layout(), "rustc", &arguments)?.dir(&work))?;
    let built = rust::wasm64_folder(job.layout()).join(rust::WASM64).join("release").join(LIBRARY);
    job.copy(&built, &job.output().join(LIBRARY))
}
