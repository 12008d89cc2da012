//! What `cargo xtask test` checks before it runs any test.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use duct::cmd;
use gex_toolchain::steps::web::{BIOME, PACKAGES, PAGE};
use gex_toolchain::tools::{CLANG_FORMAT, Tool, Tools};
use gex_toolchain::{Layout, rust};

/// The build steps that the checks need.
pub const STEPS: [&str; 1] = [BIOME];

/// The crates under `runtime/` that have to work in a web page too.
const HOST_INDEPENDENT: [&str; 8] =
    ["flow", "x86", "kernel", "display", "gl", "sound", "provider", "machine"];

/// These build for wasm64, and then fail when they run.
const HOST_MODULES: [&str; 3] = ["fs", "time", "thread"];

const SOURCE_FOLDERS: [&str; 5] = ["docs", "games", "harness", "runtime", "toolchain"];

/// A linter and its flags for each kind of script that tests and benchmarks give to guests.
const SCRIPT_LINTERS: [(&str, Tool, &str); 3] = [
    ("lua", Tool::any("luacheck", "lua-check"), "--quiet"),
    ("py", Tool::any("flake8", "flake8"), "--max-line-length=100"),
    ("sh", Tool::any("shellcheck", "shellcheck"), "--shell=bash --severity=warning"),
];

type Check = fn(&Layout) -> Result<()>;

pub fn run(layout: &Layout) -> Result<()> {
    let checks: [(&str, Check); 7] = [
        ("Rust's formatting", rust_formatting),
        ("C's formatting", c_formatting),
        ("the scripts' lints", script_lints),
        ("host independence", host_independence),
        ("lints", lints),
        ("lints for wasm64", wasm64_lints),
        ("the page's formatting and lints", page_lints),
    ];
    let mut failures = Vec::new();
    for (name, check) in checks {
        eprintln!("Checking {name}");
        if let Err(error) = check(layout) {
            failures.push(format!("  {name}: {error:#}"));
        }
    }
    ensure!(failures.is_empty(), "these checks failed:\n{}", failures.join("\n"));
    Ok(())
}

/// The files under some of the checkout's folders that have one of `extensions`.
fn sources(layout: &Layout, folders: &[&str], extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for folder in folders {
        paths.extend(gex_toolchain::walk(&layout.root().join(folder))?);
    }
    paths.retain(|path| extensions.iter().any(|&wanted| path.extension() == Some(wanted.as_ref())));
    Ok(paths)
}

fn rust_formatting(layout: &Layout) -> Result<()> {
    rust::require_component(layout, "fmt", "rustfmt")?;
    layout.cargo(["fmt", "--all", "--check"]).run()?;
    Ok(())
}

/// Whether a tool finds nothing wrong in the files that have one of `extensions`.
fn accepts(layout: &Layout, tool: Tool, flags: &str, extensions: &[&str]) -> Result<bool> {
    let (tools, files) = (Tools::require([tool])?, sources(layout, &SOURCE_FOLDERS, extensions)?);
    let arguments = flags.split(' ').map(PathBuf::from).chain(files);
    Ok(cmd(tools.path(tool)?, arguments).stdin_null().unchecked().run()?.status.success())
}

fn c_formatting(layout: &Layout) -> Result<()> {
    let is_formatted = accepts(layout, CLANG_FORMAT, "--dry-run --Werror", &["c", "cpp", "h"])?;
    ensure!(is_formatted, "run `clang-format -i` on the files above");
    Ok(())
}

fn script_lints(layout: &Layout) -> Result<()> {
    for (extension, linter, flags) in SCRIPT_LINTERS {
        ensure!(accepts(layout, linter, flags, &[extension])?, "mend the .{extension} files above");
    }
    Ok(())
}

fn lints(layout: &Layout) -> Result<()> {
    rust::require_component(layout, "clippy", "clippy")?;
    layout.cargo(["clippy", "--workspace", "--all-targets", "--", "-Dwarnings"]).run()?;
    Ok(())
}

fn host_independence(layout: &Layout) -> Result<()> {
    for folder in HOST_INDEPENDENT {
        for path in sources(layout, &[&format!("runtime/{folder}/src")], &["rs"])? {
            if let Some(name) = host_dependency(&fs::read_to_string(&path)?) {
                bail!("{} names {name}; reach the host through a trait", path.display());
            }
        }
    }
    Ok(())
}

/// The first thing of the host's that `source` names outside its comments.
fn host_dependency(source: &str) -> Option<String> {
    let lines = source.lines().map(|line| line.split("//").next().unwrap_or(line));
    let code = lines.collect::<Vec<_>>().join(" ");
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    if code.split(is_separator).any(|word| word == "wasmtime") {
        return Some("wasmtime".into());
    }
    code.split("std::").skip(1).find_map(|path| {
        // `std::{a, b::c}` names a module at the start of each item.
        let items = match path.strip_prefix('{') {
            Some(group) => group.split(';').next()?.split(',').collect(),
            None => vec![path],
        };
        let mut modules = items.iter().filter_map(|item| item.trim().split(is_separator).next());
        modules.find(|module| HOST_MODULES.contains(module)).map(|module| format!("std::{module}"))
    })
}

/// The page's runtime is empty on any other target.
fn wasm64_lints(layout: &Layout) -> Result<()> {
    rust::cargo_for_wasm64(layout, "clippy", &[PACKAGES, ["--", "-Dwarnings"]].concat())?
        .env("CLIPPY_CONF_DIR", layout.root().join("runtime/web"))
        .run()?;
    Ok(())
}

/// The build checks the types.
fn page_lints(layout: &Layout) -> Result<()> {
    let biome = layout.state("out").join(BIOME).join("biome");
    cmd!(biome, "ci", "--error-on-warnings", ".").dir(layout.root().join(PAGE)).run()?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn host_dependencies_are_found_in_code_only() {
        let cases = [
            ("let now = std::time::Instant::now();", Some("std::time")),
            ("use std::{\n    fmt,\n    fs::File,\n};", Some("std::fs")),
            ("use wasmtime::Store;", Some("wasmtime")),
            ("use std::{fmt, mem}; use crate::{fs, time};", None),
            ("std::thread_local! {} // not std::thread, nor wasmtime", None),
        ];
        for (source, expected) in cases {
            assert_eq!(host_dependency(source).as_deref(), expected, "{source}");
        }
    }
}
