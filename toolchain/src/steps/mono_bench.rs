//! The managed programs that `cargo xtask bench` times.

use std::ffi::OsString;

use anyhow::Result;
use duct::cmd;

use crate::tools::{CC, MCS};
use crate::{Job, Step};

const SOURCES: &str = "runtime/mono/bench";

pub fn step() -> Step {
    Step::new("mono-bench", build)
        .needs(["class-library"])
        .sources([SOURCES])
        .tools([CC, MCS])
        .output("pins/mono-bench")
}

fn build(job: &Job) -> Result<()> {
    let (sources, output) = (job.source(SOURCES), job.output());
    let workloads = job.files_in(&sources.join("workloads"))?;
    for (name, files) in
        [("Workloads", workloads), ("Crossings", vec![sources.join("Crossings.cs")])]
    {
        let program = format!("-out:{}/{name}.exe", output.display());
        let flags = ["-optimize", "-warnaserror", &program].map(OsString::from);
        job.run(cmd(job.tool(MCS)?, flags.into_iter().chain(files.into_iter().map(Into::into))))?;
    }
    // One workload is mcs compiling them all.
    job.copy(&sources.join("workloads"), &output.join("workloads"))?;
    job.copy(&job.output_of("class-library")?.join("tools/mcs.exe"), &output.join("mcs.exe"))?;
    let [engine, library] = [sources.join("engine.c"), output.join("libengine.so")];
    job.run(cmd!(job.tool(CC)?, "-shared", "-fPIC", "-O2", engine, "-o", library))
}
