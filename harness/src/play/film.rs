//! The film strip: a few evenly spaced frames, however long the run turns out to be.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::files;
use crate::snapshot::Image;

const FOLDER: &str = "film";
const MOST_FRAMES: u64 = 24;

pub struct Film {
    folder: PathBuf,
    /// The frames whose numbers this divides are kept.
    interval: u64,
}

impl Film {
    pub fn new(run_folder: &Path) -> Result<Self> {
        let folder = run_folder.join(FOLDER);
        files::make_empty_folder(&folder).map(|()| Self { folder, interval: 1 })
    }

    pub fn offer(&mut self, number: u64, image: &Image) -> Result<()> {
        let file = |number| self.folder.join(format!("{number}.png"));
        if number > MOST_FRAMES * self.interval {
            (1..=MOST_FRAMES)
                .step_by(2)
                .try_for_each(|index| fs::remove_file(file(index * self.interval)))?;
            self.interval *= 2;
        }
        if number.is_multiple_of(self.interval) {
            fs::write(file(number), image.to_png(png::Compression::Fastest)?)?;
        }
        Ok(())
    }
}

/// The numbers and files of the frames that a run has kept.
pub fn film_strip(run_folder: &Path) -> Vec<(u64, String)> {
    let files = files::list(&run_folder.join(FOLDER));
    let mut numbers: Vec<u64> =
        files.iter().filter_map(|file| file.file_stem()?.to_str()?.parse().ok()).collect();
    numbers.sort_unstable();
    numbers.into_iter().map(|number| (number, format!("{FOLDER}/{number}.png"))).collect()
}
