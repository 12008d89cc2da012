//! The x86-64 library that guests get for OpenGL, GLX and EGL.

use std::path::PathBuf;

use anyhow::Result;
use duct::cmd;
use gex_gl_registry::Registry;

use super::provider::hollow_library;
use crate::tools::CC;
use crate::{Job, Step};

const SOURCES: &str = "runtime/gl/guest";
const GENERATOR: [&str; 2] = ["runtime/gl/registry", "runtime/gl/src/role.rs"];
const LIBRARY: &str = "libGL.so.1";

/// It is linked to empty stand-ins for these, so that it asks for no version of any symbol and
/// loads with any glibc.
const NEEDED: [&str; 3] = ["libc.so.6", "libdl.so.2", "libpthread.so.0"];

/// GLX and EGL prescribe many parameters that mean nothing here.
const FLAGS: &str = "-shared -fPIC -O2 -std=gnu11 -Wall -Wextra -Werror -Wno-unused-parameter \
    -fvisibility=hidden -fno-stack-protector -fno-tree-loop-distribute-patterns -fcf-protection=none \
    -U_FORTIFY_SOURCE -nostdlib -I. -Wl,--no-as-needed,-Bsymbolic,-z,nodelete,--build-id=none";

pub fn step() -> Step {
    Step::new("gl", build).sources([SOURCES]).sources(GENERATOR).tools([CC]).output("lib/gex/gl")
}

fn build(job: &Job) -> Result<()> {
    job.write(&job.work().join("commands.c"), Registry::load().c_entry_points())?;
    job.write(&job.work().join("constants.h"), Registry::c_constants())?;
    for library in NEEDED {
        hollow_library(job, [].into_iter(), &job.work().join(library))?;
    }
    let mut files = job.files_in(&job.source(SOURCES))?;
    files.retain(|file| file.extension() == Some("c".as_ref()));
    let soname = format!("-Wl,-soname,{LIBRARY}");
    let flags = FLAGS.split_whitespace().chain([&soname, "commands.c"]).chain(NEEDED);
    let places = ["-I".into(), job.source(SOURCES), "-o".into(), job.output().join(LIBRARY)];
    job.run(cmd(job.tool(CC)?, flags.map(PathBuf::from).chain(files).chain(places)))
}
