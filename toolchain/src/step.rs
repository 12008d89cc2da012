//! A step of the build: its inputs, its recipe, and the key that stands for both.

use std::os::unix::ffi::OsStrExt;
use std::panic::Location;
use std::path::PathBuf;

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::tools::{Tool, Tools};
use crate::{Job, Layout, Toolchain, files};

/// Raise this when a change to the build machinery itself alters what recipes produce.
const MACHINERY_VERSION: &str = "1";

pub struct Step {
    pub(crate) name: &'static str,
    pub(crate) recipe: fn(&Job) -> Result<()>,
    pub(crate) needs: Vec<&'static str>,
    pub(crate) pins: Vec<&'static str>,
    pub(crate) tools: Vec<Tool>,
    pub(crate) always: bool,
    pub(crate) sources: Vec<&'static str>,
    output: PathBuf,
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

    pub(crate) fn output_folder(&self, layout: &Layout) -> PathBuf {
        layout.target().join(&self.output)
    }

    /// A hash of everything the output depends on. `upstream` holds the keys of [`Self::needs`].
    pub(crate) fn key(
        &self,
        toolchain: &Toolchain,
        tools: &Tools,
        upstream: &[&str],
    ) -> Result<String> {
        let layout = &toolchain.layout;
        let mut hash = FieldHash::default();
        hash.add(MACHINERY_VERSION);
        hash.add(self.name);
        for key in upstream {
            hash.add(key);
        }
        for &tool in &self.tools {
            hash.add(tools.version(tool)?);
        }
        for pin in &self.pins {
            hash.add(serde_json::to_vec(toolchain.lock.pin(pin)?)?);
        }
        let series = self.pins.iter().map(|pin| layout.patches(pin)).filter(|path| path.exists());
        for source in self.sources.iter().map(|path| layout.root().join(path)).chain(series) {
            for file in files::walk(&source)? {
                hash.add(file.strip_prefix(layout.root())?.as_os_str().as_bytes());
                hash.add(files::sha256(&file)?);
            }
        }
        Ok(hash.finish())
    }

    /// What is recorded when the step has finished: its key, and a hash of its output's names and
    /// sizes, which shows cheaply that a file has since been lost or cut short.
    pub(crate) fn stamp(&self, layout: &Layout, key: &str) -> Result<String> {
        let folder = self.output_folder(layout);
        let mut hash = FieldHash::default();
        for file in files::walk(&folder)? {
            hash.add(file.strip_prefix(&folder)?.as_os_str().as_bytes());
            hash.add(file.symlink_metadata()?.len().to_le_bytes());
        }
        Ok(format!("version {MACHINERY_VERSION}\ninputs {key}\noutput {}\n", hash.finish()))
    }
}

/// Hashes a list of fields, so that no two lists run together into the same bytes.
#[derive(Default)]
struct FieldHash(Sha256);

impl FieldHash {
    fn add(&mut self, field: impl AsRef<[u8]>) {
        self.0.update((field.as_ref().len() as u64).to_le_bytes());
        self.0.update(field);
    }

    fn finish(self) -> String {
        format!("{:x}", self.0.finalize())
    }
}
