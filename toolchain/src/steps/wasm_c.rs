//! Compiling C for wasm64, shared by the steps that build the sysroot, Mono and the provider.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use anyhow::Result;
use duct::cmd;
use sha2::{Digest, Sha256};

use crate::tools::{CLANG, LLVM_AR};
use crate::{Job, files};

/// This file, for the inputs of a step that uses it.
pub const RECIPE: &str = file!();

/// Linux on wasm64 with threads, as position-independent code whose `longjmp` is a wasm exception.
pub const TARGET_FLAGS: &str = "--target=wasm64-unknown-unknown -D__linux__ -D__unix__ \
    -fPIC -fvisibility=hidden -matomics -mbulk-memory -ftls-model=local-exec \
    -mexception-handling -mllvm -wasm-enable-sjlj -mllvm -wasm-use-legacy-eh=false";

/// A module that the host places anywhere in a guest's memory. A warning from the linker is a
/// mismatch of signatures, which would trap at run time.
pub const LINK_FLAGS: &str = "-mwasm64 --experimental-pic -pie --no-entry --import-memory \
    --shared-memory --max-memory=17179869184 --fatal-warnings --error-limit=0 --strip-debug";

/// For the C that is ours.
pub const STRICT: &str = "-O2 -std=gnu11 -Wall -Wextra -Werror";

#[derive(Clone)]
pub struct Flags(Vec<OsString>);

impl Flags {
    pub fn new() -> Self {
        Self::bare().with(TARGET_FLAGS).with("-nostdlibinc")
    }

    /// For another target.
    pub fn bare() -> Self {
        Self(Vec::new())
    }

    pub fn with(mut self, words: &str) -> Self {
        self.0.extend(words.split_whitespace().map(OsString::from));
        self
    }

    pub fn include(self, folder: impl Into<PathBuf>) -> Self {
        self.with("-I").with_path(folder)
    }

    /// Adds a folder of someone else's headers, whose warnings are not ours to mend.
    pub fn include_system(self, folder: impl Into<PathBuf>) -> Self {
        self.with("-isystem").with_path(folder)
    }

    pub fn with_path(mut self, path: impl Into<PathBuf>) -> Self {
        self.0.push(path.into().into());
        self
    }

    pub fn clang(&self, job: &Job) -> Result<duct::Expression> {
        Ok(cmd(job.tool(CLANG)?, &self.0))
    }

    /// The flags as clang reads them from a file, with paths that start at `root` made relative.
    fn response_file(&self, root: &Path) -> String {
        let root = format!("{}/", root.display());
        let line = |flag: &OsString| {
            let flag = flag.to_string_lossy().replacen(&root, "", 1);
            format!("\"{}\"\n", flag.replace('\\', "\\\\").replace('"', "\\\""))
        };
        self.0.iter().map(line).collect()
    }
}

/// Compiles files, and keeps each object for as long as its command and the files it read are the
/// same, so that a step that runs again compiles only what changed.
///
/// clang runs in the checkout on relative paths, so that neither an object nor its name, which goes
/// into libraries, depends on where the checkout is.
pub struct Compiler<'a> {
    job: &'a Job<'a>,
    compiler_version: &'a str,
    /// By path and time of modification.
    file_hashes: Mutex<HashMap<(PathBuf, SystemTime), String>>,
}

impl<'a> Compiler<'a> {
    pub fn new(job: &'a Job) -> Result<Self> {
        let compiler_version = job.tools.version(CLANG)?;
        Ok(Self { job, compiler_version, file_hashes: Mutex::default() })
    }

    /// Compiles on all cores, and returns the objects in the order of `units`.
    pub fn compile_all(&self, units: &[(PathBuf, Flags)]) -> Result<Vec<PathBuf>> {
        self.job.for_each("compiling", units, |(source, flags)| {
            self.compile(source, flags).map(drop)
        })?;
        Ok(units.iter().map(|(source, flags)| self.object_path(source, flags)).collect())
    }

