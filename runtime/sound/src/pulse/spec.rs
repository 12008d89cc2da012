//! A stream's format, in PulseAudio's numbers and names.

use super::wire::{Message, Properties, SampleSpec};
use crate::Order::{Big, Little};
use crate::{Encoding, Format, Placement, RATE};

const MOST_CHANNELS: u8 = 32;

/// By their numbers.
const ENCODINGS: [(&str, Encoding); 13] = [
    ("u8", Encoding::U8),
    ("aLaw", Encoding::ALaw),
    ("uLaw", Encoding::MuLaw),
    ("s16le", Encoding::S16(Little)),
    ("s16be", Encoding::S16(Big)),
    ("float32le", Encoding::F32(Little)),
    ("float32be", Encoding::F32(Big)),
    ("s32le", Encoding::S32(Little)),
    ("s32be", Encoding::S32(Big)),
    ("s24le", Encoding::S24(Little)),
    ("s24be", Encoding::S24(Big)),
    ("s24-32le", Encoding::S24In32(Little)),
    ("s24-32be", Encoding::S24In32(Big)),
];

/// By their numbers. The later ones are auxiliary or overhead, and are heard in the centre.
const POSITIONS: [(&str, Placement); 12] = [
    ("mono", Placement::Mono),
    ("front-left", Placement::Left),
    ("front-right", Placement::Right),
    ("front-center", Placement::Centre),
    ("rear-center", Placement::Centre),
    ("rear-left", Placement::OuterLeft),
    ("rear-right", Placement::OuterRight),
    ("lfe", Placement::Subwoofer),
    ("front-left-of-center", Placement::Left),
    ("front-right-of-center", Placement::Right),
    ("side-left", Placement::OuterLeft),
    ("side-right", Placement::OuterRight),
];
const FIRST_AUXILIARY: u8 = POSITIONS.len() as u8;

pub struct Spec {
    pub samples: SampleSpec,
    pub positions: Vec<u8>,
}

impl Spec {
    pub fn of_sink() -> Self {
        Self { samples: SampleSpec { encoding: 3, channels: 2, rate: RATE }, positions: vec![1, 2] }
    }

    /// Reads a format's properties, whose values are JSON. What is left open is as in the sink.
    pub fn from_properties(properties: &Properties) -> Option<Self> {
        let text = |name: &str| {
            let (_, value) = properties.iter().find(|(known, _)| *known == name.as_bytes())?;
            Some(str::from_utf8(value).ok()?.trim_matches(['"', '\0']))
        };
        let mut samples = Self::of_sink().samples;
        if let Some(name) = text("format.sample_format") {
            samples.encoding = number_of(&ENCODINGS, name)?;
        }
        samples.rate = text("format.rate").map_or(Ok(samples.rate), str::parse).ok()?;
        let named = text("format.channel_map").map(|names| {
            let positions = names.split(',').map(|name| number_of(&POSITIONS, name));
            positions.map(|it| it.unwrap_or(FIRST_AUXILIARY)).collect::<Vec<_>>()
        });
        let count = named.as_ref().map_or(2, Vec::len).try_into().ok()?;
        samples.channels = text("format.channels").map_or(Ok(count), str::parse).ok()?;
        let positions = named.unwrap_or_else(|| {
            let number = |wanted| POSITIONS.iter().position(|(_, it)| *it == wanted);
            let usual = Placement::usual(samples.channels.into()).into_iter();
            usual.filter_map(number).map(|number| number as u8).collect()
        });
        Some(Self { samples, positions }).filter(|spec| spec.format().is_some())
    }

    /// Gives nothing for what cannot be played.
    pub fn format(&self) -> Option<Format> {
        let SampleSpec { encoding, channels, rate } = self.samples;
        let is_valid = (1..=MOST_CHANNELS).contains(&channels)
            && self.positions.len() == channels.into()
            && Format::RATES.contains(&rate);
        let (_, encoding) = *ENCODINGS.get(usize::from(encoding)).filter(|_| is_valid)?;
        let place = |it: &u8| POSITIONS.get(usize::from(*it)).map_or(Placement::Centre, |it| it.1);
        Some(Format { encoding, channels: self.positions.iter().map(place).collect(), rate })
    }

    pub fn add_to(&self, message: Message) -> Message {
        message.sample_spec(self.samples).channel_map(&self.positions)
    }

    pub fn add_properties_to(&self, message: Message) -> Message {
        let SampleSpec { encoding, channels, rate } = self.samples;
        message.format(&[
            ("format.sample_format", &format!("\"{}\"", ENCODINGS[usize::from(encoding)].0)),
            ("format.rate", &rate.to_string()),
            ("format.channels", &channels.to_string()),
        ])
    }
}

fn number_of<T>(table: &[(&str, T)], name: &str) -> Option<u8> {
    table.iter().position(|(known, _)| known.eq_ignore_ascii_case(name)).map(|index| index as u8)
}
