//! The same run again: by its seed, from its folder, and wherever and however often it is made.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use std::sync::Arc;
use std::thread;

use crate::project::{Project, SCENARIO, check};

/// Two threads that lose each other's increments.
const RACE: &str = r#"
    volatile long total;
    void *count(void *unused) {
        for (int i = 0; i < 20000; i++) {
            long seen = total;
            for (int pause = 0; pause < 50; pause++) {}
            total = seen + 1;
        }
        return unused;
    }
    int main(void) {
        pthread_t other;
        pthread_create(&other, NULL, count, NULL);
        count(NULL);
        pthread_join(other, NULL);
        printf("%ld\n", total);
    }"#;

#[test]
fn a_data_race_has_one_result_for_each_seed_and_others_for_other_seeds() {
    let project = Project::with_source(RACE, "exit: 0\nsnapshot_stdout: true");
    project.passes("test --accept", &[]);
    project.passes("test --verify", &["twice alike"]);

    let results =
        || (1..=5).map(|seed| project.read(&format!("target/runs/small.seed-{seed}/log.txt")));
    let said = project.fails("test --seeds 1..5", &[]);
    let first: Vec<_> = results().collect();
    assert!(BTreeSet::from_iter(&first).len() >= 3, "{first:?}");
    project.fails("test --seeds 1..5 --jobs 1 --options=--tier=interpreted", &[]);
    for (seed, result) in (1..).zip(first) {
        let folder = format!("target/runs/small.seed-{seed}.tier-interpreted");
        assert_eq!(project.read(&format!("{folder}/log.txt")), result);
    }
    let (_, advice) = said.split_once("Run it alone with: gex ").unwrap();
    project.fails(advice.lines().next().unwrap(), &["the first difference is at stdout"]);
    assert!(!project.has("snapshots/small.snap.new"));
}

#[test]
fn a_run_is_replayed_elsewhere_or_the_input_that_differs_is_named() {
    let project =
        Project::with_program(r#"puts("hello");"#, "exit: 0\nseed: 9\nmounts: { /data: data }");
    let elsewhere = Project::empty();
    for project in [&project, &elsewhere] {
        let pins = project.path("target/pins");
        let root = pins.join("base-root").canonicalize().unwrap();
        fs::remove_file(&pins).unwrap();
        project.write("target/pins/data/file", "one");
        std::os::unix::fs::symlink(root, pins.join("base-root")).unwrap();
    }
    project.passes("test --accept", &[]);
    fs::rename(project.path("target/runs/small"), elsewhere.path("run")).unwrap();
    drop(project);

    elsewhere.passes("replay run", &["All 2 events came again"]);
    elsewhere.edit("run/timeline.jsonl", "hello", "other");
    elsewhere.fails("replay run", &["diverge at event 1", "| other", "| hello"]);
    elsewhere.write("target/pins/data/file", "two");
    let said = elsewhere.fails("replay run", &["the files at /data: the run had"]);
    assert_eq!(said.matches("the run had").count(), 1);
    elsewhere.fails("replay games", &["is not the folder of a run"]);
}

#[test]
fn a_comparison_finds_the_line_at_which_two_sets_of_options_part() {
    let body = r#"puts("same"); puts(access("/gex/mono", F_OK) ? "no provider" : "a provider");"#;
    let project = Project::with_program(body, "exit: 0");
    project.passes("test --compare=--tier=interpreted", &["the same with --tier=interpreted"]);
    project.fails(
        "test --compare=--mono=guest",
        &["part at log line 2", "| a provider", "| no provider"],
    );
    project.edit(SCENARIO, "exit: 0", "exit: 0\nredact: [(a|no) provider]");
    project.passes("test --compare=--mono=guest", &[]);
}

#[test]
fn long_every_scenario_is_the_same_thirty_times_whatever_the_host_does() {
    let project = Project::with_copies(&["games", "snapshots"]);
    let running = Arc::new(());
    let watch = Arc::downgrade(&running);
    thread::spawn(move || while watch.strong_count() > 0 {});

    let places =
        [("ada", "C", "UTC"), ("grace", "tr_TR.UTF-8", "Asia/Tokyo"), ("x y", "de_DE", "EST5EDT")];
    for (round, (user, locale, zone)) in places.into_iter().cycle().take(30).enumerate() {
        let (cores, folder) = if round % 2 == 0 { ("0", "games") } else { ("0,1", "") };
        let mut gex = Command::new("taskset");
        gex.args(["-c", cores, env!("CARGO_BIN_EXE_gex"), "test"])
            .current_dir(project.path(folder));
        gex.envs([("USER", user), ("LOGNAME", user), ("LC_ALL", locale), ("TZ", zone)]);
        println!("{}", check(&mut gex, true, &["passed"]));
    }
}
