//! Builds that end badly leave nothing that a later one trusts.

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, thread};

use duct::cmd;
use gex_toolchain::files;

use crate::checkout::{Checkout, XTASK, fails, passes};

/// Steps that unpack, write and compile, and take about a second.
const QUICK: &str = "build base-root embed";

/// The hash of each file that the build has made.
fn outputs(checkout: &Checkout) -> Vec<(PathBuf, String)> {
    let folders = ["lib", "pins", "toolchain/out"].map(|name| checkout.path("target").join(name));
    let present = folders.iter().filter(|folder| folder.exists());
    let files = present.flat_map(|folder| files::walk(folder).unwrap()).filter(|it| it.is_file());
    let name = |file: &Path| file.strip_prefix(checkout.root()).unwrap().to_owned();
    files.map(|file| (name(&file), files::sha256(&file).unwrap())).collect()
}

/// Kills the xtask alone, and not its commands, at evenly spaced moments of a build.
fn survives_being_killed(build: &str, moments: u32) {
    let whole = Checkout::new();
    let start = Instant::now();
    passes(&whole.xtask(build), &[]);
    let (duration, expected) = (start.elapsed(), outputs(&whole));

    for moment in 1..=moments {
        let checkout = Checkout::new();
        let doomed = checkout.xtask(build).stderr_null().unchecked().start().unwrap();
        thread::sleep(duration * moment / (moments + 1));
        doomed.kill().unwrap();
        doomed.wait().unwrap();
        passes(&checkout.xtask(build), &[]);
        assert!(outputs(&checkout) == expected, "after a kill at moment {moment}");
    }
}

#[test]
fn a_killed_build_is_finished_by_the_next() {
    survives_being_killed(QUICK, 4);
}

#[test]
fn long_a_killed_build_of_the_sysroot_is_finished_by_the_next() {
    survives_being_killed("build sysroot", 4);
}

#[test]
fn a_build_that_runs_out_of_room_is_finished_by_the_next() {
    let whole = Checkout::new();
    passes(&whole.xtask(QUICK), &[]);
    // Writes past this many blocks fail, as on a full disk, which only root could make.
    for blocks in [0, 8, 1000] {
        let checkout = Checkout::new();
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" --checkout=. {QUICK}");
        fails(&cmd!("sh", "-c", script, XTASK).dir(checkout.root()), &["File too large"]);
        assert!(!checkout.path("target/pins/base-root").exists());
        passes(&checkout.xtask(QUICK), &[]);
        assert!(outputs(&checkout) == outputs(&whole), "after a limit of {blocks} blocks");
    }
}

#[test]
fn long_a_damaged_object_is_compiled_again() {
    let checkout = Checkout::new();
    passes(&checkout.xtask("build builtins"), &[]);
    let expected = outputs(&checkout);
    let objects = files::walk(&checkout.path("target/toolchain/objects")).unwrap();
    let object = objects.iter().find(|file| file.extension().is_some_and(|it| it == "o")).unwrap();
    for file in [object, &checkout.path("target/toolchain/out/builtins/libbuiltins.a")] {
        let mut bytes = fs::read(file).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(file, bytes).unwrap();
    }
    passes(&checkout.xtask("build builtins"), &["builtins         done"]);
    assert_eq!(outputs(&checkout), expected);
}
