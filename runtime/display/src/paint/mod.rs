//! Changing a surface's pixels as a graphics context says.

mod shapes;
pub mod text;

use std::ops::Range;
use std::sync::Arc;

use x11rb_protocol::protocol::xproto::{FillRule, FillStyle, GX};

use crate::budget::Lease;
use crate::geometry::{Point, Rect, overlap};
use crate::surface::Surface;

/// A graphics context. It holds copies of its pixmaps, which the protocol allows.
#[derive(Clone)]
pub struct Gc {
    pub function: GX,
    pub plane_mask: u32,
    pub foreground: u32,
    pub background: u32,
    pub line_width: u16,
    pub fill_style: FillStyle,
    pub fill_rule: FillRule,
    pub tile: Option<Arc<Surface>>,
    pub stipple: Option<Arc<Surface>>,
    pub pattern_origin: Point,
    pub clip: Clip,
    pub clip_origin: Point,
    pub graphics_exposures: bool,
}

#[derive(Clone)]
pub enum Clip {
    None,
    Mask(Arc<Surface>),
    Rectangles(Arc<(Vec<Rect>, Lease)>),
}

impl Default for Gc {
    fn default() -> Self {
        Self {
            function: GX::COPY,
            plane_mask: u32::MAX,
            foreground: 0,
            background: 1,
            line_width: 0,
            fill_style: FillStyle::SOLID,
            fill_rule: FillRule::EVEN_ODD,
            tile: None,
            stipple: None,
            pattern_origin: Point::default(),
            clip: Clip::None,
            clip_origin: Point::default(),
            graphics_exposures: true,
        }
    }
}

impl Gc {
    /// The foreground for a set bit, and the background for a clear one.
    pub fn two_tone(&self, is_set: bool) -> u32 {
        if is_set { self.foreground } else { self.background }
    }

    fn lets_through(&self, at: Point) -> bool {
        let at = at - self.clip_origin;
        match &self.clip {
            Clip::None => true,
            Clip::Mask(mask) => mask.pixel(at) == Some(1),
            Clip::Rectangles(rectangles) => rectangles.0.iter().any(|area| area.contains(at)),
        }
    }

    /// What a fill puts at a point, if anything.
    fn pattern(&self, at: Point) -> Option<u32> {
        let sample = |pattern: &Option<Arc<Surface>>| {
            pattern.as_ref().map(|pattern| pattern.tiled(at - self.pattern_origin))
        };
        match self.fill_style {
            FillStyle::TILED => sample(&self.tile).or(Some(self.foreground)),
            FillStyle::STIPPLED => (sample(&self.stipple) != Some(0)).then_some(self.foreground),
            FillStyle::OPAQUE_STIPPLED => Some(self.two_tone(sample(&self.stipple) != Some(0))),
            _ => Some(self.foreground),
        }
    }

    /// A function's number is its truth table, with a bit for each pair of source and destination.
    fn combine(&self, source: u32, old: u32) -> u32 {
        let terms = [source & old, source & !old, !source & old, !source & !old];
        let table = u32::from(self.function);
        (0..4).filter(|bit| table >> bit & 1 != 0).fold(0, |new, bit| new | terms[bit])
    }
}

/// Draws on one surface with one context. Everything outside the surface is cut off.
pub struct Painter<'a> {
    pub surface: &'a mut Surface,
    pub gc: Gc,
}

impl Painter<'_> {
    /// Draws a row of an image, starting at `at`.
    pub fn row(&mut self, at: Point, pixels: &[u32]) {
        let columns = self.visible(at.y, at.x..at.x + pixels.len() as i32);
        if columns.is_empty() {
            return;
        }
        let planes = self.surface.planes();
        let is_plain_copy = self.gc.function == GX::COPY
            && self.gc.plane_mask & planes == planes
            && matches!(self.gc.clip, Clip::None);
        if is_plain_copy {
            let source = &pixels[(columns.start - at.x) as usize..];
            for (pixel, source) in self.surface.span_mut(at.y, columns).iter_mut().zip(source) {
                *pixel = source & planes;
            }
        } else {
            self.blend(at.y, columns, |_, point| Some(pixels[(point.x - at.x) as usize]));
        }
    }

    /// Fills part of a row with the context's pattern.
    pub fn span(&mut self, y: i32, columns: Range<i32>) {
        let columns = self.visible(y, columns);
        if !columns.is_empty() {
            self.blend(y, columns, Gc::pattern);
        }
    }

    fn visible(&self, y: i32, columns: Range<i32>) -> Range<i32> {
        let bounds = self.surface.bounds();
        if bounds.rows().contains(&y) { overlap(columns, bounds.columns()) } else { 0..0 }
    }

    fn blend(&mut self, y: i32, columns: Range<i32>, source: impl Fn(&Gc, Point) -> Option<u32>) {
        let planes = self.gc.plane_mask & self.surface.planes();
        for (pixel, x) in self.surface.span_mut(y, columns.clone()).iter_mut().zip(columns) {
            let at = Point::new(x, y);
            if let Some(source) = source(&self.gc, at).filter(|_| self.gc.lets_through(at)) {
                *pixel = self.gc.combine(source, *pixel) & planes | *pixel & !planes;
            }
        }
    }
}
