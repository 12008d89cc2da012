//! What a recipe is given while it runs.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use anyhow::{Context, Result, ensure};
use duct::Expression;

use crate::archive::Selection;
use crate::log::Log;
use crate::tools::{Tool, Tools};
use crate::{Layout, Step, Toolchain, fetch, files, patches};

/// Settings of the user's that would change a recipe's output without changing its key.
const IGNORED_VARIABLES: [&str; 14] = [
    "AR",
    "CC",
    "CFLAGS",
    "CONFIG_SITE",
    "CPATH",
    "CPPFLAGS",
    "CXX",
    "CXXFLAGS",
    "C_INCLUDE_PATH",
    "LDFLAGS",
    "LIBRARY_PATH",
    "LIBS",
    "MAKEFLAGS",
    "MONO_PATH",
];

/// One run of a step. It hands out only those pins, tools and outputs that the step declared.
pub struct Job<'a> {
    pub(crate) toolchain: &'a Toolchain,
    pub(crate) steps: &'a [&'a Step],
    pub(crate) step: &'a Step,
    pub(crate) tools: &'a Tools,
    pub(crate) log: &'a Log,
}

impl Job<'_> {
    pub fn name(&self) -> &'static str {
        self.step.name
    }

    pub fn layout(&self) -> &Layout {
        &self.toolchain.layout
    }

    /// A path in the checkout.
    pub fn source(&self, path: &str) -> PathBuf {
        self.layout().root().join(path)
    }

    /// The folder to fill. It starts empty, and is moved when the recipe has succeeded.
    pub fn output(&self) -> PathBuf {
        self.step.staging_folder(self.layout())
    }

    /// A scratch folder. It starts empty, and stays until the step next runs.
    pub fn work(&self) -> PathBuf {
        self.layout().state("work").join(self.step.name)
    }

    /// The output of a step that this one needs.
    pub fn output_of(&self, name: &str) -> Result<PathBuf> {
        let step = self.steps.iter().find(|s| s.name == name && self.step.needs.contains(&s.name));
        let step =
            step.with_context(|| format!("the step does not declare that it needs {name}"))?;
        Ok(step.output_folder(self.layout()))
    }

    pub fn tool(&self, tool: Tool) -> Result<&Path> {
        let path = self.tools.path(tool)?;
        ensure!(self.step.tools.contains(&tool), "the step does not declare {}", path.display());
        Ok(path)
    }

    /// Fetches a pin, unpacks it into `destination`, and applies `patches/PIN/` if there is one.
    pub fn unpack(&self, pin: &str, destination: &Path) -> Result<()> {
        fetch::unpack(self.toolchain, pin, &self.selection(pin)?, destination, self.log)?;
        patches::apply(self.layout(), pin, destination, self.log)
    }

    /// Unpacks these paths from a pin's archives, whatever its `only` says, and patches nothing.
    pub fn unpack_only(&self, pin: &str, paths: &[&str], destination: &Path) -> Result<()> {
        let only = paths.iter().map(PathBuf::from).collect();
        let selection = Selection { only, ..self.selection(pin)? };
        fetch::unpack(self.toolchain, pin, &selection, destination, self.log)
    }

    fn selection(&self, pin: &str) -> Result<Selection> {
        ensure!(self.step.pins.contains(&pin), "the step does not declare the pin {pin}");
        Ok(self.toolchain.lock.pin(pin)?.unpack.clone())
    }

    /// Says what is being done now, in the log and beside the spinner.
    pub fn status(&self, message: &str) {
        self.log.status(message);
    }

    /// Runs a command, by default in [`Self::work`], with its output in the log.
    pub fn run(&self, command: Expression) -> Result<()> {
        self.log.run(&self.isolate(command))
    }

    /// Like [`Self::run`], but returns the command's standard output.
    pub fn read(&self, command: Expression) -> Result<String> {
        self.log.read(&self.isolate(command))
    }

    fn isolate(&self, command: Expression) -> Expression {
        let command = IGNORED_VARIABLES.iter().fold(command, |command, v| command.env_remove(v));
        command.dir(self.work()).env("LC_ALL", "C").env("TZ", "UTC")
    }

    /// How many commands are worth running at once.
    pub fn parallelism(&self) -> usize {
        self.toolchain.jobs.get()
    }

    /// Does `work` on every item, on all cores, and stops at the first failure.
    pub fn for_each<T: Sync>(
        &self,
        label: &str,
        items: &[T],
        work: impl Fn(&T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.status(label);
        let next = AtomicUsize::new(0);
        let worker = || {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(index) else { return Ok(()) };
                self.log.count(label, index, items.len());
                work(item).inspect_err(|_| next.store(items.len(), Ordering::Relaxed))?;
            }
        };
        thread::scope(|scope| {
            let workers: Vec<_> = (0..self.parallelism()).map(|_| scope.spawn(worker)).collect();
            workers
                .into_iter()
                .try_for_each(|w| w.join().unwrap_or_else(|p| panic::resume_unwind(p)))
        })
    }

    /// Every file under `folder`, sorted.
    pub fn files_in(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        files::walk(folder)
    }

    /// Writes a file, creating its folder.
    pub fn write(&self, path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
        files::write(path, contents)
    }

    /// Copies a file, or a folder's files, over what is at `to`. Links to files become copies.
    pub fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        files::copy(from, to)
    }
}
