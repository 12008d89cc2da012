//! What a run was made from, so that it can be repeated or told apart from another.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Case, Runner};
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
    /// The sha256 of the build manifest beside the provider, which says what that was made from.
    #[serde(default)]
    build: Option<String>,
    /// What OpenGL drew with, once the run is over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    renderer: Option<String>,
    /// The hash of everything else that the run depends on, by what it is.
    inputs: BTreeMap<String, String>,
}

/// Where a run's folder keeps its part of `lib/gex`: the Mono provider and the build manifest.
pub const LIBRARY: &str = "providers";

impl Manifest {
    /// Copies the scenario and the provider into a run's folder, and hashes what the run will use.
    pub fn create(
        runner: &Runner,
        folder: &Path,
        case: &Case,
        mounts: &[(String, PathBuf)],
        library: &Path,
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
        let provider = folder.join(LIBRARY).join("mono");
        files::copy_tree(&library.join("mono"), &provider, true)?;
        let [build, kept_build] = [library, &folder.join(LIBRARY)]
            .map(|folder| folder.join(gex_toolchain::manifest::FILE));
        // A run from before there were build manifests can still be replayed.
        let build = build.exists().then(|| {
            fs::copy(&build, &kept_build)?;
            gex_toolchain::sha256(&kept_build)
        });

        let kept = [
            ("the scenario's folder".into(), folder.join(&copy)),
            ("the Mono provider".into(), provider),
        ];
        let mounts =
            mounts.iter().map(|(path, folder)| (format!("the files at {path}"), folder.clone()));
        let modules = case.providers().map(|(soname, module)| {
            (format!("the provider for {soname}"), runner.project.root().join(module))
        });
        let inputs = kept
            .into_iter()
            .chain(mounts)
            .chain(modules)
            .map(|(what, path)| Ok((what, files::hash_tree(&path)?)));
        let manifest = Self {
            version: VERSION,
            scenario: copy.join(scenario.file.file_name().unwrap_or_default()),
            seed: case.seed,
            options: case.options.clone(),
            gex: files::hash_tree(&runner.gex)?,
            build: build.transpose()?,
            renderer: None,
            inputs: inputs.collect::<Result<_>>()?,
        };
        manifest.save(folder).map(|()| manifest)
    }

    pub fn name_renderer(folder: &Path, name: &str) -> Result<()> {
        Self { renderer: Some(name.into()), ..Self::load(folder)? }.save(folder)
    }

    fn save(&self, folder: &Path) -> Result<()> {
        Ok(fs::write(folder.join(FILE), serde_json::to_string_pretty(self)?)?)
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
