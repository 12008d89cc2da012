//! The keyboard and pointer: their state, and which window gets their events.

use std::str::FromStr;

use x11rb_protocol::protocol::xproto::{
    self, EnterNotifyEvent, EventMask, FocusInEvent, KeyButMask, KeyPressEvent, KeymapNotifyEvent,
    NotifyDetail, NotifyMode,
};

use crate::client::ClientId;
use crate::geometry::Point;
use crate::keyboard::{Key, Keyboard, UnknownName};
use crate::server::Server;
use crate::setup::ROOT;
use crate::window::WindowId;

/// Something the player does. Pressing what is down, or releasing what is up, does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    KeyDown(Key),
    KeyUp(Key),
    ButtonDown(Button),
    ButtonUp(Button),
    /// Puts the pointer on a pixel of the top-level window that has the keyboard.
    MoveTo {
        x: i16,
        y: i16,
    },
    MoveBy {
        x: i16,
        y: i16,
    },
    /// Turns the wheel by whole notches.
    Wheel {
        right: i8,
        down: i8,
    },
    /// Drags the corner of the window that has the keyboard.
    Resize {
        width: u16,
        height: u16,
    },
    /// Asks the window that has the keyboard to close.
    Close,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    Left = 1,
    Middle = 2,
    Right = 3,
}

impl Button {
    pub fn name(self) -> &'static str {
        ["left", "middle", "right"][self as usize - 1]
    }
}

impl FromStr for Button {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        match name.to_ascii_lowercase().as_str() {
            "left" => Ok(Self::Left),
            "middle" => Ok(Self::Middle),
            "right" => Ok(Self::Right),
            _ => Err(UnknownName::new(name, "a button", ["left", "middle", "right"].into_iter())),
        }
    }
}

/// One client's claim on all of a device's events.
#[derive(Clone, Copy)]
pub struct Grab {
    pub client: ClientId,
    pub window: WindowId,
    pub mask: EventMask,
    /// Events that the client would get anyway reach it as usual.
    pub owner_events: bool,
    pub confine_to: Option<WindowId>,
    /// It began with a button's press, and ends when all are up.
    pub is_implicit: bool,
}

/// The windows named here are always viewable.
pub struct Seat {
    pub keyboard: Keyboard,
    /// The root stands for "wherever the pointer is".
    pub focus: Option<WindowId>,
    pub keyboard_grab: Option<Grab>,
    pub pointer: Point,
    pub pointer_window: WindowId,
    pub pointer_grab: Option<Grab>,
    /// Bit `n - 1` is button `n`.
    buttons: u8,
}

impl Seat {
    pub fn new() -> Self {
        Self {
            keyboard: Keyboard::default(),
            focus: Some(ROOT),
            keyboard_grab: None,
            pointer: Point::default(),
            pointer_window: ROOT,
            pointer_grab: None,
            buttons: 0,
        }
    }

    pub fn release_grabs_of(&mut self, client: ClientId) {
        for grab in [&mut self.keyboard_grab, &mut self.pointer_grab] {
            grab.take_if(|grab| grab.client == client);
        }
    }

    /// The modifiers and the first five buttons, as events carry them.
    pub fn state(&self) -> KeyButMask {
        (self.keyboard.modifiers() | u16::from(self.buttons & 0x1f) << 8).into()
    }
}

impl Server {
    pub fn inject(&mut self, input: Input) {
        let active = self.seat.focus.and_then(|focus| self.windows.child_toward(ROOT, focus));
        let active = active.unwrap_or(ROOT);
        match input {
            Input::KeyDown(key) => self.set_key(key, true),
            Input::KeyUp(key) => self.set_key(key, false),
            Input::ButtonDown(button) => self.set_button(button as u8, true),
            Input::ButtonUp(button) => self.set_button(button as u8, false),
            Input::MoveTo { x, y } => {
                self.move_pointer(self.windows.on_screen(active).origin + Point::new(x, y));
            }
            Input::MoveBy { x, y } => self.move_pointer(self.seat.pointer + Point::new(x, y)),
            Input::Wheel { right, down } => {
                // To X, a notch is a click of button 4 (up), 5 (down), 6 (left) or 7 (right).
                for (notches, backward) in [(down, 4), (right, 6)] {
                    for _ in 0..notches.unsigned_abs() {
                        self.set_button(backward + u8::from(notches > 0), true);
                        self.set_button(backward + u8::from(notches > 0), false);
                    }
                }
            }
            Input::Resize { width, height } => self.resize_for_player(active, width, height),
            Input::Close => self.ask_to_close(active),
        }
    }

