//! The x86 side of a program that links Mono: a library with nothing in it but the names.

use std::path::Path;

use anyhow::Result;
use duct::cmd;

use super::super::embed::PROGRAM_FLAGS;
use crate::Job;
use crate::tools::CC;

pub const SOURCE: &str = "runtime/mono/launcher/mono.c";

const SONAME: &str = "libmonosgen-2.0.so.1";

/// Builds `mono`, and beside it a library that passes for a stock Mono.
pub fn build<'a>(job: &Job, exports: impl Iterator<Item = &'a str>, folder: &Path) -> Result<()> {
    let library = folder.join(SONAME);
    hollow_library(job, exports.filter(|name| !name.contains("unity")), &library)?;
    let files = [job.source(SOURCE), library, "-o".into(), folder.join("mono")];
    let flags = PROGRAM_FLAGS.split_whitespace().chain(["-s", "-Wl,-rpath,$ORIGIN"]);
    job.run(cmd(job.tool(CC)?, files.into_iter().chain(flags.map(Into::into))))
}

/// A library whose soname is its file's name, with a function for each of `names` that only traps.
pub fn hollow_library<'a>(
    job: &Job,
    names: impl Iterator<Item = &'a str>,
    library: &Path,
) -> Result<()> {
    let function = |name| format!(".globl {name}\n.type {name}, @function\n{name}: ud2\n");
    let text: String = names.map(function).collect();
    job.write(&job.work().join("hollow.s"), text + ".section .note.GNU-stack, \"\"\n")?;
    crate::files::create_parent(library)?;
    let soname = format!("-Wl,-soname,{}", library.file_name().unwrap_or_default().display());
    job.run(cmd!(job.tool(CC)?, "-shared", "-nostdlib", "-s", soname, "hollow.s", "-o", library))
}
