//! The window manager, and where input goes.

use gex_display::{Button, Input, Notice};
use x11rb_protocol::protocol::xproto::*;
use x11rb_protocol::x11_utils::TryParse;

use crate::client::{Client, encode};

fn input_events(client: &mut Client) -> Vec<KeyPressEvent> {
    client.packets().iter().map(|packet| KeyPressEvent::try_parse(packet).unwrap().0).collect()
}

#[test]
fn a_new_window_is_shown_then_gets_the_pointer_and_the_focus() {
    let mut client = Client::new();
    let events = EventMask::STRUCTURE_NOTIFY
        | EventMask::EXPOSURE
        | EventMask::ENTER_WINDOW
        | EventMask::FOCUS_CHANGE;
    let window = client.window(client.root, [10, 10, 20, 10], events);
    assert_eq!(
        client.event_codes(),
        [MAP_NOTIFY_EVENT, EXPOSE_EVENT, ENTER_NOTIFY_EVENT, FOCUS_IN_EVENT]
    );
    let pointer = client.call(QueryPointerRequest { window });
    assert_eq!((pointer.win_x, pointer.win_y), (10, 5));
}

#[test]
fn focus_goes_to_top_level_windows_only_and_comes_back() {
    let mut client = Client::new();
    let game = client.window(client.root, [0, 0, 20, 20], EventMask::NO_EVENT);
    client.window(game, [0, 0, 20, 20], EventMask::NO_EVENT);
    assert_eq!(client.call(GetInputFocusRequest).focus, game);
    let dialog = client.window(client.root, [5, 5, 5, 5], EventMask::NO_EVENT);
    assert_eq!(client.call(GetInputFocusRequest).focus, dialog);
    client.send(DestroyWindowRequest { window: dialog });
    assert_eq!(client.call(GetInputFocusRequest).focus, game);
}

#[test]
fn keys_carry_the_time_and_the_modifiers() {
    let mut client = Client::new();
    let window = client.window(client.root, [0, 0, 20, 20], EventMask::KEY_PRESS);
    client.window(window, [0, 0, 20, 20], EventMask::NO_EVENT);
    client.server.set_time(1234);
    for name in ["shift", "a", "a"] {
        client.server.inject(Input::KeyDown(name.parse().unwrap()));
    }
    let [_, key] = input_events(&mut client)[..] else { panic!("a held key was pressed again") };
    assert_eq!((key.event, key.time, u16::from(key.state)), (window, 1234, 1));
    let mapping = client.call(GetKeyboardMappingRequest { first_keycode: key.detail, count: 1 });
    assert_eq!(mapping.keysyms, [u32::from('a'), u32::from('A')]);
}

#[test]
fn a_drag_stays_with_the_window_where_it_began() {
    let mut client = Client::new();
    let events = EventMask::BUTTON_PRESS | EventMask::BUTTON_RELEASE | EventMask::POINTER_MOTION;
    client.window(client.root, [10, 10, 20, 20], events);
    for input in [
        Input::MoveTo { x: 1, y: 2 },
        Input::Wheel { right: 0, down: -1 },
        Input::ButtonDown(Button::Right),
        Input::MoveBy { x: -5, y: 0 },
        Input::ButtonUp(Button::Right),
        Input::MoveBy { x: -1, y: 0 },
    ] {
        client.server.inject(input);
    }
    let summary = |event: &KeyPressEvent| (event.response_type, event.detail, event.event_x);
    assert_eq!(
        input_events(&mut client).iter().map(summary).collect::<Vec<_>>(),
        [
            (MOTION_NOTIFY_EVENT, 0, 1),
            (BUTTON_PRESS_EVENT, 4, 1),
            (BUTTON_RELEASE_EVENT, 4, 1),
            (BUTTON_PRESS_EVENT, 3, 1),
            (MOTION_NOTIFY_EVENT, 0, -4),
            (BUTTON_RELEASE_EVENT, 3, -4),
        ]
    );
}

#[test]
fn input_at_a_frame_comes_before_the_next_reply() {
    let mut client = Client::new();
    let drawable = client.window(client.root, [0, 0, 1, 1], EventMask::KEY_PRESS);
    let gc = client.gc(CreateGCAux::new());
    let (format, data) = (ImageFormat::Z_PIXMAP, vec![0; 4].into());
    let image = PutImageRequest {
        format,
        drawable,
        gc,
        width: 1,
        height: 1,
        depth: 24,
        data,
        ..Default::default()
    };
    client.server.receive(client.id, &[encode(image), encode(GetInputFocusRequest)].concat());
    assert_eq!(client.server.run(client.id, &client.segment), Some(Notice::Frame));
    client.server.inject(Input::KeyDown("Up".parse().unwrap()));
    assert_eq!(client.server.run(client.id, &client.segment), None);
    assert_eq!(client.event_codes(), [KEY_PRESS_EVENT, 1]);
}

#[test]
fn fullscreen_fills_the_screen_and_is_undone() {
    let mut client = Client::new();
    let window = client.window(client.root, [3, 4, 20, 10], EventMask::NO_EVENT);
    let [state, fullscreen] = ["_NET_WM_STATE", "_NET_WM_STATE_FULLSCREEN"].map(|n| client.atom(n));
    for (action, expected) in [(1, (0, 64, 48)), (0, (3, 20, 10))] {
        let message = ClientMessageEvent::new(32, window, state, [action, fullscreen, 0, 0, 0]);
        client.send(SendEventRequest {
            propagate: false,
            destination: client.root,
            event_mask: EventMask::SUBSTRUCTURE_REDIRECT,
            event: std::borrow::Cow::Owned(message.into()),
        });
        let geometry = client.call(GetGeometryRequest { drawable: window });
        assert_eq!((geometry.x, geometry.width, geometry.height), expected);
    }
}

#[test]
fn a_window_can_move_to_any_parent_but_its_own_descendant() {
    let mut client = Client::new();
    let outer = client.window(client.root, [5, 5, 20, 20], EventMask::NO_EVENT);
    let inner = client.window(client.root, [0, 0, 5, 5], EventMask::NO_EVENT);
    client.send(ReparentWindowRequest { window: inner, parent: outer, x: 1, y: 1 });
    assert_eq!(client.call(QueryTreeRequest { window: outer }).children, [inner]);
    assert_eq!(client.call(GetInputFocusRequest).focus, outer);
    client.send(ReparentWindowRequest { window: outer, parent: inner, x: 0, y: 0 });
    assert_eq!(client.error_codes(), [MATCH_ERROR]);
}

#[test]
fn predefined_atoms_have_the_protocols_numbers() {
    let mut client = Client::new();
    assert_eq!(client.atom("STRING"), u32::from(AtomEnum::STRING));
    assert_eq!(client.atom("WM_TRANSIENT_FOR"), u32::from(AtomEnum::WM_TRANSIENT_FOR));
}

#[test]
fn an_unimplemented_request_gets_an_error_and_is_named_once() {
    let mut client = Client::new();
    client.send(ListHostsRequest);
    client.send(ListHostsRequest);
    assert_eq!(client.error_codes(), [IMPLEMENTATION_ERROR; 2]);
    assert_eq!(client.notices, [Notice::Unimplemented("ListHosts".into())]);
}
