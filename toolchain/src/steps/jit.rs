//! The compiler of managed code, as a library for the Mono provider to link.

use anyhow::Result;

use crate::tools::RUSTC;
use crate::{Job, Step, rust};

pub(super) const LIBRARY: &str = "libgex_jit.a";

pub fn step() -> Step {
    Step::new("jit", build)
        .sources(["Cargo.lock", "Cargo.toml", "runtime/flow", "runtime/jit"])
        .sources(["toolchain/src/rust.rs", "toolchain/src/steps/jit.rs"])
        .tools([RUSTC])
}

fn build(job: &Job) -> Result<()> {
    job.status("cargo rustc for wasm64");
    let arguments = ["--package=gex-jit", "--profile=provider", "--crate-type=staticlib"];
    job.log.run(&rust::cargo_for_provider(job.layout(), "rustc", &arguments)?)?;
    let built = rust::wasm64_folder(job.layout()).join(rust::WASM64).join("provider").join(LIBRARY);
    job.copy(&built, &job.output().join(LIBRARY))
}
