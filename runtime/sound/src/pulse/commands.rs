//! The table of commands. What is not here is refused as not supported.

use core::time::Duration;

use super::info::{self, DEVICE, MONITOR, SINK};
use super::spec::Spec;
use super::stream::{Buffer, Stream};
use super::wire::{Error, Message, NONE, Reader, Refusal};
use super::{Client, Malformed};
use crate::{Format, Mixer, Voice};

const VERSION: u32 = 21;

const CREATE_STREAM: u32 = 3;
const DELETE_STREAM: u32 = 4;
const AUTHENTICATE: u32 = 8;
const SET_CLIENT_NAME: u32 = 9;
const LOOK_UP_SINK: u32 = 10;
const DRAIN: u32 = 12;
const GET_LATENCY: u32 = 14;
const GET_SERVER: u32 = 20;
const GET_SINK: u32 = 21;
const LIST_SINKS: u32 = 22;
const GET_SOURCE: u32 = 23;
const LIST_SOURCES: u32 = 24;
const LIST_MODULES: u32 = 26;
const LIST_CLIENTS: u32 = 28;
const GET_SINK_INPUT: u32 = 29;
const LIST_SINK_INPUTS: u32 = 30;
const LIST_SOURCE_OUTPUTS: u32 = 32;
const LIST_SAMPLES: u32 = 34;
const SUBSCRIBE: u32 = 35;
const SET_VOLUME: u32 = 37;
const CORK: u32 = 41;
const FLUSH: u32 = 42;
const TRIGGER: u32 = 43;
const PREBUFFER: u32 = 60;
const SET_MUTE: u32 = 69;
const SET_BUFFER: u32 = 72;
const SET_RATE: u32 = 74;
const UPDATE_STREAM_PROPERTIES: u32 = 81;
const UPDATE_CLIENT_PROPERTIES: u32 = 82;
const REMOVE_STREAM_PROPERTIES: u32 = 84;
const REMOVE_CLIENT_PROPERTIES: u32 = 85;
const EXTENSION: u32 = 87;
const LIST_CARDS: u32 = 89;

impl Client {
    /// Carries out a command, and returns its reply unless that comes later.
    pub(super) fn dispatch(
        &mut self,
        mixer: &mut Mixer,
        date: Duration,
        (command, tag): (u32, u32),
        arguments: &mut Reader,
    ) -> Result<Option<Message>, Error> {
        let reply = Message::reply(tag);
        Ok(Some(match command {
            // The high bits offer shared memory. Any cookie will do.
            AUTHENTICATE if arguments.u32()? & 0xffff < VERSION => Err(Refusal::Version)?,
            AUTHENTICATE => reply.u32(VERSION),
            SET_CLIENT_NAME => reply.u32(0),

            GET_SERVER => info::server(reply),
            LIST_SINKS => SINK.describe(reply),
            LIST_SOURCES => MONITOR.describe(reply),
            GET_SINK => SINK.find(arguments.u32()?, arguments.string()?)?.describe(reply),
            GET_SOURCE => MONITOR.find(arguments.u32()?, arguments.string()?)?.describe(reply),
            LOOK_UP_SINK => SINK.find(NONE, arguments.string()?).map(|_| reply.u32(DEVICE))?,
            LIST_SINK_INPUTS => self.streams.values().fold(reply, info::sink_input),
            GET_SINK_INPUT => info::sink_input(reply, self.stream(arguments)?),
            LIST_SOURCE_OUTPUTS | LIST_MODULES | LIST_CLIENTS | LIST_SAMPLES | LIST_CARDS => reply,
            EXTENSION => Err(Refusal::NoSuchExtension)?,
            // No device ever comes or goes, and there is no volume control to show names in.
            SUBSCRIBE
            | UPDATE_CLIENT_PROPERTIES
            | UPDATE_STREAM_PROPERTIES
            | REMOVE_CLIENT_PROPERTIES
            | REMOVE_STREAM_PROPERTIES => reply,

            CREATE_STREAM => self.create_stream(mixer, arguments, reply)?,
            DELETE_STREAM => {
                let stream = self.streams.remove(&arguments.u32()?).ok_or(Refusal::NoSuchEntity)?;
                mixer.remove(stream.voice);
                if let Some(tag) = stream.drain {
                    Message::error(tag, Refusal::NoSuchEntity).send(&mut self.output);
                }
                reply
            }
            DRAIN => {
                let stream = self.stream(arguments)?;
                stream.is_filling = false;
                // A second drain ends the wait of the first.
                return Ok(stream.drain.replace(tag).map(Message::reply));
            }
            GET_LATENCY => {
                self.stream(arguments)?.add_timing_to(reply, mixer, [arguments.date()?, date])
            }
            SET_BUFFER => {
                let stream = self.stream(arguments)?;
                let wishes =
                    [arguments.u32()?, arguments.u32()?, arguments.u32()?, arguments.u32()?];
                stream.buffer = Buffer::new(wishes, mixer[stream.voice].format());
                stream.sizes(mixer).into_iter().fold(reply, Message::u32).microseconds(0)
            }
            CORK | FLUSH | TRIGGER | PREBUFFER | SET_VOLUME | SET_MUTE | SET_RATE => {
                adjust(self.stream(arguments)?, mixer, command, arguments).map(|()| reply)?
            }
            _ => Err(Refusal::NotSupported)?,
        }))
    }

