//! Programs that switch stacks print on both hosts what they print natively.

use std::fs;

use gex_toolchain::Installation;
use gex_toolchain::fibers::{Baseline, Binaryen};

use crate::lab::{Lab, PROVIDED, whole};
use crate::project::repository;

/// As a provider on both hosts, and as an x86 guest.
fn check(source: &str, phrase: &str) -> Lab {
    let lab = check_guest(source, phrase);
    lab.build_for_wasm(&format!("--fibers {source}"));
    lab.agrees_with(&[PROVIDED], "", whole);
    lab
}

fn check_guest(source: &str, phrase: &str) -> Lab {
    let lab = Lab::new();
    lab.build_for_x86(source);
    let expected = lab.passes("./main");
    assert!(expected.contains(phrase), "{expected}");
    assert_eq!(lab.passes("gex run ./main"), expected);
    lab
}

/// Each of these gives Asyncify other code to work on.
fn check_other_flags(lab: &Lab, source: &str) {
    for flags in ["-O0", "-Os", "-O3 -msimd128", "'--fibers-add=*'"] {
        lab.build_for_wasm(&format!("--fibers {flags} {source}"));
        let said = lab.passes(&format!("gex run {PROVIDED} ./main"));
        assert_eq!(said, lab.passes("./main"), "{flags}");
    }
}

#[test]
fn contexts_do_what_glibc_s_do() {
    check_other_flags(&check("contexts.c", "start 2\nlinked\n"), "contexts.c");
}

#[test]
fn longjmp_works_within_and_between_fibers() {
    let lab = check("jumps.c", "the end");
    check_other_flags(&lab, "jumps.c");
    assert_eq!(lab.passes("gex run --tier eager ./main"), lab.passes("./main"));
}

#[test]
fn ten_thousand_fibers_keep_their_locals_over_a_million_switches() {
    check("crowd.c", "10000 fibers, 1000000 switches, 0 damaged");
}

/// `swapcontext` loads the x87's environment, as does code that wants exact exceptions.
#[test]
fn swapcontext_does_not_keep_a_guest_in_the_interpreter() {
    let lab = Lab::new();
    lab.build_for_x86("crowd.c");
    let profile = lab.passes("gex run --tier eager --profile ./main");
    fs::remove_file(profile.split_once("The perf map is ").unwrap().1.split(".\n").next().unwrap())
        .unwrap();
    assert!(profile.contains("translated   descend"), "{profile}");
}

#[test]
fn fibers_move_between_threads() {
    check("threads.c", "200 moves, finished 1");
}

#[test]
fn a_guest_s_own_switches_return_to_other_callers() {
    check_guest("handwritten.c", "digests").agrees_with(&[""], "", whole);
}

/// Runs the manual's commands on its files, and checks that they print what it says.
#[test]
fn a_provider_yields_in_one_call_and_resumes_in_a_later_one() {
    let lab = Lab::with_copy("docs/fiber-example");
    let manual = fs::read_to_string(repository().join("docs/fibers.md")).unwrap();
    let session = manual.split("```console\n").nth(1).unwrap().split("```").next().unwrap();
    let (commands, printed): (Vec<_>, Vec<_>) =
        session.lines().partition(|it| it.starts_with("$ "));
    let script: Vec<_> = commands.iter().map(|line| &line[2..]).collect();
    assert_eq!(lab.passes(&script.join("\n")).lines().collect::<Vec<_>>(), printed);

    let [log, card] = lab.in_page("--provider libhanoi.so=hanoi.wasm", "");
    assert!(log.contains("on wasm64") && printed.contains(&log.trim()), "{log}\n{card}");
}

#[test]
fn lua_yields_from_its_output_and_grows_by_under_half_as_much_as_by_default() {
    let lab = Lab::new();
    lab.build_for_x86(&lab.compile_lua("cc -fPIC"));
    let lua = lab.compile_lua("gex-cc -O2");
    lab.build_for_wasm(&format!("{lua} -lfibers"));
    let linked = fs::read(lab.path("program.wasm")).unwrap();
    lab.build_for_wasm(&format!("--fibers {lua}"));
    let said = lab.agrees_with(&[PROVIDED], "yields.lua", whole);
    assert!(said.ends_with("[deep]\n[5050]"), "{said}");

    let installation = Installation::of(env!("CARGO_BIN_EXE_gex-cc").as_ref());
    let binaryen = Binaryen::find(&installation).unwrap();
    let [plain, defaults] =
        [Baseline::Plain, Baseline::Defaults].map(|it| it.make(&binaryen, &linked).unwrap().len());
    let ours = fs::read(lab.path("program.wasm")).unwrap().len();
    assert!(2 * (ours - plain) <= defaults - plain, "from {plain} to {ours}, against {defaults}");
}
