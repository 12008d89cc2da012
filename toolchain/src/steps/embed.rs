//! The `embed` scenario's x86-64 program and its assembly.

use std::path::PathBuf;

use anyhow::Result;
use duct::cmd;

use crate::tools::{CC, MCS};
use crate::{Job, Step};

const PROGRAM: &str = "games/embed/embed.c";
const ASSEMBLY: &str = "games/embed/Embed.cs";
const PLUGIN: &str = "games/embed/store.c";

/// The program exports its symbols because it is its own plugin. It names the guest root's loader
/// because a Nix compiler would name one in the store.
pub const PROGRAM_FLAGS: &str = "-O2 -Wall -Wextra -Werror -pthread -rdynamic \
    -Wl,--dynamic-linker=/lib64/ld-linux-x86-64.so.2 -ldl";

pub fn step() -> Step {
    Step::new("embed", build)
        .sources([PROGRAM, ASSEMBLY, PLUGIN])
        .tools([CC, MCS])
        .output("pins/embed")
}

fn build(job: &Job) -> Result<()> {
    let output = job.output();
    let files = [job.source(PROGRAM), "-o".into(), output.join("embed")];
    job.run(cmd(
        job.tool(CC)?,
        files.into_iter().chain(PROGRAM_FLAGS.split_whitespace().map(Into::into)),
    ))?;
    build_plugins(job)?;
    let assembly = format!("-out:{}", output.join("Embed.dll").display());
    job.run(cmd!(job.tool(MCS)?, "-target:library", "-warnaserror", assembly, job.source(ASSEMBLY)))
}

/// `libstore` loads. `libneedy` is the same, but needs a library that is not shipped.
fn build_plugins(job: &Job) -> Result<()> {
    let compile = |library: PathBuf, needs: &[&str]| {
        let flags = ["-shared", "-fPIC", "-O2", "-Wl,--no-as-needed", "-L."].iter().chain(needs);
        let files = [job.source(PLUGIN), "-o".into(), library];
        job.run(cmd(job.tool(CC)?, flags.map(PathBuf::from).chain(files)))
    };
    compile(job.output().join("libstore.so"), &[])?;
    compile("libunshipped.so".into(), &[])?;
    compile(job.output().join("libneedy.so"), &["-lunshipped"])
}
