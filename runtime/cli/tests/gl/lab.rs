//! Builds the programs in `sources/` against libglvnd, and runs them.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::native::{LIBRARIES, natively};
use crate::project::{check, repository};

/// It has Mesa, libglvnd and their headers too.
pub fn root() -> PathBuf {
    repository().join("target/pins/glmark2-root")
}

pub fn gex_run(flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gex"));
    command.args(["run", "--renderer=pinned", "--root"]).arg(root()).args(flags.split_whitespace());
    command
}

pub struct Program(TempDir);

impl Program {
    pub fn build(name: &str) -> Self {
        let program = Self(tempfile::tempdir().unwrap());
        let source =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/gl/sources/{name}.c"));
        let mut compile = Command::new("cc");
        compile
            .arg(source)
            .arg("-o")
            .arg(program.path())
            .arg("-idirafter")
            .arg(root().join("usr/include"));
        compile.args(
            ["libGL.so.1", "libEGL.so.1", "libX11.so.6"].map(|it| root().join(LIBRARIES).join(it)),
        );
        compile.args(["-Wall", "-Werror", "-pthread", "-Wl,--allow-shlib-undefined"]);
        check(compile.arg("-Wl,--dynamic-linker=/lib64/ld-linux-x86-64.so.2"), true, &[]);
        program
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("program")
    }

    pub fn on_gex(&self, flags: &str) -> Command {
        let mut command = gex_run(flags);
        command.arg(format!("--mount={}:/lab", self.0.path().display())).arg("/lab/program");
        command
    }

    pub fn natively(&self) -> Command {
        natively(&root(), self.path())
    }
}
