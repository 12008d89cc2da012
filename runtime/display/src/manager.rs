//! The window manager. It draws no frames, grants every move and resize, and gives each new
//! top-level window the keyboard and the pointer, because games wait for both before they draw.

use x11rb_protocol::protocol::xproto::{Atom, AtomEnum, ClientMessageEvent, PropMode};

use crate::atoms::{
    _NET_ACTIVE_WINDOW, _NET_FRAME_EXTENTS, _NET_SUPPORTED, _NET_SUPPORTING_WM_CHECK, _NET_WM_NAME,
    _NET_WM_STATE, _NET_WM_STATE_FULLSCREEN, UTF8_STRING, WM_DELETE_WINDOW, WM_PROTOCOLS, WM_STATE,
};
use crate::error::Result;
use crate::geometry::{Point, Rect};
use crate::server::Server;
use crate::setup::{MANAGER_WINDOW, ROOT};
use crate::window::WindowId;

// The ICCCM's values of `WM_STATE`.
const WITHDRAWN: u32 = 0;
const NORMAL: u32 = 1;

impl Server {
    /// Sets the properties by which clients recognise a window manager.
    pub(crate) fn announce_manager(&mut self) {
        let supported =
            [_NET_ACTIVE_WINDOW, _NET_FRAME_EXTENTS, _NET_WM_STATE, _NET_WM_STATE_FULLSCREEN];
        self.publish(ROOT, _NET_SUPPORTED, AtomEnum::ATOM, &supported);
        for window in [ROOT, MANAGER_WINDOW] {
            self.publish(window, _NET_SUPPORTING_WM_CHECK, AtomEnum::WINDOW, &[MANAGER_WINDOW]);
        }
        let name = (UTF8_STRING, 8, &b"gex"[..]);
        // As in `publish`.
        let _ = self.store_property(MANAGER_WINDOW, _NET_WM_NAME, PropMode::REPLACE, name);
    }

    fn publish(&mut self, window: WindowId, name: Atom, kind: impl Into<Atom>, items: &[u32]) {
        let data: Vec<_> = items.iter().flat_map(|item| item.to_le_bytes()).collect();
        // With the budget spent, clients do without the hint.
        let _ = self.store_property(window, name, PropMode::REPLACE, (kind.into(), 32, &data));
    }

    fn lists_atom(&self, window: WindowId, name: Atom, atom: Atom) -> bool {
        let property = self.windows[window].properties.get(&name);
        property.is_some_and(|property| property.data.as_chunks().0.contains(&atom.to_le_bytes()))
    }

    fn is_managed(&self, id: WindowId) -> bool {
        let window = &self.windows[id];
        window.parent == Some(ROOT) && !window.override_redirect && !window.is_input_only()
    }

    pub(crate) fn before_map(&mut self, window: WindowId) -> Result {
        if self.is_managed(window) {
            self.publish(window, WM_STATE, WM_STATE, &[NORMAL, 0]);
            self.publish(window, _NET_FRAME_EXTENTS, AtomEnum::CARDINAL, &[0; 4]);
            let fullscreen = self.lists_atom(window, _NET_WM_STATE, _NET_WM_STATE_FULLSCREEN);
            self.set_fullscreen(window, fullscreen)?;
        }
        Ok(())
    }

    pub(crate) fn after_map(&mut self, window: WindowId) {
        if self.is_managed(window) {
            self.activate(window);
        }
    }

    pub(crate) fn after_unmap(&mut self, window: WindowId) {
        if self.is_managed(window) {
            self.publish(window, WM_STATE, WM_STATE, &[WITHDRAWN, 0]);
        }
        if self.seat.focus.is_none_or(|focus| self.windows.is_viewable(focus)) {
            return;
        }
        let mut stack = self.windows[ROOT].children.iter().rev().copied();
        match stack.find(|&next| self.windows[next].mapped && self.is_managed(next)) {
            Some(next) => self.activate(next),
            None => {
                self.set_focus(Some(ROOT));
                self.publish(ROOT, _NET_ACTIVE_WINDOW, AtomEnum::WINDOW, &[0]);
            }
        }
    }

