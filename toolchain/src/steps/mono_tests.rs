//! The programs that test the provider: Mono's own regression suites, and ours.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use duct::cmd;
use wasmparser::{Parser, Payload};

use super::embed::PROGRAM_FLAGS;
use super::provider::hollow_library;
use crate::tools::{CC, MCS, MONO};
use crate::{Job, Step};

const OURS: &str = "runtime/mono/tests";

/// The regression suites of `mono/mini`.
const CSHARP_SUITES: &str = "aot-tests arrays basic basic-calls basic-float basic-long basic-math \
    basic-simd basic-vectors builtin-types devirtualization exceptions gc-test generics gshared \
    objects ratests unaligned";

/// A name that the provider lacks, for the test of how that is reported.
const UNBOUND: &str = "mono_from_the_future";

pub fn step() -> Step {
    Step::new("mono-tests", build)
        .needs(["mono", "class-library", "provider"])
        .sources([OURS, "toolchain/src/steps/embed.rs"])
        .tools([CC, MCS, MONO])
        .output("pins/mono-tests")
}

fn build(job: &Job) -> Result<()> {
    let (ours, output) = (job.source(OURS), job.output());
    build_suites(job, &job.output_of("class-library")?)?;
    mcs(job, "Runtime.exe", &[ours.join("Runtime.cs")], &[])?;
    mcs(job, "Host.dll", &[ours.join("Host.cs")], &[])?;

    job.run(cmd!(job.tool(CC)?, "-O2", ours.join("trainer.c"), "-o", output.join("trainer")))?;

    build_hollow_library(job)?;
    let includes = [job.source("runtime/mono/src"), job.output_of("mono")?.join("include")];
    let mut arguments: Vec<OsString> =
        vec![ours.join("host.c").into(), ours.join("host-calls.c").into()];
    arguments.extend(includes.into_iter().flat_map(|folder| ["-isystem".into(), folder.into()]));
    arguments.extend([output.join("libmono-2.0.so").into(), "-Wl,-rpath,$ORIGIN".into()]);
    arguments.extend(PROGRAM_FLAGS.split_whitespace().chain(["-o"]).map(Into::into));
    arguments.push(output.join("host").into());
    job.run(cmd(job.tool(CC)?, arguments))
}

fn build_suites(job: &Job, class_library: &Path) -> Result<()> {
    let tools = class_library.join("tools");
    let mini = job.output_of("mono")?.join("tests/mono/mini");
    let assemble = |source: &str, kind: &str| {
        let output = format!("-output:{}", job.output().join(format!("{source}.{kind}")).display());
        let source = mini.join(format!("{source}.il"));
        job.run(cmd!(job.tool(MONO)?, tools.join("ilasm.exe"), format!("-{kind}"), output, source))
    };
    mcs(
        job,
        "TestDriver.dll",
        &["TestDriver.cs", "TestHelpers.cs"].map(|name| mini.join(name)),
        &[],
    )?;
    assemble("generics-variant-types", "dll")?;
    assemble("MemoryIntrinsics", "dll")?;
    assemble("iltests", "exe")?;
    job.copy(&tools.join("Mono.Simd.dll"), &job.output().join("Mono.Simd.dll"))?;

    let suites: Vec<_> = CSHARP_SUITES.split_whitespace().collect();
    job.for_each("compiling", &suites, |name| {
        let extra = match *name {
            "basic-simd" => "Mono.Simd.dll".into(),
            "basic-vectors" => class_library.join("files/lib/mono/4.5/System.Numerics.dll"),
            "generics" => "generics-variant-types.dll".into(),
            _ => "MemoryIntrinsics.dll".into(),
        };
        let source = mini.join(format!("{name}.cs"));
        mcs(job, &format!("{name}.exe"), &[source], &["TestDriver.dll".into(), extra])
    })
}

fn mcs(job: &Job, name: &str, sources: &[PathBuf], libraries: &[PathBuf]) -> Result<()> {
    let in_output =
        |flag: &str, name: &Path| format!("{flag}{}", job.output().join(name).display());
    let target = if name.ends_with(".dll") { "-target:library" } else { "-target:exe" };
    let mut arguments: Vec<OsString> =
        ["-unsafe", "-warn:0", "-define:ARCH_64", target, &in_output("-out:", name.as_ref())]
            .map(Into::into)
            .into();
    arguments.extend(libraries.iter().map(|library| in_output("-r:", library).into()));
    arguments.extend(sources.iter().map(Into::into));
    job.run(cmd(job.tool(MCS)?, arguments))
}

/// No library that can be pinned exports the names of the newer Unity versions.
fn build_hollow_library(job: &Job) -> Result<()> {
    let module = fs::read(job.output_of("provider")?.join("provider.wasm"))?;
    let mut names = vec![UNBOUND];
    for payload in Parser::new(0).parse_all(&module) {
        if let Payload::ExportSection(exports) = payload? {
            for export in exports {
                names.extend(export?.name.strip_prefix("guest:"));
            }
        }
    }
    hollow_library(job, names.into_iter(), &job.output().join("libmono-2.0.so"))
}
