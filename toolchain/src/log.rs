//! The log of one step, and running commands into it.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use duct::Expression;
use indicatif::ProgressBar;

use crate::{Layout, files};

const TAIL_LINES: usize = 40;

pub struct Log {
    path: PathBuf,
    file: File,
    progress: ProgressBar,
    lock: Option<File>,
}

impl Log {
    pub fn create(layout: &Layout, name: &str, progress: ProgressBar) -> Result<Self> {
        let path = layout.state("logs").join(format!("{name}.log"));
        files::create_parent(&path)?;
        let file =
            File::create(&path).with_context(|| format!("cannot create {}", path.display()))?;
        Ok(Self { path, file, progress, lock: None })
    }

    /// Gives each command this empty, locked file as its input. A command that outlives a killed
    /// build then still holds the lock, and the next build waits for it.
    pub fn sharing(self, lock: File) -> Self {
        Self { lock: Some(lock), ..self }
    }

    /// Runs `work` with a log of its own and no progress display.
    pub fn around<T>(
        layout: &Layout,
        name: &str,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let log = Self::create(layout, name, ProgressBar::hidden())?;
        work(&log).map_err(|error| log.explain(&error))
    }

    /// Says what is being done now, in the log and beside the spinner.
    pub fn status(&self, message: &str) {
        self.line(&format!("== {message}"));
        self.progress.set_message(message.to_owned());
    }

    /// Shows progress that is too fine-grained for the log.
    pub fn count(&self, label: &str, done: usize, total: usize) {
        self.progress.set_message(format!("{label} {done}/{total}"));
    }

    pub fn run(&self, command: &Expression) -> Result<()> {
        self.execute(&command.stdout_file(self.file.try_clone()?)).map(drop)
    }

    /// Runs the command and returns its standard output.
    pub fn read(&self, command: &Expression) -> Result<String> {
        let output = self.execute(&command.stdout_capture())?;
        Ok(String::from_utf8_lossy(&output).trim_end().to_owned())
    }

    fn execute(&self, command: &Expression) -> Result<Vec<u8>> {
        let words = words_of(command);
        self.line(&format!("$ {words}"));
        let program = words.split(' ').next().unwrap_or_default();
        let command = match &self.lock {
            Some(lock) => command.stdin_file(lock.try_clone()?),
            None => command.stdin_null(),
        };
        let quiet = command.stderr_file(self.file.try_clone()?).unchecked();
        let output = quiet.run().with_context(|| format!("cannot run {program}"))?;
        ensure!(output.status.success(), "{program} failed ({})", output.status);
        Ok(output.stdout)
    }

    fn line(&self, text: &str) {
        // A log that cannot be written is no reason to stop a build.
        let _ = (&self.file).write_all(format!("{text}\n").as_bytes());
    }

    /// `error`, followed by the end of the log and where to find the rest.
    pub fn explain(&self, error: &anyhow::Error) -> anyhow::Error {
        let bytes = fs::read(&self.path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<_> = text.lines().collect();
        let tail = &lines[lines.len().saturating_sub(TAIL_LINES)..];
        let tail: String = tail.iter().map(|line| format!("  | {line}\n")).collect();
        anyhow::anyhow!("{error:#}\n{tail}The whole log is {}", self.path.display())
    }
}

/// The program and its arguments. duct shows them only in its debug form, amid the redirections.
fn words_of(command: &Expression) -> String {
    let debug = format!("{command:?}");
    let words = debug.split_once("Cmd([\"").and_then(|(_, rest)| rest.rsplit_once("\"])"));
    words.map_or_else(|| debug.clone(), |(words, _)| words.replace("\", \"", " "))
}