    fn set_key(&mut self, Key(code): Key, down: bool) {
        if self.seat.keyboard.is_down(code) == down {
            return;
        }
        let (kind, mask) = match down {
            true => (xproto::KEY_PRESS_EVENT, EventMask::KEY_PRESS),
            false => (xproto::KEY_RELEASE_EVENT, EventMask::KEY_RELEASE),
        };
        let grab = self.seat.keyboard_grab;
        if let Some(focus) = self.seat.focus.or(grab.map(|grab| grab.window)) {
            let pointed = self.seat.pointer_window;
            let is_inside = self.windows.lineage(pointed).any(|window| window == focus);
            self.deliver(kind, code, mask, if is_inside { pointed } else { focus }, grab);
        }
        self.seat.keyboard.toggle(code);
    }

    fn set_button(&mut self, button: u8, down: bool) {
        let bit = 1 << (button - 1);
        if (self.seat.buttons & bit != 0) == down {
            return;
        }
        let (kind, mask) = match down {
            true => (xproto::BUTTON_PRESS_EVENT, EventMask::BUTTON_PRESS),
            false => (xproto::BUTTON_RELEASE_EVENT, EventMask::BUTTON_RELEASE),
        };
        let reached =
            self.deliver(kind, button, mask, self.seat.pointer_window, self.seat.pointer_grab);
        self.seat.buttons ^= bit;
        if let (true, None, Some((window, client))) = (down, self.seat.pointer_grab, reached) {
            let mask = self.windows[window].listeners[&client];
            let owner_events = mask.contains(EventMask::OWNER_GRAB_BUTTON);
            self.seat.pointer_grab = Some(Grab {
                client,
                window,
                mask,
                owner_events,
                confine_to: None,
                is_implicit: true,
            });
        }
        self.seat.pointer_grab.take_if(|grab| grab.is_implicit && self.seat.buttons == 0);
    }

    pub(crate) fn move_pointer(&mut self, mut to: Point) {
        let grab = self.seat.pointer_grab;
        for fence in grab.and_then(|grab| grab.confine_to).into_iter().chain([ROOT]) {
            to = self.windows.on_screen(fence).nearest(to);
        }
        if to == self.seat.pointer {
            return;
        }
        self.seat.pointer = to;
        self.track_pointer();
        // The masks for motion with one button down have the bits that the buttons have in the state.
        let mut mask = EventMask::POINTER_MOTION | (u32::from(self.seat.state()) & 0x1f00);
        if self.seat.buttons != 0 {
            mask |= EventMask::BUTTON_MOTION;
        }
        self.deliver(xproto::MOTION_NOTIFY_EVENT, 0, mask, self.seat.pointer_window, grab);
    }

    /// Sends a key, button or motion event to the first window from `source` upward that is
    /// listened to, or where `grab` says. Returns that window and a client that got the event.
    fn deliver(
        &mut self,
        kind: u8,
        detail: u8,
        mask: EventMask,
        source: WindowId,
        grab: Option<Grab>,
    ) -> Option<(WindowId, ClientId)> {
        let usual = self.propagate(source, mask);
        let (window, clients) = match (grab, usual) {
            (None, usual) => usual?,
            (Some(grab), Some((window, clients)))
                if grab.owner_events && clients.contains(&grab.client) =>
            {
                (window, vec![grab.client])
            }
            (Some(grab), _) if grab.mask.intersects(mask) => (grab.window, vec![grab.client]),
            (Some(_), _) => return None,
        };
        let (root, local) = self.pointer_relative_to(window);
        let event = KeyPressEvent {
            response_type: kind,
            detail,
            sequence: 0,
            time: self.time,
            root: ROOT,
            event: window,
            child: self.windows.child_toward(window, source).unwrap_or(0),
            root_x: root.x,
            root_y: root.y,
            event_x: local.x,
            event_y: local.y,
            state: self.seat.state(),
            same_screen: true,
        };
        clients.iter().for_each(|&client| self.send_event(client, &event));
        Some((window, clients[0]))
    }

    /// The first window from `source` upward on which `mask` is selected, and by whom.
    pub(crate) fn propagate(
        &self,
        source: WindowId,
        mask: EventMask,
    ) -> Option<(WindowId, Vec<ClientId>)> {
        for id in self.windows.lineage(source) {
            let clients = self.windows[id].listening(mask);
            if !clients.is_empty() {
                return Some((id, clients));
            }
            if self.windows[id].do_not_propagate.intersects(mask) {
                break;
            }
        }
        None
    }

