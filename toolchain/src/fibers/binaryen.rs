//! Runs Binaryen's `wasm-opt` on a module.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use duct::cmd;

use super::BINARYEN;
use super::module::Module;
use crate::Installation;

/// Asyncify then tidies the functions that it instruments. No other function is touched, and none
/// is inlined, so the analysis and the names in a report stay true.
pub const OPTIMISE: [&str; 2] = ["--optimize-level=2", "--shrink-level=1"];

/// The unpacked pin.
pub struct Binaryen(PathBuf);

impl Binaryen {
    pub fn find(installation: &Installation) -> Result<Self> {
        installation.tool_pin(BINARYEN).map(Self).context("cannot get Binaryen, which fibers need")
    }

    /// Applies Asyncify to these functions and no others.
    pub(super) fn asyncify(
        &self,
        module: &Module,
        only: impl Iterator<Item = u32>,
    ) -> Result<Module> {
        let list = tempfile::NamedTempFile::new()?;
        fs::write(&list, only.map(|index| format!("f{index}")).collect::<Vec<_>>().join(","))?;
        let only = format!("--pass-arg=asyncify-onlylist@@{}", list.path().display());
        let flags = ["--asyncify", "--pass-arg=asyncify-ignore-imports", &only];
        self.run(module, &[&OPTIMISE[..], &flags].concat())
    }

    pub(super) fn run(&self, module: &Module, flags: &[&str]) -> Result<Module> {
        // Static functions share names, so each goes by its index.
        let mut numbered = module.clone();
        (0..)
            .zip(&mut numbered.functions)
            .for_each(|(at, function)| function.name = format!("f{at}"));

        // The pin has its own C library, so that it runs on any host.
        let libraries = self.0.join("usr/lib/x86_64-linux-gnu");
        let (loader, program) =
            (libraries.join("ld-linux-x86-64.so.2"), self.0.join("usr/bin/wasm-opt"));
        let start = ["--library-path".into(), libraries, program];
        let flags = ["--debuginfo", "--enable-multivalue", "-", "-o", "-"].iter().chain(flags);
        let command = cmd(loader, start.into_iter().chain(flags.map(PathBuf::from)));
        let command = command.stdin_bytes(numbered.encode()?).stdout_capture().stderr_capture();
        let output = command.unchecked().run().context("cannot run wasm-opt")?;
        // After its first lines, a complaint quotes whole functions.
        let said = String::from_utf8_lossy(&output.stderr);
        let said = said.lines().take(10).collect::<Vec<_>>().join("\n");
        ensure!(output.status.success(), "wasm-opt ended with {}:\n{said}", output.status);

        let mut result = Module::parse(&output.stdout)?;
        for function in &mut result.functions {
            if let Some(index) = function.name.strip_prefix('f').and_then(|it| it.parse().ok()) {
                function.name.clone_from(&module.function(index).name);
                function.origin = Some(index);
            }
        }
        Ok(result)
    }
}
