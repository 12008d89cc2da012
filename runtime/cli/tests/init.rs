//! `gex init`, as a new user meets it. These tests are long because they fetch from Debian.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Runs `gex` in `project`, and returns what it printed.
#[track_caller]
fn gex(project: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gex"));
    let output = command.args(arguments).current_dir(project).env_remove("CI").output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{said}");
    said
}

#[test]
fn long_a_debian_game_has_a_passing_scenario_in_three_commands() {
    let project = tempfile::tempdir().unwrap();
    gex(project.path(), &["init", "--debian", "gnurobbo"]);
    gex(project.path(), &["test", "--accept"]);
    // A colleague's clone has only the lock to go by.
    fs::remove_dir_all(project.path().join("target/pins")).unwrap();
    assert!(gex(project.path(), &["test"]).contains("passed"));

    let picture = |name| fs::read(project.path().join("target/runs/gnurobbo").join(name)).unwrap();
    assert!(picture("first-screen.png") != picture("after-return.png"), "the key did nothing");
}

#[test]
fn long_a_debian_game_may_start_from_a_script() {
    // It runs `love`, which is one of Debian's alternatives.
    let project = tempfile::tempdir().unwrap();
    gex(project.path(), &["init", "--debian", "mrrescue"]);
    assert!(gex(project.path(), &["test", "--accept"]).contains("2 checkpoints"));
}

#[test]
fn long_a_unity_folder_gets_a_scenario_that_is_skipped_without_it() {
    let project = tempfile::tempdir().unwrap();
    let game = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/pins/slm-env-3dball");
    assert!(gex(project.path(), &["init", game]).contains("Unity 2017.2.0f3"));
    assert!(gex(project.path(), &["test", "--accept"]).contains("passed"));

    fs::remove_file(project.path().join("gex.local.yaml")).unwrap();
    let said = gex(project.path(), &["test"]);
    assert!(said.contains("skipped") && !said.contains("passed"), "{said}");
}
