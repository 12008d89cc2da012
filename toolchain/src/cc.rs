//! What `gex-cc` runs: clang, set up to build a provider.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::steps::wasm_c::{LINK_FLAGS, TARGET_FLAGS};
use crate::tools::{CLANG, Tool, Tools, WASM_LD};

pub const TOOLS: [Tool; 2] = [CLANG, WASM_LD];

pub fn command(sysroot: &Path, arguments: impl IntoIterator<Item = OsString>) -> Result<Command> {
    let tools = Tools::require(TOOLS)?;
    let mut linker = OsString::from("-fuse-ld=");
    linker.push(tools.path(WASM_LD)?);

    // clang knows best which of the flags this command has a use for.
    let [quiet, loud] = ["--start-no-unused-arguments", "--end-no-unused-arguments"];
    let mut clang = Command::new(tools.path(CLANG)?);
    clang.arg(quiet).args(TARGET_FLAGS.split_whitespace());
    clang.args(["-nostdlibinc", "-nostdlib", "--no-wasm-opt"]).arg(linker);
    clang.arg("-idirafter").arg(sysroot.join("include")).arg("-L").arg(sysroot.join("lib"));
    // A library's makefile asks for these. A provider is always like a shared library, and musl has
    // the others in libc.
    let implied = ["-shared", "-ldl", "-lm", "-lpthread", "-lrt"];
    let own = arguments.into_iter().filter(|word| !implied.iter().any(|flag| word == flag));
    clang.arg(loud).args(own).arg(quiet);
    for flag in LINK_FLAGS.split_whitespace().chain(["--undefined=gex_start", "-lc", "-lbuiltins"])
    {
        clang.args(["-Xlinker", flag]);
    }
    clang.arg(loud);
    Ok(clang)
}
