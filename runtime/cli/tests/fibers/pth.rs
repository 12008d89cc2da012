//! GNU Pth's test programs, from its unchanged source, as x86 guests and as providers.
//!
//! The rest of them need a terminal, an HTTP client or Sfio.

use gex_toolchain::files;

use crate::lab::{Lab, PROVIDED, pin, whole};

/// Pth's `configure` runs what it compiles, so the host's answers serve for wasm64 too.
const PREPARE: &str = "cd pth; ./configure --enable-batch --enable-pthread; make pth_p.h
    mkdir x86 wasm
    (cd x86; cc -O1 -w -fPIC -I.. -c ../pth_*.c ../test_common.c)
    (cd wasm; gex-cc -O2 -w -I.. -c ../pth_*.c ../test_common.c)
    rm */pth_vers.o";

fn built() -> Lab {
    let lab = Lab::new();
    files::copy(&pin("pth"), &lab.path("pth")).unwrap();
    lab.passes(PREPARE);
    lab
}

#[track_caller]
fn check(lab: &Lab, sources: &str, phrase: &str, tidy: fn(&str) -> String) {
    let musl = if sources.contains("pthread.c") { "-include pth_on_musl.h" } else { "" };
    lab.build_for_x86(&format!("-w -Ipth {sources} pth/x86/*.o"));
    lab.build_for_wasm(&format!("--fibers -w -Ipth {musl} {sources} pth/wasm/*.o"));
    let said = lab.agrees_with(&["", PROVIDED], "", tidy);
    assert!(said.contains(phrase), "{said}");
}

#[test]
fn pth_passes_its_standard_test() {
    check(&built(), "pth/test_std.c", "ALL TESTS SUCCESSFULLY PASSED", whole);
}

#[test]
fn long_pth_switches_twenty_million_times() {
    let without_times = |text: &str| {
        let lines = text.trim().lines().filter(|line| !line.contains(" second"));
        lines.collect::<Vec<_>>().join("\n")
    };
    check(&built(), "pth/test_uctx.c", "worker #9: exit", without_times);
}

#[test]
fn long_pth_emulates_posix_threads() {
    // The children's sleeps end together, so only the order of each one's own lines is fixed.
    let by_thread = |text: &str| {
        let mut lines: Vec<_> = text.trim().lines().collect();
        lines.sort_by_key(|line| {
            ["main", "foo", "bar", "baz"].iter().position(|it| line.contains(it))
        });
        lines.join("\n")
    };
    check(&built(), "pth/test_pthread.c pth/pthread.c", "joined thread: quux", by_thread);
}

/// No two native runs have the same table, so its rows are reduced to who has eaten.
#[test]
fn long_pth_feeds_five_philosophers() {
    let summed_up = |text: &str| {
        let (rows, rest): (Vec<_>, Vec<_>) =
            text.trim().lines().partition(|it| it.starts_with('|'));
        let eats = |row: &str, seat: usize| row.split('|').nth(seat % 5 + 1) == Some(" EATING   ");
        let is_shared = |row: &&str| (0..5).any(|seat| eats(row, seat) && eats(row, seat + 1));
        assert!(!rows.iter().any(is_shared), "{text}");
        let fed = (0..5).filter(|&seat| rows.iter().any(|row| eats(row, seat))).count();
        format!("{}\n{fed} have eaten", rest.join("\n"))
    };
    check(&built(), "pth/test_philo.c", "5 have eaten", summed_up);
}
