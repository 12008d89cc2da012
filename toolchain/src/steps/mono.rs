//! Mono with our patches, as a static library for wasm64, with its headers and regression tests.
//!
//! Its configure script and makefiles are not used. Every answer that they would find is fixed by
//! the pinned sysroot, so `runtime/mono/config` states them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::wasm_c::{self, Compiler, Flags};
use crate::tools::{CLANG, LLVM_AR};
use crate::{Job, Step};

pub const CONFIG: &str = "runtime/mono/config";

pub fn step() -> Step {
    Step::new("mono", build)
        .needs(["musl"])
        .pins(["mono"])
        .sources([wasm_c::RECIPE, CONFIG])
        .tools([CLANG, LLVM_AR])
}

/// The flags for any C that includes the headers of the Mono at `tree`.
pub fn flags(job: &Job, tree: &Path, sysroot: &Path) -> Flags {
    Flags::new()
        .with("-fno-strict-aliasing -fwrapv -DHAVE_CONFIG_H -D_GNU_SOURCE")
        // Assertions name their file, and the module should not depend on where it was built.
        .with_path(format!("-ffile-prefix-map={}/=", tree.display()))
        .include(job.source(CONFIG))
        .include_system(tree)
        .include_system(tree.join("mono"))
        .include_system(tree.join("mono/eglib"))
        .include_system(sysroot.join("include"))
}

fn build(job: &Job) -> Result<()> {
    let (tree, output) = (job.work(), job.output());
    job.unpack("mono", &tree)?;

    let corefx = tree.join("external/corefx/src/Native/Unix");
    let flags = flags(job, &tree, &job.output_of("musl")?)
        .with("-std=gnu99 -Wno-everything -Werror=implicit-function-declaration")
        .include(tree.join("mono/native"))
        .include(corefx.join("Common"))
        .include(corefx.join("System.Native"));
    let list = fs::read_to_string(job.source(CONFIG).join("sources.txt"))?;
    let units: Vec<_> = parse_source_list(&list)?
        .into_iter()
        .map(|(path, own_flags)| (tree.join(path), flags.clone().with(own_flags)))
        .collect();
    let objects = Compiler::new(job)?.compile_all(&units)?;
    wasm_c::archive(job, &output.join("libmono.a"), &objects)?;

    for file in job.files_in(&tree.join("mono"))? {
        let folder = match file.extension().and_then(|extension| extension.to_str()) {
            Some("h" | "def") => "include",
            Some("cs" | "il") => "tests",
            _ => continue,
        };
        job.copy(&file, &output.join(folder).join(file.strip_prefix(&tree)?))?;
    }
    Ok(())
}

/// Each source file with its flags. A line with a folder and flags heads indented lines of names.
fn parse_source_list(list: &str) -> Result<Vec<(PathBuf, &str)>> {
    let mut sources = Vec::new();
    let mut heading = None;
    for line in list.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        if line.starts_with(char::is_whitespace) {
            let (folder, flags) = heading.context("sources.txt has names before any folder")?;
            let path = |name| Path::new(folder).join(format!("{name}.c"));
            sources.extend(line.split_whitespace().map(|name| (path(name), flags)));
        } else {
            heading = Some(line.split_once(' ').unwrap_or((line, "")));
        }
    }
    Ok(sources)
}
