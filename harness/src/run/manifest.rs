//! What a run was made from, so that it can be repeated or told apart from another.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Case;
use crate::files;

const FILE: &str = "manifest.json";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    version: u32,
    /// The copy of the scenario's file, relative to the run's folder.
    pub scenario: PathBuf,
    pub seed: u64,
    pub options: Vec<String>,
    /// The hash of the `gex` program. Another build may still repeat the run.
    pub gex: String,
    /// The hash of everything else that the run depends on, by what it is.
    inputs: BTreeMap<String, String>,
}

/// Where a run's folder keeps the provider. The guest sees the last part of this path.
pub const PROVIDER: &str = "providers/mono";

impl Manifest {
    /// Copies the scenario and the provider into a run's folder, and hashes what the run will use.
    pub fn create(
        folder: &Path,
        case: &Case,
        mounts: &[(String, PathBuf)],
        gex: &Path,
        provider: &Path,
    ) -> Result<Self> {
        let scenario = &case.scenario;
        let copy = Path::new("scenario").join(&scenario.name);
        fs::create_dir_all(folder.join(&copy))?;
        for file in files::list(scenario.folder()).iter().filter(|file| file.is_file()) {
            fs::copy(file, folder.join(&copy).join(file.strip_prefix(scenario.folder())?))?;
        }
        if let Some(home) = &scenario.home {
            files::copy_tree(&scenario.folder().join(home), &folder.join(&copy).join(home), false)?;
        }
        files::copy_tree(provider, &folder.join(PROVIDER), true)?;

        let kept = [
            ("the scenario's folder".into(), folder.join(&copy)),
            ("the Mono provider".into(), folder.join(PROVIDER)),
        ];
        let mounts =
            mounts.iter().map(|(path, folder)| (format!("the files at {path}"), folder.clone()));
        let inputs =
            kept.into_iter().chain(mounts).map(|(what, path)| Ok((what, files::hash_tree(&path)?)));
        let manifest = Self {
            version: VERSION,
            scenario: copy.join(scenario.file.file_name().unwrap_or_default()),
            seed: case.seed,
            options: case.options.clone(),
            gex: files::hash_tree(gex)?,
            inputs: inputs.collect::<Result<_>>()?,
        };
        fs::write(folder.join(FILE), serde_json::to_string_pretty(&manifest)?)?;
        Ok(manifest)
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let read = || {
            let manifest: Self = serde_json::from_slice(&fs::read(folder.join(FILE))?)?;
            ensure!(
                manifest.version == VERSION,
                "it is of version {}, not {VERSION}",
                manifest.version
            );
            Ok(manifest)
        };
        read().with_context(|| {
            format!("{} is not the folder of a run: cannot read its {FILE}", folder.display())
        })
    }

    /// Fails with each input of `recorded` that is not as it is here.
    pub fn check_same_inputs(&self, recorded: &Self) -> Result<()> {
        let differing = recorded.inputs.iter().filter_map(|(what, then)| {
            let now = self.inputs.get(what).map_or("nothing", |hash| hash);
            (now != then).then(|| format!("\n  {what}: the run had {then}, and here is {now}"))
        });
        let differing: String = differing.collect();
        ensure!(
            differing.is_empty(),
            "the run cannot be repeated, as its inputs differ{differing}"
        );
        Ok(())
    }
}