    /// The stream that the next argument names.
    fn stream(&mut self, arguments: &mut Reader) -> Result<&mut Stream, Error> {
        Ok(self.streams.get_mut(&arguments.u32()?).ok_or(Refusal::NoSuchEntity)?)
    }

    fn create_stream(
        &mut self,
        mixer: &mut Mixer,
        arguments: &mut Reader,
        reply: Message,
    ) -> Result<Message, Error> {
        let (samples, positions) = (arguments.sample_spec()?, arguments.channel_map()?.to_vec());
        SINK.find(arguments.u32()?, arguments.string()?)?;
        let (capacity, [is_corked]) = (arguments.u32()?, arguments.flags()?);
        let wishes = [capacity, arguments.u32()?, arguments.u32()?, arguments.u32()?];
        let (_synchronised_group, volumes) = (arguments.u32()?, arguments.volumes()?);
        let [_, _, sinks_encoding, sinks_rate, sinks_channels, _, _, is_muted, _] =
            arguments.flags()?;
        arguments.properties()?;
        let [has_volume, _, _, _, _, _, _is_passthrough] = arguments.flags()?;
        let offers = (0..arguments.u8()?).map(|_| arguments.format());
        let offers = offers.collect::<Result<Vec<_>, Malformed>>()?;

        let mut spec = Spec { samples, positions };
        if !offers.is_empty() {
            let playable = offers.iter().flatten().find_map(Spec::from_properties);
            spec = playable.ok_or(Refusal::NotSupported)?;
        }
        let sink = Spec::of_sink();
        if sinks_encoding {
            spec.samples.encoding = sink.samples.encoding;
        }
        if sinks_rate {
            spec.samples.rate = sink.samples.rate;
        }
        if sinks_channels {
            (spec.samples.channels, spec.positions) = (sink.samples.channels, sink.positions);
        }
        let format = spec.format().ok_or(Refusal::Invalid)?;
        let buffer = Buffer::new(wishes, &format);
        let voice = mixer.add(Voice::new(format)).ok_or(Refusal::TooLarge)?;
        let mut stream = Stream::new(voice, spec, buffer);
        (stream.is_corked, stream.is_muted) = (is_corked, is_muted);
        if has_volume {
            set_volumes(&mut stream, &volumes);
        }

        let (channel, sizes @ [_, target, ..]) = (stream.channel(), stream.sizes(mixer));
        let reply = [channel, channel, target].into_iter().chain(sizes).fold(reply, Message::u32);
        let is_suspended = false;
        let reply = stream.spec.add_to(reply).u32(DEVICE).string(SINK.name).flag(is_suspended);
        let reply = stream.spec.add_properties_to(reply.microseconds(0));
        self.streams.insert(channel, stream);
        Ok(reply)
    }
}

/// Carries out a command that changes a stream and has an empty reply.
fn adjust(
    stream: &mut Stream,
    mixer: &mut Mixer,
    command: u32,
    arguments: &mut Reader,
) -> Result<(), Error> {
    match command {
        CORK => {
            let [is_corked] = arguments.flags()?;
            stream.is_filling |= is_corked != stream.is_corked && stream.drain.is_none();
            stream.is_corked = is_corked;
        }
        FLUSH => stream.flush(mixer),
        TRIGGER | PREBUFFER => stream.is_filling = command == PREBUFFER,
        SET_VOLUME => set_volumes(stream, &arguments.volumes()?),
        SET_MUTE => [stream.is_muted] = arguments.flags()?,
        _ => {
            let rate = Some(arguments.u32()?).filter(|rate| Format::RATES.contains(rate));
            stream.spec.samples.rate = rate.ok_or(Refusal::Invalid)?;
            mixer[stream.voice].set_rate(stream.spec.samples.rate);
        }
    }
    Ok(())
}

/// A single volume stands for every channel.
fn set_volumes(stream: &mut Stream, volumes: &[u32]) {
    stream.volumes.iter_mut().zip(volumes.iter().cycle()).for_each(|(old, new)| *old = *new);
}
