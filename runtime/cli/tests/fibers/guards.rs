//! A misuse of fibers stops the run, and the report names it.

use crate::lab::{Lab, PROVIDED};

const OVERFLOW: &str = "a fiber overflowed its stack";

/// Each case of `mishaps.c` that the page is tried with too, with the problem and the function at fault.
const WITH_A_CULPRIT: [(&str, &str, &str); 5] = [
    ("left_out", "under a function that --fibers-remove left out", "left_out"),
    ("big_frames", OVERFLOW, "big_frames"),
    ("big_array", OVERFLOW, "big_array"),
    ("many_locals", OVERFLOW, "many_locals"),
    ("guest_frames", "a fiber switched across guest frames", "compare"),
];

const OTHERS: [(&str, &str); 10] = [
    ("leaf_array", OVERFLOW),
    ("destroy_self", "gex_fiber_destroy of a fiber that is running"),
    ("finished", "a fiber that has finished"),
    ("destroyed", "a fiber that was destroyed"),
    ("stale_context", "after its fiber had moved on"),
    ("tiny_stack", "at least MINSIGSTKSZ"),
    ("float_argument", "integers or pointers"),
    ("blank_context", "a context that is not from makecontext"),
    ("running_elsewhere", "running on another thread"),
    ("foreign_own_fiber", "another thread's own fiber"),
];

fn mishaps() -> Lab {
    let lab = Lab::new();
    lab.build_launcher();
    lab.build_for_wasm("--fibers-remove=left_out mishaps.c");
    lab
}

#[track_caller]
fn check(report: &str, problem: &str, culprit: &str) {
    let is_named = report.contains(&format!("in the provider's {culprit}"));
    assert!(report.contains(problem) && is_named && !report.contains("survived"), "{report}");
}

#[test]
fn each_misuse_is_named() {
    let lab = mishaps();
    let others = OTHERS.map(|(case, problem)| (case, problem, ""));
    for (case, problem, culprit) in WITH_A_CULPRIT.into_iter().chain(others) {
        check(&lab.fails(&format!("gex run {PROVIDED} ./main {case}"), &[]), problem, culprit);
    }

    lab.build_for_wasm("--fibers mishaps.c");
    assert_eq!(lab.passes(&format!("gex run {PROVIDED} ./main left_out")), "survived\n");
}

#[test]
fn the_page_names_the_function_at_fault() {
    let lab = mishaps();
    for (case, problem, culprit) in WITH_A_CULPRIT {
        check(&lab.in_page(PROVIDED, case).join("\n"), problem, culprit);
    }
}
