//! A project in a temporary folder.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub struct Project(TempDir);

/// The file of the scenario that [`Project::with_program`] makes.
pub const SCENARIO: &str = "games/small/scenario.yaml";

const PRELUDE: &str =
    "#include <pthread.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n";

impl Project {
    pub fn empty() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        fs::create_dir(project.path("target")).unwrap();
        fs::create_dir(project.path("games")).unwrap();
        symlink(repository().join("target/pins"), project.path("target/pins")).unwrap();
        project
    }

    /// A project with copies of some of this one's folders and files.
    pub fn with_copies(paths: &[&str]) -> Self {
        let project = Self::empty();
        let mut copy = Command::new("cp");
        copy.args(["-R", "--parents"]).args(paths).arg(project.path("")).current_dir(repository());
        assert!(copy.status().unwrap().success());
        project
    }

    pub fn with_doom() -> Self {
        Self::with_copies(&["games/doom", "snapshots/doom", "snapshots/doom.snap"])
    }

    /// A scenario named `small`, whose game is a C program with this `main`.
    pub fn with_program(body: &str, keys: &str) -> Self {
        Self::with_source(&format!("int main(void) {{ setlinebuf(stdout); {body} }}"), keys)
    }

    pub fn with_source(source: &str, keys: &str) -> Self {
        let project = Self::empty();
        let start = "version: 1\nroot: base-root\nhome: home\ncommand: [./game]\ntime_limit: 300\n";
        project.write(SCENARIO, &format!("{start}{keys}\n"));
        project.write("games/small/home/game.c", &format!("{PRELUDE}{source}"));
        let mut compile = Command::new("cc");
        compile.args([
            "game.c",
            "-o",
            "game",
            "-pthread",
            "-Wl,--dynamic-linker=/lib64/ld-linux-x86-64.so.2",
        ]);
        assert!(compile.current_dir(project.path("games/small/home")).status().unwrap().success());
        project
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn has(&self, relative: &str) -> bool {
        self.path(relative).exists()
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn write(&self, relative: &str, text: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), text).unwrap();
    }

    pub fn edit(&self, relative: &str, from: &str, to: &str) {
        let text = self.read(relative);
        assert!(text.contains(from), "`{from}` is not in {relative}");
        self.write(relative, &text.replace(from, to));
    }

    /// `gex` with these words, as on a developer's machine.
    pub fn gex(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gex"));
        command.args(words.split(' ')).current_dir(&self.0);
        for variable in
            ["CI", "TF_BUILD", "INSTA_UPDATE", "INSTA_WORKSPACE_ROOT", "INSTA_FORCE_PASS"]
        {
            command.env_remove(variable);
        }
        command
    }

    #[track_caller]
    pub fn passes(&self, words: &str, phrases: &[&str]) -> String {
        check(&mut self.gex(words), true, phrases)
    }

    #[track_caller]
    pub fn fails(&self, words: &str, phrases: &[&str]) -> String {
        check(&mut self.gex(words), false, phrases)
    }
}

/// Runs a command, checks whether it succeeded and what it said, and returns all that it said.
#[track_caller]
pub fn check(command: &mut Command, succeeds: bool, phrases: &[&str]) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    assert_eq!(output.status.success(), succeeds, "{said}");
    for phrase in phrases {
        assert!(said.contains(phrase), "`{phrase}` is not in:\n{said}");
    }
    said
}
