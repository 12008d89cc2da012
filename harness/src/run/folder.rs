//! A run's folder, as a run writes it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use gex_stage::{FILM_FOLDER, Records, SOUND_FILE, wav_header};

use crate::files;

/// The log is this process's standard error, which [`Runner`](crate::Runner) directs to the folder.
pub struct RunFolder(PathBuf);

impl RunFolder {
    pub fn create(folder: PathBuf) -> Result<Self> {
        files::make_empty_folder(&folder.join(FILM_FOLDER)).map(|()| Self(folder))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Puts its length into the sound file, which was written as a stream.
    pub fn seal(&self) -> Result<()> {
        let Ok(mut file) = File::options().write(true).open(self.0.join(SOUND_FILE)) else {
            return Ok(());
        };
        Ok(file.write_all(&wav_header(Some(file.metadata()?.len())))?)
    }

    fn file(&self, name: &str) -> Result<PathBuf> {
        let is_inside = Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
        ensure!(is_inside, "`{name}` is outside the run's folder");
        Ok(self.0.join(name))
    }
}

impl Records for RunFolder {
    fn write(&self, name: &str, contents: &[u8]) -> Result<()> {
        files::write_whole(&self.file(name)?, contents)
    }

    fn append(&self, name: &str, contents: &[u8]) -> Result<()> {
        Ok(File::options().append(true).open(self.file(name)?)?.write_all(contents)?)
    }

    fn remove(&self, name: &str) -> Result<()> {
        Ok(fs::remove_file(self.file(name)?)?)
    }

    fn log(&self, text: &[u8]) -> Result<()> {
        Ok(io::stderr().write_all(text)?)
    }
}

/// The numbers and files of the frames that a run has kept.
pub fn film_strip(run_folder: &Path) -> Vec<(u64, String)> {
    let files = files::list(&run_folder.join(FILM_FOLDER));
    let mut numbers: Vec<u64> =
        files.iter().filter_map(|file| file.file_stem()?.to_str()?.parse().ok()).collect();
    numbers.sort_unstable();
    numbers.into_iter().map(|number| (number, format!("{FILM_FOLDER}/{number}.png"))).collect()
}
