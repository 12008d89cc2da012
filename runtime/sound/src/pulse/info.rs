//! How the server, its sink and a stream describe themselves.

use super::spec::Spec;
use super::stream::{NORMAL_VOLUME, Stream};
use super::wire::{Message, NONE, Refusal};

pub const SINK: u32 = 0;
pub const SINK_NAME: &str = "gex";
const DESCRIPTION: &str = "gex mixer";
const DRIVER: &str = "gex";

/// A client names a sink by its index, by its name, or not at all.
pub fn find_sink(index: u32, name: Option<&[u8]>) -> Result<(), Refusal> {
    let names = [SINK_NAME, "@DEFAULT_SINK@", "0"].map(str::as_bytes);
    let is_ours = [SINK, NONE].contains(&index) && name.is_none_or(|name| names.contains(&name));
    is_ours.then_some(()).ok_or(Refusal::NoSuchEntity)
}

pub fn server(message: Message) -> Message {
    let Spec { samples, positions } = Spec::of_sink();
    let (release, user, host, cookie) = ("1.0.0", "player", "gex", 0);
    let message = message.string("PulseAudio (on gex)").string(release).string(user).string(host);
    let with_defaults = message.sample_spec(samples).string(SINK_NAME).no_string();
    with_defaults.u32(cookie).channel_map(&positions)
}

pub fn sink(message: Message) -> Message {
    const KNOWS_ITS_LATENCY: u32 = 2;
    const RUNNING: u32 = 0;
    let (module, monitor, card, ports, formats) = (NONE, NONE, NONE, 0, 1);
    let named = Spec::of_sink().add_to(message.u32(SINK).string(SINK_NAME).string(DESCRIPTION));
    named
        .u32(module)
        .volumes(&[NORMAL_VOLUME; 2])
        .flag(false)
        .u32(monitor)
        .no_string()
        .microseconds(0)
        .string(DRIVER)
        .u32(KNOWS_ITS_LATENCY)
        .properties(&[("device.description", DESCRIPTION), ("device.class", "sound")])
        .microseconds(0)
        .volume(NORMAL_VOLUME)
        .u32(RUNNING)
        .u32(NORMAL_VOLUME + 1)
        .u32(card)
        .u32(ports)
        .no_string()
        .u8(formats)
        .format(&[])
}

pub fn sink_input(message: Message, stream: &Stream) -> Message {
    let (module, client, has_volume, is_volume_writable) = (NONE, 0, true, true);
    let named = message.u32(stream.channel()).string("playback").u32(module).u32(client).u32(SINK);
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
