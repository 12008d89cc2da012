//! The one font, 8 pixels square, which answers to every name.

use font8x8::legacy::{BASIC_LEGACY, LATIN_LEGACY};

use super::Painter;
use crate::geometry::Point;

pub const WIDTH: i16 = 8;
pub const ASCENT: i16 = 7;
pub const DESCENT: i16 = 1;

/// The rows of a Latin-1 character, with the leftmost pixel in bit 0.
fn glyph(character: u8) -> [u8; 8] {
    match usize::from(character) {
        code @ ..0x80 => BASIC_LEGACY[code],
        code @ 0xa0.. => LATIN_LEGACY[code - 0xa0],
        _ => [0; 8],
    }
}

impl Painter<'_> {
    /// Draws text from `at`, on the baseline, and returns where the next text would start.
    pub fn text(&mut self, mut at: Point, text: &[u8]) -> Point {
        for &character in text {
            for (row, y) in glyph(character).into_iter().zip(-ASCENT..) {
                for x in (0..WIDTH).filter(|x| row >> x & 1 != 0) {
                    self.point(at + Point::new(x, y));
                }
            }
            at.x += i32::from(WIDTH);
        }
        at
    }
}
