//! The copy of the toolchain's sources that an installed gex builds from.

mod folders;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::files;

/// Empty in a build into the checkout's own `target/`.
const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// Where an archive or a package keeps them, under its prefix.
pub const INSTALLED: &str = "share/gex/sources";

/// Files by their paths in the checkout.
pub struct Sources(BTreeMap<PathBuf, Vec<u8>>);

impl Sources {
    /// Those that were installed under `prefix`, or else those that this program was built with.
    pub(crate) fn find(prefix: &Path) -> Result<Self> {
        if prefix.join(INSTALLED).exists() {
            return Self::read(&prefix.join(INSTALLED));
        }
        if !EMBEDDED.is_empty() {
            return Ok(Self(
                EMBEDDED.iter().map(|&(path, file)| (path.into(), file.into())).collect(),
            ));
        }
        Self::read(&Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("")).context(
            "this gex needs the checkout that it was built in; install one from an archive, \
             or with `cargo install --git`",
        )
    }

    pub fn read(checkout: &Path) -> Result<Self> {
        let mut sources = BTreeMap::new();
        for folder in folders::FOLDERS {
            for path in files::walk(&checkout.join(folder))? {
                let file =
                    fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
                sources.insert(path.strip_prefix(checkout)?.to_owned(), file);
            }
        }
        Ok(Self(sources))
    }

    /// Tells the sources of one release from those of another.
    pub(crate) fn id(&self) -> String {
        let mut hash = Sha256::new();
        for (path, file) in &self.0 {
            hash.update([path.as_os_str().as_bytes(), b"\0"].concat());
            hash.update(Sha256::digest(file));
        }
        format!("{:.16x}", hash.finalize())
    }

    pub fn write(&self, root: &Path) -> Result<()> {
        self.0.iter().try_for_each(|(path, file)| files::write_if_changed(&root.join(path), file))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Step, graph, installation, steps};

    #[test]
    fn they_hold_all_that_setup_and_the_scenarios_pins_read() {
        let checkout = Sources::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).unwrap();
        let scenarios = checkout.0.iter().filter(|(path, _)| path.ends_with("scenario.yaml"));
        let scenarios: String = scenarios.map(|(_, file)| String::from_utf8_lossy(file)).collect();
        let steps = steps::all();
        let is_named = |name: &&str| scenarios.contains(&format!(": {name}\n"));
        let pins: Vec<_> = steps.iter().map(Step::name).filter(is_named).collect();
        assert!(pins.contains(&"embed"), "{pins:?}");

        let goals = installation::LIBRARY_STEPS.into_iter().chain(pins).map(String::from);
        for step in graph::plan(&steps, &goals.collect::<Vec<_>>()).unwrap() {
            for source in step.sources.iter().map(Path::new) {
                let is_carried = folders::FOLDERS.iter().any(|folder| source.starts_with(folder));
                assert!(is_carried, "{} reads {}", step.name, source.display());
            }
        }
    }
}
