//! What a run leaves in its folder. The record is written a line at a time, so that it is whole
//! up to the moment that a run is killed.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// Everything that the game and gex printed, and the game's own log, as it came.
pub const LOG_FILE: &str = "log.txt";
pub const STDOUT_FILE: &str = "stdout.txt";
const RECORD_FILE: &str = "record.jsonl";

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Version(u32),
    Milestone {
        name: String,
        line: String,
    },
    Checkpoint {
        name: String,
        value: String,
    },
    /// One of the messages that a native run is compared with.
    Message(String),
    PeerFinished,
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

pub struct Recorder(File);

impl Recorder {
    pub fn create(folder: &Path) -> Result<Self> {
        let mut recorder = Self(File::create(folder.join(RECORD_FILE))?);
        recorder.add(&Event::Version(VERSION))?;
        Ok(recorder)
    }

    pub fn add(&mut self, event: &Event) -> Result<()> {
        Ok(self.0.write_all((serde_json::to_string(event)? + "\n").as_bytes())?)
    }
}

#[derive(Default)]
pub struct Record {
    /// Names and lines, in the order in which they came.
    pub milestones: Vec<(String, String)>,
    /// Names and values, likewise.
    pub checkpoints: Vec<(String, String)>,
    pub messages: Vec<String>,
    pub peer_finished: bool,
    /// Absent if gex itself failed.
    pub ending: Option<Ending>,
    pub stdout: String,
}

impl Record {
    /// Reads whatever a run got as far as writing.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut record = Self { stdout: read_text(&folder.join(STDOUT_FILE)), ..Self::default() };
        let lines = read_text(&folder.join(RECORD_FILE));
        for event in lines.lines().map_while(|line| serde_json::from_str(line).ok()) {
            match event {
                Event::Version(version) => {
                    ensure!(version == VERSION, "the record is of version {version}")
                }
                Event::Milestone { name, line } => record.milestones.push((name, line)),
                Event::Checkpoint { name, value } => record.checkpoints.push((name, value)),
                Event::Message(text) => record.messages.push(text),
                Event::PeerFinished => record.peer_finished = true,
                Event::Ended(ending) => record.ending = Some(ending),
            }
        }
        Ok(record)
    }
}

/// A file that is not there reads as empty.
pub fn read_text(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}

/// The last lines of a log, ready to end an error message with.
pub fn tail(log: &Path) -> String {
    const LINES: usize = 20;
    const WIDTH: usize = 200;
    let text = read_text(log);
    let lines: Vec<_> = text.lines().collect();
    let last = lines[lines.len().saturating_sub(LINES)..].iter().map(|line| {
        // A game's escape sequences must not reach the terminal.
        let shown: String = line.chars().filter(|it| !it.is_control()).take(WIDTH).collect();
        format!("\n  | {shown}")
    });
    format!("{} ends with:{}", log.display(), last.collect::<String>())
}
