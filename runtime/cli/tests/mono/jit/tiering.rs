//! When methods are compiled, and when they are not.

use super::{INTERPRETED, Report, natively, on_gex, program};
use crate::{check_runtime, stdout_of, text};

/// `Turns` in `Loop.cs`.
const TURNS: u64 = 200_000;

/// The seed keeps the host's load from deciding when the default threshold's module is ready.
#[test]
fn a_long_loop_switches_over_while_it_runs() {
    let program = program("Loop");
    for when in [["--seed", "1"], ["--mono-jit-threshold", "10"]] {
        let output = on_gex(&[when, ["--stats", "--trace=jit"]].concat(), &[&program]);
        assert_eq!(stdout_of(&output), stdout_of(natively(&[&program])));
        let report = Report::of(&output);
        let entries = report.traced("compiled", "Loop:Run");
        assert!(entries.iter().any(|it| it.ends_with(" from a loop")), "{entries:?}");
        let compiled_turns = report.crossings_to("Loop:Witness");
        assert!((TURNS / 2 + 1..TURNS).contains(&compiled_turns), "{compiled_turns}");
    }
}

#[test]
fn with_the_jit_off_nothing_is_compiled() {
    let options = [&INTERPRETED[..], &["--mono-jit-threshold", "1", "--stats", "--trace=jit"]];
    let said = text(&on_gex(&options.concat(), &[&program("Loop")]).stderr);
    assert!(said.starts_with("gex: jit: 0 methods compiled in 0 modules, 0 invalid\n"), "{said}");
}

/// The threshold is one at which the host compiles in the background.
#[test]
fn a_seeded_run_compiles_the_same_methods_at_the_same_points() {
    let options = ["--seed", "1", "--mono-jit-threshold", "50", "--stats", "--trace=jit"];
    let [first, second] =
        [(); 2].map(|()| check_runtime(&options, "ThreadsAllocateWhileOthersCollect"));
    Report::of(&first).assert_sound();
    assert_eq!(text(&first.stderr), text(&second.stderr));
}
