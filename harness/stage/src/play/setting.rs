//! What a scenario's game starts in, whether a script or a person plays it.

use std::sync::Arc;

use anyhow::{Context, Result};
use gex_kernel::{Access, Config, Directory, Exit, Kernel, Program};
use gex_machine::Screen;

use super::COMPLETE;
use crate::Scenario;
use crate::event::Ending;
use crate::scenario::{HOME, Text};

const DEFAULT_ENVIRONMENT: [(&str, &str); 4] = [
    ("DISPLAY", Screen::DISPLAY),
    ("HOME", HOME),
    ("PATH", "/usr/bin:/bin:/usr/games"),
    ("USER", "player"),
];

impl Scenario {
    /// The settings of a scripted run's kernel.
    pub fn config(&self) -> Config {
        Config { seed: Some(self.seed), fixed_time: self.fixed_time, ..Config::default() }
    }

    /// Gives the guest its files, by guest path with the root first. None is ever written to.
    pub fn furnish(
        &self,
        kernel: &Kernel,
        folders: Vec<(String, Arc<dyn Directory>)>,
        home: Option<Arc<dyn Directory>>,
    ) -> Result<()> {
        let is_home_empty = home.is_none();
        for (path, directory) in folders.into_iter().chain(home.map(|it| (HOME.into(), it))) {
            kernel.mount(path.as_bytes(), directory, Access::Overlay);
        }
        kernel.mount_memory(b"/tmp");
        if is_home_empty {
            kernel.mount_memory(HOME.as_bytes());
        }
        self.home_files().try_for_each(|(path, text)| {
            let path = format!("{HOME}/{path}");
            kernel
                .write_file(path.as_bytes(), text.as_bytes())
                .with_context(|| format!("cannot write {path}"))
        })
    }

    /// What a kernel is stopped with once the time limit has passed.
    pub fn overtime(&self) -> Exit {
        Exit::Stopped(format!("the time limit of {} s passed", self.time_limit))
    }

    /// Starts the game, and waits for the end of the run.
    pub fn run_on(&self, kernel: &Kernel) -> Ending {
        if let Err(error) = kernel.start(&self.program()) {
            kernel.stop(Exit::Stopped(error.to_string()));
        }
        match kernel.wait() {
            Exit::Code(code) => Ending::Exited(code),
            Exit::Stopped(reason) if reason == COMPLETE => Ending::Complete,
            Exit::Stopped(reason) => Ending::Failed(reason),
            Exit::Signal(signal) => Ending::Failed(format!("the game was killed by {signal}")),
            Exit::Deadlock(threads) => {
                Ending::Failed(format!("every thread waits for another:\n{threads}"))
            }
        }
    }

    fn program(&self) -> Program {
        let command = self.command_with_port(self.peer.as_ref().map_or(0, |peer| peer.port));
        let mut environment = self.environment.clone();
        for (key, value) in DEFAULT_ENVIRONMENT {
            environment.entry(key.into()).or_insert_with(|| Text(value.into()));
        }
        Program {
            path: command[0].clone().into(),
            arguments: command.into_iter().map(Vec::from).collect(),
            environment: environment
                .iter()
                .map(|(key, Text(value))| format!("{key}={value}").into())
                .collect(),
            directory: self.directory.as_deref().unwrap_or(HOME).into(),
        }
    }
}