    /// The pointer's position on the screen and in a window.
    pub(crate) fn pointer_relative_to(&self, window: WindowId) -> (xproto::Point, xproto::Point) {
        let narrow = |point: Point| xproto::Point { x: point.x as i16, y: point.y as i16 };
        let pointer = self.seat.pointer;
        (narrow(pointer), narrow(pointer - self.windows.on_screen(window).origin))
    }

    /// Finds the window under the pointer anew, after either has moved.
    pub(crate) fn track_pointer(&mut self) {
        for grab in [&mut self.seat.keyboard_grab, &mut self.seat.pointer_grab] {
            let is_lost = |window| !self.windows.is_viewable(window);
            grab.take_if(|grab| is_lost(grab.window) || grab.confine_to.is_some_and(is_lost));
        }
        let to = self.windows.window_at(self.seat.pointer);
        let from = std::mem::replace(&mut self.seat.pointer_window, to);
        for Crossing { window, detail, is_entry } in self.crossings(from, to) {
            let (response_type, mask, end) = match is_entry {
                true => (xproto::ENTER_NOTIFY_EVENT, EventMask::ENTER_WINDOW, to),
                false => (xproto::LEAVE_NOTIFY_EVENT, EventMask::LEAVE_WINDOW, from),
            };
            let (root, local) = self.pointer_relative_to(window);
            let has_focus = self.windows.lineage(window).any(|id| self.seat.focus == Some(id));
            let event = EnterNotifyEvent {
                response_type,
                detail,
                sequence: 0,
                time: self.time,
                root: ROOT,
                event: window,
                child: self.windows.child_toward(window, end).unwrap_or(0),
                root_x: root.x,
                root_y: root.y,
                event_x: local.x,
                event_y: local.y,
                state: self.seat.state(),
                mode: NotifyMode::NORMAL,
                same_screen_focus: 2 | u8::from(has_focus),
            };
            self.notify(window, mask, &event);
            if is_entry {
                self.notify_keymap(window);
            }
        }
    }

    pub(crate) fn set_focus(&mut self, focus: Option<WindowId>) {
        let from = std::mem::replace(&mut self.seat.focus, focus).unwrap_or(ROOT);
        for Crossing { window, detail, is_entry } in self.crossings(from, focus.unwrap_or(ROOT)) {
            let response_type =
                if is_entry { xproto::FOCUS_IN_EVENT } else { xproto::FOCUS_OUT_EVENT };
            let event = FocusInEvent { response_type, detail, event: window, ..Default::default() };
            self.notify(window, EventMask::FOCUS_CHANGE, &event);
            if is_entry {
                self.notify_keymap(window);
            }
        }
    }

    fn notify_keymap(&mut self, window: WindowId) {
        let [_, keys @ ..] = self.seat.keyboard.down;
        let event = KeymapNotifyEvent { response_type: xproto::KEYMAP_NOTIFY_EVENT, keys };
        self.notify(window, EventMask::KEYMAP_STATE, &event);
    }

    /// The windows that the pointer or focus leaves and enters between two, in order.
    fn crossings(&self, from: WindowId, to: WindowId) -> Vec<Crossing> {
        let [mut left, mut entered] =
            [from, to].map(|id| self.windows.lineage(id).collect::<Vec<_>>());
        while !left.is_empty() && left.last() == entered.last() {
            left.pop();
            entered.pop();
        }
        let (at_end, on_the_way) = match (left.is_empty(), entered.is_empty()) {
            (true, true) => return Vec::new(),
            (false, false) => (NotifyDetail::NONLINEAR, NotifyDetail::NONLINEAR_VIRTUAL),
            _ => (NotifyDetail::ANCESTOR, NotifyDetail::VIRTUAL),
        };
        let half = |end, path: Vec<WindowId>, is_entry| {
            let detail = if path.is_empty() { NotifyDetail::INFERIOR } else { at_end };
            let rest = path.into_iter().skip(1).map(|window| (window, on_the_way));
            let steps = [(end, detail)].into_iter().chain(rest);
            steps.map(|(window, detail)| Crossing { window, detail, is_entry }).collect::<Vec<_>>()
        };
        let mut crossings = half(from, left, false);
        crossings.extend(half(to, entered, true).into_iter().rev());
        crossings
    }
}

struct Crossing {
    window: WindowId,
    detail: NotifyDetail,
    is_entry: bool,
}