    fn activate(&mut self, window: WindowId) {
        let stack = &mut self.windows[ROOT].children;
        stack.retain(|&other| other != window);
        stack.push(window);
        if self.windows.child_toward(ROOT, self.windows.window_at(self.seat.pointer))
            != Some(window)
        {
            let visible = self.windows.on_screen(window).intersect(self.visible_area());
            self.seat.pointer = visible.origin + Point::new(visible.width / 2, visible.height / 2);
        }
        self.track_pointer();
        self.set_focus(Some(window));
        self.publish(ROOT, _NET_ACTIVE_WINDOW, AtomEnum::WINDOW, &[window]);
    }

    fn visible_area(&self) -> Rect {
        self.monitor.shown.unwrap_or(self.windows[ROOT].area)
    }

    /// Follows a change of mode. A monitor that is switched off on the way to one changes nothing.
    pub(crate) fn refit_fullscreen_windows(&mut self) -> Result {
        let Some(shown) = self.monitor.shown else { return Ok(()) };
        for id in self.windows[ROOT].children.clone() {
            if self.windows[id].windowed_area.is_some() && self.windows[id].area != shown {
                self.place_window(id, shown)?;
            }
        }
        Ok(())
    }

    fn set_fullscreen(&mut self, id: WindowId, fullscreen: bool) -> Result {
        let window = &self.windows[id];
        let (area, windowed_area) = match (fullscreen, window.windowed_area) {
            (true, None) => (self.visible_area(), Some(window.area)),
            (false, Some(area)) => (area, None),
            _ => return Ok(()),
        };
        self.place_window(id, area)?;
        self.windows[id].windowed_area = windowed_area;
        let state: &[_] = if fullscreen { &[_NET_WM_STATE_FULLSCREEN] } else { &[] };
        self.publish(id, _NET_WM_STATE, AtomEnum::ATOM, state);
        Ok(())
    }

    /// Acts on a message that a client sent to the root window.
    pub(crate) fn manager_message(&mut self, message: &ClientMessageEvent) -> Result {
        let window = message.window;
        if !self.windows.is_viewable(window) || !self.is_managed(window) {
            return Ok(());
        }
        let [action, first, second, ..] = message.data.as_data32();
        match message.type_ {
            _NET_ACTIVE_WINDOW => self.activate(window),
            _NET_WM_STATE if [first, second].contains(&_NET_WM_STATE_FULLSCREEN) => {
                // The actions are remove, add and toggle.
                let toggled = self.windows[window].windowed_area.is_none();
                self.set_fullscreen(window, action == 1 || (action == 2 && toggled))?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives a window the nearest size that its client allows and the screen holds.
    pub(crate) fn resize_for_player(&mut self, id: WindowId, width: u16, height: u16) {
        let (window, screen) = (&self.windows[id], self.windows[ROOT].area);
        if !self.is_managed(id) || window.windowed_area.is_some() {
            return;
        }
        let [least, most] = window.size_limits();
        let width = width.min(most[0]).min(screen.width).max(least[0]);
        let height = height.min(most[1]).min(screen.height).max(least[1]);
        // The pointer cannot reach what is off the screen.
        let corners = Rect::new(
            0,
            0,
            screen.width.saturating_sub(width) + 1,
            screen.height.saturating_sub(height) + 1,
        );
        let area = Rect::new(0, 0, width, height).at(corners.nearest(window.area.origin));
        // With the budget spent, it keeps its size.
        if area.at(window.area.origin) != window.area && self.place_window(id, area).is_ok() {
            self.windows[id].is_sized_by_player = true;
        }
    }

    /// Does what a click on the window's close button would, if the window takes such requests.
    pub(crate) fn ask_to_close(&mut self, window: WindowId) {
        if self.lists_atom(window, WM_PROTOCOLS, WM_DELETE_WINDOW) {
            let data = [WM_DELETE_WINDOW, self.time, 0, 0, 0];
            self.send_to_owner(window, &ClientMessageEvent::new(32, window, WM_PROTOCOLS, data));
        }
    }
}
