//! The programs that the build takes from the host: finding them, and installing missing ones.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, IsTerminal};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use anyhow::{Context, Result, anyhow};
use duct::cmd;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tool {
    pub(crate) name: &'static str,
    /// The Debian package that has it.
    package: &'static str,
    major_version: Option<u32>,
    version_flag: &'static str,
}

const LLVM: Tool = Tool { major_version: Some(22), ..Tool::any("", "") };

pub const CLANG: Tool = Tool { name: "clang", package: "clang-22", ..LLVM };
pub const CLANG_FORMAT: Tool = Tool { name: "clang-format", package: "clang-format-22", ..LLVM };
pub const WASM_LD: Tool = Tool { name: "wasm-ld", package: "lld-22", ..LLVM };
pub const LD_LLD: Tool = Tool { name: "ld.lld", package: "lld-22", ..LLVM };
pub const LLVM_AR: Tool = Tool { name: "llvm-ar", package: "llvm-22", ..LLVM };
pub const LLVM_NM: Tool = Tool { name: "llvm-nm", package: "llvm-22", ..LLVM };
pub const LLVM_RANLIB: Tool = Tool { name: "llvm-ranlib", package: "llvm-22", ..LLVM };
pub const APT_GET: Tool = Tool::any("apt-get", "apt");
pub const CC: Tool = Tool::any("cc", "gcc");
pub const CHROMIUM: Tool = Tool::any("chromium", "chromium");
pub const GIT: Tool = Tool::any("git", "git");
pub const GZIP: Tool = Tool::any("gzip", "gzip");
pub const MAKE: Tool = Tool::any("make", "make");
pub const MCS: Tool = Tool::any("mcs", "mono-mcs");
pub const MONO: Tool = Tool::any("mono", "mono-runtime");
pub const NPM: Tool = Tool::any("npm", "npm");
pub const PIP: Tool = Tool::any("pip", "python3-pip");
pub const RUSTC: Tool = Tool::any("rustc", "rustc");
/// `Xvfb` itself prints nothing to standard output, so the script that comes with it is asked.
pub const XVFB: Tool = Tool { version_flag: "--help", ..Tool::any("xvfb-run", "xvfb") };
pub const XZ: Tool = Tool::any("xz", "xz-utils");

/// The programs that the tests run both natively and on gex.
pub const TESTED_PROGRAMS: [Tool; 13] = [
    GIT,
    MCS,
    MONO,
    XZ,
    Tool::any("bash", "bash"),
    Tool::any("g++", "g++"),
    Tool::any("musl-gcc", "musl-tools"),
    Tool::any("python3", "python3"),
    Tool::any("sqlite3", "sqlite3"),
    Tool { version_flag: "-v", ..Tool::any("lua5.4", "lua5.4") },
    Tool { version_flag: "-v", ..Tool::any("luajit", "luajit") },
    Tool { version_flag: "-eprint $]", ..Tool::any("perl", "perl") },
    Tool { version_flag: "-qV", ..Tool::any("zstd", "zstd") },
];

impl Tool {
    /// Any version of the program `name`, which has to answer `--version`.
    pub const fn any(name: &'static str, package: &'static str) -> Self {
        Self { name, package, major_version: None, version_flag: "--version" }
    }

    /// Debian installs LLVM's programs as `NAME-22`, and Nix as `NAME`.
    fn find(self) -> Option<Found> {
        let versioned = self.major_version.map(|major| format!("{}-{major}", self.name));
        let search_path = env::var_os("PATH")?;
        let folders: Vec<_> = env::split_paths(&search_path).collect();
        let names = versioned.as_deref().into_iter().chain([self.name]);
        let paths = names.flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
        paths.filter(|path| path.is_file()).find_map(|path| {
            let banner =
                cmd!(&path, self.version_flag).env("LC_ALL", "C").stderr_null().read().ok()?;
            // Debian's `time` gives its version as UNKNOWN.
            let numbered = banner.lines().find(|line| major_version(line).is_some());
            let version = numbered.or(banner.lines().next())?.trim();
            let suits =
                self.major_version.is_none_or(|major| major_version(version) == Some(major));
            suits.then(|| Found { path, version: version.to_owned() })
        })
    }
}

/// The number that starts the first dotted word of `line`.
fn major_version(line: &str) -> Option<u32> {
    line.split_whitespace().find_map(|word| word.split_once('.')?.0.parse().ok())
}

