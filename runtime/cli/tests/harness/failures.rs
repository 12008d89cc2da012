//! Each way to fail says what happened, and leaves what is needed to see why.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use crate::project::{Project, SCENARIO};

#[test]
fn a_changed_key_names_the_first_checkpoint_that_differs() {
    let project = Project::with_doom();
    project.edit("games/doom/scenario.yaml", " Left }", " Right }");
    project.fails("test", &["the first difference is at checkpoint turned", "FAILED"]);
    assert!(project.has("target/runs/doom/turned.difference.png"));
    assert!(!project.has("target/runs/doom/walked.difference.png"));
}

#[test]
fn a_missing_milestone_names_the_last_one_reached_and_shows_the_log() {
    let body = r#"puts("second"); puts("first"); puts("last words");"#;
    let project = Project::with_program(
        body,
        "milestones: [{ name: a, text: first }, { name: b, text: second }]",
    );
    let reason = "the milestone `b` never came; the last one reached was `a`";
    project.fails("test --accept", &[reason, "exited with status 0", "| last words"]);
    assert!(!project.has("snapshots/small.snap"));
}

#[test]
fn a_game_that_goes_wrong_ends_at_a_stated_limit() {
    for (body, keys, why) in [
        ("__builtin_trap();", "exit: 0", "killed by SIGILL"),
        ("return 3;", "exit: 0", "exited with status 3, not 0"),
        ("pause();", "exit: 0", "is in pause"),
        (r#"for (;;) printf("%4000d", 0);"#, "exit: 0", "logged more than 32 MiB"),
        (r#"puts("an Error"); pause();"#, "exit: 0\nnever: [Error]", "must never come: an Error"),
        (
            r#"sleep(9); puts("up");"#,
            "milestones: [{ name: a, text: up, within: 5 s }]",
            "deadline of 5 s passed",
        ),
        (r#"puts("up");"#, "milestones: [{ name: a, text: up, in: stderr }]", "`a` never came"),
    ] {
        let project = Project::with_program(body, keys);
        project.fails("test", &[why]);
        assert!(project.has("target/runs/small/timed-log.txt"));
    }
    let project = Project::with_program("for (;;) {}", "exit: 0");
    project.edit(SCENARIO, "time_limit: 300", "time_limit: 1");
    project.fails("test", &["the time limit of 1 s passed"]);
}

#[test]
fn output_that_differs_from_a_native_run_fails() {
    let project =
        Project::with_program(r#"printf("%d\n", getppid());"#, "exit: 0\nnative: { stdout: true }");
    project.fails("test --accept", &["line 1 of stdout is not as natively"]);
}

#[test]
fn nothing_runs_while_any_scenario_is_wrong() {
    let project = Project::with_program("", "exit: 0");
    project.write("games/wrong/scenario.yaml", &project.read(SCENARIO).replace("home:", "hoem:"));
    project.fails("test", &["games/wrong/scenario.yaml:3: ", "did you mean `home`?"]);
    project.fails("test small --options=--teir", &["the options for small are wrong", "--tier"]);
    project.fails("test other", &["no scenario in", "matches `other`"]);
    assert!(!project.has("target/runs"));
}

#[test]
fn a_known_failure_fails_once_it_passes() {
    let project = Project::with_program("", "exit: 0");
    project.edit(SCENARIO, "exit: 0", "exit: 1\nknown_failure: the status is wrong");
    project.passes("test", &["known", "the status is wrong"]);
    project.edit(SCENARIO, "exit: 1", "exit: 0");
    project.fails("test", &["remove its `known_failure`"]);
}

#[test]
fn a_reader_that_has_gone_changes_neither_the_verdict_nor_the_report() {
    let project = Project::with_program("", "exit: 0");
    let (_, closed) = std::io::pipe().unwrap();
    let mut test = project.gex("test --accept");
    assert!(test.stdout(closed.try_clone().unwrap()).stderr(closed).status().unwrap().success());
    assert!(project.has("target/report/index.html"));
}

#[test]
fn killing_the_harness_leaves_no_game_and_the_snapshot_as_it_was() {
    let project = Project::with_program(r#"puts("running"); for (;;) {}"#, "exit: 0");
    project.write("snapshots/small.snap", "untouched");
    let mut harness = project.gex("test --accept").stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(harness.stderr.take().unwrap()).lines().next();
    let wait_until = |holds: &dyn Fn() -> bool| {
        let mut tries = (0..3000).inspect(|_| thread::sleep(Duration::from_millis(20)));
        assert!(tries.any(|_| holds()));
    };
    let log = project.path("target/runs/small/log.txt");
    wait_until(&|| fs::read_to_string(&log).is_ok_and(|text| text.contains("running")));

    let threads = fs::read_dir(format!("/proc/{}/task", harness.id())).unwrap();
    let children =
        threads.map(|it| fs::read_to_string(it.unwrap().path().join("children")).unwrap());
    let game: u32 = children.collect::<String>().trim().parse().unwrap();
    harness.kill().unwrap();
    harness.wait().unwrap();
    // A process that has ended has no command line, even before it is reaped.
    wait_until(&|| fs::read(format!("/proc/{game}/cmdline")).unwrap_or_default().is_empty());
    assert_eq!(project.read("snapshots/small.snap"), "untouched");
}
