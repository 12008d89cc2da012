//! The JIT's modules on Chromium's engine.

use std::fs;

use super::{Report, behaviours, random};
use crate::project::{Project, SCENARIO};

/// Returns the log of a managed program.
fn play(project: &Project, threshold: &str, program: &str, arguments: &[&str]) -> String {
    let program = format!("/tests/{program}.exe");
    let command = [&["/gex/mono/bin/mono", &program], arguments].concat();
    let start = "version: 1\nroot: base-root\nhome: home\nmounts: { /tests: mono-jit-tests }";
    project.write(SCENARIO, &format!("{start}\ntime_limit: 600\nexit: 0\ncommand: {command:?}\n"));
    let flags = format!("--mono-jit-threshold {threshold} --stats --trace jit");
    let log = project.passes(&format!("play-scenario {SCENARIO} --host browser {flags}"), &[]);
    Report::in_log(&log).assert_sound();
    log
}

fn with_home() -> Project {
    let project = Project::empty();
    fs::create_dir_all(project.path("games/small/home")).unwrap();
    project
}

#[test]
fn the_behaviours_hold() {
    let numbers: Vec<_> = behaviours::numbers().collect();
    let log = play(&with_home(), "10", "Behaviours", &numbers);
    let report = Report::in_log(&log);
    numbers.into_iter().for_each(|number| behaviours::assert_compiled(number, &log, &report));
}

#[test]
fn long_random_programs_agree() {
    let project = with_home();
    let expected = random::make(&project.path("games/small/home/Programs.dll"), &(0..500));
    let log = play(&project, "2", random::PROGRAM, &["run", "/home/player/Programs.dll"]);
    random::assert_agree(&expected, &log, "in the page");
    random::assert_compiled(&expected, &Report::in_log(&log));
}
