//! What a run is seen to do. The timeline is written a line at a time, so that it is whole up to the
//! moment that a run is killed.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// After its header, each line is an [`Entry`].
pub const TIMELINE_FILE: &str = "timeline.jsonl";
pub const TIMELINE_HEADER: &str = r#"{"version":1}"#;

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
    /// What OpenGL draws with. Only a pinned one draws the same on every machine.
    Renderer {
        name: String,
        is_pinned: bool,
    },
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
    pub fn to_line(&self) -> String {
        serde_json::to_string(self).expect("an entry is plain data") + "\n"
    }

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
            Event::Renderer { name, .. } => write!(f, "OpenGL draws with {}", printable(name)),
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
