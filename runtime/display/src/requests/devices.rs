//! Asking about the keyboard and pointer, and grabbing them.

use x11rb_protocol::protocol::xproto::*;

use super::default;
use crate::error::{Error, Result, require};
use crate::geometry::Point;
use crate::input::{Grab, Seat};
use crate::keyboard::{self, KEYCODES, MODIFIER_KEYS};
use crate::server::{Resource, Server};
use crate::setup::ROOT;
use crate::window::WindowId;

type Device = fn(&mut Seat) -> &mut Option<Grab>;

/// The focus that follows the pointer.
const POINTER_ROOT: WindowId = 1;

impl Server {
    pub(super) fn grab_pointer(&mut self, request: &GrabPointerRequest) -> Result {
        let grab = Grab {
            confine_to: Some(request.confine_to).filter(|&window| window != 0),
            ..self.new_grab(request.grab_window, request.event_mask, request.owner_events)
        };
        let status = self.grab(|seat| &mut seat.pointer_grab, grab)?;
        self.move_pointer(self.seat.pointer);
        self.reply(GrabPointerReply { status, ..default() })
    }

    pub(super) fn grab_keyboard(&mut self, request: &GrabKeyboardRequest) -> Result {
        let mask = EventMask::KEY_PRESS | EventMask::KEY_RELEASE;
        let grab = self.new_grab(request.grab_window, mask, request.owner_events);
        let status = self.grab(|seat| &mut seat.keyboard_grab, grab)?;
        self.reply(GrabKeyboardReply { status, ..default() })
    }

    fn new_grab(&self, window: WindowId, mask: EventMask, owner_events: bool) -> Grab {
        Grab {
            client: self.requester,
            window,
            mask,
            owner_events,
            confine_to: None,
            is_implicit: false,
        }
    }

    fn grab(&mut self, device: Device, grab: Grab) -> Result<GrabStatus> {
        for window in grab.confine_to.into_iter().chain([grab.window]) {
            self.windows.get(window)?;
            if !self.windows.is_viewable(window) {
                return Ok(GrabStatus::NOT_VIEWABLE);
            }
        }
        let current = device(&mut self.seat);
        if current.is_some_and(|current| current.client != grab.client) {
            return Ok(GrabStatus::ALREADY_GRABBED);
        }
        *current = Some(grab);
        Ok(GrabStatus::SUCCESS)
    }

    pub(super) fn ungrab(&mut self, device: Device) -> Result {
        device(&mut self.seat).take_if(|grab| grab.client == self.requester);
        Ok(())
    }

    pub(super) fn query_pointer(&mut self, window: WindowId) -> Result {
        self.windows.get(window)?;
        let (root, local) = self.pointer_relative_to(window);
        self.reply(QueryPointerReply {
            same_screen: true,
            root: ROOT,
            child: self.windows.child_toward(window, self.seat.pointer_window).unwrap_or(0),
            root_x: root.x,
            root_y: root.y,
            win_x: local.x,
            win_y: local.y,
            mask: self.seat.state(),
            ..default()
        })
    }

    pub(super) fn warp_pointer(&mut self, request: &WarpPointerRequest) -> Result {
        let origin = match request.dst_window {
            0 => self.seat.pointer,
            window => self.windows.get(window).map(|_| self.windows.on_screen(window).origin)?,
        };
        let source = request.src_window;
        if source == 0 || self.windows.lineage(self.seat.pointer_window).any(|id| id == source) {
            self.move_pointer(origin + Point::new(request.dst_x, request.dst_y));
        }
        Ok(())
    }

    /// No cursor is drawn, but one with an empty mask is how a game hides the pointer.
    pub(super) fn create_cursor(&mut self, request: &CreateCursorRequest) -> Result {
        let is_blank = self.surface(request.mask).is_ok_and(|mask| {
            let area = mask.bounds();
            area.rows().all(|y| mask.span(y, area.columns()).iter().all(|pixel| *pixel == 0))
        });
        self.add_resource(request.cid, Resource::Cursor { is_blank })
    }

    pub(super) fn set_input_focus(&mut self, focus: WindowId) -> Result {
        let focus = match focus {
            0 => None,
            POINTER_ROOT => Some(ROOT),
            window => {
                self.windows.get(window)?;
                require(self.windows.is_viewable(window), Error::Match)?;
                Some(window)
            }
        };
        self.set_focus(focus);
        Ok(())
    }

    pub(super) fn get_input_focus(&mut self) -> Result {
        let focus =
            self.seat.focus.map_or(0, |focus| if focus == ROOT { POINTER_ROOT } else { focus });
        self.reply(GetInputFocusReply { revert_to: InputFocus::POINTER_ROOT, focus, ..default() })
    }

    pub(super) fn query_keymap(&mut self) -> Result {
        self.reply(QueryKeymapReply { keys: self.seat.keyboard.down, ..default() })
    }

    pub(super) fn get_keyboard_mapping(&mut self, request: &GetKeyboardMappingRequest) -> Result {
        let (first, count) = (request.first_keycode, usize::from(request.count));
        let codes = first..=*KEYCODES.end();
        require(KEYCODES.contains(&first) && count <= codes.len(), Error::Value(first.into()))?;
        let keysyms = codes.take(count).flat_map(keyboard::keysyms).collect();
        self.reply(GetKeyboardMappingReply { keysyms_per_keycode: 2, sequence: 0, keysyms })
    }

    pub(super) fn get_modifier_mapping(&mut self) -> Result {
        self.reply(GetModifierMappingReply { keycodes: MODIFIER_KEYS.concat(), ..default() })
    }

    pub(super) fn get_keyboard_control(&mut self) -> Result {
        self.reply(GetKeyboardControlReply { global_auto_repeat: AutoRepeatMode::OFF, ..default() })
    }
}
