//! Rectangles, lines, polygons and arcs, in integer arithmetic so that every host draws alike.

use std::ops::Range;

use x11rb_protocol::protocol::xproto::{Arc, FillRule};

use super::Painter;
use crate::geometry::{Point, Rect, overlap};

/// Angles are in 64ths of a degree.
const FULL_TURN: i32 = 360 * 64;

impl Painter<'_> {
    pub fn point(&mut self, at: Point) {
        self.span(at.y, at.x..at.x + 1);
    }

    pub fn fill_rectangle(&mut self, area: Rect) {
        for y in self.visible_rows(area.rows()) {
            self.span(y, area.columns());
        }
    }

    pub fn rectangle(&mut self, area: Rect) {
        let (x, y) = (area.columns(), area.rows());
        let corners = [(x.start, y.start), (x.end, y.start), (x.end, y.end), (x.start, y.end)];
        let [a, b, c, d] = corners.map(|(x, y)| Point::new(x, y));
        self.polyline(&[a, b, c, d, a]);
    }

    /// Draws joined lines. No joint is drawn twice, which matters when the function is XOR.
    pub fn polyline(&mut self, points: &[Point]) {
        for pair in points.windows(2) {
            self.line(pair[0], pair[1]);
        }
        if let [first, .., last] = *points
            && (first != last || points.len() == 2)
        {
            self.point(last);
        }
    }

    /// Draws a line without its last point.
    fn line(&mut self, from: Point, to: Point) {
        let (dx, dy) = (i64::from(to.x - from.x), i64::from(to.y - from.y));
        let steps = dx.abs().max(dy.abs());
        if self.gc.line_width > 1 && steps > 0 {
            let (width, length) = (i64::from(self.gc.line_width), (dx * dx + dy * dy).isqrt());
            let across = Point::new((-dy * width / length) as i32, (dx * width / length) as i32);
            let near = Point::new(across.x / 2, across.y / 2);
            let far = near - across;
            return self.fill_polygon(&[from + near, to + near, to + far, from + far]);
        }
        for step in 0..steps {
            let along = |delta: i64| (2 * delta * step + steps).div_euclid(2 * steps) as i32;
            self.point(from + Point::new(along(dx), along(dy)));
        }
    }

    /// Fills the pixels whose centres are inside, counting top and left edges as inside.
    pub fn fill_polygon(&mut self, corners: &[Point]) {
        let heights = corners.iter().map(|corner| corner.y);
        let Some((top, bottom)) = heights.clone().min().zip(heights.max()) else { return };
        let inside = if self.gc.fill_rule == FillRule::WINDING { !0 } else { 1 };
        for y in self.visible_rows(top..bottom) {
            let edges = corners.iter().zip(corners.iter().cycle().skip(1));
            let mut cuts: Vec<_> = edges.filter_map(|(&from, &to)| cut(from, to, y)).collect();
            cuts.sort_unstable();
            let mut winding = 0;
            for pair in cuts.windows(2) {
                winding += pair[0].1;
                if winding & inside != 0 {
                    self.span(y, pair[0].0..pair[1].0);
                }
            }
        }
    }

    /// Fills a slice of an ellipse.
    pub fn fill_arc(&mut self, arc: &Arc) {
        self.ring(arc, -1, 0, None);
    }

    pub fn arc(&mut self, arc: &Arc) {
        let thickness = i64::from(self.gc.line_width.max(1));
        self.ring(arc, 0, thickness, Some(-thickness));
    }

    /// Fills what lies within the arc's angles, inside its ellipse with each axis longer by `outer`,
    /// and outside it with each longer by `inner`. The centre moves by `shift` half pixels.
    fn ring(&mut self, arc: &Arc, shift: i64, outer: i64, inner: Option<i64>) {
        // In half pixels, the centre is whole and a semi-axis is as long as the axis is in pixels.
        let (width, height) = (i64::from(arc.width), i64::from(arc.height));
        let centre = (2 * i64::from(arc.x) + width + shift, 2 * i64::from(arc.y) + height + shift);
        let columns = |growth: i64, dy: i64| {
            let (a, b) = (width + growth, height + growth);
            if a <= 0 || dy.abs() >= b {
                return 0..0;
            }
            let reach = (i128::from(a * a) * i128::from(b * b - dy * dy)).isqrt() as i64 / b;
            (centre.0 - reach + 1).div_euclid(2) as i32..(centre.0 + reach).div_euclid(2) as i32 + 1
        };
        let sweep = Sweep::new(arc);
        for y in self.surface.bounds().rows() {
            let dy = 2 * i64::from(y) - centre.1;
            let hole = inner.map_or(0..0, |growth| columns(growth, dy));
            for x in self.visible(y, columns(outer, dy)).filter(|x| !hole.contains(x)) {
                // Angles are measured as if the ellipse were a circle, with y upward.
                if sweep.contains(((2 * i64::from(x) - centre.0) * height, -dy * width)) {
                    self.point(Point::new(x, y));
                }
            }
        }
    }

    fn visible_rows(&self, rows: Range<i32>) -> Range<i32> {
        overlap(rows, self.surface.bounds().rows())
    }
}

/// The first column at or after where an edge crosses row `y`, and which way the edge runs.
fn cut(from: Point, to: Point, y: i32) -> Option<(i32, i32)> {
    let (top, bottom, direction) = if from.y < to.y { (from, to, 1) } else { (to, from, -1) };
    (top.y..bottom.y).contains(&y).then(|| {
        let run = i64::from(bottom.x - top.x) * i64::from(y - top.y);
        (top.x - (-run).div_euclid((bottom.y - top.y).into()) as i32, direction)
    })
}

/// The directions that an arc covers, anticlockwise from `start` to `end`.
struct Sweep {
    start: (i64, i64),
    end: (i64, i64),
    extent: i32,
}

impl Sweep {
    fn new(arc: &Arc) -> Self {
        let (first, extent) = (i32::from(arc.angle1), i32::from(arc.angle2));
        // Rounding this coarsely hides the last bits, in which hosts' sines differ.
        let direction = |angle: i32| {
            let (sin, cos) = (f64::from(angle) / 64.0).to_radians().sin_cos();
            ((cos * 4096.0).round() as i64, (sin * 4096.0).round() as i64)
        };
        let start = first.min(first + extent);
        Self { start: direction(start), end: direction(start + extent.abs()), extent: extent.abs() }
    }

    fn contains(&self, point: (i64, i64)) -> bool {
        let turns_left = |from: (i64, i64), to: (i64, i64)| from.0 * to.1 >= from.1 * to.0;
        let (after_start, before_end) =
            (turns_left(self.start, point), turns_left(point, self.end));
        match self.extent {
            0 => false,
            FULL_TURN.. => true,
            extent if extent <= FULL_TURN / 2 => after_start && before_end,
            _ => after_start || before_end,
        }
    }
}
