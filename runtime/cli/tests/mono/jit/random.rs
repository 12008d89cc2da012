//! Seeded random programs in IL. The oracle is the same release's interpreter, run natively.

use std::ops::Range;
use std::path::Path;

use super::{INTERPRETED, Report, THRESHOLDS, natively, on_gex, program, reporting_at};
use crate::stdout_of;

pub const PROGRAM: &str = "RandomPrograms";

/// Writes the programs to a file, and returns what they are to print.
pub fn make(file: &Path, seeds: &Range<usize>) -> String {
    let (program, file) = (&program(PROGRAM), file.to_str().unwrap());
    let [first, count] = [seeds.start, seeds.len()].map(|number| number.to_string());
    stdout_of(natively(&[program, "make", file, &first, &count]));
    let expected = stdout_of(natively(&["--interpreter", program, "run", file]));
    assert_eq!(expected.lines().count(), seeds.len());
    expected
}

/// Shows the smallest program that differs, since that is the one to read.
#[track_caller]
pub fn assert_agree(expected: &str, printed: &str, side: &str) {
    let printed: Vec<_> = printed.lines().filter(|line| line.starts_with("Seed")).collect();
    let wrong: Vec<_> = expected.lines().zip(&printed).filter(|(a, b)| a != *b).collect();
    let size = |line: &str| line.split(' ').nth(1).unwrap().parse::<u32>().unwrap();
    if let Some((expected, printed)) = wrong.iter().min_by_key(|(expected, _)| size(expected)) {
        panic!("{} programs differ {side}, such as:\n{printed}\nand not\n{expected}", wrong.len());
    }
    assert_eq!(printed.len(), expected.lines().count(), "programs that ran {side}");
}

/// Each program's `Run` was compiled.
#[track_caller]
pub fn assert_compiled(expected: &str, report: &Report) {
    report.assert_sound();
    for class in expected.lines().filter_map(|line| line.split(' ').next()) {
        report.assert_compiled(&format!("{class}:Run"));
    }
}

fn check(seeds: Range<usize>, thresholds: &[&str]) {
    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("Programs.dll");
    let expected = make(&file, &seeds);
    let arguments = [&program(PROGRAM), "run", file.to_str().unwrap()];
    assert_agree(&expected, &stdout_of(on_gex(&INTERPRETED, &arguments)), "interpreted");
    for threshold in thresholds {
        let output = on_gex(&reporting_at(threshold), &arguments);
        assert_agree(&expected, &stdout_of(&output), &format!("at the threshold {threshold}"));
        assert_compiled(&expected, &Report::of(&output));
    }
}

#[test]
fn random_programs_agree() {
    check(0..200, &["2"]);
}

#[test]
fn long_random_programs_agree() {
    (0..20).for_each(|batch| check(500 * batch..500 * (batch + 1), &THRESHOLDS));
}
