//! Colours. With one true-colour visual, a pixel is its colour and every colormap is the same.

use x11rb_protocol::protocol::xproto::{
    AllocColorReply, AllocNamedColorReply, LookupColorReply, QueryColorsReply, Rgb,
};

use super::default;
use crate::error::{Error, Result, require};
use crate::server::Server;

/// CSS took its colour names from X. These it changed or left out.
const UNLIKE_CSS: [(&str, u32); 5] = [
    ("gray", 0xbebebe),
    ("green", 0x00ff00),
    ("maroon", 0xb03060),
    ("navyblue", 0x000080),
    ("purple", 0xa020f0),
];

fn named(name: &[u8]) -> Result<u32> {
    let name =
        String::from_utf8_lossy(name).to_lowercase().replace(' ', "").replace("grey", "gray");
    if let Some(&(_, pixel)) = UNLIKE_CSS.iter().find(|(known, _)| *known == name) {
        return Ok(pixel);
    }
    if let Some(Ok(percent @ ..=100)) = name.strip_prefix("gray").map(str::parse::<u32>) {
        return Ok((percent * 255 + 49) / 100 * 0x01_0101);
    }
    require(name.bytes().all(|byte| byte.is_ascii_alphabetic()), Error::Name)?;
    let css = color::parse_color(&name).or(Err(Error::Name))?;
    let color::Rgba8 { r, g, b, .. } = css.to_alpha_color::<color::Srgb>().to_rgba8();
    Ok(u32::from_be_bytes([0, r, g, b]))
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
