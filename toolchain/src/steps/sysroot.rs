//! The wasm64 sysroot: musl's headers, a libc completed by our own sources, fibers and the builtins.

use anyhow::Result;

use super::musl::INTERNAL_HEADERS;
use super::wasm_c::{self, Compiler, Flags, STRICT};
use crate::tools::{CLANG, LLVM_AR};
use crate::{Job, Step};

const SOURCES: &str = "toolchain/libc/src";
const FIBERS: &str = "toolchain/libc/fibers";

pub fn step() -> Step {
    Step::new("sysroot", build)
        .needs(["musl", "builtins"])
        .sources([wasm_c::RECIPE, SOURCES, FIBERS])
        .tools([CLANG, LLVM_AR])
        .output("lib/gex/sysroot")
}

fn build(job: &Job) -> Result<()> {
    let (musl, output) = (job.output_of("musl")?, job.output());
    job.copy(&musl.join("include"), &output.join("include"))?;
    job.copy(&musl.join("lib"), &output.join("lib"))?;
    job.copy(&job.output_of("builtins")?, &output.join("lib"))?;

    let flags = Flags::new().with(STRICT).with("-ffreestanding -D_GNU_SOURCE");
    let flags = INTERNAL_HEADERS
        .iter()
        .fold(flags, |flags, folder| flags.include_system(musl.join("internal").join(folder)))
        .include_system(musl.join("include"));
    let compile = |sources, flags: &Flags, library| {
        let units = wasm_c::units_in(&job.source(sources), flags)?;
        wasm_c::archive(job, &output.join(library), &Compiler::new(job)?.compile_all(&units)?)
    };
    compile(SOURCES, &flags, "lib/libc.a")?;

    let headers = job.source(FIBERS).join("include");
    job.copy(&headers, &output.join("include"))?;
    compile(FIBERS, &flags.include(headers).include(job.source(SOURCES)), "lib/libfibers.a")
}
