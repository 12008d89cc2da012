//! This checkout, and copies of it that a test may ruin.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use duct::{Expression, cmd};
use gex_toolchain::files;
use tempfile::TempDir;

pub const XTASK: &str = env!("CARGO_BIN_EXE_xtask");

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The xtask with these words, at work on the checkout at `root`.
pub fn xtask(root: &Path, words: &str) -> Expression {
    let checkout = format!("--checkout={}", root.display());
    cmd(XTASK, [&*checkout].into_iter().chain(words.split(' ')))
}

/// Links each file of this checkout's download cache into another cache.
pub fn share_downloads(cache: &Path) {
    fs::create_dir_all(cache).unwrap();
    for file in fs::read_dir(repository().join("target/downloads")).unwrap() {
        let file = file.unwrap();
        if file.path().is_file() {
            symlink(file.path(), cache.join(file.file_name())).unwrap();
        }
    }
}

/// A copy of the sources, with nothing built.
pub struct Checkout(TempDir);

impl Checkout {
    pub fn without_downloads() -> Self {
        let checkout = Self(tempfile::tempdir().unwrap());
        let listing = cmd!("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
        for file in listing.dir(repository()).read().unwrap().split_terminator('\0') {
            if repository().join(file).is_file() {
                files::copy(&repository().join(file), &checkout.path(file)).unwrap();
            }
        }
        checkout
    }

    pub fn new() -> Self {
        let checkout = Self::without_downloads();
        share_downloads(&checkout.path("target/downloads"));
        checkout
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root().join(relative)
    }

    pub fn append(&self, relative: &str, text: &str) {
        let path = self.path(relative);
        fs::write(&path, fs::read_to_string(&path).unwrap() + text).unwrap();
    }

    pub fn xtask(&self, words: &str) -> Expression {
        xtask(self.root(), words)
    }
}

#[track_caller]
pub fn passes(command: &Expression, phrases: &[&str]) -> String {
    check(command, true, phrases)
}

#[track_caller]
pub fn fails(command: &Expression, phrases: &[&str]) -> String {
    check(command, false, phrases)
}

/// Runs a command, checks whether it succeeded and what it said, and returns all that it said.
#[track_caller]
fn check(command: &Expression, succeeds: bool, phrases: &[&str]) -> String {
    let output =
        command.stdin_null().stderr_to_stdout().stdout_capture().unchecked().run().unwrap();
    let said = String::from_utf8_lossy(&output.stdout).into_owned();
    assert_eq!(output.status.success(), succeeds, "{said}");
    for phrase in phrases {
        assert!(said.contains(phrase), "`{phrase}` is not in:\n{said}");
    }
    said
}
