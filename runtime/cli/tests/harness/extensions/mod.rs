//! A provider that compiles modules while it runs, reads settings and reports, on both hosts.

mod modules;

use std::fs;

use crate::project::{Project, SCENARIO, check};
use crate::provider::{HOME, shell};
use crate::tab::{Served, Tab};

const PROVIDED: &str = "--mono guest --provider libcases.so=cases.wasm";

const INVALID: &str = "gex: a provider's module for slot";

fn built() -> Project {
    let project = Project::empty();
    project.write(&format!("{HOME}/provider.c"), include_str!("provider.c"));
    project.write(&format!("{HOME}/game.c"), include_str!("game.c"));
    for (name, wasm) in modules::all() {
        fs::write(project.path(HOME).join(format!("{name}.wasm")), wasm).unwrap();
    }
    let script = "echo 'void run_case(void) {}' | cc -shared -xc - -o libcases.so
        cc game.c libcases.so -pthread -Wl,-rpath,'$ORIGIN' \
            -Wl,--dynamic-linker=/lib64/ld-linux-x86-64.so.2 -o game
        gex-cc -O2 -Wall -Wextra -Werror provider.c -o cases.wasm && cp cases.wasm ../../..";
    check(&mut shell(&project, script), true, &[]);
    project
}

#[track_caller]
fn run(project: &Project, flags: &str, case: &str, phrases: &[&str]) -> String {
    let script = format!("gex run {PROVIDED} {flags} ./game {case} 2>&1");
    check(&mut shell(project, &script), case != "crash", phrases)
}

/// Plays the cases as a scenario, and returns its log.
fn play_in_page(project: &Project, flags: &str, cases: &str) -> String {
    let start = "version: 1\nroot: base-root\nhome: home\ntime_limit: 300\nexit: 0";
    project.write(SCENARIO, &format!("{start}\ncommand: [./game, {cases}]\n"));
    let play = format!("play-scenario {SCENARIO} --folder run --host browser {PROVIDED} {flags}");
    project.passes(&play, &[])
}

#[test]
fn every_thread_calls_an_extension() {
    let project = built();
    run(&project, "", "calls background", &["passed"]);
    run(&project, "--seed 1", "calls seeded", &["passed"]);
}

#[test]
fn an_invalid_extension_is_refused_and_reported_once() {
    let project = built();
    let said = run(&project, "", "invalid", &["type mismatch", "which is empty", "passed"]);
    assert_eq!(said.matches(INVALID).count(), 4, "{said}");
    let said = run(&project, "", "damaged limits", &["passed"]);
    assert!(!said.contains("panicked"), "{said}");
}

#[test]
fn an_extension_s_functions_are_named_in_crashes_and_profiles() {
    let project = built();
    run(&project, "", "crash", &["\n  in the provider's Some.Type:Crash (long)\n"]);
    run(&project, "--profile", "spin", &["%  provider     Some.Type:Spin (long)\n"]);
}

const FLAGS: &str = "--mono-jit off --mono-jit-threshold 7 --stats --trace jit";

#[test]
fn a_provider_reads_the_flags_and_reports() {
    let project = built();
    let said = run(&project, "", "settings", &["gex: settings: 1 -1 0 0 -1\n"]);
    assert!(!said.contains("statistics"), "{said}");
    let said = run(&project, FLAGS, "settings", &[]);
    let wanted = "gex: settings: 0 7 1 1 -1\nthe child has ended\npassed\ngex: the statistics\n";
    assert_eq!(said, wanted);
    assert_eq!(run(&project, "--stats", "leave", &[]), "gex: the statistics\n");
    project.fails("run --mono-jit-threshold 0 ./game", &["--mono-jit-threshold"]);
}

#[test]
fn extensions_work_in_the_page() {
    let project = built();
    let log = play_in_page(&project, FLAGS, "calls, invalid, seeded, limits, settings");
    assert!(log.contains("gex: settings: 0 7 1 1 -1\n") && log.contains("passed"), "{log}");
    assert_eq!([INVALID, "gex: the statistics"].map(|it| log.matches(it).count()), [4, 1], "{log}");

    let log = play_in_page(&project, "--mono-jit on", "damaged, crash");
    let frames = "in the provider's Some.Type:Crash (long)\n  in the provider's crash\n";
    assert!(log.contains(frames), "{log}");
}

/// A scenario has a seed, and so never sees a module that is not ready.
#[test]
fn the_page_compiles_extensions_in_the_background() {
    let project = built();
    let guest = format!("--root target/pins/base-root --mount {HOME}:/game /game/game");
    let served = Served::new(&project, &format!("{PROVIDED} {guest} background calls"));
    let log = Tab::open(served.port).finish();
    assert!(log.contains("passed"), "{log}");
}
