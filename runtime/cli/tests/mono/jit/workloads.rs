//! The benchmark's workloads give native Mono's checksums.

use std::process::Output;

use super::{Report, natively, on_gex};
use crate::{built, stdout_of};

const NAMES: &str =
    "calls vectors arrays collections strings allocation dispatch iterators exceptions";

/// Returns how many methods were compiled, and in how many modules.
fn check(name: &str, rounds: &str) -> (u64, u64) {
    let program = built("pins/mono-bench/Workloads.exe");
    let arguments = [program.to_str().unwrap(), name, rounds];
    let checksum = |output: &Output| stdout_of(output).rsplit_once(' ').unwrap().0.to_owned();
    let output = on_gex(&["--stats"], &arguments);
    assert_eq!(checksum(&output), checksum(&natively(&arguments)));
    let [methods, modules, invalid] = Report::of(&output).totals();
    assert_eq!(invalid, 0, "{name}");
    (methods, modules)
}

/// The host compiles in the background here, as it does for a player.
#[test]
fn workloads_give_native_mono_s_checksums() {
    let totals: Vec<_> = NAMES.split(' ').map(|name| check(name, "3")).collect();
    assert!(totals.iter().any(|(methods, modules)| methods > modules), "{totals:?}");
}

#[test]
fn long_mcs_emits_what_it_does_on_native_mono() {
    assert_ne!(check("mcs", "2"), (0, 0));
}
