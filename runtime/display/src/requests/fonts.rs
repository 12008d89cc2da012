//! Text, for programs that draw it with the server's fonts.

use x11rb_protocol::protocol::xproto::{
    Charinfo, FillStyle, Fontable, GX, ImageText8Request, ListFontsReply, ListFontsWithInfoReply,
    PolyText8Request, QueryFontReply, Str,
};

use super::default;
use crate::error::{Error, Result, require};
use crate::geometry::{Point, Rect};
use crate::paint::text::{ASCENT, DESCENT, WIDTH};
use crate::server::{Resource, Server};

/// In a text's items, this in place of a length is followed by a font's id.
const FONT_CHANGE: u8 = 255;

/// Xlib reads a font's character set from the end of its name.
const NAME: &str = "-misc-fixed-medium-r-normal--8-80-75-75-c-80-iso8859-1";

const CELL: Charinfo = Charinfo {
    left_side_bearing: 0,
    right_side_bearing: WIDTH,
    character_width: WIDTH,
    ascent: ASCENT,
    descent: DESCENT,
    attributes: 0,
};

/// The fields that the two replies about a font have in common.
macro_rules! metrics {
    ($reply:ident) => {
        $reply {
            min_bounds: CELL,
            max_bounds: CELL,
            max_char_or_byte2: 255,
            all_chars_exist: true,
            font_ascent: ASCENT,
            font_descent: DESCENT,
            ..default()
        }
    };
}

impl Server {
    pub(super) fn query_font(&mut self, id: Fontable) -> Result {
        require(
            matches!(self.resource(id), Some(Resource::Font | Resource::Gc(_))),
            Error::Font(id),
        )?;
        self.reply(metrics!(QueryFontReply))
    }

    pub(super) fn list_fonts(&mut self) -> Result {
        self.reply(ListFontsReply { names: vec![Str { name: NAME.into() }], ..default() })
    }

    pub(super) fn list_fonts_with_info(&mut self) -> Result {
        self.reply(ListFontsWithInfoReply {
            name: NAME.into(),
            ..metrics!(ListFontsWithInfoReply)
        })?;
        // A reply with no name ends the list.
        self.reply(ListFontsWithInfoReply::default())
    }

    pub(super) fn poly_text(&mut self, request: &PolyText8Request) -> Result {
        self.draw(request.drawable, request.gc, |painter| {
            let mut at = Point::new(request.x, request.y);
            let mut items = &request.items[..];
            while let Some((&[length, gap], rest)) = items.split_first_chunk() {
                let size = if length == FONT_CHANGE { 3 } else { length.into() };
                let Some((text, rest)) = rest.split_at_checked(size) else { break };
                if length != FONT_CHANGE {
                    at.x = (at.x as i16).wrapping_add((gap as i8).into()).into();
                    at = painter.text(at, text);
                }
                items = rest;
            }
        })
    }

    pub(super) fn image_text(&mut self, request: &ImageText8Request) -> Result {
        self.draw(request.drawable, request.gc, |painter| {
            let at = Point::new(request.x, request.y);
            let width = request.string.len() as u16 * WIDTH as u16;
            let ink = painter.gc.foreground;
            (painter.gc.function, painter.gc.fill_style) = (GX::COPY, FillStyle::SOLID);
            painter.gc.foreground = painter.gc.background;
            painter.fill_rectangle(Rect::new(
                at.x,
                at.y - i32::from(ASCENT),
                width,
                (ASCENT + DESCENT) as u16,
            ));
            painter.gc.foreground = ink;
            painter.text(at, &request.string);
        })
    }
}
