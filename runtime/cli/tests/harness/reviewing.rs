//! When snapshots change, and when they do not.

use std::fs;

use crate::project::{Project, SCENARIO, check};

const PROPOSAL: &str = "snapshots/small.snap.new";

#[test]
fn a_review_accepts_or_rejects_without_running_again() {
    let project =
        Project::with_program(r#"puts("one two");"#, "milestones: [{ name: a, regex: (one) }]");
    project.fails("test", &["there is no snapshot yet", "gex review small"]);
    fs::remove_dir_all(project.path("target/runs")).unwrap();
    project.write("answer", "a\n");
    let answer = fs::File::open(project.path("answer")).unwrap();
    check(project.gex("review").stdin(answer), true, &["+milestone a: one", "Accepted small"]);
    assert!(!project.has("target/runs"));
    project.passes("test games/small", &["passed"]);

    project.edit(SCENARIO, "(one)", "(two)");
    project.fails("test", &["the first difference is at milestone a"]);
    project.passes("review", &["-milestone a: one\n+milestone a: two", "Skipped small"]);
    project.passes("review --reject", &["Rejected small"]);
    assert!(!project.has(PROPOSAL) && project.read("snapshots/small.snap").ends_with("a: one\n"));
}

#[test]
fn ci_never_writes_a_snapshot() {
    let project = Project::with_program("", "exit: 0");
    check(project.gex("test --accept").env("CI", "true"), false, &["there is no snapshot yet"]);
    assert!(!project.has("snapshots"));
}

#[test]
fn stale_snapshots_are_listed_and_kept() {
    let project = Project::with_program("", "exit: 0");
    let stale = ["snapshots/gone.snap", "snapshots/small/renamed.png"];
    stale.iter().for_each(|file| project.write(file, ""));
    assert!(!project.passes("test --accept small", &[]).contains("No scenario uses"));
    assert_eq!(project.passes("test", &stale).matches("No scenario uses").count(), 2);
    assert!(stale.iter().all(|file| project.has(file)));
}
