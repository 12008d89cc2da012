//! Display modes, through RANDR.

use x11rb_protocol::protocol::randr::*;
use x11rb_protocol::protocol::xproto::{
    ClientMessageEvent, EventMask, GetGeometryRequest, MATCH_ERROR, SendEventRequest, VALUE_ERROR,
    Window,
};

use crate::client::Client;

/// A client of a screen of 1024 by 600 pixels, and its window that fills it.
fn filled_screen() -> (Client, Window, GetScreenResourcesCurrentReply) {
    let mut client = Client::with_screen([1024, 600], 8 << 20);
    let window = client.window(client.root, [3, 4, 20, 10], EventMask::NO_EVENT);
    let [state, fullscreen] = ["_NET_WM_STATE", "_NET_WM_STATE_FULLSCREEN"].map(|n| client.atom(n));
    let message = ClientMessageEvent::new(32, window, state, [1, fullscreen, 0, 0, 0]);
    client.send(SendEventRequest {
        propagate: false,
        destination: client.root,
        event_mask: EventMask::SUBSTRUCTURE_REDIRECT,
        event: std::borrow::Cow::Owned(message.into()),
    });
    let resources = client.call(GetScreenResourcesCurrentRequest { window });
    (client, window, resources)
}

fn size(client: &mut Client, drawable: Window) -> (u16, u16) {
    let geometry = client.call(GetGeometryRequest { drawable });
    (geometry.width, geometry.height)
}

/// Asks for the mode with this index, or for none.
fn set_mode(
    resources: &GetScreenResourcesCurrentReply,
    index: Option<usize>,
) -> SetCrtcConfigRequest<'_> {
    SetCrtcConfigRequest {
        crtc: resources.crtcs[0],
        mode: index.map_or(0, |index| resources.modes[index].id),
        rotation: Rotation::ROTATE0,
        outputs: resources.outputs[..usize::from(index.is_some())].into(),
        ..Default::default()
    }
}

fn set_size(window: Window, width: u16, height: u16) -> SetScreenSizeRequest {
    SetScreenSizeRequest { window, width, height, mm_width: 1, mm_height: 1 }
}

#[test]
fn the_modes_are_the_screens_own_and_the_common_ones_that_fit() {
    let (mut client, window, resources) = filled_screen();
    assert_eq!(resources.names, b"1024x600800x600640x480320x240");
    for mode in &resources.modes {
        assert_eq!(mode.dot_clock, 60 * u32::from(mode.htotal) * u32::from(mode.vtotal));
    }
    let output = client.call(GetOutputPrimaryRequest { window }).output;
    let output = client.call(GetOutputInfoRequest { output, config_timestamp: 0 });
    assert_eq!(output.modes, Vec::from_iter(resources.modes.iter().map(|mode| mode.id)));
    let crtc = client.call(GetCrtcInfoRequest { crtc: output.crtc, config_timestamp: 0 });
    assert_eq!((crtc.mode, crtc.width, crtc.height), (output.modes[0], 1024, 600));
    assert!(client.call(GetCrtcGammaRequest { crtc: output.crtc }).red.is_empty());
}

#[test]
fn a_full_screen_window_follows_a_change_of_mode() {
    let (mut client, window, resources) = filled_screen();
    let root = client.root;
    // As SFML and GLFW do it, leaving the screen as it is.
    client.call(set_mode(&resources, Some(1)));
    assert_eq!([window, root].map(|it| size(&mut client, it)), [(800, 600), (1024, 600)]);

    // As SDL does it.
    client.call(set_mode(&resources, None));
    client.send(set_size(root, 640, 480));
    client.call(set_mode(&resources, Some(2)));
    assert_eq!([window, root].map(|it| size(&mut client, it)), [(640, 480); 2]);

    // As version 1.1 does it.
    let info = client.call(GetScreenInfoRequest { window });
    assert_eq!((info.size_id, info.sizes[0].width, &*info.rates[0].rates), (2, 1024, &[60][..]));
    let rotation = Rotation::ROTATE0;
    client.call(SetScreenConfigRequest { window, size_id: 0, rotation, ..Default::default() });
    assert_eq!([window, root].map(|it| size(&mut client, it)), [(1024, 600); 2]);
}

#[test]
fn the_monitor_stays_inside_the_screen() {
    let (mut client, window, resources) = filled_screen();
    client.send(set_size(window, 800, 600));
    client.send(set_size(window, 1025, 600));
    client.send(SetCrtcConfigRequest { x: 225, ..set_mode(&resources, Some(1)) });
    assert_eq!(client.error_codes(), [MATCH_ERROR, VALUE_ERROR, VALUE_ERROR]);
    assert_eq!(size(&mut client, window), (1024, 600));
}
