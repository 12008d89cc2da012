//! x86 programs that embed the provider.

use std::fs;
use std::process::{Command, Output};

use crate::{GC_STRESS, built, gex, stdout_of, text};

fn host(options: &[&str], arguments: &[&str]) -> Output {
    let files = ["pins/mono-tests/host", "pins/mono-tests/Host.dll"].map(built);
    gex("run", options).args(files).args(arguments).output().unwrap()
}

#[test]
fn unitys_additions_have_their_effects() {
    assert_eq!(stdout_of(host(&[], &["additions"])), "passed\n");
}

#[test]
fn an_unbound_export_names_itself_and_its_caller() {
    let output = host(&[], &["unbound"]);
    let report = text(&output.stderr);
    assert!(!output.status.success());
    assert!(report.contains("mono_from_the_future") && report.contains("host+0x"), "{report}");
}

/// Eight threads allocate, return and check objects while a ninth collects without pause.
pub fn check_stress(options: &[&str]) -> Output {
    let output = host(options, &["stress", "200"]);
    assert_eq!(stdout_of(&output), "passed\n");
    output
}

fn repeat_stress(runs: u32) {
    for run in 1..=runs {
        check_stress(&[]);
        check_stress(&["--seed", &run.to_string()]);
    }
}

#[test]
fn objects_survive_constant_collections() {
    repeat_stress(2);
}

#[test]
fn long_objects_survive_constant_collections() {
    repeat_stress(200);
}

const EMBED: [&str; 3] =
    ["pins/embed/embed", "pins/slm-env-3dball/3dball_Data", "pins/embed/Embed.dll"];

fn embed(options: &[&str]) -> Output {
    gex("run", options).args(EMBED.map(built)).output().unwrap()
}

/// The oracle is the same program on Unity's own runtime, run natively.
pub fn check_embed(options: &[&str]) -> Output {
    let [program, arguments @ ..] = EMBED.map(built);
    let native = stdout_of(Command::new(program).args(arguments).output().unwrap());
    assert!(native.ends_with("done\n"), "{native}");
    let output = embed(options);
    assert_eq!(stdout_of(&output), native);
    output
}

#[test]
fn embed_prints_what_it_prints_on_unitys_mono() {
    check_embed(&[]);
}

#[test]
fn embed_prints_the_same_when_seeded() {
    check_embed(&["--seed", "1"]);
}

#[test]
fn embed_prints_the_same_under_gc_stress() {
    check_embed(&["--env", GC_STRESS]);
}

/// The programs assert an effect for each addition that they call, so they must call them all.
#[test]
fn every_addition_of_unitys_is_tested() {
    let trace = ["--trace", "mono"];
    let calls = text(&host(&trace, &["additions"]).stderr) + &text(&embed(&trace).stderr);
    let page = fs::read_to_string(built("lib/gex/mono/mono-api.md")).unwrap();
    let section = page.split("## ").find(|it| it.starts_with("Unity's additions")).unwrap();
    let names: Vec<_> = section.split('`').skip(1).step_by(2).collect();
    let untested: Vec<_> = names.iter().filter(|it| !calls.contains(&format!("] {it}("))).collect();
    assert!(!names.is_empty() && untested.is_empty(), "{untested:?} of {}", names.len());
}

#[test]
fn the_trace_shows_calls_and_failed_lookups() {
    let trace = text(&host(&["--trace", "mono"], &["additions"]).stderr);
    for wanted in [
        "mono_jit_init(\"host\") = 0x",
        "mono_gc_set_max_time_slice_ns(3000000)\n",
        "\"m_absent\") = NULL (not found)\n",
    ] {
        assert!(trace.contains(wanted), "{wanted} is not in:\n{trace}");
    }
}

#[test]
fn the_manual_lists_the_api() {
    let [page, fresh] = ["../docs/mono-api.md", "lib/gex/mono/mono-api.md"].map(built);
    let is_current = fs::read(&page).unwrap() == fs::read(&fresh).unwrap();
    assert!(is_current, "copy {} to {}", fresh.display(), page.display());
}

#[test]
fn floats_have_the_precision_that_the_embedder_asks_for() {
    let difference = |option: &[&str]| stdout_of(host(&[], &[&["precision"], option].concat()));
    assert_eq!(difference(&[]), "1\npassed\n");
    assert_eq!(difference(&["-O=-float32"]), "1\npassed\n");
    assert_eq!(difference(&["-O=float32"]), "0\npassed\n");
}

#[test]
fn mono_calls_back() {
    assert_eq!(stdout_of(host(&[], &["callbacks"])), "passed\n");
}

#[test]
fn an_unhandled_exception_reaches_the_hook() {
    let output = host(&[], &["unhandled"]);
    assert_eq!((output.status.code(), &*text(&output.stdout)), (Some(7), "unhandled Oops\n"));
}

#[test]
fn signal_handlers_run_beneath_managed_code() {
    for options in [&[][..], &["--seed", "1"]] {
        assert_eq!(stdout_of(host(options, &["signals"])), "passed\n");
    }
}

#[test]
fn b0003_a_thread_that_holds_up_a_collection_is_named() {
    let output = host(&["--seed", "1"], &["slow-thread"]);
    let report = text(&output.stderr);
    assert!(report.contains("(spinner) to stop"), "{report}");
    assert_eq!(stdout_of(output), "passed\n");
}
