//! Reading back what a window shows.

use twox_hash::XxHash3_64;

use crate::geometry::{Point, Rect};
use crate::window::{WindowId, Windows};

/// A presented picture. Its pixels cost nothing until they are asked for.
pub struct Frame<'a> {
    /// How many frames there have been, this one included.
    pub number: u64,
    pub width: u16,
    pub height: u16,
    /// A client has grabbed the pointer, as a game does to steer by the mouse.
    pub holds_pointer: bool,
    pub(crate) windows: &'a Windows,
    pub(crate) window: WindowId,
}

impl<'a> Frame<'a> {
    pub(crate) fn new(
        windows: &'a Windows,
        window: WindowId,
        number: u64,
        holds_pointer: bool,
    ) -> Self {
        let Rect { width, height, .. } = windows[window].area;
        Self { number, width, height, holds_pointer, windows, window }
    }

    /// Three bytes a pixel, row by row from the top.
    pub fn rgb(&self) -> Vec<u8> {
        let pixels = self.windows.compose(self.window, Rect::new(0, 0, self.width, self.height));
        let pixels = pixels.iter().map(|pixel| [pixel >> 16, pixel >> 8, *pixel].map(|c| c as u8));
        pixels.collect::<Vec<_>>().into_flattened()
    }

    /// The readback hash: the 64-bit XXH3 of [`Self::rgb`].
    pub fn hash(&self) -> u64 {
        XxHash3_64::oneshot(&self.rgb())
    }
}

impl Windows {
    /// The pixels of `area` of a window, with its mapped descendants on top.
    pub fn compose(&self, window: WindowId, area: Rect) -> Vec<u32> {
        let mut pixels = vec![0; area.area()];
        let mut pending = vec![(window, Point::default(), area)];
        while let Some((id, origin, clip)) = pending.pop() {
            let window = &self[id];
            let clip = window.area.at(origin).intersect(clip);
            let visible = window.surface.bounds().at(origin).intersect(clip);
            let columns = visible.at(visible.origin - origin).columns();
            for y in visible.rows() {
                let to = Point::new(visible.origin.x, y) - area.origin;
                let start = to.y as usize * usize::from(area.width) + to.x as usize;
                let row = window.surface.span(y - origin.y, columns.clone());
                pixels[start..][..row.len()].copy_from_slice(row);
            }
            let children = window.children.iter().rev().filter(|&&child| self[child].mapped);
            pending.extend(children.map(|&child| (child, origin + self[child].inside(), clip)));
        }
        pixels
    }
}
