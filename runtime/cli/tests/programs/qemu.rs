//! The user-mode tests of qemu's `tests/tcg`, built as its makefiles build them.
//!
//! Left out are `test-avx`, `test-3dnow` and `test-i386-bmi2`, which need another processor, and what
//! drives qemu's own gdb stub. Most of the `test-i386-*` are not in qemu's list for x86-64, but run.

use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};

use crate::{GEX, assert_alike, output_of};

const SOURCES: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/pins/qemu-tests/tests/tcg");

/// What has to hold, besides that the test exits with zero. qemu asks no more than that, but for `.ref`.
#[derive(Clone, Copy)]
enum Expect {
    Success,
    /// It prints what is in its `.ref` file.
    Reference,
    /// It prints what it does on the host.
    SameAsHost,
}
use Expect::*;

const TESTS: &[(&str, &str, Expect)] = &[
    ("multiarch/float_convd", "multiarch/libs/float_helpers.c", Reference),
    ("multiarch/float_convs", "multiarch/libs/float_helpers.c", Reference),
    ("multiarch/float_madds", "multiarch/libs/float_helpers.c", Success),
    ("multiarch/linux/linux-madvise", "", Success),
    ("multiarch/linux/linux-test", "", Success),
    ("multiarch/munmap-pthread", "", Success),
    ("multiarch/overflow", "", Success),
    ("multiarch/sha1", "", SameAsHost),
    ("multiarch/sha512", "", SameAsHost),
    ("multiarch/sigbus", "", Success),
    ("multiarch/signals", "", Success),
    ("multiarch/test-mmap", "", Success),
    ("multiarch/testthread", "", Success),
    ("multiarch/threadcount", "", Success),
    ("x86_64/cmpxchg", "", Success),
    ("x86_64/noexec", "", SameAsHost),
    ("x86_64/vsyscall", "", Success),
    ("i386/test-i386", "", Success),
    ("i386/test-i386-f2xm1", "", Success),
    ("i386/test-i386-fbstp", "", Success),
    ("i386/test-i386-fisttp", "", Success),
    ("i386/test-i386-fldcst", "", Success),
    ("i386/test-i386-fp-exceptions", "", Success),
    ("i386/test-i386-fpatan", "", Success),
    ("i386/test-i386-fscale", "", Success),
    ("i386/test-i386-fxam", "", Success),
    ("i386/test-i386-fxtract", "", Success),
    ("i386/test-i386-fyl2x", "", Success),
    ("i386/test-i386-fyl2xp1", "", Success),
    ("i386/test-i386-pcmpistri", "-msse4.2", Success),
    ("i386/test-i386-pseudo-denormal", "", Success),
    ("i386/test-i386-snan-convert", "", Success),
    ("i386/test-i386-sse-exceptions", "-msse4.1", Success),
    ("i386/test-i386-ssse3", "", SameAsHost),
    ("i386/test-mmx", "-masm=intel -O", SameAsHost),
];

pub fn trials() -> Vec<Trial> {
    let trial = |&(path, flags, expect): &'static (&str, &str, Expect)| {
        let name = path.rsplit('/').next().unwrap_or(path);
        Trial::test(format!("qemu::{name}"), move || check(path, name, flags, expect))
    };
    TESTS.iter().map(trial).chain([Trial::test("qemu::none_is_left_out", check_list)]).collect()
}

fn check(path: &str, name: &str, flags: &str, expect: Expect) -> Result<(), Failed> {
    let scratch = tempfile::tempdir()?;
    let (sources, folder) = (Path::new(SOURCES), scratch.path().display());
    if name == "test-mmx" {
        let header = format!("{folder}/test-mmx.h");
        let generate = ["python3", "i386/test-mmx.py", "i386/x86.csv", &header];
        output_of(sources, &[&generate[..], &["MMX", "SSE", "SSE2", "SSE3", "SSSE3"]].concat())?;
    }
    let (source, program) = (format!("{path}.c"), format!("{folder}/{name}"));
    let include = format!("-I{folder}");
    let mut compile = vec!["cc", "-fno-strict-aliasing", "-static", "-pipe", &include, &source];
    compile.extend(flags.split_whitespace().chain(["-pthread", "-lm", "-o", &program]));
    output_of(sources, &compile)?;

    let output = output_of(scratch.path(), &[GEX, "run", &program])?;
    match expect {
        Success => Ok(()),
        Reference => {
            assert_alike(&fs::read_to_string(format!("{SOURCES}/x86_64/{name}.ref"))?, &output)
        }
        SameAsHost => assert_alike(&output_of(scratch.path(), &[&program])?, &output),
    }
}

/// When the pin moves, this names the tests that have been added.
fn check_list() -> Result<(), Failed> {
    for folder in ["multiarch", "multiarch/linux", "x86_64"] {
        for entry in fs::read_dir(Path::new(SOURCES).join(folder))? {
            let file = format!("{folder}/{}", entry?.file_name().display());
            let is_listed = |test: &str| TESTS.iter().any(|(path, ..)| *path == test);
            assert!(file.strip_suffix(".c").is_none_or(is_listed), "{file} is not run");
        }
    }
    Ok(())
}
