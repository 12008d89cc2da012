//! `gex-cc`'s options for fibers: what is instrumented, and what the report says.

use crate::lab::{Lab, PROVIDED};

fn report(lab: &Lab, options: &str) -> String {
    lab.build_for_wasm(&format!("--fibers-report=report.txt {options} choices.c"));
    lab.0.read("work/report.txt")
}

/// The row of each of the program's functions, without its sizes.
fn chains(report: &str) -> Vec<&str> {
    let rows = report.lines().skip(4).take_while(|line| !line.is_empty()).map(|line| &line[17..]);
    let mut rows: Vec<_> =
        rows.filter(|row| !row.contains("__gex") && !row.starts_with("gex_")).collect();
    rows.sort();
    rows
}

#[test]
fn only_what_can_be_under_a_switch_is_instrumented() {
    let lab = Lab::new();
    lab.build_launcher();
    let expected = [
        "calls_a_yielding_type ~> yields -> gex_fiber_switch",
        "entry -> yields_when_named -> yields -> gex_fiber_switch",
        "yields -> gex_fiber_switch",
        "yields_when_named -> yields -> gex_fiber_switch",
    ];
    let text = report(&lab, "");
    assert_eq!(chains(&text), expected, "{text}");
    let size = lab.path("program.wasm").metadata().unwrap().len();
    assert!(text.contains(&format!(" to {size} bytes")), "{text}");
    lab.passes(&format!("gex run {PROVIDED} ./main"));
}

#[test]
fn functions_can_be_added_and_removed() {
    let lab = Lab::new();
    lab.build_launcher();
    let text = report(&lab, "--fibers-add=computes");
    assert!(chains(&text).contains(&"calls_a_harmless_type ~> computes (added)"), "{text}");
    lab.passes(&format!("gex run {PROVIDED} ./main"));

    let text = report(&lab, "'--fibers-remove=*_named,calls_*'");
    assert_eq!(chains(&text), ["yields -> gex_fiber_switch"], "{text}");
    assert!(text.ends_with("the run:\n  calls_a_yielding_type\n  yields_when_named\n"), "{text}");
    lab.fails(&format!("gex run {PROVIDED} ./main"), &["left out", "calls_a_yielding_type"]);
}

#[test]
fn a_module_with_no_fibers_does_not_change() {
    let lab = Lab::new();
    let source = "#include <setjmp.h>\n#include <stdio.h>\n\
        int main(int count, char **words) { jmp_buf it; if (!setjmp(it)) longjmp(it, puts(*words)); }";
    lab.0.write("work/plain.c", source);
    lab.build_for_wasm("plain.c");
    lab.passes("mv program.wasm plain.wasm");
    lab.build_for_wasm("--fibers --fibers-report=report.txt plain.c");
    lab.passes("cmp program.wasm plain.wasm; grep 'uses no fibers' report.txt");
}

#[test]
fn mistakes_are_named_and_leave_no_module() {
    let lab = Lab::new();
    lab.passes("gex-cc --fibers -Werror -O2 -Dmain=program_main -c choices.c adapter.c");
    for (words, phrase) in [
        ("", "undefined symbol: gex_fiber_"),
        ("--fibers-keep=entry", "`--fibers-keep=entry` is none of"),
        ("--fibers-add=", "`--fibers-add=` is none of"),
        ("--fibers-remove=entry,absent", "names `absent`, but the module has no such function"),
        ("--fibers-report=absent/report.txt", "cannot write absent/report.txt"),
    ] {
        lab.fails(&format!("gex-cc {words} choices.o adapter.o -o program.wasm"), &[phrase]);
        assert!(!lab.path("program.wasm").exists(), "{words}");
    }
    let tail_calls = "gex-cc --fibers -O2 -mtail-call -Dmain=program_main mishaps.c adapter.c";
    lab.fails(tail_calls, &["compile without -mtail-call"]);
}
