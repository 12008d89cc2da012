//! The build graph, run on small recipes in a scratch checkout.

use std::{fs, thread};

use anyhow::{Result, ensure};
use duct::cmd;
use gex_toolchain::tools::GIT;
use gex_toolchain::{Job, Layout, Outcome, Step, Toolchain, build, manifest};
use tempfile::TempDir;

/// `second` needs `first`; `other` stands alone. Each copies the source that has its name.
fn steps() -> [Step; 3] {
    let step = |name| Step::new(name, copy_source).sources([name]);
    [
        step("first"),
        step("second").needs(["first"]).tools([GIT]).output("lib/gex/second"),
        step("other"),
    ]
}

fn copy_source(job: &Job) -> Result<()> {
    let source = job.source(job.name());
    if job.source("edit-meanwhile").exists() {
        fs::write(&source, "edited")?;
    }
    job.copy(&source, &job.output().join("copy"))?;
    job.run(cmd!("cat", &source))?;
    ensure!(!job.source("disk-full").exists(), "no space left");
    Ok(())
}

struct Checkout(TempDir);

impl Checkout {
    fn new() -> Self {
        let checkout = Self(tempfile::tempdir().unwrap());
        checkout.write("toolchain/pins.json", r#"{"version": 1, "pins": {}}"#);
        for source in [file!(), "first", "second", "other"] {
            checkout.write(source, "original text\n");
        }
        checkout
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Builds the goals and returns the steps that ran, sorted.
    fn try_build(&self, goals: &[String]) -> Result<Vec<&'static str>> {
        let toolchain = Toolchain::open(Layout::new(self.0.path()), None)?;
        let mut outcomes = build(&toolchain, &steps(), goals)?;
        outcomes.retain(|_, outcome| *outcome == Outcome::Built);
        Ok(outcomes.into_keys().collect())
    }

    fn build(&self) -> Vec<&'static str> {
        self.try_build(&[]).unwrap()
    }
}

#[test]
fn only_what_follows_a_change_reruns() {
    let checkout = Checkout::new();
    assert_eq!(checkout.build(), ["first", "other", "second"]);
    checkout.write("first", "original text\n");
    assert!(checkout.build().is_empty());
    checkout.write("second", "edited");
    assert_eq!(checkout.build(), ["second"]);
    checkout.write("first", "edited");
    assert_eq!(checkout.build(), ["first", "second"]);
    checkout.write(file!(), "an edited recipe");
    assert_eq!(checkout.build(), ["first", "other", "second"]);
}

#[test]
fn a_goal_brings_only_what_it_needs() {
    let checkout = Checkout::new();
    assert_eq!(checkout.try_build(&["second".into()]).unwrap(), ["first", "second"]);
    let error = checkout.try_build(&["third".into()]).unwrap_err().to_string();
    assert_eq!(error, "there is no step third; the steps are first, second, other");
}

#[test]
fn a_damaged_output_is_rebuilt() {
    let checkout = Checkout::new();
    checkout.build();
    let copy = checkout.0.path().join("target/toolchain/out/other/copy");
    let modified = copy.metadata().unwrap().modified().unwrap();
    for damage in ["orig", "original test\n"] {
        fs::write(&copy, damage).unwrap();
        fs::File::open(&copy).unwrap().set_modified(modified).unwrap();
        assert_eq!(checkout.build(), ["other"]);
    }
    checkout.write("target/toolchain/stamps/other", "{\"rec");
    assert_eq!(checkout.build(), ["other"]);
    // Writing the same bytes again is no damage.
    fs::write(&copy, "original text\n").unwrap();
    assert!(checkout.build().is_empty());
}

#[test]
fn a_source_that_is_edited_during_its_step_leaves_no_stamp() {
    let checkout = Checkout::new();
    checkout.write("edit-meanwhile", "");
    let report = checkout.try_build(&["other".into()]).unwrap_err().to_string();
    assert_eq!(report, "step other failed: its inputs changed while it ran; build again");
    fs::remove_file(checkout.0.path().join("edit-meanwhile")).unwrap();
    checkout.write("other", "original text\n");
    assert_eq!(checkout.try_build(&["other".into()]).unwrap(), ["other"]);
}

#[test]
fn the_manifest_names_each_input_and_finds_a_damaged_file() {
    const ORIGINAL: &str = "84bd16f91ec8f223cad47630cf98cc04521ba112acb13942d20865060c28f3d3";
    let checkout = Checkout::new();
    checkout.build();
    let library = checkout.0.path().join("target/lib/gex");
    let text = fs::read_to_string(library.join(manifest::FILE)).unwrap();
    let second = &serde_json::from_str::<serde_json::Value>(&text).unwrap()["steps"]["second"];
    assert_eq!(second["inputs"]["sources"]["second"], ORIGINAL);
    assert!(second["inputs"]["tools"]["git"].as_str().unwrap().starts_with("git version"));
    assert_eq!(second["files"]["copy"], ORIGINAL);

    assert_eq!(manifest::verify(&library).unwrap(), 1);
    checkout.write("target/lib/gex/second/copy", "original test\n");
    let report = manifest::verify(&library).unwrap_err().to_string();
    assert!(report.ends_with("second/copy is not as it was built"), "{report}");
}

#[test]
fn a_failed_step_shows_its_log_and_is_never_trusted() {
    let checkout = Checkout::new();
    checkout.build();
    checkout.write("first", "modified text\n");
    checkout.write("disk-full", "");
    let report = checkout.try_build(&[]).unwrap_err().to_string();
    assert!(report.starts_with("step first failed: no space left"), "{report}");
    assert!(report.contains("  | modified text\n"), "{report}");
    assert!(report.ends_with("target/toolchain/logs/first.log"), "{report}");

    // The inputs are again those of the first build, and the wrong output even has the right size.
    checkout.write("first", "original text\n");
    fs::remove_file(checkout.0.path().join("disk-full")).unwrap();
    assert_eq!(checkout.build(), ["first"]);
}

#[test]
fn two_builds_at_once_run_each_step_once() {
    let checkout = Checkout::new();
    let mut built = thread::scope(|scope| {
        let other = scope.spawn(|| checkout.build());
        [checkout.build(), other.join().unwrap()].concat()
    });
    built.sort();
    assert_eq!(built, ["first", "other", "second"]);
}
