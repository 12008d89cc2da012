//! Snapshots. `NAME.snap` is insta's, with a line for each milestone and checkpoint, and
//! `NAME/CHECKPOINT.png` is a checkpoint's reference image.
//!
//! A run never changes them. It proposes `NAME.snap.new` and `NAME/CHECKPOINT.png.new`, which are
//! renamed when they are accepted, so that no interruption can damage a snapshot.

mod review;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, panic};

use anyhow::{Context, Result, bail};
use gex_stage::Image;

pub use self::review::{Pending, stale_snapshots};
use crate::outcome::Picture;
use crate::scenario::Checkpoint;
use crate::timeline::{Ending, Timeline};
use crate::{Outcome, Project, Scenario, files};

/// On another renderer than the pinned one, by how much a channel may differ, and in one of how
/// many pixels it may differ by more.
const LOOSE_CHANNEL: u8 = 16;
const LOOSE_SHARE: u64 = 1000;

fn load_image(file: &Path) -> Result<Image> {
    let read = || Image::from_png(&fs::read(file)?);
    read().with_context(|| format!("cannot read {}", file.display()))
}

/// Milestones and checkpoints are listed apart, since how they interleave may be a race.
pub fn render(scenario: &Scenario, timeline: &Timeline) -> String {
    let mut lines = Vec::new();
    for (milestone, (name, line)) in scenario.milestones.iter().zip(timeline.milestones()) {
        let kept = milestone.captured(line).unwrap_or_else(|| scenario.redacted(line.trim()));
        lines.push(format!("milestone {name}: {kept}"));
    }
    for checkpoint in &scenario.checkpoints {
        let taken =
            timeline.checkpoints().into_iter().filter(|(name, _)| *name == checkpoint.name.0);
        lines.extend(taken.map(|(name, value)| format!("checkpoint {name}: {value}")));
    }
    if scenario.snapshot_stdout {
        lines.extend(
            timeline.stdout().iter().map(|line| format!("stdout: {}", scenario.redacted(line))),
        );
    }
    if let (Some(_), Some(Ending::Exited(code))) = (scenario.exit, timeline.ending()) {
        lines.push(format!("exit: {code}"));
    }
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}

fn text_file(project: &Project, scenario: &str) -> PathBuf {
    project.snapshots().join(format!("{scenario}.snap"))
}

fn proposal_for(file: &Path) -> PathBuf {
    file.with_added_extension("new")
}

/// The text in one of insta's files, with a line feed after each line.
fn read_text(file: &Path) -> Option<String> {
    let text = insta::Snapshot::from_file(file).ok()?.as_text()?.to_string();
    Some(text.lines().map(|line| format!("{line}\n")).collect())
}

fn unified_diff(stored: &str, actual: &str) -> String {
    similar::TextDiff::from_lines(stored, actual)
        .unified_diff()
        .header("stored", "this run")
        .to_string()
}

/// As insta decides it.
fn is_ci() -> bool {
    env::var("CI").map_or_else(
        |_| env::var_os("TF_BUILD").is_some(),
        |it| !matches!(&*it, "" | "0" | "false"),
    )
}

/// Compares one run with the snapshots of its scenario.
pub struct Comparison<'a> {
    pub project: &'a Project,
    pub scenario: &'a Scenario,
    /// Whether what differs is left beside the snapshots for review. In CI nothing is.
    pub proposes: bool,
}

