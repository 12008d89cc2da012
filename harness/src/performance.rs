//! Playing a scenario in this process.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use gex_kernel::{Directory, Kernel};
use gex_stage::{Prompter, Records, Stage};

use crate::run::RunFolder;
use crate::scenario::HOME;
use crate::{Ending, Project, Scenario};

/// Opens a folder of the host's.
pub type Open = fn(&Path) -> io::Result<Arc<dyn Directory>>;

/// A scenario whose files have been found, and the folder that takes what it leaves.
pub struct Performance {
    pub scenario: Scenario,
    pub(crate) folders: Vec<(String, PathBuf)>,
    pub(crate) records: Arc<RunFolder>,
    pub(crate) prompter: Option<Box<dyn Prompter>>,
}

impl Performance {
    /// A seed or a run's folder that is not given is the scenario's own.
    pub fn new(
        project: &Project,
        mut scenario: Scenario,
        seed: Option<u64>,
        folder: Option<PathBuf>,
    ) -> Result<Self> {
        scenario.seed = seed.unwrap_or(scenario.seed);
        let folders = project.required_folders(&scenario, &std::env::current_exe()?)?;
        let folder = folder.unwrap_or_else(|| project.run_folder(&scenario.name));
        Ok(Self { scenario, folders, records: RunFolder::create(folder)?.into(), prompter: None })
    }

    /// Plays to the end or the time limit, on a kernel that has the scenario's
    /// [`config`](Scenario::config).
    pub fn play(self, kernel: &Kernel, open: Open) -> Result<Ending> {
        let records = self.records.clone();
        self.play_through(kernel, |_, folder| open(folder), records)
    }

    /// The same, for whoever watches the files and the records. `open` also gets the guest's path.
    pub(crate) fn play_through(
        self,
        kernel: &Kernel,
        open: impl Fn(&str, &Path) -> io::Result<Arc<dyn Directory>>,
        records: Arc<dyn Records>,
    ) -> Result<Ending> {
        let Self { scenario, folders, prompter, records: run_folder } = self;
        let open = |path: &str, folder: &Path| {
            open(path, folder).with_context(|| format!("cannot open {}", folder.display()))
        };
        let folders = folders.iter().map(|(path, folder)| Ok((path.clone(), open(path, folder)?)));
        let home = scenario.home_seed().map(|seed| open(HOME, &seed)).transpose()?;
        scenario.furnish(kernel, folders.collect::<Result<_>>()?, home)?;

        let (limit, overtime) =
            (Duration::from_secs(scenario.time_limit.get()), scenario.overtime());
        let stage = Stage::new(scenario, records, prompter)?;
        let ending = thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                if ended.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout) {
                    kernel.stop(overtime);
                }
            });
            stage.play(kernel)
        });
        run_folder.seal().and(ending)
    }
}
