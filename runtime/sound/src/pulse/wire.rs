//! Packets, and the tagged values that commands are made of. All numbers are big-endian.

use core::time::Duration;

use super::Malformed;

/// As in PulseAudio.
const LONGEST_PACKET: usize = 16 << 20;

/// In place of a channel, a tag, an index or a size: none, or whatever the server likes.
pub const NONE: u32 = u32::MAX;

pub enum Header {
    Command,
    Samples { channel: u32, seek: Seek },
}

/// Where samples go, in bytes.
#[derive(Clone, Copy)]
pub enum Seek {
    Relative(i64),
    Absolute(i64),
    FromRead(i64),
    FromEnd(i64),
}

impl Header {
    /// Takes the first packet off `input`, if all of it is there.
    pub fn split_packet<'a>(input: &mut &'a [u8]) -> Result<Option<(Self, &'a [u8])>, Malformed> {
        let Some((header, rest)) = input.split_first_chunk::<20>() else { return Ok(None) };
        let mut header = Reader(header);
        let (length, channel) = (header.word()? as usize, header.word()?);
        let (offset, flags) = (i64::from_be_bytes(header.array()?), header.word()?);
        let seeks = [Seek::Relative, Seek::Absolute, Seek::FromRead, Seek::FromEnd];
        // Any other flag is about shared memory.
        let seek =
            seeks.get(flags as usize).filter(|_| length <= LONGEST_PACKET).ok_or(Malformed)?;
        let Some(body) = rest.get(..length) else { return Ok(None) };
        *input = &rest[length..];
        let samples = Self::Samples { channel, seek: seek(offset) };
        Ok(Some((if channel == NONE { Self::Command } else { samples }, body)))
    }
}

/// PulseAudio's error codes.
#[derive(Clone, Copy)]
pub enum Refusal {
    Invalid = 3,
    NoSuchEntity = 5,
    Version = 17,
    TooLarge = 18,
    NotSupported = 19,
    NoSuchExtension = 21,
}

pub enum Error {
    Refused(Refusal),
    Malformed,
}

impl From<Refusal> for Error {
    fn from(cause: Refusal) -> Self {
        Self::Refused(cause)
    }
}

impl From<Malformed> for Error {
    fn from(_: Malformed) -> Self {
        Self::Malformed
    }
}

#[derive(Clone, Copy)]
pub struct SampleSpec {
    pub encoding: u8,
    pub channels: u8,
    pub rate: u32,
}

/// Names and values. A value that is text ends in a zero byte.
pub type Properties<'a> = Vec<(&'a [u8], &'a [u8])>;

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..length).ok_or(Malformed)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        self.take(N)?.try_into().or(Err(Malformed))
    }

    fn byte(&mut self) -> Result<u8, Malformed> {
        self.array().map(u8::from_be_bytes)
    }

    fn word(&mut self) -> Result<u32, Malformed> {
        self.array().map(u32::from_be_bytes)
    }

    fn after(&mut self, tag: u8) -> Result<&mut Self, Malformed> {
        if self.byte()? == tag { Ok(self) } else { Err(Malformed) }
    }

    pub fn u8(&mut self) -> Result<u8, Malformed> {
        self.after(b'B')?.byte()
    }

    pub fn u32(&mut self) -> Result<u32, Malformed> {
        self.after(b'L')?.word()
    }

    pub fn flags<const N: usize>(&mut self) -> Result<[bool; N], Malformed> {
        let tags = self.array::<N>()?;
        let are_flags = tags.iter().all(|tag| b"01".contains(tag));
        are_flags.then(|| tags.map(|tag| tag == b'1')).ok_or(Malformed)
    }

    pub fn string(&mut self) -> Result<Option<&'a [u8]>, Malformed> {
        match (self.byte()?, self.0.iter().position(|byte| *byte == 0)) {
            (b'N', _) => Ok(None),
            (b't', Some(length)) => Ok(Some(&self.take(length + 1)?[..length])),
            _ => Err(Malformed),
        }
    }

    pub fn date(&mut self) -> Result<Duration, Malformed> {
        let (seconds, microseconds) = (self.after(b'T')?.word()?, self.word()?);
        Ok(Duration::from_secs(seconds.into()) + Duration::from_micros(microseconds.into()))
    }

    pub fn sample_spec(&mut self) -> Result<SampleSpec, Malformed> {
        let [encoding, channels] = self.after(b'a')?.array()?;
        Ok(SampleSpec { encoding, channels, rate: self.word()? })
    }

    pub fn channel_map(&mut self) -> Result<&'a [u8], Malformed> {
        let count = self.after(b'm')?.byte()?;
        self.take(count.into())
    }

    pub fn volumes(&mut self) -> Result<Vec<u32>, Malformed> {
        (0..self.after(b'v')?.byte()?).map(|_| self.word()).collect()
    }

    pub fn properties(&mut self) -> Result<Properties<'a>, Malformed> {
        let mut properties = Vec::new();
        self.after(b'P')?;
        while let Some(name) = self.string()? {
            // The length comes twice.
            let (_, length) = (self.u32()?, self.after(b'x')?.word()?);
            properties.push((name, self.take(length as usize)?));
        }
        Ok(properties)
    }

    /// The properties of a format, unless it is a compressed one.
    pub fn format(&mut self) -> Result<Option<Properties<'a>>, Malformed> {
        let (kind, properties) = (self.after(b'f')?.u8()?, self.properties()?);
        Ok((kind == PCM).then_some(properties))
    }
}