    pub fn compile(&self, source: &Path, flags: &Flags) -> Result<PathBuf> {
        let object = self.object_path(source, flags);
        let [rule, stamp] = ["d", "stamp"].map(|extension| object.with_extension(extension));
        let recorded = fs::read_to_string(&stamp).ok();
        if recorded.is_some() && recorded == self.stamp(&rule, &object).ok() {
            return Ok(object);
        }
        files::remove(&stamp)?;
        let command = flags.clone().with("-MD -MT object -MF").with_path(&rule);
        let command = command.with("-c").with_path(source).with("-o").with_path(&object);
        // Hundreds of long commands would bury an error in the log, so each goes in a file.
        let arguments = object.with_extension("arguments");
        let root = self.job.layout().root();
        files::write(&arguments, command.response_file(root))?;
        let start = arguments.metadata()?.modified()?;
        self.job.run(cmd!(self.job.tool(CLANG)?, format!("@{}", arguments.display())).dir(root))?;
        // If a file was saved meanwhile, there is no telling which version clang read.
        let is_older = |input: &PathBuf| {
            root.join(input).metadata().and_then(|file| file.modified()).is_ok_and(|at| at <= start)
        };
        if prerequisites(&fs::read_to_string(&rule)?).iter().all(is_older) {
            files::write(&stamp, self.stamp(&rule, &object)?)?;
        }
        Ok(object)
    }

    fn object_path(&self, source: &Path, flags: &Flags) -> PathBuf {
        let command = flags.clone().with_path(source).response_file(self.job.layout().root());
        let command = Sha256::digest(format!("{}\n{command}", self.compiler_version));
        let stem = source.file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("{stem}-{}.o", &format!("{command:x}")[..16]);
        self.job.layout().state("objects").join(self.job.name()).join(name)
    }

    /// A hash of an object, and of the files that its make rule from clang lists.
    fn stamp(&self, rule: &Path, object: &Path) -> Result<String> {
        let mut hash = Sha256::new_with_prefix(files::sha256(object)?);
        for input in prerequisites(&fs::read_to_string(rule)?) {
            let path = self.job.layout().root().join(input);
            let version = (path.clone(), path.metadata()?.modified()?);
            let mut known = self.file_hashes.lock().expect("no holder panics");
            if !known.contains_key(&version) {
                known.insert(version.clone(), files::sha256(&path)?);
            }
            hash.update(&known[&version]);
        }
        Ok(format!("{:x}", hash.finalize()))
    }
}

fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let unescaped = rule.replace("\\\n", " ").replace("\\#", "#").replace("$$", "$");
    let words = unescaped.replace("\\ ", "\0");
    words.split_whitespace().skip(1).map(|word| word.replace('\0', " ").into()).collect()
}

/// The C files directly in `folder`, each with `flags`.
pub fn units_in(folder: &Path, flags: &Flags) -> Result<Vec<(PathBuf, Flags)>> {
    let is_unit = |path: &PathBuf| {
        path.parent() == Some(folder) && path.extension().is_some_and(|extension| extension == "c")
    };
    Ok(files::walk(folder)?.into_iter().filter(is_unit).map(|path| (path, flags.clone())).collect())
}

/// Adds objects to a static library, creating it if need be.
pub fn archive(job: &Job, library: &Path, objects: &[PathBuf]) -> Result<()> {
    files::create_parent(library)?;
    let arguments = [Path::new("qcs"), library].into_iter().chain(objects.iter().map(|o| &**o));
    job.run(cmd(job.tool(LLVM_AR)?, arguments))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_lists_paths_with_spaces_over_several_lines() {
        let found = prerequisites("object: /my\\ games/a.c \\\n  /usr/b\\#.h\n");
        assert_eq!(found, ["/my games/a.c", "/usr/b#.h"].map(PathBuf::from));
    }
}
