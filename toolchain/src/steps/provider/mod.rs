//! The Mono provider: Mono, `runtime/mono` and generated adapters, linked as one wasm64 module,
//! beside the files that it brings to a guest.

mod adapters;
mod api;
mod dispatch;
mod launcher;
mod table;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use duct::cmd;

use super::wasm_c::{self, Compiler, LINK_FLAGS, STRICT};
use super::{jit, mono};
use crate::tools::{CC, CLANG, LLVM_NM, MCS, WASM_LD};
use crate::{Job, Step};
use api::Api;
pub(super) use launcher::hollow_library;
use table::{Defined, Table};

const SOURCES: &str = "runtime/mono/src";
const JIT_SOURCES: &str = "runtime/mono/jit";
const SCANNER: &str = "runtime/mono/scan/Scan.cs";
const INJECTOR: &str = "runtime/mono/probe/Inject.cs";

pub fn step() -> Step {
    Step::new("provider", build)
        .needs(["sysroot", "mono", "class-library", "jit"])
        .sources([wasm_c::RECIPE, "toolchain/src/steps/provider", SOURCES, SCANNER])
        .sources([JIT_SOURCES, INJECTOR, launcher::SOURCE, "toolchain/src/steps/embed.rs"])
        .tools([CC, CLANG, LLVM_NM, MCS, WASM_LD])
        .output("lib/gex/mono")
}

fn build(job: &Job) -> Result<()> {
    let (sysroot, mono) = (job.output_of("sysroot")?, job.output_of("mono")?);
    let sources = job.source(SOURCES);
    let flags = mono::flags(job, &mono.join("include"), &sysroot).with(STRICT).include(&sources);
    let compiler = Compiler::new(job)?;
    let compile_text = |name: &str, text: String| {
        let path = job.work().join(name);
        job.write(&path, text)?;
        compiler.compile(&path, &flags)
    };

    let mut inputs = compiler.compile_all(&wasm_c::units_in(&sources, &flags)?)?;
    let defined = Defined {
        by_us: defined_functions(job, &inputs)?,
        by_mono: defined_functions(job, &[mono.join("libmono.a")])?,
    };
    // Helpers of compiled code share their first parameters, needed or not.
    let jit_flags = flags.clone().with("-Wno-unused-parameter");
    inputs.extend(compiler.compile_all(&wasm_c::units_in(&job.source(JIT_SOURCES), &jit_flags)?)?);
    inputs.push(mono.join("libmono.a"));

    job.status("generating adapters");
    let dump = flags.clone().with("-fsyntax-only -Xclang -ast-dump=json");
    let api = Api::parse(&job.read(dump.with_path(sources.join("api.h")).clang(job)?)?)?;
    let names = Table::new(&api, &defined, &fs::read_to_string(sources.join("no-ops.txt"))?)?;
    job.write(&job.output().join("mono-api.md"), names.page())?;
    inputs.push(compile_text("adapters.c", adapters::generate(&names))?);
    inputs.push(compile_text("mono-native.c", adapters::mono_native_table(&defined.by_mono))?);
    inputs.extend(["libc.a", "libbuiltins.a"].map(|name| sysroot.join("lib").join(name)));
    // Last, since it brings Rust's own versions of the builtins and of libm.
    inputs.push(job.output_of("jit")?.join(jit::LIBRARY));

    // The dispatcher is generated from the function table, which only a link lays out. It takes no
    // function's address, so the second link has the same table as the first.
    job.status("linking");
    let module = job.output().join("provider.wasm");
    let link_with = |table: &dispatch::Table, name: &str| {
        let dispatcher = compile_text(name, table.dispatcher())?;
        link(job, &module, &dispatcher, &inputs)?;
        dispatch::Table::read(&fs::read(&module)?)
    };
    let table = link_with(&dispatch::Table::default(), "empty-dispatch.c")?;
    ensure!(link_with(&table, "dispatch.c")? == table, "the second link moved the function table");

    let files = job.output().join("files");
    job.copy(&job.output_of("class-library")?.join("files"), &files)?;
    launcher::build(job, names.exports(), &files.join("bin"))?;
    add_tools(job, &files.join("tools"))
}

/// The managed programs behind `gex scan` and a scenario's probe.
fn add_tools(job: &Job, folder: &Path) -> Result<()> {
    let upstream = job.output_of("class-library")?.join("tools");
    for name in ["mcs.exe", "Mono.Cecil.dll"] {
        job.copy(&upstream.join(name), &folder.join(name))?;
    }
    let cecil = format!("-r:{}", folder.join("Mono.Cecil.dll").display());
    for (source, name) in [(SCANNER, "Scan.exe"), (INJECTOR, "Inject.exe")] {
        let output = format!("-out:{}", folder.join(name).display());
        job.run(cmd!(job.tool(MCS)?, "-warnaserror", &cecil, output, job.source(source)))?;
    }
    Ok(())
}

fn defined_functions(job: &Job, objects: &[PathBuf]) -> Result<BTreeSet<String>> {
    let flags = ["--defined-only", "--extern-only", "--format=posix"].map(PathBuf::from);
    let listing = job.read(cmd(job.tool(LLVM_NM)?, flags.iter().chain(objects)))?;
    Ok(listing.lines().filter_map(|line| Some(line.split_once(" T ")?.0.to_owned())).collect())
}

fn link(job: &Job, module: &Path, dispatcher: &Path, inputs: &[PathBuf]) -> Result<()> {
    let flags = LINK_FLAGS.split_whitespace().chain(["-o"]).map(Path::new);
    let arguments = flags.chain([module, dispatcher]).chain(inputs.iter().map(PathBuf::as_path));
    job.run(cmd(job.tool(WASM_LD)?, arguments))
}
