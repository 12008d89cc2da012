//! What the server says about itself: its one screen, its one visual, and its extensions.

use x11rb_protocol::protocol::xproto::{
    Depth, Format, ImageOrder, Screen, Setup, VisualClass, Visualtype,
};
use x11rb_protocol::protocol::{bigreq, randr, shm};
use x11rb_protocol::x11_utils::{ExtInfoProvider, ExtensionInformation, Serialize};

use crate::client::ClientId;
use crate::geometry::Rect;
use crate::keyboard::KEYCODES;

// The server's own ids. 0 and 1 mean "none" and "pointer root" where a window is expected.
pub const ROOT: u32 = 0x20;
pub const MANAGER_WINDOW: u32 = 0x21;
pub const COLORMAP: u32 = 0x22;
pub const VISUAL: u32 = 0x23;
pub const OUTPUT: u32 = 0x24;
pub const CRTC: u32 = 0x25;
pub const FIRST_MODE: u32 = 0x26;

pub const DEPTH: u8 = 24;
pub const PIXMAP_DEPTHS: [u8; 3] = [1, DEPTH, 32];

pub const SHM: ExtensionInformation =
    ExtensionInformation { major_opcode: 129, first_event: 64, first_error: 128 };

pub const RANDR: ExtensionInformation =
    ExtensionInformation { major_opcode: 130, first_event: 65, first_error: 129 };

pub const EXTENSIONS: [(&str, ExtensionInformation); 3] = [
    (
        bigreq::X11_EXTENSION_NAME,
        ExtensionInformation { major_opcode: 128, first_event: 0, first_error: 0 },
    ),
    (shm::X11_EXTENSION_NAME, SHM),
    (randr::X11_EXTENSION_NAME, RANDR),
];

/// [`EXTENSIONS`], for x11rb's request parser.
pub struct Extensions;

impl ExtInfoProvider for Extensions {
    fn get_from_major_opcode(&self, opcode: u8) -> Option<(&str, ExtensionInformation)> {
        EXTENSIONS.into_iter().find(|(_, extension)| extension.major_opcode == opcode)
    }

    fn get_from_event_code(&self, code: u8) -> Option<(&str, ExtensionInformation)> {
        (code == SHM.first_event).then_some((shm::X11_EXTENSION_NAME, SHM))
    }

    fn get_from_error_code(&self, code: u8) -> Option<(&str, ExtensionInformation)> {
        (code == SHM.first_error).then_some((shm::X11_EXTENSION_NAME, SHM))
    }
}

/// At 96 dots to the inch.
pub fn millimetres(pixels: u16) -> u16 {
    (u32::from(pixels) * 254 / 960).max(1) as u16
}

/// The answer to a client's first message.
pub fn greeting(client: ClientId, screen: Rect) -> Vec<u8> {
    let visual = Visualtype {
        visual_id: VISUAL,
        class: VisualClass::TRUE_COLOR,
        bits_per_rgb_value: 8,
        colormap_entries: 256,
        red_mask: 0xff_0000,
        green_mask: 0xff00,
        blue_mask: 0xff,
    };
    let visuals = |depth| if depth == DEPTH { vec![visual] } else { Vec::new() };
    let root = Screen {
        root: ROOT,
        default_colormap: COLORMAP,
        white_pixel: 0xff_ffff,
        width_in_pixels: screen.width,
        height_in_pixels: screen.height,
        width_in_millimeters: millimetres(screen.width),
        height_in_millimeters: millimetres(screen.height),
        min_installed_maps: 1,
        max_installed_maps: 1,
        root_visual: VISUAL,
        root_depth: DEPTH,
        allowed_depths: PIXMAP_DEPTHS.map(|depth| Depth { depth, visuals: visuals(depth) }).into(),
        ..Screen::default()
    };
    let format =
        |depth| Format { depth, bits_per_pixel: if depth == 1 { 1 } else { 32 }, scanline_pad: 32 };
    let mut setup = Setup {
        status: 1,
        protocol_major_version: 11,
        release_number: 1,
        resource_id_base: client.first_id(),
        resource_id_mask: ClientId::ID_MASK,
        maximum_request_length: u16::MAX,
        image_byte_order: ImageOrder::LSB_FIRST,
        bitmap_format_bit_order: ImageOrder::LSB_FIRST,
        bitmap_format_scanline_unit: 32,
        bitmap_format_scanline_pad: 32,
        min_keycode: *KEYCODES.start(),
        max_keycode: *KEYCODES.end(),
        vendor: b"gex".into(),
        pixmap_formats: PIXMAP_DEPTHS.map(format).into(),
        roots: vec![root],
        ..Setup::default()
    };
    setup.length = (setup.serialize().len() as u16 - 8) / 4;
    setup.serialize()
}
