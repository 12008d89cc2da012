//! Where a scenario's files come from: a pin, or the user's own copy of a game.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gex_toolchain::Layout;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::scenario::Name;
use crate::{Project, files};

/// The pins that belong to one scenario, in its folder.
pub(crate) const LOCK_FILE: &str = "pins.json";

/// Where this machine keeps local games, in the project's folder. It is not for version control.
pub(crate) const SETTINGS_FILE: &str = "gex.local.yaml";

const SETTINGS_VERSION: u32 = 1;

/// A folder that the guest sees.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a pin's name, or `local: NAME` with `sha256:`")]
pub enum Source {
    /// A pin in the scenario's own `pins.json`, or one that `cargo xtask build` has unpacked.
    Pin(Name),
    Local(LocalGame),
}

/// A game that cannot be redistributed.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LocalGame {
    /// Its name in `gex.local.yaml`, which says where it is on this machine.
    local: String,
    /// The files that tell its versions apart, with their hashes.
    sha256: BTreeMap<String, Option<String>>,
}

pub enum Located {
    Folder(PathBuf),
    /// It is not on this machine, for this reason, so its scenario is skipped.
    Absent(String),
}

impl Source {
    pub fn locate(&self, project: &Project, scenario_folder: &Path) -> Result<Located> {
        match self {
            Self::Pin(Name(name)) => {
                locate_pin(name, project, scenario_folder).map(Located::Folder)
            }
            Self::Local(game) => game.locate(project.root()),
        }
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

impl LocalGame {
    fn locate(&self, project_root: &Path) -> Result<Located> {
        let name = &self.local;
        let Some(folder) = Settings::read(project_root)?.games.remove(name) else {
            let reason = format!("{SETTINGS_FILE} does not say where the game `{name}` is");
            return Ok(Located::Absent(reason));
        };
        let folder = project_root.join(folder);
        if !folder.is_dir() {
            return Ok(Located::Absent(format!(
                "the game `{name}` is not at {}",
                folder.display()
            )));
        }
        ensure!(!self.sha256.is_empty(), "`sha256` of the game `{name}` names no file");
        let mut unrecorded = String::new();
        for (file, expected) in &self.sha256 {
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
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    version: u32,
    /// A relative folder starts at the project's.
    #[serde(default)]
    pub games: BTreeMap<String, PathBuf>,
}

impl Settings {
    pub fn read(project_root: &Path) -> Result<Self> {
        let file = project_root.join(SETTINGS_FILE);
        if !file.exists() {
            return Ok(Self { version: SETTINGS_VERSION, games: BTreeMap::new() });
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
        let said = match serde_yaml::from_str::<LocalGame>(&game).unwrap().locate(project.path()) {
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