struct Found {
    path: PathBuf,
    version: String,
}

/// Tools that are known to be there.
pub struct Tools(BTreeMap<Tool, Found>);

impl Tools {
    /// Finds every tool, first installing the missing ones with apt if that is allowed.
    pub fn require(wanted: impl IntoIterator<Item = Tool>) -> Result<Self> {
        let wanted: BTreeSet<_> = wanted.into_iter().collect();
        Self::find(&wanted)
            .or_else(|missing| if install(&missing) { Self::find(&wanted) } else { Err(missing) })
            .map_err(|missing| anyhow!(advice(&missing)))
    }

    /// Finds every tool, and installs none.
    pub fn look_for(wanted: impl IntoIterator<Item = Tool>) -> Result<Self> {
        Self::find(&wanted.into_iter().collect()).map_err(|missing| anyhow!(advice(&missing)))
    }

    fn find(wanted: &BTreeSet<Tool>) -> Result<Self, Vec<Tool>> {
        let found: BTreeMap<_, _> = thread::scope(|scope| {
            let probes: Vec<_> = wanted
                .iter()
                .map(|&tool| scope.spawn(move || Some((tool, tool.find()?))))
                .collect();
            probes.into_iter().filter_map(|probe| probe.join().ok()?).collect()
        });
        let missing: Vec<_> = wanted.iter().copied().filter(|t| !found.contains_key(t)).collect();
        if missing.is_empty() { Ok(Self(found)) } else { Err(missing) }
    }

    pub fn path(&self, tool: Tool) -> Result<&Path> {
        Ok(&self.get(tool)?.path)
    }

    pub(crate) fn version(&self, tool: Tool) -> Result<&str> {
        Ok(&self.get(tool)?.version)
    }

    fn get(&self, tool: Tool) -> Result<&Found> {
        self.0.get(&tool).with_context(|| format!("{} is used but was not asked for", tool.name))
    }
}

fn packages(tools: &[Tool]) -> Vec<&'static str> {
    tools.iter().map(|tool| tool.package).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Installs `missing` as root, or through sudo if the user agrees. Returns whether that worked.
fn install(missing: &[Tool]) -> bool {
    if APT_GET.find().is_none() {
        return false;
    }
    let packages = packages(missing);
    let list = packages.join(" ");
    let is_root = is_root();
    if !is_root && !agrees(&format!("Install {list} with sudo apt-get?")) {
        return false;
    }
    eprintln!("Installing {list}");
    let apt_get = |action: &[&str]| {
        let command = ["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"].iter().chain(action);
        cmd(if is_root { "env" } else { "sudo" }, command).stdout_null().run().is_ok()
    };
    // One unreachable repository fails the update, though the rest may have all that is needed.
    apt_get(&["update"]);
    apt_get(&[&["install", "--yes", "--no-install-recommends"], &packages[..]].concat())
}

pub fn is_root() -> bool {
    fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0)
}

fn agrees(question: &str) -> bool {
    if !io::stdin().is_terminal() {
        return false;
    }
    eprint!("{question} [y/N] ");
    let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

fn advice(missing: &[Tool]) -> String {
    let describe = |tool: &Tool| match tool.major_version {
        Some(major) => format!("{} {major}", tool.name),
        None => tool.name.to_owned(),
    };
    format!(
        "these host tools are missing: {}\n\
         Install them with `apt-get install {}`, or work inside `nix develop`.",
        missing.iter().map(describe).collect::<Vec<_>>().join(", "),
        packages(missing).join(" ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_from_banners() {
        assert_eq!(major_version("Debian clang version 22.1.8 (1~deb12u1)"), Some(22));
        assert_eq!(major_version("Debian LLD 22.1.8"), Some(22));
        assert_eq!(major_version("LLVM (http://llvm.org/):"), None);
    }

    #[test]
    fn one_message_lists_every_missing_tool() {
        let too_new = Tool { major_version: Some(999), ..GIT };
        let wanted = [GIT, too_new, Tool::any("gex-absent", "absent")];
        let missing = Tools::find(&wanted.into()).err().unwrap();
        assert_eq!(
            advice(&missing),
            "these host tools are missing: gex-absent, git 999\n\
             Install them with `apt-get install absent git`, or work inside `nix develop`."
        );
    }
}
