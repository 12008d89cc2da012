//! Colours. With one true-colour visual, a pixel is its colour and every colormap is the same.

use x11rb_protocol::protocol::xproto::{
    AllocColorReply, AllocNamedColorReply, LookupColorReply, QueryColorsReply, Rgb,
};

use super::default;
use crate::error::{Error, Result, require};
use crate::server::Server;

/// The commonest of X's colour names. `gray0` to `gray100` are computed.
const NAMED: [(&str, u32); 22] = [
    ("black", 0x000000),
    ("blue", 0x0000ff),
    ("brown", 0xa52a2a),
    ("cyan", 0x00ffff),
    ("darkblue", 0x00008b),
    ("darkgray", 0xa9a9a9),
    ("darkgreen", 0x006400),
    ("darkred", 0x8b0000),
    ("gold", 0xffd700),
    ("gray", 0xbebebe),
    ("green", 0x00ff00),
    ("lightblue", 0xadd8e6),
    ("lightgray", 0xd3d3d3),
    ("magenta", 0xff00ff),
    ("navy", 0x000080),
    ("orange", 0xffa500),
    ("pink", 0xffc0cb),
    ("purple", 0xa020f0),
    ("red", 0xff0000),
    ("violet", 0xee82ee),
    ("white", 0xffffff),
    ("yellow", 0xffff00),
];

fn named(name: &[u8]) -> Result<u32> {
    let name =
        String::from_utf8_lossy(name).to_lowercase().replace(' ', "").replace("grey", "gray");
    let percent = name.strip_prefix("gray").and_then(|digits| digits.parse::<u32>().ok());
    let gray = percent.filter(|&percent| percent <= 100).map(|p| (p * 255 + 49) / 100 * 0x01_0101);
    gray.or_else(|| Some(NAMED.iter().find(|(known, _)| *known == name)?.1)).ok_or(Error::Name)
}

fn channels(pixel: u32) -> Rgb {
    let [_, red, green, blue] = pixel.to_be_bytes().map(|channel| u16::from(channel) * 0x101);
    Rgb { red, green, blue }
}

/// A reply about a named colour, whose exact value this screen can always show.
macro_rules! exact {
    ($reply:ident, $pixel:expr, $rest:expr) => {{
        let Rgb { red, green, blue } = channels($pixel);
        $reply {
            exact_red: red,
            exact_green: green,
            exact_blue: blue,
            visual_red: red,
            visual_green: green,
            visual_blue: blue,
            ..$rest
        }
    }};
}

impl Server {
    pub(super) fn alloc_color(&mut self, wanted: [u16; 3]) -> Result {
        let pixel = wanted.iter().fold(0, |pixel, channel| pixel << 8 | u32::from(channel >> 8));
        let Rgb { red, green, blue } = channels(pixel);
        self.reply(AllocColorReply { red, green, blue, pixel, ..default() })
    }

    pub(super) fn alloc_named_color(&mut self, name: &[u8]) -> Result {
        let pixel = named(name)?;
        self.reply(exact!(AllocNamedColorReply, pixel, AllocNamedColorReply { pixel, ..default() }))
    }

    pub(super) fn lookup_color(&mut self, name: &[u8]) -> Result {
        self.reply(exact!(LookupColorReply, named(name)?, default()))
    }

    pub(super) fn query_colors(&mut self, pixels: &[u32]) -> Result {
        require(pixels.len() <= u16::MAX.into(), Error::Length)?;
        self.reply(QueryColorsReply {
            colors: pixels.iter().copied().map(channels).collect(),
            ..default()
        })
    }
}
