//! The `mupen64plus` scenario's cartridge.

use std::ffi::OsString;

use anyhow::Result;
use duct::cmd;

use crate::tools::{CLANG, LD_LLD};
use crate::{Job, Step};

const SOURCES: [&str; 2] = ["games/mupen64plus/boot.s", "games/mupen64plus/rom.c"];
const LAYOUT: &str = "games/mupen64plus/rom.ld";

/// The console's processor with 32-bit registers and no operating system. The output is raw bytes.
const FLAGS: &str = "--target=mips-linux-gnu -march=mips2 -msoft-float -mno-abicalls -fno-pic -G0 \
    -ffreestanding -nostdlib -static -O1 -Wall -Wextra -Werror -o test.z64 \
    -Wl,--oformat=binary,--entry=main,--build-id=none";

pub fn step() -> Step {
    Step::new("n64-rom", build)
        .sources(SOURCES)
        .sources([LAYOUT])
        .tools([CLANG, LD_LLD])
        .output("pins/n64-rom")
}

fn build(job: &Job) -> Result<()> {
    let mut linker = OsString::from("--ld-path=");
    linker.push(job.tool(LD_LLD)?);
    let flags = FLAGS.split_whitespace().map(OsString::from).chain([linker, "-T".into()]);
    let files = [LAYOUT].into_iter().chain(SOURCES).map(|file| job.source(file).into());
    job.run(cmd(job.tool(CLANG)?, flags.chain(files)))?;
    job.copy(&job.work().join("test.z64"), &job.output().join("test.z64"))
}