const PCM: u8 = 1;

/// What the server tells a client of a stream without being asked.
#[derive(Clone, Copy)]
pub enum Event {
    Request = 61,
    Overflow = 62,
    Underflow = 63,
    Started = 86,
}

#[must_use]
pub struct Message(Vec<u8>);

impl Message {
    fn new(command: u32, tag: u32) -> Self {
        Self(Vec::new()).u32(command).u32(tag)
    }

    pub fn error(tag: u32, cause: Refusal) -> Self {
        Self::new(0, tag).u32(cause as u32)
    }

    pub fn reply(tag: u32) -> Self {
        Self::new(2, tag)
    }

    pub fn event(event: Event, channel: u32) -> Self {
        Self::new(event as u32, NONE).u32(channel)
    }

    pub fn send(self, output: &mut Vec<u8>) {
        output.extend([self.0.len() as u32, NONE, 0, 0, 0].map(u32::to_be_bytes).as_flattened());
        output.extend(self.0);
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend(bytes);
        self
    }

    fn word(self, value: u32) -> Self {
        self.raw(&value.to_be_bytes())
    }

    pub fn u8(self, value: u8) -> Self {
        self.raw(&[b'B', value])
    }

    pub fn u32(self, value: u32) -> Self {
        self.raw(b"L").word(value)
    }

    pub fn u64(self, value: u64) -> Self {
        self.raw(b"R").raw(&value.to_be_bytes())
    }

    pub fn i64(self, value: i64) -> Self {
        self.raw(b"r").raw(&value.to_be_bytes())
    }

    pub fn microseconds(self, value: u64) -> Self {
        self.raw(b"U").raw(&value.to_be_bytes())
    }

    pub fn flag(self, value: bool) -> Self {
        self.raw(if value { b"1" } else { b"0" })
    }

    pub fn string(self, text: &str) -> Self {
        self.raw(b"t").raw(text.as_bytes()).raw(&[0])
    }

    pub fn no_string(self) -> Self {
        self.raw(b"N")
    }

    pub fn date(self, date: Duration) -> Self {
        self.raw(b"T").word(date.as_secs() as u32).word(date.subsec_micros())
    }

    pub fn sample_spec(self, SampleSpec { encoding, channels, rate }: SampleSpec) -> Self {
        self.raw(&[b'a', encoding, channels]).word(rate)
    }

    pub fn channel_map(self, positions: &[u8]) -> Self {
        self.raw(&[b'm', positions.len() as u8]).raw(positions)
    }

    pub fn volume(self, volume: u32) -> Self {
        self.raw(b"V").word(volume)
    }

    pub fn volumes(self, volumes: &[u32]) -> Self {
        volumes.iter().copied().fold(self.raw(&[b'v', volumes.len() as u8]), Self::word)
    }

    pub fn properties(self, properties: &[(&str, &str)]) -> Self {
        let add = |message: Self, (name, text): &(&str, &str)| {
            let length = text.len() as u32 + 1;
            message.string(name).u32(length).raw(b"x").word(length).raw(text.as_bytes()).raw(&[0])
        };
        properties.iter().fold(self.raw(b"P"), add).no_string()
    }

    pub fn format(self, properties: &[(&str, &str)]) -> Self {
        self.raw(b"f").u8(PCM).properties(properties)
    }
}
