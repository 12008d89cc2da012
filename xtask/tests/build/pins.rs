//! Pins and patch series, with the real clients and the real sources.

use std::fs;
use std::path::Path;

use gex_toolchain::files;

use crate::checkout::{Checkout, fails, passes, repository};

#[test]
fn a_pin_that_has_left_its_mirror_says_so_and_how_to_go_on() {
    let checkout = Checkout::without_downloads();
    let mirror = checkout.path("mirror");
    files::write(&mirror.join("dists/bookworm/main/binary-amd64/Packages"), "").unwrap();
    let build = format!("--debian-mirror=file:{} build base-root", mirror.display());
    let advice = ["left its registry", "--debian-mirror URL", "cargo xtask pins update base-root"];
    fails(&checkout.xtask(&build), &[&advice[..], &["Unable to locate package libc6"]].concat());
}

fn round_trip(pin: &str) {
    let checkout = Checkout::new();
    passes(&checkout.xtask(&format!("patch edit {pin}")), &[]);
    fs::remove_dir_all(checkout.path("patches").join(pin)).unwrap();
    passes(&checkout.xtask(&format!("patch save {pin}")), &[]);
    let series = |root: &Path| {
        let patches = files::walk(&root.join("patches").join(pin)).unwrap().into_iter();
        patches
            .map(|patch| (patch.file_name().unwrap().to_owned(), fs::read(patch).unwrap()))
            .collect::<Vec<_>>()
    };
    let (saved, committed) = (series(checkout.root()), series(repository()));
    assert_eq!(saved.len(), committed.len());
    for (saved, committed) in saved.iter().zip(&committed) {
        assert!(saved == committed, "{:?} changed", committed.0);
    }
}

#[test]
fn saving_the_unchanged_musl_series_gives_the_same_text() {
    round_trip("musl");
}

#[test]
fn long_saving_the_other_unchanged_series_gives_the_same_text() {
    round_trip("compiler-rt");
    round_trip("mono");
}

#[test]
fn every_patch_gives_its_reason() {
    let patches = files::walk(&repository().join("patches")).unwrap();
    for patch in patches.iter().filter(|path| path.extension().is_some_and(|it| it == "patch")) {
        let text = String::from_utf8_lossy(&fs::read(patch).unwrap()).into_owned();
        let message = text.split("\ndiff --git ").next().unwrap();
        let body = message.split_once("\n\n").map_or("", |(_, body)| body.trim());
        assert!(!body.is_empty(), "{} has only a subject", patch.display());
    }
}
