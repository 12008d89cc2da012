//! The server's side of PulseAudio's native protocol, for playback to one sink.
//!
//! Version 21 is the first with all that players ask for. A later client speaks it too. Samples
//! come over the socket, since processes in the page share no memory.

mod commands;
mod info;
mod spec;
mod stream;
mod wire;

use core::time::Duration;
use std::collections::BTreeMap;

use self::stream::Stream;
use self::wire::{Error, Header, Message};
use crate::Mixer;

/// One connection. Each call takes a mixer that has been brought up to the present.
#[derive(Default)]
pub struct Client {
    /// The start of a packet.
    input: Vec<u8>,
    output: Vec<u8>,
    /// By channel, which is also the number of the voice and of the sink input.
    streams: BTreeMap<u32, Stream>,
}

/// The client has sent something that is not PulseAudio's protocol, and has to be disconnected.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed;

impl Client {
    /// Handles what the client has written. `date` is the time since 1970.
    pub fn receive(
        &mut self,
        mixer: &mut Mixer,
        date: Duration,
        bytes: &[u8],
    ) -> Result<(), Malformed> {
        let mut input = std::mem::take(&mut self.input);
        input.extend(bytes);
        let mut rest = &input[..];
        while let Some((header, body)) = Header::split_packet(&mut rest)? {
            self.update(mixer);
            match header {
                Header::Command => self.answer(mixer, date, body)?,
                // Samples may still be on their way to a stream that has been deleted.
                Header::Samples { channel, seek } => {
                    if let Some(stream) = self.streams.get_mut(&channel) {
                        stream.write(mixer, seek, body, &mut self.output);
                    }
                }
            }
        }
        input.drain(..input.len() - rest.len());
        self.input = input;
        Ok(())
    }

    fn answer(&mut self, mixer: &mut Mixer, date: Duration, body: &[u8]) -> Result<(), Malformed> {
        let mut arguments = wire::Reader(body);
        let (command, tag) = (arguments.u32()?, arguments.u32()?);
        match self.dispatch(mixer, date, (command, tag), &mut arguments) {
            Ok(reply) => reply.into_iter().for_each(|reply| reply.send(&mut self.output)),
            Err(Error::Refused(cause)) => Message::error(tag, cause).send(&mut self.output),
            Err(Error::Malformed) => return Err(Malformed),
        }
        Ok(())
    }

    /// Tells the client what has become of its streams. Returns when there will be more to tell.
    pub fn update(&mut self, mixer: &mut Mixer) -> Option<Duration> {
        let streams = self.streams.values_mut();
        streams.filter_map(|stream| stream.update(mixer, &mut self.output)).min()
    }

    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    /// Silences its streams.
    pub fn disconnect(&mut self, mixer: &mut Mixer) {
        let streams = std::mem::take(&mut self.streams);
        streams.into_values().for_each(|stream| mixer.remove(stream.voice));
    }
}
