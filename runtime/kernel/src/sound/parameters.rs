//! A stream's hardware parameters. A program offers ranges, and the card narrows them to what it
//! can play, until one choice is left.

use gex_sound::Order::{Big, Little};
use gex_sound::{Encoding, Format, Placement};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::interval::{Interval, RawInterval};
use crate::Errno;
use crate::errno::{Result, ensure};

/// By their bits in a mask of formats, in that order.
const ENCODINGS: [(u32, Encoding); 13] = [
    (1, Encoding::U8),
    (2, Encoding::S16(Little)),
    (3, Encoding::S16(Big)),
    (6, Encoding::S24In32(Little)),
    (7, Encoding::S24In32(Big)),
    (10, Encoding::S32(Little)),
    (11, Encoding::S32(Big)),
    (14, Encoding::F32(Little)),
    (15, Encoding::F32(Big)),
    (20, Encoding::MuLaw),
    (21, Encoding::ALaw),
    (32, Encoding::S24(Little)),
    (33, Encoding::S24(Big)),
];

// The masks.
const ACCESS: usize = 0;
const FORMAT: usize = 1;
const SUBFORMAT: usize = 2;

// The kinds of access. Frames are mapped or written, and either way interleaved or in planes.
const MAPPED: u64 = 0b00011;
const WRITTEN: u64 = 0b11000;
const INTERLEAVED: u64 = 0b01001;

// The intervals. Times are in microseconds, and sizes in frames.
const SAMPLE_BITS: usize = 0;
const FRAME_BITS: usize = 1;
const CHANNELS: usize = 2;
const RATE: usize = 3;
const PERIOD_TIME: usize = 4;
const PERIOD_SIZE: usize = 5;
const PERIOD_BYTES: usize = 6;
const PERIODS: usize = 7;
const BUFFER_TIME: usize = 8;
const BUFFER_SIZE: usize = 9;
const BUFFER_BYTES: usize = 10;
const INTERVALS: usize = 11;
/// Where the intervals' bits begin in a set of parameters.
const FIRST_INTERVAL_BIT: usize = 8;

/// In each, the product of the first two intervals is the third times the number.
const RELATIONS: [(usize, usize, usize, u32); 6] = [
    (SAMPLE_BITS, CHANNELS, FRAME_BITS, 1),
    (PERIOD_SIZE, PERIODS, BUFFER_SIZE, 1),
    (PERIOD_SIZE, FRAME_BITS, PERIOD_BYTES, 8),
    (BUFFER_SIZE, FRAME_BITS, BUFFER_BYTES, 8),
    (PERIOD_TIME, RATE, PERIOD_SIZE, 1_000_000),
    (BUFFER_TIME, RATE, BUFFER_SIZE, 1_000_000),
];

fn limit(interval: usize) -> Interval {
    match interval {
        CHANNELS => Interval::whole(1..=8),
        RATE => Interval::whole(Format::RATES),
        PERIOD_SIZE => Interval::whole(32..=1 << 16),
        BUFFER_SIZE => Interval::whole(64..=1 << 17),
        PERIODS => Interval::real(2..=1024),
        PERIOD_TIME | BUFFER_TIME => Interval::real(1..=u32::MAX),
        _ => Interval::whole(1..=u32::MAX),
    }
}

/// `struct snd_pcm_hw_params`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Parameters {
    flags: u32,
    masks: [[u32; 8]; 8],
    intervals: [RawInterval; 21],
    requested: u32,
    changed: u32,
    abilities: u32,
    significant_bits: u32,
    exact_rate: [u32; 2],
    fifo_size: u64,
    reserved: [u8; 64],
}

/// What has been agreed on.
#[derive(Clone)]
pub struct Setup {
    pub format: Format,
    pub is_interleaved: bool,
    pub is_mapped: bool,
    pub period: i64,
    pub buffer: i64,
}

impl Parameters {
    fn mask(&self, index: usize) -> u64 {
        u64::from(self.masks[index][0]) | u64::from(self.masks[index][1]) << 32
    }

    fn interval(&self, index: usize) -> Interval {
        self.intervals[index].into()
    }

