//! A step of the build: its recipe, and what that reads.

use std::collections::BTreeMap;
use std::panic::Location;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::layout::LIBRARY;
use crate::lock::Pin;
use crate::tools::{Tool, Tools};
use crate::{Job, Layout, Toolchain, files};

/// Raise this when a change to the build machinery itself alters what recipes produce.
const MACHINERY_VERSION: u32 = 2;

pub struct Step {
    pub(crate) name: &'static str,
    pub(crate) recipe: fn(&Job) -> Result<()>,
    pub(crate) needs: Vec<&'static str>,
    pub(crate) pins: Vec<&'static str>,
    pub(crate) tools: Vec<Tool>,
    pub(crate) always: bool,
    pub(crate) on_request: bool,
    pub(crate) sources: Vec<&'static str>,
    pub(crate) output: PathBuf,
}

impl Step {
    /// A step that runs `recipe`. The calling source file counts as its first input, so editing a
    /// recipe reruns it; name the files of any helpers it calls with [`Self::sources`].
    #[track_caller]
    pub fn new(name: &'static str, recipe: fn(&Job) -> Result<()>) -> Self {
        Self {
            name,
            recipe,
            needs: Vec::new(),
            pins: Vec::new(),
            tools: Vec::new(),
            always: false,
            on_request: false,
            sources: vec![Location::caller().file()],
            output: ["toolchain/out", name].iter().collect(),
        }
    }

    /// The steps whose outputs the recipe reads.
    pub fn needs(mut self, steps: impl IntoIterator<Item = &'static str>) -> Self {
        self.needs.extend(steps);
        self
    }

    /// The pins that the recipe unpacks. Each one's patch series is an input too.
    pub fn pins(mut self, pins: impl IntoIterator<Item = &'static str>) -> Self {
        self.pins.extend(pins);
        self
    }

    /// The files and folders that the recipe reads, relative to the checkout.
    pub fn sources(mut self, paths: impl IntoIterator<Item = &'static str>) -> Self {
        self.sources.extend(paths);
        self
    }

    /// The host tools that the recipe runs. Their versions are inputs.
    pub fn tools(mut self, tools: impl IntoIterator<Item = Tool>) -> Self {
        self.tools.extend(tools);
        self
    }

    /// Puts the output in this folder under `target/`, which no other step may write in.
    pub fn output(mut self, folder: impl Into<PathBuf>) -> Self {
        self.output = folder.into();
        self
    }

    /// Runs the recipe in every build, for a tool that knows by itself what is stale.
    pub fn always(mut self) -> Self {
        self.always = true;
        self
    }

    /// Leaves the step out of a build that names no goals.
    pub fn on_request(mut self) -> Self {
        self.on_request = true;
        self
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether the output is a part of `lib/gex`.
    pub fn is_installed(&self) -> bool {
        self.output.starts_with(LIBRARY)
    }

    pub(crate) fn output_folder(&self, layout: &Layout) -> PathBuf {
        layout.target().join(&self.output)
    }

    /// Where the recipe writes. Only a finished output is moved to [`Self::output_folder`].
    pub(crate) fn staging_folder(&self, layout: &Layout) -> PathBuf {
        self.output_folder(layout).with_added_extension("partial")
    }

    /// Reads the step's inputs. `needs` holds the key of each step that it needs.
    pub(crate) fn inputs(
        &self,
        toolchain: &Toolchain,
        tools: &Tools,
        needs: BTreeMap<String, String>,
    ) -> Result<Inputs> {
        let layout = &toolchain.layout;
        let mut inputs = Inputs { machinery: MACHINERY_VERSION, needs, ..Inputs::default() };
        for &tool in &self.tools {
            inputs.tools.insert(tool.name.into(), tools.version(tool)?.into());
        }
        for &pin in &self.pins {
            inputs.pins.insert(pin.into(), toolchain.lock.pin(pin)?.clone());
        }
        let series = self.pins.iter().map(|pin| layout.patches(pin)).filter(|path| path.exists());
        for source in self.sources.iter().map(|path| layout.root().join(path)).chain(series) {
            for file in files::walk(&source)? {
                let name = file.strip_prefix(layout.root())?.display().to_string();
                inputs.sources.insert(name, files::sha256(&file)?);
            }
        }
        Ok(inputs)
    }
}

/// Everything that a step's output depends on.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Inputs {
    machinery: u32,
    pub needs: BTreeMap<String, String>,
    pins: BTreeMap<String, Pin>,
    /// The hashes of the recipe, of the files that it reads, and of its pins' patches.
    pub sources: BTreeMap<String, String>,
    tools: BTreeMap<String, String>,
}

impl Inputs {
    pub fn key(&self) -> String {
        files::sha256_of_json(self)
    }
}
