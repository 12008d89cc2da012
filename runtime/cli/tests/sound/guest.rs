//! C programs for the root that has Debian's sound libraries and SDL.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::project::{check, repository};

pub fn root() -> PathBuf {
    let root = repository().join("target/pins/sound-root").canonicalize();
    root.expect("run `cargo xtask build sound-root sound-headers`")
}

pub fn library(soname: &str) -> PathBuf {
    root().join("usr/lib/x86_64-linux-gnu").join(soname)
}

/// `source` is a path under `tests/`.
pub fn compile(source: &str, soname: &str, program: &Path) {
    let headers = repository().join("target/pins/sound-headers/usr/include");
    let mut cc = Command::new("cc");
    cc.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(source));
    cc.arg("-I").arg(&headers).arg("-I").arg(headers.join("x86_64-linux-gnu"));
    cc.arg(library(soname)).arg("-o").arg(program).args(["-Wall", "-Werror"]);
    cc.arg("-Wl,--allow-shlib-undefined,--dynamic-linker=/lib64/ld-linux-x86-64.so.2");
    check(&mut cc, true, &[]);
}
