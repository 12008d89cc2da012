//! The part of compiler-rt that clang calls on wasm64: 128-bit integers, `long double` and complex.

use anyhow::Result;

use super::wasm_c::{self, Compiler, Flags};
use crate::tools::{CLANG, LLVM_AR};
use crate::{Job, Step};

const SOURCES: &str = "
    ashlti3 ashrti3 clzti2 ctzti2 divti3 lshrti3 modti3 muloti4 multi3 udivmodti4 udivti3 umodti3
    fixdfti fixsfti fixunsdfti fixunssfti floattidf floattisf floatuntidf floatuntisf
    addtf3 comparetf2 divtf3 multf3 subtf3 extenddftf2 extendsftf2 trunctfdf2 trunctfsf2
    fixtfdi fixtfsi fixtfti fixunstfdi fixunstfsi fixunstfti
    floatditf floatsitf floattitf floatunditf floatunsitf floatuntitf
    divdc3 divsc3 divtc3 muldc3 mulsc3 multc3 powidf2 powisf2 powitf2 fp_mode int_util";

pub fn step() -> Step {
    Step::new("builtins", build)
        .pins(["compiler-rt"])
        .sources([wasm_c::RECIPE])
        .tools([CLANG, LLVM_AR])
}

fn build(job: &Job) -> Result<()> {
    job.unpack("compiler-rt", &job.work())?;
    let folder = job.work().join("compiler-rt/lib/builtins");
    let flags = Flags::new().with("-O2 -ffreestanding -fno-builtin -w");
    let unit = |name| (folder.join(name).with_extension("c"), flags.clone());
    let units: Vec<_> = SOURCES.split_whitespace().map(unit).collect();
    let objects = Compiler::new(job)?.compile_all(&units)?;
    wasm_c::archive(job, &job.output().join("libbuiltins.a"), &objects)
}
