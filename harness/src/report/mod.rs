//! Reports on a set of runs: a page for people, and Markdown and JUnit XML for CI.
//!
//! Any text in an [`Outcome`] may have come from a game, so each format escapes all of it.

mod html;
mod junit;
mod markdown;

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::outcome::{Outcome, Verdict};

/// How much of the end of a log a report shows.
const LOG_BYTES: u64 = 64 << 10;

/// Writes `index.html`, `summary.md` and `junit.xml` into `folder`, with copies of the pictures, so
/// that the folder can be moved or archived alone.
pub fn write(outcomes: &[Outcome], folder: &Path) -> Result<()> {
    // Failures first, since they are what a reader came for.
    let mut outcomes: Vec<_> = outcomes.iter().collect();
    outcomes.sort_by_key(|outcome| (outcome.verdict != Verdict::Failed, &outcome.name));
    let write = || -> Result<()> {
        fs::create_dir_all(folder)?;
        fs::write(folder.join("index.html"), html::page(&outcomes, folder)?)?;
        fs::write(folder.join("summary.md"), markdown::summary(&outcomes)?)?;
        Ok(fs::write(folder.join("junit.xml"), junit::document(&outcomes)?)?)
    };
    write().with_context(|| format!("cannot write the report in {}", folder.display()))
}

/// The outcomes in folders of run folders, such as the `target/runs` of several shards. Of two runs
/// with one name, a failed one is kept.
pub fn gather(folders: &[PathBuf]) -> Result<Vec<Outcome>> {
    let mut by_name = BTreeMap::<String, Outcome>::new();
    for folder in folders {
        let runs =
            fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
        for run in runs {
            let run = run?.path();
            if !run.is_dir() {
                continue;
            }
            // A run that was cut short has no verdict, and must not vanish from the report.
            let outcome = Outcome::load(&run).unwrap_or_else(|error| Outcome {
                name: run.file_name().unwrap_or_default().to_string_lossy().into(),
                message: format!("{error:#}"),
                folder: run.clone(),
                ..Outcome::default()
            });
            if by_name.get(&outcome.name).is_none_or(|kept| kept.verdict != Verdict::Failed) {
                by_name.insert(outcome.name.clone(), outcome);
            }
        }
    }
    ensure!(
        !by_name.is_empty(),
        "there are no runs to report on; `gex test` leaves them in target/runs"
    );
    Ok(by_name.into_values().collect())
}

fn label(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Passed => "passed",
        Verdict::Failed => "failed",
        Verdict::Skipped => "skipped",
        Verdict::KnownFailure => "known to fail",
    }
}

fn count(outcomes: &[&Outcome], verdict: Verdict) -> usize {
    outcomes.iter().filter(|outcome| outcome.verdict == verdict).count()
}

/// Such as "1 failed, 3 passed".
fn headline(outcomes: &[&Outcome]) -> String {
    let verdicts = [Verdict::Failed, Verdict::Passed, Verdict::KnownFailure, Verdict::Skipped];
    let counts = verdicts.map(|verdict| (count(outcomes, verdict), label(verdict)));
    let parts = counts.iter().filter(|(count, _)| *count > 0);
    parts.map(|(count, label)| format!("{count} {label}")).collect::<Vec<_>>().join(", ")
}

fn first_line(outcome: &Outcome) -> &str {
    outcome.message.lines().next().unwrap_or_default()
}

fn log_tail(outcome: &Outcome) -> Option<String> {
    let mut file = File::open(outcome.folder.join("log.txt")).ok()?;
    let skipped = file.metadata().ok()?.len().saturating_sub(LOG_BYTES);
    let mut tail = Vec::new();
    file.seek(SeekFrom::Start(skipped)).ok()?;
    file.take(LOG_BYTES).read_to_end(&mut tail).ok()?;
    let note = if skipped > 0 { format!("[{skipped} bytes left out]\n") } else { String::new() };
    Some(note + &String::from_utf8_lossy(&tail))
}

/// Text for HTML or XML, in an element or a quoted attribute.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(out, "&#{};", u32::from(character)),
            '\n' | '\r' | '\t' => out.write_char(character),
            // XML has no way to carry these.
            '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}' => {
                out.write_char(char::REPLACEMENT_CHARACTER)
            }
            _ => out.write_char(character),
        })
    }
}
