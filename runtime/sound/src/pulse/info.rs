//! How the server, its sink and a stream describe themselves.

use super::spec::Spec;
use super::stream::{NORMAL_VOLUME, Stream};
use super::wire::{Message, NONE, Refusal};

/// The index of the sink, and also of the source.
pub const DEVICE: u32 = 0;
const DRIVER: &str = "gex";

pub struct Device {
    pub name: &'static str,
    alias: &'static str,
    description: &'static str,
    class: &'static str,
}

pub const SINK: Device =
    Device { name: "gex", alias: "@DEFAULT_SINK@", description: "gex mixer", class: "sound" };

/// Nothing can be recorded from it. Every real sink has one, so clients count on a default source.
pub const MONITOR: Device = Device {
    name: "gex.monitor",
    alias: "@DEFAULT_SOURCE@",
    description: "Monitor of gex mixer",
    class: "monitor",
};

impl Device {
    /// A client names a device by its index, by its name, or not at all.
    pub fn find(&self, index: u32, name: Option<&[u8]>) -> Result<&Self, Refusal> {
        let names = [self.name, self.alias, "0"].map(str::as_bytes);
        let is_ours = [DEVICE, NONE].contains(&index) && name.is_none_or(|it| names.contains(&it));
        is_ours.then_some(self).ok_or(Refusal::NoSuchEntity)
    }

    pub fn describe(&self, message: Message) -> Message {
        const KNOWS_ITS_LATENCY: u32 = 2;
        const RUNNING: u32 = 0;
        let is_sink = self.name == SINK.name;
        let (module, card, ports, formats) = (NONE, NONE, 0, 1);
        let named = message.u32(DEVICE).string(self.name).string(self.description);
        let described = (Spec::of_sink().add_to(named))
            .u32(module)
            .volumes(&[NORMAL_VOLUME; 2])
            .flag(false)
            .u32(DEVICE)
            .string(if is_sink { MONITOR.name } else { SINK.name })
            .microseconds(0)
            .string(DRIVER)
            .u32(KNOWS_ITS_LATENCY)
            .properties(&[("device.description", self.description), ("device.class", self.class)])
            .microseconds(0)
            .volume(NORMAL_VOLUME)
            .u32(RUNNING)
            .u32(NORMAL_VOLUME + 1)
            .u32(card)
            .u32(ports)
            .no_string();
        if is_sink { described.u8(formats).format(&[]) } else { described }
    }
}

pub fn server(message: Message) -> Message {
    let Spec { samples, positions } = Spec::of_sink();
    let (release, user, host, cookie) = ("1.0.0", "player", "gex", 0);
    let message = message.string("PulseAudio (on gex)").string(release).string(user).string(host);
    let with_defaults = message.sample_spec(samples).string(SINK.name).string(MONITOR.name);
    with_defaults.u32(cookie).channel_map(&positions)
}

pub fn sink_input(message: Message, stream: &Stream) -> Message {
    let (module, client, has_volume, is_volume_writable) = (NONE, 0, true, true);
    let named =
        message.u32(stream.channel()).string("playback").u32(module).u32(client).u32(DEVICE);
    let described = (stream.spec.add_to(named))
        .volumes(&stream.volumes)
        .microseconds(0)
        .microseconds(0)
        .no_string()
        .string(DRIVER)
        .flag(stream.is_muted)
        .properties(&[])
        .flag(stream.is_corked)
        .flag(has_volume)
        .flag(is_volume_writable);
    stream.spec.add_properties_to(described)
}
