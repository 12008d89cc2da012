//! Everything that a run was seen to do, in the guest's time. It is written a line at a time, so
//! that it is whole up to the moment that a run is killed.

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Scenario, files};

/// What the game and gex printed, and the game's own log, as it came.
pub const LOG_FILE: &str = "log.txt";
const TIMELINE_FILE: &str = "timeline.jsonl";
const HEADER: &str = r#"{"version":1}"#;

/// Where a line was written. `log` is the file that the scenario names.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    Stdout,
    Stderr,
    Log,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Line {
        stream: Stream,
        text: String,
    },
    Frame {
        number: u64,
        hash: String,
    },
    Input(String),
    /// Its text is kept only if a native run is compared with it.
    Message {
        number: u64,
        hash: String,
        text: Option<String>,
    },
    PeerFinished,
    Milestone {
        name: String,
        line: String,
    },
    Checkpoint {
        name: String,
        value: String,
    },
    Ended(Ending),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Exited(u8),
    /// The harness ended it, with nothing left to wait for.
    Complete,
    /// The text can follow "the run ended because".
    Failed(String),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub nanoseconds: u64,
    pub event: Event,
}

impl Entry {
    pub fn seconds(&self) -> f64 {
        self.nanoseconds as f64 / 1e9
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{:14.9}] ", self.seconds())?;
        match &self.event {
            Event::Line { text, .. } => write!(f, "| {}", printable(text)),
            Event::Frame { number, hash } => write!(f, "frame {number}, hash {hash}"),
            Event::Input(action) => write!(f, "input: {action}"),
            Event::Message { number, hash, .. } => write!(f, "message {number}, hash {hash}"),
            Event::PeerFinished => write!(f, "the peer is finished"),
            Event::Milestone { name, .. } => write!(f, "milestone {name}"),
            Event::Checkpoint { name, value } => write!(f, "checkpoint {name}: {value}"),
            Event::Ended(ending) => write!(f, "the run ended because {ending}"),
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "the game exited with status {code}"),
            Self::Complete => f.write_str("the scenario was complete"),
            Self::Failed(reason) => f.write_str(reason),
        }
    }
}

/// The start of a game's line, without escape sequences that would reach a terminal.
pub fn printable(line: &str) -> String {
    line.chars().filter(|it| !it.is_control() || *it == '\t').take(300).collect()
}

pub struct TimelineWriter(File);

impl TimelineWriter {
    pub fn create(folder: &Path) -> Result<Self> {
        let mut file = File::create(folder.join(TIMELINE_FILE))?;
        writeln!(file, "{HEADER}")?;
        Ok(Self(file))
    }

    pub fn add(&mut self, time: Duration, event: Event) -> Result<()> {
        let entry = Entry { nanoseconds: time.as_nanos() as u64, event };
        Ok(self.0.write_all((serde_json::to_string(&entry)? + "\n").as_bytes())?)
    }
}

pub struct Timeline(pub Vec<Entry>);

impl Timeline {
    /// Reads whatever a run got as far as writing.
    pub fn read(folder: &Path) -> Result<Self> {
        let text = files::read_output(&folder.join(TIMELINE_FILE));
        let mut lines = text.lines();
        ensure!(
            lines.next().is_none_or(|it| it == HEADER),
            "the timeline in {} is of another version",
            folder.display()
        );
        Ok(Self(lines.map_while(|line| serde_json::from_str(line).ok()).collect()))
    }

    /// Picks something from some of the events.
    pub fn select<'a, T>(&'a self, pick: impl Fn(&'a Event) -> Option<T>) -> Vec<T> {
        self.0.iter().filter_map(|entry| pick(&entry.event)).collect()
    }

    /// Names and lines.
    pub fn milestones(&self) -> Vec<(&str, &str)> {
        self.select(|event| match event {
            Event::Milestone { name, line } => Some((&**name, &**line)),
            _ => None,
        })
    }

    /// Names and values.
    pub fn checkpoints(&self) -> Vec<(&str, &str)> {
        self.select(|event| match event {
            Event::Checkpoint { name, value } => Some((&**name, &**value)),
            _ => None,
        })
    }

    pub fn stdout(&self) -> Vec<&str> {
        self.select(|event| match event {
            Event::Line { stream: Stream::Stdout, text } => Some(&**text),
            _ => None,
        })
    }

