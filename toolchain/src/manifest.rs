//! The build manifest: every finished step's pins, patches, sources, tools and output hashes.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::layout::LIBRARY;
use crate::stamp::{Record, Stamp};
use crate::{Layout, files, tree};

/// Its name in `lib/gex`.
pub const FILE: &str = "manifest.json";

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    steps: BTreeMap<String, Record>,
}

/// Gathers the stamps, if anything has been built that the manifest could stand beside.
pub(crate) fn update(layout: &Layout) -> Result<()> {
    if !layout.library().exists() {
        return Ok(());
    }
    let _lock = files::lock(&layout.state("manifest.lock"))?;
    let mut steps = BTreeMap::new();
    for entry in fs::read_dir(layout.state("stamps"))? {
        let path = entry?.path();
        let stamp = Stamp::read(&path).filter(|_| path.extension().is_none());
        let name = path.file_name().unwrap_or_default().display().to_string();
        steps.extend(stamp.map(|stamp| (name, stamp.record)));
    }
    let text = serde_json::to_string_pretty(&Manifest { version: VERSION, steps })? + "\n";
    files::write_if_changed(&layout.library().join(FILE), text)
}

/// Checks that `library`, a `lib/gex`, holds just what its manifest lists. Returns how many files.
pub fn verify(library: &Path) -> Result<usize> {
    let path = library.join(FILE);
    let read = || {
        let manifest: Manifest = serde_json::from_slice(&fs::read(&path)?)?;
        ensure!(manifest.version == VERSION, "it is of version {}", manifest.version);
        Ok(manifest)
    };
    let manifest = read().with_context(|| format!("cannot read {}", path.display()))?;
    let mut count = 0;
    for record in manifest.steps.values() {
        let Ok(folder) = record.folder.strip_prefix(LIBRARY) else { continue };
        let folder = library.join(folder);
        if let Some(file) = tree::first_difference(&record.files, &tree::list(&folder)?) {
            bail!("{} is not as it was built", folder.join(file).display());
        }
        count += record.files.len();
    }
    Ok(count)
}
