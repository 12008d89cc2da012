//! The programs of `mono/tests`. The oracle is the same release's interpreter, run natively: a
//! program that passes there must pass on `gex mono`, or be among the known failures.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::jit::Report;
use crate::native::native_mono;
use crate::{built, stdout_of, text};

const KNOWN_FAILURES: &str = include_str!("../../../mono/suite/known-failures.txt");

/// It waits on a condition variable with no predicate, and hangs if its new thread gets there
/// first. A seed keeps the host's load from deciding that.
const RACY: &str = "pinvoke-detach-1.exe";

/// In seconds. The second is upstream's.
const NATIVE_LIMIT: &str = "60";
const GEX_LIMIT: &str = "300";

/// A copy of the suite, which keeps compiled programs and the oracle's verdicts between runs.
struct Suite {
    folder: PathBuf,
    tests: PathBuf,
    /// For `gex mono`.
    options: &'static [&'static str],
}

impl Suite {
    fn open(name: &str, options: &'static [&'static str]) -> Suite {
        let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        let mut update = Command::new("cp");
        stdout_of(update.arg("-auT").arg(built("pins/mono-suite")).arg(&copy).output().unwrap());
        Suite { tests: copy.join("mono/tests"), folder: copy, options }
    }

    fn programs(&self) -> BTreeSet<String> {
        let list = Command::new("make").args(["-s", "list"]).current_dir(&self.tests).output();
        stdout_of(list.unwrap()).split_whitespace().map(String::from).collect()
    }

    /// Runs a command beside the programs, and keeps its output in the file `log` there.
    fn succeeds(&self, command: &mut Command, log: &str) -> bool {
        let log = File::create(self.tests.join(log)).unwrap();
        command.current_dir(&self.tests).stdin(Stdio::null());
        command.stdout(log.try_clone().unwrap()).stderr(log).status().unwrap().success()
    }

    fn compiles(&self, program: &str) -> bool {
        self.succeeds(Command::new("make").arg(program), &format!("{program}.make.log"))
    }

    fn passes_natively(&self, program: &str) -> bool {
        let verdict = self.tests.join(format!("{program}.native"));
        if !verdict.exists() {
            let mut mono = limited(NATIVE_LIMIT);
            mono.args(native_mono(&self.folder)).args(["--interpreter", program]);
            let passed = self.succeeds(&mut mono, &format!("{program}.native.log"));
            fs::write(&verdict, passed.to_string()).unwrap();
        }
        fs::read_to_string(verdict).unwrap() == "true"
    }

    fn passes_on_gex(&self, program: &str) -> bool {
        let mut gex = limited(GEX_LIMIT);
        gex.args([env!("CARGO_BIN_EXE_gex"), "mono", "--stats"]).args(self.options);
        gex.args((program == RACY).then_some("--seed=1")).arg(program);
        let log = format!("{program}.gex.log");
        let passed = self.succeeds(&mut gex, &log);
        let [.., invalid] =
            Report::in_log(&text(&fs::read(self.tests.join(log)).unwrap())).totals();
        passed && invalid == 0
    }

    /// Returns how many of `programs` pass natively, and how many of those on gex.
    fn check<'a>(&self, programs: impl Iterator<Item = &'a str>) -> (usize, usize) {
        let known: BTreeSet<_> =
            KNOWN_FAILURES.lines().filter_map(|line| line.split(' ').next()).collect();
        let (mut wanted, mut passed, mut surprises) = (0, 0, String::new());
        // Some programs start others.
        let programs: Vec<_> = programs.map(|program| (program, self.compiles(program))).collect();
        for (program, is_compiled) in programs {
            if !is_compiled {
                println!("{program}: skipped, since mcs cannot build it");
            } else if !self.passes_natively(program) {
                println!("{program}: skipped, since it fails natively");
            } else {
                let passes = self.passes_on_gex(program);
                println!("{program}: {}", if passes { "passed" } else { "FAILED" });
                (wanted, passed) = (wanted + 1, passed + usize::from(passes));
                match (passes, known.contains(program)) {
                    (true, true) => {
                        surprises += &format!("{program} passes: take it off the list\n")
                    }
                    (false, false) => surprises += &format!("{program} fails\n"),
                    _ => {}
                }
            }
        }
        println!("{passed} of {wanted} passed");
        assert!(surprises.is_empty(), "{surprises}The logs are in {}", self.tests.display());
        (wanted, passed)
    }
}

fn limited(seconds: &str) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--signal=KILL", seconds]);
    command
}

#[test]
fn a_slice_of_mono_tests_passes() {
    let slice = [
        "appdomain1.exe",
        "async_read.exe",
        "custom-attr.exe",
        "delegate3.exe",
        "marshal2.exe",
        "pinvoke2.exe",
        "pinvoke11.exe",
        "remoting1.exe",
        "thread-native-exit.exe",
        "thread6.exe",
        "thunks.exe",
    ];
    let counts = Suite::open("mono-suite-slice", &[]).check(slice.into_iter());
    assert_eq!(counts, (slice.len(), slice.len()));
}

fn check_all(suite: Suite) {
    let (wanted, passed) = suite.check(suite.programs().iter().map(String::as_str));
    assert!(wanted > 500 && 100 * passed >= 97 * wanted, "{passed} of {wanted}");
}

#[test]
fn long_mono_tests_pass() {
    check_all(Suite::open("mono-suite", &[]));
}

#[test]
fn long_mono_tests_pass_at_threshold_1() {
    check_all(Suite::open("mono-suite-1", &["--mono-jit-threshold=1"]));
}

#[test]
fn long_mono_tests_pass_at_threshold_2() {
    check_all(Suite::open("mono-suite-2", &["--mono-jit-threshold=2"]));
}

#[test]
fn long_mono_tests_pass_at_threshold_10() {
    check_all(Suite::open("mono-suite-10", &["--mono-jit-threshold=10"]));
}