    /// Absent if gex itself failed.
    pub fn ending(&self) -> Option<&Ending> {
        match &self.0.last()?.event {
            Event::Ended(ending) => Some(ending),
            _ => None,
        }
    }

    /// Every event but the frames, with its time.
    pub fn timed_log(&self) -> String {
        let entries = self.0.iter().filter(|entry| !matches!(entry.event, Event::Frame { .. }));
        entries.map(|entry| format!("{entry}\n")).collect()
    }

    /// Describes the first event that differs in any way, even by a nanosecond.
    pub fn first_divergence(&self, other: &Self, labels: [&str; 2]) -> Option<String> {
        let [ours, theirs] =
            [self, other].map(|it| it.0.iter().map(|entry| (entry, entry)).collect::<Vec<_>>());
        let (index, both) = first_unlike(&ours, &theirs, labels)?;
        Some(format!("the runs diverge at event {}{both}", index + 1))
    }

    /// Describes the first frame, line or message that differs in more than its time. Each kind
    /// is followed apart, since how they interleave may change with the options.
    pub fn first_parting(
        &self,
        other: &Self,
        labels: [&str; 2],
        scenario: &Scenario,
    ) -> Option<String> {
        let observe = |event: &Event| match event {
            Event::Line { text, .. } => Some(("log line", scenario.redacted(text))),
            Event::Frame { hash, .. } => Some(("frame", hash.clone())),
            Event::Message { hash, .. } => Some(("message", hash.clone())),
            Event::Ended(ending) => Some(("ending", ending.to_string())),
            _ => None,
        };
        let partings = ["log line", "frame", "message", "ending"].into_iter().filter_map(|kind| {
            let [ours, theirs] = [self, other].map(|timeline| {
                let seen =
                    timeline.0.iter().filter_map(|entry| Some((observe(&entry.event)?, entry)));
                seen.filter(|((of, _), _)| *of == kind).collect::<Vec<_>>()
            });
            let (index, both) = first_unlike(&ours, &theirs, labels)?;
            let time = ours.get(index).or(theirs.get(index)).map(|(_, entry)| entry.nanoseconds);
            Some((time, format!("the runs part at {kind} {}{both}", index + 1)))
        });
        partings.min_by_key(|(time, _)| *time).map(|(_, text)| text)
    }
}

/// The first index at which two lists' keys differ, and a line for each side's entry there.
fn first_unlike<K: PartialEq>(
    ours: &[(K, &Entry)],
    theirs: &[(K, &Entry)],
    labels: [&str; 2],
) -> Option<(usize, String)> {
    let differs =
        |index: &usize| ours.get(*index).map(|it| &it.0) != theirs.get(*index).map(|it| &it.0);
    let index = (0..ours.len().max(theirs.len())).find(differs)?;
    let width = labels[0].len().max(labels[1].len());
    let lines = [ours, theirs].into_iter().zip(labels).map(|(side, label)| {
        let entry = side.get(index).map_or("nothing".into(), |(_, entry)| entry.to_string());
        format!("\n  {label:width$}  {entry}")
    });
    Some((index, lines.collect()))
}

/// The last lines of a log, ready to end an error message with.
pub fn tail(log: &Path) -> String {
    let text = files::read_output(log);
    let mut last: Vec<_> =
        text.lines().rev().take(20).map(|line| format!("\n  | {}", printable(line))).collect();
    last.reverse();
    match &last[..] {
        [] => format!("{} is empty", log.display()),
        _ => format!("{} ends with:{}", log.display(), last.concat()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames(frames: &[(u64, &str)]) -> Timeline {
        let entries = frames.iter().zip(1..).map(|(&(nanoseconds, hash), number)| Entry {
            nanoseconds,
            event: Event::Frame { number, hash: hash.into() },
        });
        Timeline(entries.collect())
    }

    #[test]
    fn a_nanosecond_or_a_missing_event_is_a_divergence() {
        let run = frames(&[(1, "a"), (5, "b")]);
        let against = |other: &[_]| run.first_divergence(&frames(other), ["first", "second"]);
        assert_eq!(against(&[(1, "a"), (5, "b")]), None);
        let expected = "the runs diverge at event 2\n  first   [   0.000000005] frame 2, hash b\n  second  [   0.000000006] frame 2, hash b";
        assert_eq!(against(&[(1, "a"), (6, "b")]).unwrap(), expected);
        assert!(against(&[(1, "a")]).unwrap().ends_with("second  nothing"));
    }
}
