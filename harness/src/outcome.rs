//! The verdict on one run. It is kept in the run's folder, and is all that a report needs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

const FILE: &str = "outcome.json";
const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    #[default]
    Failed,
    /// It could not be run here. That is never a pass.
    Skipped,
    /// It failed, as its scenario says that it does.
    KnownFailure,
}

/// Any text in it may have come from a game. File names are relative to `folder`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub name: String,
    pub verdict: Verdict,
    /// In real time.
    pub seconds: f64,
    /// What was checked, or why it failed or was skipped. The first line can stand alone.
    pub message: String,
    /// A unified diff from the stored snapshot to this run's, if they differ.
    pub diff: Option<String>,
    pub milestones: Vec<Reached>,
    pub pictures: Vec<Picture>,
    /// Evenly spaced frames, as their numbers and PNG files.
    pub film: Vec<(u64, String)>,
    /// The run's folder. Its `log.txt` is there unless the run never began.
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Reached {
    pub name: String,
    pub line: String,
    /// In the guest's time.
    pub seconds: f64,
}

/// The PNG files of a checkpoint.
#[derive(Clone, Serialize, Deserialize)]
pub struct Picture {
    pub name: String,
    pub actual: String,
    /// Present if there is a reference image and the two do not match.
    pub expected: Option<String>,
    /// Present if, besides, they are of one size.
    pub difference: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(flatten)]
    outcome: Outcome,
}

impl Outcome {
    pub fn load(folder: &Path) -> Result<Self> {
        let file = folder.join(FILE);
        let read = || {
            let Stored { version, outcome } = serde_json::from_slice(&fs::read(&file)?)?;
            ensure!(version == VERSION, "it is of version {version}, not {VERSION}");
            Ok(Self { folder: folder.into(), ..outcome })
        };
        read().with_context(|| format!("cannot read {}", file.display()))
    }

    pub fn save(&self) -> Result<()> {
        let stored = Stored { version: VERSION, outcome: self.clone() };
        Ok(fs::write(self.folder.join(FILE), serde_json::to_string_pretty(&stored)?)?)
    }
}
