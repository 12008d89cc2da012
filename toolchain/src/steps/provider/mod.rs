//! The Mono provider: Mono, `runtime/mono` and generated adapters, linked as one wasm64 module,
//! beside the files that it brings to a guest.

mod adapters;
mod api;
mod dispatch;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use duct::cmd;

use super::mono;
use super::wasm_c::{self, Compiler, LINK_FLAGS, STRICT};
use crate::tools::{CLANG, LLVM_NM, MCS, WASM_LD};
use crate::{Job, Step};
use api::Api;
use dispatch::Table;

const SOURCES: &str = "runtime/mono/src";
const SCANNER: &str = "runtime/mono/scan/Scan.cs";

pub fn step() -> Step {
    Step::new("provider", build)
        .needs(["sysroot", "mono", "class-library"])
        .sources([wasm_c::RECIPE, "toolchain/src/steps/provider", SOURCES, SCANNER])
        .tools([CLANG, LLVM_NM, MCS, WASM_LD])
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
    inputs.push(mono.join("libmono.a"));
    let defined = defined_functions(job, &inputs)?;

    job.status("generating adapters");
    let dump = flags.clone().with("-fsyntax-only -Xclang -ast-dump=json");
    let api = Api::parse(&job.read(dump.with_path(sources.join("api.h")).clang(job)?)?)?;
    inputs.push(compile_text("adapters.c", adapters::generate(&api, &defined))?);
    inputs.push(compile_text("mono-native.c", adapters::mono_native_table(&defined))?);
    inputs.extend(["libc.a", "libbuiltins.a"].map(|name| sysroot.join("lib").join(name)));

    // The dispatcher is generated from the function table, which only a link lays out. It takes no
    // function's address, so the second link has the same table as the first.
    job.status("linking");
    let module = job.output().join("provider.wasm");
    let link_with = |table: &Table, name: &str| {
        let dispatcher = compile_text(name, table.dispatcher())?;
        link(job, &module, &dispatcher, &inputs)?;
        Table::read(&fs::read(&module)?)
    };
    let table = link_with(&Table::default(), "empty-dispatch.c")?;
    ensure!(link_with(&table, "dispatch.c")? == table, "the second link moved the function table");

    let files = job.output().join("files");
    job.copy(&job.output_of("class-library")?.join("files"), &files)?;
    let scanner = format!("-out:{}", files.join("Scan.exe").display());
    job.run(cmd!(job.tool(MCS)?, "-warnaserror", scanner, job.source(SCANNER)))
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
