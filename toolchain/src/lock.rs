//! The lock file, `toolchain/pins.json`: every input that is not in the repository.
//!
//! `flake.nix` reads the same file.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::archive::Selection;
use crate::files;

const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    version: u32,
    pub(crate) pins: BTreeMap<String, Pin>,
}

/// One or more archives that unpack into one tree.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pin {
    pub from: Registry,
    /// What was asked for; `files` is what that resolved to.
    pub packages: Vec<String>,
    #[serde(default)]
    pub unpack: Selection,
    #[serde(default)]
    pub files: Vec<PinnedFile>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "registry", rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum Registry {
    /// Binary packages.
    Debian {
        suite: String,
    },
    /// Binary packages with everything they depend on.
    DebianRoot {
        suite: String,
    },
    /// Upstream's tarball of a source package.
    DebianSource {
        suite: String,
    },
    Npm,
    /// Wheels, each asked for as pip would be.
    Pypi,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PinnedFile {
    pub package: String,
    pub version: String,
    /// Where the file lies on any mirror of its registry.
    pub path: String,
    pub sha256: String,
}

impl PinnedFile {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
    }
}

impl Lock {
    pub(crate) fn of_one(name: &str, pin: Pin) -> Self {
        Self { version: VERSION, pins: [(name.to_owned(), pin)].into() }
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).map_err(anyhow::Error::from);
        text.and_then(|text| Self::parse(&text))
            .with_context(|| format!("cannot read {}", path.display()))
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let text = text.trim_start_matches('\u{feff}');
        let Header { version } = serde_json::from_str(text)?;
        ensure!(version == VERSION, "its format is version {version}; this xtask reads {VERSION}");

        let mut lock: Self = serde_json::from_str(text)?;
        for file in lock.pins.values_mut().flat_map(|pin| &mut pin.files) {
            file.sha256.make_ascii_lowercase();
            ensure!(
                file.sha256.len() == 64 && file.sha256.bytes().all(|b| b.is_ascii_hexdigit()),
                "the sha256 of {} is not 64 hexadecimal digits",
                file.name()
            );
        }
        Ok(lock)
    }

    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        files::write(path, serde_json::to_string_pretty(self)? + "\n")
    }

    pub(crate) fn pin(&self, name: &str) -> Result<&Pin> {
        self.pins.get(name).with_context(|| {
            let known: Vec<_> = self.pins.keys().map(String::as_str).collect();
            format!("there is no pin named {name}; the pins are {}", known.join(", "))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMMITTED: &str = include_str!("../pins.json");

    #[test]
    fn line_endings_and_a_byte_order_mark_change_nothing() {
        let text = |lock| serde_json::to_string(&Lock::parse(lock).unwrap()).unwrap();
        let windows = format!("\u{feff}{}", COMMITTED.replace('\n', "\r\n"));
        assert_eq!(text(&windows), text(COMMITTED));
    }

    #[test]
    fn a_later_format_is_refused() {
        let error = Lock::parse(r#"{"version": 2, "sources": []}"#).err().unwrap();
        assert_eq!(error.to_string(), "its format is version 2; this xtask reads 1");
    }
}
