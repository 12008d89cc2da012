//! How `gex test` fails, tried on projects of its own that share this one's pins.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

struct Project(TempDir);

impl Project {
    fn new(name: &str, scenario: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for folder in [&format!("games/{name}"), "snapshots", "target"] {
            fs::create_dir_all(project.path(folder)).unwrap();
        }
        fs::write(project.path(&format!("games/{name}/scenario.yaml")), scenario).unwrap();
        project.borrow("target/pins");
        project
    }

    /// A scenario whose game is a small C program.
    fn with_program(body: &str, rest: &str) -> Self {
        let start = "version: 1\nroot: base-root\nhome: .\ncommand: [./game]\n";
        let project = Self::new("small", &format!("{start}{rest}"));
        let source = format!("#include <stdio.h>\nint main(void) {{ setlinebuf(stdout); {body} }}");
        fs::write(project.path("game.c"), source).unwrap();
        let mut compile = Command::new("cc");
        compile.args([
            "game.c",
            "-o",
            "games/small/game",
            "-Wl,--dynamic-linker=/lib64/ld-linux-x86-64.so.2",
        ]);
        assert!(compile.current_dir(&project.0).status().unwrap().success());
        project
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn borrow(&self, relative: &str) {
        symlink(repository().join(relative), self.path(relative)).unwrap();
    }

    /// Runs `gex test`, and checks whether it passed and what it said.
    #[track_caller]
    fn check(&self, arguments: &[&str], passes: bool, phrases: &[&str]) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gex"));
        command.arg("test").args(arguments).current_dir(&self.0).env("INSTA_UPDATE", "new");
        let output = command.output().unwrap();
        let said = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert_eq!(output.status.success(), passes, "{said}");
        for phrase in phrases {
            assert!(said.contains(phrase), "`{phrase}` is not in:\n{said}");
        }
    }
}

#[test]
fn a_changed_key_names_the_first_checkpoint_that_differs() {
    let scenario = fs::read_to_string(repository().join("games/doom/scenario.yaml")).unwrap();
    let project = Project::new(
        "doom",
        &scenario.replace("press Left", "press Right").replace("release Left", "release Right"),
    );
    project.borrow("games/doom/home");
    fs::copy(repository().join("snapshots/doom.snap"), project.path("snapshots/doom.snap"))
        .unwrap();
    project.check(&[], false, &["the first difference is at checkpoint turned", "FAILED"]);
    assert!(project.path("target/runs/doom/turned.png").exists());
}

const TWO_MILESTONES: &str = "milestones: [{ name: a, text: first }, { name: b, text: second }]\n";

#[test]
fn a_missing_milestone_names_the_last_one_reached_and_shows_the_log() {
    let body = r#"puts("second"); puts("first"); puts("last words");"#;
    let project = Project::with_program(body, &format!("time_limit: 300\n{TWO_MILESTONES}"));
    let reason = "the milestone `b` never came; the last one reached was `a`";
    project.check(&["--accept"], false, &[reason, "exited with status 0", "| last words"]);
    assert!(!project.path("snapshots/small.snap").exists());
}

#[test]
fn a_game_that_hangs_or_crashes_fails_and_says_why() {
    for (body, limit, why) in [
        ("for (;;) {}", 1, "the time limit of 1 s passed"),
        ("__builtin_trap();", 300, "killed by SIGILL"),
        ("int pause(void); pause();", 300, "is in pause"),
    ] {
        let project = Project::with_program(body, &format!("time_limit: {limit}\nexit: 0\n"));
        project.check(&[], false, &[why]);
    }
}

#[test]
fn a_new_scenario_passes_once_its_snapshot_is_accepted() {
    let rest = format!("time_limit: 300\nredact: ['0x\\w+']\n{TWO_MILESTONES}");
    let project =
        Project::with_program(r#"printf("first %p\nsecond\n", main); for (;;) {}"#, &rest);
    project.check(&[], false, &["there is no snapshot yet"]);
    project.check(&["--accept"], true, &[]);
    project.check(&["games/small"], true, &["passed", "2 milestones"]);
    let snapshot = fs::read_to_string(project.path("snapshots/small.snap")).unwrap();
    assert!(
        snapshot.ends_with("milestone a: first [redacted]\nmilestone b: second\n"),
        "{snapshot}"
    );
    project.check(&["other"], false, &["no scenario in", "matches `other`"]);
}

#[test]
fn output_that_differs_from_a_native_run_fails() {
    let rest = "time_limit: 300\nexit: 0\nnative: { stdout: true }\n";
    let project = Project::with_program(r#"int getppid(void); printf("%d\n", getppid());"#, rest);
    project.check(&["--accept"], false, &["line 1 of stdout is not as natively"]);
}
