//! musl for wasm64, with Linux's headers. The parts that talk to gex are added by the sysroot step.

use std::path::Path;

use anyhow::Result;
use duct::cmd;

use super::wasm_c::{self, TARGET_FLAGS};
use crate::tools::{CLANG, LLVM_AR, LLVM_RANLIB, MAKE};
use crate::{Job, Step, files};

/// What `toolchain/libc/src` replaces, or makes needless.
const REPLACED: [&str; 13] = [
    "env/__init_tls.c",
    "env/__libc_start_main.c",
    "env/__reset_tls.c",
    "exit/abort.c",
    "exit/exit.c",
    "ldso",
    "signal/sigaction.c",
    "string/memcpy.c",
    "string/memmove.c",
    "string/memset.c",
    "thread/__unmapself.c",
    "thread/pthread_create.c",
    "thread/pthread_kill.c",
];

/// The folders, in search order, that musl's own sources take headers from.
pub const INTERNAL_HEADERS: [&str; 6] =
    ["arch/wasm64", "arch/generic", "src/include", "src/internal", "obj/include", "include"];

pub fn step() -> Step {
    Step::new("musl", build)
        .pins(["musl", "linux-headers"])
        .sources([wasm_c::RECIPE, "toolchain/libc/arch", "toolchain/libc/include"])
        .tools([CLANG, LLVM_AR, LLVM_RANLIB, MAKE])
}

fn build(job: &Job) -> Result<()> {
    let (tree, output) = (job.work(), job.output());
    job.unpack("musl", &tree)?;
    add_architecture(job, &tree)?;
    REPLACED.iter().try_for_each(|path| files::remove(&tree.join("src").join(path)))?;

    job.status("compiling");
    job.run(cmd!(
        job.tool(MAKE)?,
        "--silent",
        format!("--jobs={}", job.parallelism()),
        "ARCH=wasm64",
        // The newer allocator maps and unmaps a few pages at a time, thousands of times a second.
        "MALLOC_DIR=oldmalloc",
        format!("CC={}", job.tool(CLANG)?.display()),
        format!("AR={}", job.tool(LLVM_AR)?.display()),
        format!("RANLIB={}", job.tool(LLVM_RANLIB)?.display()),
        format!("CFLAGS={TARGET_FLAGS} -O2 -w"),
        "prefix=installed",
        "install-headers",
        "lib/libc.a"
    ))?;

    job.copy(&tree.join("lib/libc.a"), &output.join("lib/libc.a"))?;
    job.copy(&tree.join("installed/include"), &output.join("include"))?;
    job.copy(&job.source("toolchain/libc/include"), &output.join("include"))?;
    for folder in INTERNAL_HEADERS {
        job.copy(&tree.join(folder), &output.join("internal").join(folder))?;
    }
    add_linux_headers(job, &output.join("include"))
}

/// The kernel's structures are x86-64's. `long double` is IEEE binary128, as on aarch64, and there
/// is no port I/O and no floating-point environment.
fn add_architecture(job: &Job, tree: &Path) -> Result<()> {
    let arch = |path: &str| tree.join("arch").join(path);
    for path in ["bits", "ksigaction.h", "kstat.h"] {
        job.copy(&arch("x86_64").join(path), &arch("wasm64").join(path))?;
    }
    job.copy(&arch("aarch64/bits/float.h"), &arch("wasm64/bits/float.h"))?;
    files::remove(&arch("wasm64/bits/io.h"))?;
    files::remove(&arch("wasm64/bits/fenv.h"))?;
    job.copy(&job.source("toolchain/libc/arch"), &arch("wasm64"))
}

fn add_linux_headers(job: &Job, include: &Path) -> Result<()> {
    let package = job.work().join("linux-headers");
    job.unpack("linux-headers", &package)?;
    let folders =
        [("linux", "linux"), ("asm-generic", "asm-generic"), ("x86_64-linux-gnu/asm", "asm")];
    folders.iter().try_for_each(|(from, to)| {
        job.copy(&package.join("usr/include").join(from), &include.join(to))
    })
}
