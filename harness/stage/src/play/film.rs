//! The film strip: a few evenly spaced frames, however long the run turns out to be.

use anyhow::Result;

use super::Records;
use crate::Image;

/// Holds `NUMBER.png` for each frame that is kept.
pub const FILM_FOLDER: &str = "film";
const MOST_FRAMES: u64 = 24;

pub struct Film {
    /// The frames whose numbers this divides are kept.
    interval: u64,
}

impl Film {
    pub fn new() -> Self {
        Self { interval: 1 }
    }

    pub fn offer(&mut self, number: u64, image: &Image, records: &dyn Records) -> Result<()> {
        let file = |number| format!("{FILM_FOLDER}/{number}.png");
        if number > MOST_FRAMES * self.interval {
            (1..=MOST_FRAMES)
                .step_by(2)
                .try_for_each(|index| records.remove(&file(index * self.interval)))?;
            self.interval *= 2;
        }
        if number.is_multiple_of(self.interval) {
            records.write(&file(number), &image.encode(png::Compression::Fastest)?)?;
        }
        Ok(())
    }
}
