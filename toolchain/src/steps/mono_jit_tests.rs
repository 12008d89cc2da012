//! The programs that test Mono's JIT.

use std::path::PathBuf;

use anyhow::Result;
use duct::cmd;

use crate::tools::{CC, MCS, MONO};
use crate::{Job, Step};

const SOURCES: &str = "runtime/mono/jit-tests";

/// Each folder of C# makes one.
const PROGRAMS: [(&str, &str); 3] =
    [("behaviours", "Behaviours.exe"), ("loop", "Loop.exe"), ("random", "RandomPrograms.exe")];

pub fn step() -> Step {
    Step::new("mono-jit-tests", build)
        .needs(["class-library"])
        .sources([SOURCES])
        .tools([CC, MCS, MONO])
        .output("pins/mono-jit-tests")
}

fn build(job: &Job) -> Result<()> {
    let sources = job.source(SOURCES);
    let in_output = |flag: &str, name: &str| format!("{flag}{}", job.output().join(name).display());
    let ilasm = job.output_of("class-library")?.join("tools/ilasm.exe");
    let (source, library) = (sources.join("Intermediate.il"), "Intermediate.dll");
    job.run(cmd!(job.tool(MONO)?, ilasm, "-dll", in_output("-output:", library), source))?;
    for (folder, program) in PROGRAMS {
        let (reference, program) = (in_output("-r:", library), in_output("-out:", program));
        let flags = ["-unsafe", "-optimize", "-warnaserror", &reference, &program];
        let files = job.files_in(&sources.join(folder))?;
        job.run(cmd(job.tool(MCS)?, flags.map(PathBuf::from).into_iter().chain(files)))?;
    }
    ["engine", "high"].into_iter().try_for_each(|name| {
        let source = sources.join(format!("{name}.c"));
        let library = job.output().join(format!("lib{name}.so"));
        job.run(cmd!(job.tool(CC)?, "-shared", "-fPIC", "-O2", source, "-o", library))
    })
}
