//! How a guest's bytes stand for sound.

use std::f32::consts::FRAC_1_SQRT_2;
use std::ops::RangeInclusive;

use crate::{RATE, Stereo};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Little,
    Big,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    U8,
    ALaw,
    MuLaw,
    S16(Order),
    S24(Order),
    /// In the low three bytes of four.
    S24In32(Order),
    S32(Order),
    F32(Order),
}

impl Encoding {
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::ALaw | Self::MuLaw => 1,
            Self::S16(_) => 2,
            Self::S24(_) => 3,
            Self::S24In32(_) | Self::S32(_) | Self::F32(_) => 4,
        }
    }

    fn decode(self, bytes: &[u8]) -> f32 {
        let append = |word: u32, byte: &u8| word << 8 | u32::from(*byte);
        let word = |order| match order {
            Order::Little => bytes.iter().rfold(0, append),
            Order::Big => bytes.iter().fold(0, append),
        };
        let at_top = match self {
            Self::U8 => u32::from(bytes[0] ^ 0x80) << 24,
            Self::ALaw => (a_law(bytes[0]) << 16).cast_unsigned(),
            Self::MuLaw => (mu_law(bytes[0]) << 16).cast_unsigned(),
            Self::S16(order) => word(order) << 16,
            Self::S24(order) | Self::S24In32(order) => word(order) << 8,
            Self::S32(order) => word(order),
            // One NaN or infinity would silence every other voice.
            Self::F32(order) => {
                let value = f32::from_bits(word(order));
                return if value.is_nan() { 0.0 } else { value.clamp(-16.0, 16.0) };
            }
        };
        at_top.cast_signed() as f32 / 2_147_483_648.0
    }
}

// G.711's two laws, to 16 bits. A byte is a sign, three bits of exponent and four of mantissa.

fn a_law(byte: u8) -> i32 {
    let bits = i32::from(byte ^ 0x55);
    let (exponent, mantissa) = (bits >> 4 & 7, (bits & 15) << 4 | 8);
    let size = if exponent == 0 { mantissa } else { (mantissa | 0x100) << (exponent - 1) };
    if bits & 0x80 != 0 { size } else { -size }
}

fn mu_law(byte: u8) -> i32 {
    const BIAS: i32 = 0x84;
    let bits = i32::from(!byte);
    let size = ((((bits & 15) << 3) + BIAS) << (bits >> 4 & 7)) - BIAS;
    if bits & 0x80 != 0 { -size } else { size }
}

/// Where a channel is heard, as far as two speakers can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Mono,
    Left,
    Right,
    Centre,
    /// At the side, at the rear or overhead.
    OuterLeft,
    OuterRight,
    Subwoofer,
}

impl Placement {
    /// The channels of a stream that does not name them, in ALSA's order.
    pub fn usual(channels: usize) -> Vec<Self> {
        use Placement::*;
        let surround =
            [Left, Right, OuterLeft, OuterRight, Centre, Subwoofer, OuterLeft, OuterRight];
        match channels {
            1 => vec![Mono],
            3 => vec![Left, Right, Subwoofer],
            _ => surround.into_iter().chain(std::iter::repeat(Centre)).take(channels).collect(),
        }
    }

    pub(crate) fn weights(self) -> Stereo {
        match self {
            Self::Mono => [1.0, 1.0],
            Self::Left => [1.0, 0.0],
            Self::Right => [0.0, 1.0],
            Self::Centre => [FRAC_1_SQRT_2; 2],
            Self::OuterLeft => [FRAC_1_SQRT_2, 0.0],
            Self::OuterRight => [0.0, FRAC_1_SQRT_2],
            Self::Subwoofer => [0.5, 0.5],
        }
    }
}

/// Interleaved frames. There is at least one channel, and the rate is among [`Self::RATES`].
#[derive(Clone, Debug)]
pub struct Format {
    pub encoding: Encoding,
    pub channels: Vec<Placement>,
    pub rate: u32,
}

/// The mixer's own format, which passes through it unchanged.
impl Default for Format {
    fn default() -> Self {
        Self { encoding: Encoding::S16(Order::Little), channels: Placement::usual(2), rate: RATE }
    }
}

impl Format {
    pub const RATES: RangeInclusive<u32> = 4_000..=384_000;

    pub fn frame_bytes(&self) -> usize {
        self.encoding.bytes() * self.channels.len()
    }

    pub(crate) fn decode(&self, frame: &[u8]) -> Stereo {
        let samples = frame.chunks(self.encoding.bytes()).map(|it| self.encoding.decode(it));
        samples.zip(&self.channels).fold([0.0; 2], |[left, right], (sample, placement)| {
            let [to_left, to_right] = placement.weights();
            [left + sample * to_left, right + sample * to_right]
        })
    }
}
