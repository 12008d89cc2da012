//! Everything that a run was seen to do, in the guest's time, and where two runs differ.

use std::path::Path;

use anyhow::{Result, ensure};
pub use gex_stage::event::{Ending, Entry, Event, Stream};
use gex_stage::event::{TIMELINE_FILE, TIMELINE_HEADER, printable};

use crate::{Scenario, files};

/// What the game and gex printed, and the game's own log, as it came.
pub const LOG_FILE: &str = "log.txt";

pub struct Timeline(pub Vec<Entry>);

impl Timeline {
    /// Reads whatever a run got as far as writing.
    pub fn read(folder: &Path) -> Result<Self> {
        let text = files::read_output(&folder.join(TIMELINE_FILE));
        let mut lines = text.lines();
        ensure!(
            lines.next().is_none_or(|it| it == TIMELINE_HEADER),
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

    /// What OpenGL drew with, and whether that is pinned.
    pub fn renderer(&self) -> Option<(&str, bool)> {
        self.0.iter().find_map(|entry| match &entry.event {
            Event::Renderer { name, is_pinned } => Some((&**name, *is_pinned)),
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
