//! The one monitor, and the modes that it offers.

use crate::geometry::{Point, Rect};

pub const REFRESH_RATE: u16 = 60;

/// The sizes that games expect to choose from, largest first as RANDR lists them.
const COMMON_SIZES: [(u16, u16); 14] = [
    (3840, 2160),
    (2560, 1440),
    (1920, 1200),
    (1920, 1080),
    (1680, 1050),
    (1600, 900),
    (1366, 768),
    (1280, 1024),
    (1280, 800),
    (1280, 720),
    (1024, 768),
    (800, 600),
    (640, 480),
    (320, 240),
];

pub struct Monitor {
    /// Its own size, and then the common ones that fit in that.
    pub modes: Vec<Rect>,
    /// The part of the root window that it shows, in the size of a mode, unless it is off.
    pub shown: Option<Rect>,
}

impl Monitor {
    pub fn new(own: Rect) -> Self {
        let common = COMMON_SIZES.map(|(width, height)| Rect::new(0, 0, width, height));
        let smaller = common.into_iter().filter(|&mode| mode != own && own.encloses(mode));
        Self { modes: [own].into_iter().chain(smaller).collect(), shown: Some(own) }
    }

    pub fn largest(&self) -> Rect {
        self.modes[0]
    }

    /// The index of the mode that it is in.
    pub fn mode(&self) -> Option<usize> {
        let size = self.shown?.at(Point::default());
        self.modes.iter().position(|&mode| mode == size)
    }
}
