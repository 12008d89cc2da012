//! Where a project keeps its scenarios, snapshots, pins and runs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gex_toolchain::Installation;

use crate::files;

const SCENARIO_FILE: &str = "scenario.yaml";

/// A folder that has a `games` folder in it.
#[derive(Clone)]
pub struct Project {
    root: PathBuf,
}

impl Project {
    /// Finds the project that `folder` is in.
    pub fn containing(folder: &Path) -> Result<Self> {
        let folder = std::path::absolute(folder)?;
        let root = folder.ancestors().find(|root| root.join("games").is_dir());
        let root = root.with_context(|| {
            format!("there is no `games` folder in or above {}", folder.display())
        })?;
        Ok(Self { root: root.to_owned() })
    }

    /// The scenario files that `filter` selects: those whose names contain it, or the one at that path.
    pub fn scenarios(&self, filter: Option<&str>) -> Result<Vec<PathBuf>> {
        let filter = filter.unwrap_or_default();
        let at_path = [Path::new(filter).join(SCENARIO_FILE), filter.into()];
        if let Some(file) = at_path.into_iter().find(|file| !filter.is_empty() && file.is_file()) {
            return Ok(vec![file]);
        }
        let games = self.root.join("games");
        let mut files = Vec::new();
        for game in fs::read_dir(&games)? {
            let game = game?;
            let name = game.file_name().to_string_lossy().to_lowercase();
            let file = game.path().join(SCENARIO_FILE);
            if name.contains(&filter.to_lowercase()) && file.is_file() {
                files.push(file);
            }
        }
        files.sort();
        let wanted = if filter.is_empty() { String::new() } else { format!(" matches `{filter}`") };
        ensure!(!files.is_empty(), "no scenario in {}{wanted}", games.display());
        Ok(files)
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// The project's own folder of that name, or else the pin that gex fetches into the user's cache.
    pub(crate) fn pin(&self, name: &str) -> Result<PathBuf> {
        let folder = self.root.join("target/pins").join(name);
        if folder.is_dir() {
            return Ok(folder);
        }
        let pin = Installation::current()?.pin(name);
        pin.with_context(|| format!("the pin `{name}` is not at {}", folder.display()))
    }

    /// Where `gex test` leaves its reports.
    pub fn report_folder(&self) -> PathBuf {
        self.root.join("target/report")
    }

    pub(crate) fn snapshots(&self) -> PathBuf {
        self.root.join("snapshots")
    }

    /// Empties a run's folder, once no other `gex` has it. It is ours until the result is dropped.
    pub(crate) fn claim_run_folder(&self, name: &str) -> Result<File> {
        let locks = self.root.join("target/run-locks");
        fs::create_dir_all(&locks).with_context(|| format!("cannot make {}", locks.display()))?;
        let claim = File::create(locks.join(name))?;
        claim.lock()?;
        files::make_empty_folder(&self.run_folder(name)).map(|()| claim)
    }

    /// Where the latest run of a scenario leaves its files.
    pub(crate) fn run_folder(&self, scenario: &str) -> PathBuf {
        self.root.join("target/runs").join(scenario)
    }
}
