//! The record that a step has finished: what it was made from, and what it made.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::step::Inputs;
use crate::tree::{self, Listing};
use crate::{Layout, Step, files};

#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub inputs: Inputs,
    /// Where the output is, under `target/`.
    pub folder: PathBuf,
    /// The hash of the output's listing.
    pub output: String,
    /// The listing itself, for an output that is installed with gex.
    #[serde(default, skip_serializing_if = "Listing::is_empty")]
    pub files: Listing,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub record: Record,
    /// Saves reading an output that nothing has touched.
    fingerprint: Option<String>,
}

impl Stamp {
    pub fn path(layout: &Layout, step: &str) -> PathBuf {
        layout.state("stamps").join(step)
    }

    /// A stamp that is damaged, or of another format, is as good as none.
    pub fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }

    /// The stamp for the step's output as it is now.
    pub fn take(layout: &Layout, step: &Step, inputs: &Inputs) -> Result<Self> {
        let folder = step.output_folder(layout);
        let fingerprint = tree::fingerprint(&folder, None)?;
        let listing = tree::list(&folder)?;
        let record = Record {
            inputs: inputs.clone(),
            folder: step.output.clone(),
            output: files::sha256_of_json(&listing),
            files: if step.is_installed() { listing } else { Listing::new() },
        };
        Ok(Self { record, fingerprint })
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        files::write(path, serde_json::to_vec(self)?)
    }

    /// Whether the step has finished with these inputs, and its output is still what it made.
    pub fn is_fresh(layout: &Layout, step: &Step, inputs: &Inputs) -> bool {
        let path = Self::path(layout, step.name);
        let Some(then) = Self::read(&path).filter(|then| then.record.inputs == *inputs) else {
            return false;
        };
        let is_intact = || {
            let fingerprint =
                tree::fingerprint(&step.output_folder(layout), Some(&path.metadata()?))?;
            if fingerprint.is_some() && fingerprint == then.fingerprint {
                return Ok(true);
            }
            let now = Self::take(layout, step, inputs)?;
            anyhow::Ok(now.record.output == then.record.output && now.write(&path).is_ok())
        };
        is_intact().unwrap_or(false)
    }
}
