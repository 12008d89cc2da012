//! The managed programs that test the provider: Mono's own regression suites, and ours.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use duct::cmd;

use crate::tools::MCS;
use crate::{Job, Step};

const OURS: &str = "runtime/mono/tests/Runtime.cs";

/// The suites in `mono/mini` that are written wholly in C# and do not test the JIT's own features.
const SUITES: &str = "arrays basic basic-calls basic-float basic-long basic-math devirtualization exceptions objects";

pub fn step() -> Step {
    Step::new("mono-tests", build)
        .needs(["mono"])
        .sources([OURS])
        .tools([MCS])
        .output("pins/mono-tests")
}

fn build(job: &Job) -> Result<()> {
    let mini = job.output_of("mono")?.join("tests/mono/mini");
    let suite = |name| {
        vec![
            mini.join(format!("{name}.cs")),
            mini.join("TestDriver.cs"),
            mini.join("TestHelpers.cs"),
        ]
    };
    let mut programs: Vec<_> = SUITES.split(' ').map(suite).collect();
    programs.push(vec![job.source(OURS)]);
    job.for_each("compiling", &programs, |sources| compile(job, sources))
}

/// The program is named after its first source.
fn compile(job: &Job, sources: &[PathBuf]) -> Result<()> {
    let name = Path::new(sources[0].file_name().unwrap_or_default()).with_extension("exe");
    let output = format!("-out:{}", job.output().join(name).display());
    let flags = ["-unsafe", "-warn:0", &output].map(OsString::from);
    job.run(cmd(job.tool(MCS)?, flags.into_iter().chain(sources.iter().map(Into::into))))
}
