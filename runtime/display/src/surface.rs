//! The pixels of a window or pixmap: one `u32` each, whatever the depth.

use std::ops::Range;

use crate::budget::{Budget, Lease};
use crate::error::Result;
use crate::geometry::{Point, Rect};

pub struct Surface {
    pub depth: u8,
    bounds: Rect,
    pixels: Vec<u32>,
    _lease: Lease,
}

impl Surface {
    /// A surface of zeros.
    pub fn new(width: u16, height: u16, depth: u8, budget: &Budget) -> Result<Self> {
        let bounds = Rect::new(0, 0, width, height);
        let _lease = budget.lease(bounds.area().saturating_mul(size_of::<u32>()))?;
        Ok(Self { depth, bounds, pixels: vec![0; bounds.area()], _lease })
    }

    /// A copy of `area`, which must lie inside.
    pub fn crop(&self, area: Rect, budget: &Budget) -> Result<Self> {
        let mut copy = Self::new(area.width, area.height, self.depth, budget)?;
        for (to, from) in area.rows().enumerate() {
            let row = self.span(from, area.columns());
            copy.span_mut(to as i32, copy.bounds.columns()).copy_from_slice(row);
        }
        Ok(copy)
    }

    pub fn bounds(&self) -> Rect {
        self.bounds
    }

    /// The bits of a pixel that exist at this depth.
    pub fn planes(&self) -> u32 {
        u32::MAX.checked_shr(32 - u32::from(self.depth)).unwrap_or(0)
    }

    pub fn pixels_mut(&mut self) -> &mut [u32] {
        &mut self.pixels
    }

    pub fn pixel(&self, at: Point) -> Option<u32> {
        self.bounds.contains(at).then(|| self.span(at.y, at.x..at.x + 1)[0])
    }

    /// The pixel at `at` when this surface is repeated in every direction.
    pub fn tiled(&self, at: Point) -> u32 {
        let x = at.x.rem_euclid(self.bounds.width.into());
        self.span(at.y.rem_euclid(self.bounds.height.into()), x..x + 1)[0]
    }

    /// Part of a row, which must lie inside.
    pub fn span(&self, y: i32, columns: Range<i32>) -> &[u32] {
        &self.pixels[self.indices(y, columns)]
    }

    pub fn span_mut(&mut self, y: i32, columns: Range<i32>) -> &mut [u32] {
        let indices = self.indices(y, columns);
        &mut self.pixels[indices]
    }

    fn indices(&self, y: i32, columns: Range<i32>) -> Range<usize> {
        let row = y as usize * usize::from(self.bounds.width);
        row + columns.start as usize..row + columns.end as usize
    }
}