impl Comparison<'_> {
    pub fn has_snapshot(&self) -> bool {
        text_file(self.project, &self.scenario.name).exists()
    }

    /// Fails with the first difference. Puts the diff and the pictures in `outcome` either way.
    pub fn check(&self, timeline: &Timeline, outcome: &mut Outcome) -> Result<()> {
        let name = &self.scenario.name;
        let is_loose = timeline.renderer().is_some_and(|(_, is_pinned)| !is_pinned);
        let proposes = self.proposes && !is_ci() && !is_loose;
        let comparable =
            |text: String| if is_loose { self.without_frame_hashes(&text) } else { text };
        let actual = comparable(render(self.scenario, timeline));
        if proposes {
            Pending::of(self.project, name).reject()?;
            propose_text(self.project, name, &actual);
        }
        let stored = read_text(&text_file(self.project, name)).map(comparable);
        let mut differences = Vec::new();
        if stored.as_ref() != Some(&actual) {
            outcome.diff = Some(unified_diff(stored.as_deref().unwrap_or_default(), &actual));
            differences.push(
                stored
                    .as_ref()
                    .map_or("there is no snapshot yet".into(), |it| first_difference(it, &actual)),
            );
        }
        for checkpoint in self.scenario.checkpoints.iter().filter(|it| it.is_of_frame()) {
            differences.extend(self.check_picture(checkpoint, proposes, is_loose, outcome)?);
        }
        match differences.into_iter().next() {
            None => Ok(()),
            Some(first) if proposes => {
                bail!("{first}\nIf this run is right, keep it with `gex review {name}`")
            }
            Some(first) if is_loose => {
                bail!("{first}\nOnly a run on the pinned renderer can make a snapshot.")
            }
            Some(first) => bail!(first),
        }
    }

    fn without_frame_hashes(&self, text: &str) -> String {
        let frames = self.scenario.checkpoints.iter().filter(|it| it.is_of_frame());
        let starts: Vec<_> = frames.map(|it| format!("checkpoint {}: ", it.name.0)).collect();
        let shorten = |line: &str| match line.rsplit_once(", hash ") {
            Some((rest, _)) if starts.iter().any(|it| line.starts_with(it)) => format!("{rest}\n"),
            _ => format!("{line}\n"),
        };
        text.lines().map(shorten).collect()
    }

    /// Says how a frame fails its tolerance. An exact one is judged by its hash in the text, unless
    /// the comparison is loose.
    fn check_picture(
        &self,
        checkpoint: &Checkpoint,
        proposes: bool,
        is_loose: bool,
        outcome: &mut Outcome,
    ) -> Result<Option<String>> {
        let name = &checkpoint.name.0;
        let mut picture = Picture {
            name: name.clone(),
            actual: format!("{name}.png"),
            expected: None,
            difference: None,
        };
        let file = outcome.folder.join(&picture.actual);
        if !file.exists() {
            return Ok(None);
        }
        let reference = self.project.snapshots().join(&self.scenario.name).join(&picture.actual);
        let expected = reference.exists().then(|| load_image(&reference)).transpose()?;
        let mut tolerance = checkpoint.tolerance.unwrap_or_default();
        let actual = load_image(&file)?;
        if is_loose {
            let area = u64::from(actual.width) * u64::from(actual.height);
            tolerance.channel = tolerance.channel.max(LOOSE_CHANNEL);
            tolerance.pixels = tolerance.pixels.max(area / LOOSE_SHARE);
        }
        let compare = if is_loose { Image::loose_difference } else { Image::difference };
        let difference =
            expected.as_ref().map(|it| compare(&actual, it, &checkpoint.masks, tolerance.channel));
        let failure = match &difference {
            None => Some("has no reference image yet".into()),
            Some(None) => Some("is not the size of its reference image".into()),
            Some(Some((count, _))) if *count <= tolerance.pixels => None,
            Some(Some((count, _))) => Some(format!(
                "differs from its reference image in {count} pixels, and {} may",
                tolerance.pixels
            )),
        };
        if failure.is_some() {
            if expected.is_some() {
                fs::copy(
                    &reference,
                    outcome.folder.join(picture.expected.insert(format!("{name}.expected.png"))),
                )?;
            }
            if let Some(Some((_, image))) = difference {
                let file = picture.difference.insert(format!("{name}.difference.png"));
                fs::write(outcome.folder.join(file), image.to_png()?)?;
            }
            if proposes {
                files::write_whole(&proposal_for(&reference), &fs::read(file)?)?;
            }
        }
        outcome.pictures.push(picture);
        Ok(failure
            .filter(|_| is_loose || !checkpoint.is_exact())
            .map(|failure| format!("the checkpoint `{name}` {failure}")))
    }
}

/// Has insta show what differs, and write its proposal.
fn propose_text(project: &Project, name: &str, actual: &str) {
    static TERMINAL: Mutex<()> = Mutex::new(());
    let _one_diff_at_a_time = TERMINAL.lock().unwrap_or_else(PoisonError::into_inner);
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(project.snapshots());
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    // insta reports a difference by panicking. The caller finds the same one, and names it better.
    let assert = || settings.bind(|| insta::assert_snapshot!(name, actual));
    let attempt = || panic::catch_unwind(panic::AssertUnwindSafe(assert));
    // It also panics if nobody reads the diff, and then before it has written anything.
    if let Err(panic) = attempt()
        && panic.downcast_ref::<String>().is_some_and(|text| text.starts_with(UNREAD))
        && fs::File::create("/dev/null").is_ok_and(|null| rustix::stdio::dup2_stdout(null).is_ok())
    {
        drop(attempt());
    }
}

/// How std's panic at a closed pipe starts.
const UNREAD: &str = "failed printing to stdout";

/// Whether a panic with this message is one of insta's that a [`Comparison`] catches.
pub fn is_expected_panic(message: &str) -> bool {
    ["snapshot assertion", UNREAD].iter().any(|start| message.starts_with(start))
}

fn first_difference(stored: &str, actual: &str) -> String {
    let same =
        stored.lines().zip(actual.lines()).take_while(|(stored, actual)| stored == actual).count();
    let [stored, actual] = [stored, actual].map(|text| text.lines().nth(same));
    let label = stored.or(actual).and_then(|line| line.split(':').next()).unwrap_or_default();
    let [stored, actual] = [stored, actual].map(|line| line.unwrap_or("nothing"));
    format!("the first difference is at {label}\n  expected {stored}\n  but got  {actual}")
}
