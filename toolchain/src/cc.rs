//! What `gex-cc` runs: clang, set up to build a provider.

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};

use crate::fibers::{self, Binaryen, Instrumented};
use crate::steps::wasm_c::{LINK_FLAGS, TARGET_FLAGS};
use crate::tools::{CLANG, Tool, Tools, WASM_LD};
use crate::{Installation, files};

pub const TOOLS: [Tool; 2] = [CLANG, WASM_LD];

/// With one of these, clang links nothing.
const NOT_LINKING: [&str; 8] =
    ["-c", "-E", "-M", "-MM", "-S", "-fsyntax-only", "--version", "-###"];

/// The options that are not clang's.
#[derive(Default)]
struct Fibers {
    options: fibers::Options,
    report: Option<PathBuf>,
}

pub fn run(installation: &Installation, words: impl Iterator<Item = OsString>) -> Result<ExitCode> {
    let (ours, arguments): (Vec<_>, Vec<_>) =
        words.partition(|word| word.as_encoded_bytes().starts_with(b"--fibers"));
    let fibers = Fibers::parse(&ours)?;
    let mut clang = command(&installation.part("sysroot")?, &arguments, !ours.is_empty())?;
    if ours.is_empty() || arguments.iter().any(|word| NOT_LINKING.iter().any(|flag| word == flag)) {
        return Err(clang.exec()).context("cannot run clang");
    }
    if !clang.status().context("cannot run clang")?.success() {
        return Ok(ExitCode::FAILURE);
    }
    // Otherwise make would take a module that cannot run for finished.
    let module = output(&arguments);
    fibers.apply(installation, &module).inspect_err(|_| remove_module(&module))?;
    Ok(ExitCode::SUCCESS)
}

impl Fibers {
    fn parse(words: &[OsString]) -> Result<Self> {
        let mut fibers = Self::default();
        for word in words.iter().filter(|&word| word != "--fibers") {
            let word = word.to_str().with_context(|| format!("{} is not UTF-8", word.display()))?;
            let names = |list: &str| list.split(',').map(String::from).collect::<Vec<_>>();
            match word.split_once('=').filter(|(_, value)| !value.is_empty()) {
                Some(("--fibers-add", list)) => fibers.options.add.extend(names(list)),
                Some(("--fibers-remove", list)) => fibers.options.remove.extend(names(list)),
                Some(("--fibers-report", path)) => fibers.report = Some(path.into()),
                _ => bail!(
                    "`{word}` is none of --fibers, --fibers-add=NAMES, --fibers-remove=NAMES and \
                     --fibers-report=FILE"
                ),
            }
        }
        fibers.options.wants_report = fibers.report.is_some();
        Ok(fibers)
    }

    fn apply(&self, installation: &Installation, module: &Path) -> Result<()> {
        let failed = || format!("cannot add fibers to {}", module.display());
        let linked = fs::read(module).with_context(failed)?;
        ensure!(linked.starts_with(b"\0asm"), "{}: clang left no module there", failed());
        let mut text = "The module uses no fibers, and is as it was linked.\n".into();
        if fibers::are_used(&linked).with_context(failed)? {
            let Instrumented { wasm, report } =
                fibers::instrument(&Binaryen::find(installation)?, &linked, &self.options)
                    .with_context(failed)?;
            files::write(module, wasm)?;
            text = report;
        }
        let Some(path) = &self.report else { return Ok(()) };
        fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
    }
}

/// The file that clang links.
fn output(arguments: &[OsString]) -> PathBuf {
    let named = arguments.iter().enumerate().rev().find_map(|(at, word)| match word.to_str()? {
        "-o" | "--output" => arguments.get(at + 1).cloned(),
        word => word.strip_prefix("--output=").or(word.strip_prefix("-o")).map(OsString::from),
    });
    named.unwrap_or("a.out".into()).into()
}

/// The output may be a device, such as `/dev/null`.
fn remove_module(path: &Path) {
    if path.is_file() {
        _ = fs::remove_file(path);
    }
}

fn command(sysroot: &Path, arguments: &[OsString], has_fibers: bool) -> Result<Command> {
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
    let own = arguments.iter().filter(|&word| !implied.iter().any(|flag| word == flag));
    clang.arg(loud).args(own).arg(quiet);
    // libfibers comes last, so that it is not chosen for the `setjmp` of a module with no fibers.
    let libraries = ["-lc", "-lbuiltins"].into_iter().chain(has_fibers.then_some("-lfibers"));
    for flag in LINK_FLAGS.split_whitespace().chain(["--undefined=gex_start"]).chain(libraries) {
        clang.args(["-Xlinker", flag]);
    }
    clang.arg(loud);
    Ok(clang)
}
