//! The `render-thread` scenario's managed program.

use std::ffi::OsString;

use anyhow::Result;
use duct::cmd;

use crate::tools::MCS;
use crate::{Job, Step};

const SOURCES: [&str; 4] = [
    "games/render-thread/Game.cs",
    "games/render-thread/Gl.cs",
    "games/render-thread/Renderer.cs",
    "games/render-thread/Sdl.cs",
];

pub fn step() -> Step {
    Step::new("render-thread", build).sources(SOURCES).tools([MCS]).output("pins/render-thread")
}

fn build(job: &Job) -> Result<()> {
    let program = format!("-out:{}", job.output().join("Game.exe").display());
    let flags = ["-optimize", "-warnaserror", &program].map(OsString::from);
    job.run(cmd(job.tool(MCS)?, flags.into_iter().chain(SOURCES.map(|it| job.source(it).into()))))
}
