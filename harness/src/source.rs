//! Where a scenario's files come from: a pin, or the user's own copy of a game.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gex_toolchain::Layout;
use serde::{Deserialize, Serialize};

use crate::scenario::{LocalGame, Name, Source};
use crate::{Project, Scenario, files, probe};

/// The pins that belong to one scenario, in its folder.
pub(crate) const LOCK_FILE: &str = "pins.json";

/// Where this machine keeps local games, in the project's folder. It is not for version control.
pub(crate) const SETTINGS_FILE: &str = "gex.local.yaml";

const SETTINGS_VERSION: u32 = 1;

enum Located {
    Folder(PathBuf),
    /// It is not on this machine, for this reason, so its scenario is skipped.
    Absent(String),
}

/// The host's folder for each guest path, or why one is not to be had.
pub type Folders = Result<Vec<(String, PathBuf)>, String>;

impl Project {
    /// The root comes first. A mount that is absent counts before any error of the root's.
    /// `gex` is the program that builds a scenario's probe.
    pub fn folders(&self, scenario: &Scenario, gex: &Path) -> Result<Folders> {
        let mut folders = Vec::new();
        for (path, source) in scenario.mounts.iter().chain([(&"/".to_owned(), &scenario.root)]) {
            let located = match source {
                Source::Pin(Name(name)) => {
                    Located::Folder(locate_pin(name, self, scenario.folder())?)
                }
                Source::Local(game) => locate_local(game, self.root())?,
            };
            match located {
                Located::Folder(folder) => folders.push((path.clone(), folder)),
                Located::Absent(reason) => return Ok(Err(reason)),
            }
        }
        folders.sort();
        if let Some(probe) = &scenario.probe {
            probe::apply(probe, scenario.folder(), &mut folders, self, gex)?;
        }
        Ok(Ok(folders))
    }

    /// The same, where a game that is absent is an error and not a reason to skip.
    pub(crate) fn required_folders(
        &self,
        scenario: &Scenario,
        gex: &Path,
    ) -> Result<Vec<(String, PathBuf)>> {
        self.folders(scenario, gex)?.map_err(anyhow::Error::msg)
    }

    /// Why a scenario cannot be played on this machine, if it is to be skipped.
    pub fn absence(&self, scenario: &Scenario) -> Option<String> {
        // A pin is never absent, and locating one may fetch it.
        scenario.mounts.values().chain([&scenario.root]).find_map(|source| match source {
            Source::Local(game) => match locate_local(game, self.root()) {
                Ok(Located::Absent(reason)) => Some(reason),
                _ => None,
            },
            Source::Pin(_) => None,
        })
    }
}

fn locate_pin(name: &str, project: &Project, scenario_folder: &Path) -> Result<PathBuf> {
    let lock_file = scenario_folder.join(LOCK_FILE);
    if lock_file.exists()
        && let Some(root) =
            gex_toolchain::unpack_root(&Layout::new(project.root()), &lock_file, name)?
    {
        return Ok(root);
    }
    project.pin(name)
}

fn locate_local(game: &LocalGame, project_root: &Path) -> Result<Located> {
    let name = &game.local;
    let Some(folder) = Settings::read(project_root)?.games.remove(name) else {
        let reason = format!("{SETTINGS_FILE} does not say where the game `{name}` is");
        return Ok(Located::Absent(reason));
    };
    let folder = project_root.join(folder);
    if !folder.is_dir() {
        return Ok(Located::Absent(format!("the game `{name}` is not at {}", folder.display())));
    }
    ensure!(!game.sha256.is_empty(), "`sha256` of the game `{name}` names no file");
    let mut unrecorded = String::new();
    for (file, expected) in &game.sha256 {
        let actual = gex_toolchain::sha256(&folder.join(file))?;
        match expected {
            Some(expected) if expected.eq_ignore_ascii_case(&actual) => {}
            Some(expected) => bail!(
                "{} holds another version of `{name}`: the sha256 of {file} is {actual}, \
                     and the scenario says {expected}",
                folder.display()
            ),
            None => unrecorded += &format!("\n  {file}: {actual}"),
        }
    }
    ensure!(unrecorded.is_empty(), "put these hashes of `{name}` in the scenario:{unrecorded}");
    Ok(Located::Folder(folder))
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    version: u32,
    /// A relative folder starts at the project's.
    #[serde(default)]
    pub games: BTreeMap<String, PathBuf>,
    /// The program that `--host browser` starts: a path, or a name on the `PATH`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chromium: Option<PathBuf>,
}

impl Settings {
    pub fn read(project_root: &Path) -> Result<Self> {
        let file = project_root.join(SETTINGS_FILE);
        if !file.exists() {
            return Ok(Self { version: SETTINGS_VERSION, games: BTreeMap::new(), chromium: None });
        }
        let settings: Self = serde_yaml::from_str(&files::read_source(&file)?)
            .with_context(|| format!("cannot read {}", file.display()))?;
        let version = settings.version;
        ensure!(
            version == SETTINGS_VERSION,
            "{SETTINGS_FILE} is of version {version}, not {SETTINGS_VERSION}"
        );
        Ok(settings)
    }

    pub fn write(&self, project_root: &Path) -> Result<()> {
        let file = project_root.join(SETTINGS_FILE);
        files::write_whole(&file, serde_yaml::to_string(self)?.as_bytes())
            .with_context(|| format!("cannot write {}", file.display()))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    const PRESENT: &str = "\u{feff}version: 1\r\ngames:\r\n  toy: copy\r\n";

    /// Locates a game whose one file holds `abc`.
    fn locate(settings: Option<&str>, hash: &str) -> String {
        let project = tempfile::tempdir().unwrap();
        fs::create_dir(project.path().join("copy")).unwrap();
        fs::write(project.path().join("copy/game"), "abc").unwrap();
        if let Some(settings) = settings {
            fs::write(project.path().join(SETTINGS_FILE), settings).unwrap();
        }
        let game = format!("local: toy\nsha256:\n  game: {hash}");
        let said = match locate_local(&serde_yaml::from_str(&game).unwrap(), project.path()) {
            Ok(Located::Folder(folder)) => format!("found at {}", folder.display()),
            Ok(Located::Absent(reason)) => format!("skipped: {reason}"),
            Err(error) => format!("failed: {error:#}"),
        };
        said.replace(project.path().to_str().unwrap(), ".")
    }

    #[test]
    fn an_absent_game_is_skipped_with_the_reason() {
        assert_eq!(
            locate(None, ABC),
            "skipped: gex.local.yaml does not say where the game `toy` is"
        );
        let moved = PRESENT.replace("copy", "gone");
        assert_eq!(locate(Some(&moved), ABC), "skipped: the game `toy` is not at ./gone");
    }

    #[test]
    fn a_game_that_is_there_must_have_the_recorded_hash() {
        assert_eq!(locate(Some(PRESENT), &ABC.to_uppercase()), "found at ./copy");
        let other = locate(Some(PRESENT), &ABC.replace('b', "c"));
        assert!(other.starts_with("failed: ./copy holds another version of `toy`"), "{other}");
        assert!(locate(Some(PRESENT), "").ends_with(&format!("in the scenario:\n  game: {ABC}")));
    }
}
