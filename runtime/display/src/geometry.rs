//! Points and rectangles, wide enough that sums of the protocol's 16-bit ones cannot overflow.

use std::ops::{Add, Range, Sub};

use x11rb_protocol::protocol::xproto;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

impl Point {
    pub fn new(x: impl Into<i32>, y: impl Into<i32>) -> Self {
        Self { x: x.into(), y: y.into() }
    }
}

impl Add for Point {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Rect {
    pub origin: Point,
    pub width: u16,
    pub height: u16,
}

impl Rect {
    pub fn new(x: impl Into<i32>, y: impl Into<i32>, width: u16, height: u16) -> Self {
        Self { origin: Point::new(x, y), width, height }
    }

    pub fn at(self, origin: Point) -> Self {
        Self { origin, ..self }
    }

    pub fn columns(self) -> Range<i32> {
        self.origin.x..self.origin.x + i32::from(self.width)
    }

    pub fn rows(self) -> Range<i32> {
        self.origin.y..self.origin.y + i32::from(self.height)
    }

    pub fn area(self) -> usize {
        usize::from(self.width) * usize::from(self.height)
    }

    pub fn contains(self, point: Point) -> bool {
        self.columns().contains(&point.x) && self.rows().contains(&point.y)
    }

    pub fn encloses(self, other: Self) -> bool {
        self.intersect(other) == other
    }

    /// The part that both cover. Where there is none, it has no rows and no columns.
    pub fn intersect(self, other: Self) -> Self {
        let columns = overlap(self.columns(), other.columns());
        let rows = overlap(self.rows(), other.rows());
        if columns.is_empty() || rows.is_empty() {
            return Self::default();
        }
        Self::new(columns.start, rows.start, columns.len() as u16, rows.len() as u16)
    }

    /// The point inside that is nearest to `point`.
    pub fn nearest(self, point: Point) -> Point {
        let clamp = |value: i32, range: Range<i32>| value.min(range.end - 1).max(range.start);
        Point::new(clamp(point.x, self.columns()), clamp(point.y, self.rows()))
    }
}

impl From<&xproto::Rectangle> for Rect {
    fn from(rectangle: &xproto::Rectangle) -> Self {
        Self::new(rectangle.x, rectangle.y, rectangle.width, rectangle.height)
    }
}

pub fn overlap(a: Range<i32>, b: Range<i32>) -> Range<i32> {
    a.start.max(b.start)..a.end.min(b.end)
}
