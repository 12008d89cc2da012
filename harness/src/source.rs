//! Where a scenario's files come from.

use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Project;
use crate::scenario::Name;

/// The name of a pin.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Source(Name);

pub enum Located {
    Folder(PathBuf),
    /// Why the scenario is skipped.
    #[allow(dead_code)]
    Absent(String),
}

impl Source {
    pub fn locate(&self, project: &Project, _scenario_folder: &Path) -> Result<Located> {
        project.pin(&self.0.0).map(Located::Folder)
    }
}
