//! A damaged assembly must give a managed exception, or a report that names its file.

use std::fs;
use std::process::Command;

use crate::{built, text};

const FILE: &str = "Damaged.exe";

/// The exit status of `timeout`. Damaged IL may well be a valid endless loop.
const TIMED_OUT: i32 = 124;

fn check_damage(seeds: u64) {
    let scratch = tempfile::tempdir().unwrap();
    let whole = fs::read(built("pins/mono-tests/Runtime.exe")).unwrap();
    let metadata = whole.windows(4).position(|bytes| bytes == b"BSJB").unwrap();
    let (mut refused, mut unexplained) = (0, String::new());
    for seed in 0..seeds {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut damaged = whole.clone();
        match seed % 4 {
            0 => damaged.truncate(random.usize(..whole.len())),
            kind => {
                let [headers, code, tables] = [0..0x250, 0x250..metadata, metadata..whole.len()];
                let part = [(headers, 20), (code, 60), (tables, 60)][kind as usize - 1].clone();
                (0..part.1).for_each(|_| damaged[random.usize(part.0.clone())] = random.u8(..));
            }
        }
        fs::write(scratch.path().join(FILE), damaged).unwrap();

        let mut command = Command::new("timeout");
        command.args(["60", env!("CARGO_BIN_EXE_gex"), "mono", "--seed", "1", FILE, "Compression"]);
        let output = command.current_dir(&scratch).output().unwrap();
        let report = text(&output.stderr) + &text(&output.stdout);
        if !matches!(output.status.code(), Some(0 | TIMED_OUT)) {
            refused += 1;
            let is_explained = report.contains(FILE) || report.contains("Unhandled Exception");
            if !is_explained || report.contains("panicked") {
                unexplained += &format!("seed {seed}: {}\n{report}\n", output.status);
            }
        }
    }
    println!("{refused} of {seeds} were refused");
    assert!(unexplained.is_empty(), "{unexplained}");
    assert!(refused > seeds / 2);
}

#[test]
fn a_damaged_assembly_is_explained() {
    check_damage(16);
}

#[test]
fn long_a_damaged_assembly_is_explained() {
    check_damage(400);
}
