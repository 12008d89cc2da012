//! The provider's other tests, with nearly every method compiled. `cases!` makes the long legs of
//! the suites and of `Runtime.exe`.

use std::process::Output;

use super::{Report, THRESHOLDS};
use crate::embedding::{check_embed, check_stress};
use crate::{GC_STRESS, check_runtime, check_suite};

fn at(threshold: &str, options: &[&str], check: impl Fn(&[&str]) -> Output) {
    println!("at the threshold {threshold}");
    let options = [options, &["--stats", "--mono-jit-threshold", threshold]].concat();
    Report::of(&check(&options)).assert_sound();
}

pub fn at_each(options: &[&str], check: impl Fn(&[&str]) -> Output) {
    THRESHOLDS.into_iter().for_each(|threshold| at(threshold, options, &check));
}

macro_rules! slice {
    ($($name:ident: $threshold:literal, $options:expr, $check:ident($($case:literal)?);)*) => {
        $(#[test] fn $name() { at($threshold, &$options, |options| $check(options, $($case)?)) })*
    };
}

// A suite calls most of its methods once, so only a threshold of 1 compiles them.
slice! {
    suite_exceptions: "1", [], check_suite("exceptions");
    suite_generics: "1", [], check_suite("generics");
    suite_il: "1", [], check_suite("iltests");
    suite_objects_under_gc_stress: "1", ["--env", GC_STRESS], check_suite("objects");
    class_library_under_gc_stress: "2", ["--env", GC_STRESS], check_runtime("ClassLibrary");
    runaway_recursion_throws: "10", [], check_runtime("RunawayRecursionThrows");
    abort_stops_a_spinning_thread: "10", [], check_runtime("AbortStopsASpinningThread");
    seeded_spin_loops_yield: "10", ["--seed", "1"], check_runtime("AbortStopsASpinningThread");
    embed: "1", [], check_embed();
    stress: "2", [], check_stress();
}

#[test]
fn long_embed() {
    for options in [&[][..], &["--seed", "1"], &["--env", GC_STRESS]] {
        at_each(options, check_embed);
    }
}

#[test]
fn long_stress() {
    for run in 1..=20 {
        at_each(&[], check_stress);
        at_each(&["--seed", &run.to_string()], check_stress);
    }
}
