//! The benchmark's workloads give native Mono's checksums.

use std::process::Output;

use super::{natively, on_gex};
use crate::{built, stdout_of};

const NAMES: &str =
    "calls vectors arrays collections strings allocation dispatch iterators exceptions";

fn check(names: &str, rounds: &str) {
    let program = built("pins/mono-bench/Workloads.exe");
    let checksum = |output: Output| stdout_of(output).rsplit_once(' ').unwrap().0.to_owned();
    for name in names.split(' ') {
        let arguments = [program.to_str().unwrap(), name, rounds];
        assert_eq!(checksum(on_gex(&[], &arguments)), checksum(natively(&arguments)));
    }
}

#[test]
fn workloads_give_native_mono_s_checksums() {
    check(NAMES, "3");
}

#[test]
fn long_mcs_emits_what_it_does_on_native_mono() {
    check("mcs", "2");
}
