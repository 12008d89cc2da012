//! A run's snapshot: one line for each milestone and checkpoint, kept by insta.

use std::path::Path;
use std::{fs, panic};

use anyhow::{Context, Result, anyhow};

use crate::record::{Ending, Record};
use crate::{Project, Scenario};

/// What to do with a run that is complete but differs from its snapshot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnChange {
    Fail,
    Accept,
}

/// Milestones and checkpoints are listed apart, since how they interleave may be a race.
pub fn render(scenario: &Scenario, record: &Record) -> String {
    let mut lines = Vec::new();
    for (name, line) in &record.milestones {
        lines.push(format!("milestone {name}: {}", scenario.redacted(line.trim())));
    }
    for checkpoint in &scenario.checkpoints {
        let taken = record.checkpoints.iter().filter(|(name, _)| *name == checkpoint.name.0);
        lines.extend(taken.map(|(name, value)| format!("checkpoint {name}: {value}")));
    }
    if scenario.snapshot_stdout {
        lines.extend(
            record.stdout.lines().map(|line| format!("stdout: {}", scenario.redacted(line))),
        );
    }
    if let (Some(_), Some(Ending::Exited(code))) = (scenario.exit, &record.ending) {
        lines.push(format!("exit: {code}"));
    }
    lines.join("\n")
}

/// Compares `actual` with the stored snapshot. Except in CI, insta leaves a new one beside it.
pub fn check(project: &Project, name: &str, actual: &str, on_change: OnChange) -> Result<()> {
    let stored = project.snapshots().join(format!("{name}.snap"));
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(project.snapshots());
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let assert = || settings.bind(|| insta::assert_snapshot!(name, actual));
    if panic::catch_unwind(panic::AssertUnwindSafe(assert)).is_ok() {
        return Ok(());
    }
    if on_change == OnChange::Accept {
        return accept(&stored);
    }
    let difference = difference(project, name, actual).unwrap_or("there is no snapshot yet".into());
    Err(anyhow!("{difference}\nIf this run is right, keep it with `gex test --accept {name}`"))
}

fn accept(stored: &Path) -> Result<()> {
    let pending = stored.with_extension("snap.new");
    let text = fs::read_to_string(&pending).context("insta wrote no new snapshot, as in CI")?;
    let kept = text.split_inclusive('\n').filter(|line| !line.starts_with("assertion_line:"));
    fs::write(&pending, kept.collect::<String>())?;
    Ok(fs::rename(pending, stored)?)
}

/// Describes the first line that is not as in the stored snapshot, if there is a snapshot.
fn difference(project: &Project, name: &str, actual: &str) -> Option<String> {
    let stored =
        insta::Snapshot::from_file(&project.snapshots().join(format!("{name}.snap"))).ok()?;
    first_difference(&stored.as_text()?.to_string(), actual)
}

fn first_difference(expected: &str, actual: &str) -> Option<String> {
    let (mut expected, mut actual) = (expected.lines(), actual.lines());
    let (expected, actual) = std::iter::repeat_with(|| (expected.next(), actual.next()))
        .take_while(|pair| *pair != (None, None))
        .find(|(expected, actual)| expected.map(str::trim_end) != actual.map(str::trim_end))?;
    let label = expected.or(actual)?.split(':').next()?;
    let [expected, actual] = [expected, actual].map(|line| line.unwrap_or("nothing"));
    Some(format!("the first difference is at {label}\n  expected {expected}\n  but got  {actual}"))
}
