//! The ranges in which ALSA negotiates a stream's sizes.

use std::ops::RangeInclusive;

use zerocopy::{FromBytes, Immutable, IntoBytes};

const OPEN_BELOW: u32 = 1;
const OPEN_ABOVE: u32 = 2;
const WHOLE: u32 = 4;
const EMPTY: u32 = 8;

/// `struct snd_interval`.
#[derive(Clone, Copy, PartialEq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct RawInterval {
    min: u32,
    max: u32,
    flags: u32,
}

/// Its ends count halves, and an odd one stands for everything between two whole numbers.
/// So an end that is open needs no flag.
#[derive(Clone, Copy, PartialEq)]
pub struct Interval {
    low: i64,
    high: i64,
    is_whole: bool,
}

impl Interval {
    pub fn whole(range: RangeInclusive<u32>) -> Self {
        let (low, high) = range.into_inner();
        Self { low: 2 * i64::from(low), high: 2 * i64::from(high), is_whole: true }
    }

    pub fn real(range: RangeInclusive<u32>) -> Self {
        Self { is_whole: false, ..Self::whole(range) }
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn min(self) -> u32 {
        (self.low / 2) as u32
    }

    pub fn max(self) -> u32 {
        ((self.high + 1) / 2) as u32
    }

    pub fn intersect(self, other: Self) -> Self {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        if self.is_whole || other.is_whole || (low == high && low % 2 == 0) {
            Self { low: (low + 1) & !1, high: high & !1, is_whole: true }
        } else {
            Self { low, high, is_whole: false }
        }
    }

    /// All that `self * factor / divisor` can be. None of them is empty or holds zero.
    pub fn scaled(self, factor: Self, divisor: Self) -> Self {
        let end = |[a, b, c]: [u32; 3], ends: [i64; 3], inward: i64| {
            let (product, divisor) = (u64::from(a) * u64::from(b), u64::from(c));
            let whole = 2 * (product / divisor).min(u32::MAX.into()).cast_signed();
            match product % divisor {
                0 if ends.iter().any(|end| end % 2 != 0) => whole + inward,
                0 => whole,
                _ => whole + 1,
            }
        };
        let (lows, highs) =
            ([self.low, factor.low, divisor.high], [self.high, factor.high, divisor.low]);
        Self {
            low: end([self.min(), factor.min(), divisor.max()], lows, 1),
            high: end([self.max(), factor.max(), divisor.min()], highs, -1),
            is_whole: false,
        }
    }
}

impl From<RawInterval> for Interval {
    fn from(RawInterval { min, max, flags }: RawInterval) -> Self {
        let has = |flag| flags & flag != 0;
        let low = 2 * i64::from(min) + i64::from(has(OPEN_BELOW));
        let high = if has(EMPTY) { -1 } else { 2 * i64::from(max) - i64::from(has(OPEN_ABOVE)) };
        Self { low, high, is_whole: has(WHOLE) }
    }
}

impl From<Interval> for RawInterval {
    fn from(interval: Interval) -> Self {
        let Interval { low, high, is_whole } = interval;
        let flags = [(low % 2 != 0, OPEN_BELOW), (high % 2 != 0, OPEN_ABOVE), (is_whole, WHOLE)];
        let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).sum();
        Self { min: interval.min(), max: interval.max(), flags }
    }
}