    fn narrow_mask(&mut self, index: usize, allowed: u64) -> Result<()> {
        let left = self.mask(index) & allowed;
        let words = [left as u32, (left >> 32) as u32, 0, 0, 0, 0, 0, 0];
        self.changed |= u32::from(self.masks[index] != words) << index;
        self.masks[index] = words;
        ensure(left != 0, Errno::EINVAL)
    }

    fn narrow(&mut self, index: usize, allowed: Interval) -> Result<()> {
        let left = self.interval(index).intersect(allowed);
        ensure(!left.is_empty(), Errno::EINVAL)?;
        self.changed |= u32::from(self.interval(index) != left) << (FIRST_INTERVAL_BIT + index);
        self.intervals[index] = left.into();
        Ok(())
    }

    fn encodings(&self) -> impl Iterator<Item = (u64, Encoding)> + use<> {
        let offered = self.mask(FORMAT);
        let all = ENCODINGS.into_iter().map(|(bit, encoding)| (1 << bit, encoding));
        all.filter(move |(bit, _)| offered & bit != 0)
    }

    /// Drops every choice that cannot be played. It is an error if none is left.
    pub fn refine(&mut self) -> Result<()> {
        const MAPS_INTERLEAVED_PLANAR_AND_PAUSES: u32 = 0x3 | 0x100 | 0x200 | 0x8_0000;
        self.narrow_mask(ACCESS, MAPPED | WRITTEN)?;
        self.narrow_mask(SUBFORMAT, 1)?;
        (0..INTERVALS).try_for_each(|index| self.narrow(index, limit(index)))?;
        loop {
            let before = (self.masks, self.intervals);
            self.relate_formats()?;
            for (a, b, c, number) in RELATIONS {
                let number = Interval::whole(number..=number);
                self.narrow(c, self.interval(a).scaled(self.interval(b), number))?;
                self.narrow(a, self.interval(c).scaled(number, self.interval(b)))?;
                self.narrow(b, self.interval(c).scaled(number, self.interval(a)))?;
            }
            if before == (self.masks, self.intervals) {
                break;
            }
        }
        let only = |it: Interval| (it.min() == it.max()).then(|| it.min());
        self.significant_bits = only(self.interval(SAMPLE_BITS)).unwrap_or(0);
        self.exact_rate = only(self.interval(RATE)).map_or([0; 2], |rate| [rate, 1]);
        (self.requested, self.abilities) = (0, MAPS_INTERLEAVED_PLANAR_AND_PAUSES);
        Ok(())
    }

    fn relate_formats(&mut self) -> Result<()> {
        let allowed = self.interval(SAMPLE_BITS).min()..=self.interval(SAMPLE_BITS).max();
        let widths = self.encodings().map(|(bit, encoding)| (bit, 8 * encoding.bytes() as u32));
        let (mut mask, mut least, mut most) = (0, u32::MAX, 0);
        for (bit, width) in widths.filter(|(_, width)| allowed.contains(width)) {
            (mask, least, most) = (mask | bit, least.min(width), most.max(width));
        }
        self.narrow_mask(FORMAT, mask)?;
        self.narrow(SAMPLE_BITS, Interval::whole(least..=most))
    }

    /// Settles what is still open, as Linux does: the first or the least, but the largest buffer.
    pub fn choose(&mut self) -> Result<Setup> {
        self.refine()?;
        for index in [ACCESS, FORMAT] {
            self.narrow_mask(index, 1 << self.mask(index).trailing_zeros())?;
            self.refine()?;
        }
        let mut settle = |index, pick: fn(Interval) -> u32| {
            let value = pick(self.interval(index));
            self.narrow(index, Interval::whole(value..=value))?;
            self.refine().map(|()| value)
        };
        let (channels, rate) = (settle(CHANNELS, Interval::min)?, settle(RATE, Interval::min)?);
        let period = settle(PERIOD_SIZE, Interval::min)?.into();
        let buffer = settle(BUFFER_SIZE, Interval::max)?.into();
        let (_, encoding) = self.encodings().next().ok_or(Errno::EINVAL)?;
        let format = Format { encoding, channels: Placement::usual(channels as usize), rate };
        let [is_interleaved, is_mapped] =
            [INTERLEAVED, MAPPED].map(|it| self.mask(ACCESS) & it != 0);
        Ok(Setup { format, is_interleaved, is_mapped, period, buffer })
    }
}
