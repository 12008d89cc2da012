//! Making, showing, moving and destroying windows.

use x11rb_protocol::protocol::xproto::*;

use super::default;
use crate::error::{Error, Result, require};
use crate::geometry::{Point, Rect};
use crate::server::{Resource, Server};
use crate::setup::{COLORMAP, DEPTH, MANAGER_WINDOW, ROOT, VISUAL};
use crate::surface::Surface;
use crate::window::{Background, Window, WindowId};

/// Requests to change the server's own windows are accepted and do nothing.
fn is_fixed(id: WindowId) -> bool {
    [ROOT, MANAGER_WINDOW].contains(&id)
}

impl Server {
    pub(super) fn create_window(&mut self, request: &CreateWindowRequest) -> Result {
        let &CreateWindowRequest { wid: id, parent, x, y, width, height, border_width, .. } =
            request;
        self.check_new_id(id)?;
        require(width > 0 && height > 0, Error::Value(0))?;
        let parent_is_input_only = self.windows.get(parent)?.is_input_only();
        let is_input_only = request.class == WindowClass::INPUT_ONLY
            || (request.class == WindowClass::COPY_FROM_PARENT && parent_is_input_only);
        let surface = if is_input_only {
            Surface::new(0, 0, 0, &self.budget)?
        } else {
            let is_supported =
                [0, DEPTH].contains(&request.depth) && [0, VISUAL].contains(&request.visual);
            require(is_supported && !parent_is_input_only, Error::Match)?;
            Surface::new(width, height, DEPTH, &self.budget)?
        };
        let window = Window::new(Some(parent), Rect::new(x, y, width, height), surface);
        self.windows.insert(id, parent, Window { border_width, ..window })?;

        let values = &request.value_list;
        let attributes = ChangeWindowAttributesAux::new()
            .background_pixmap(values.background_pixmap)
            .background_pixel(values.background_pixel)
            .override_redirect(values.override_redirect)
            .event_mask(values.event_mask)
            .do_not_propogate_mask(values.do_not_propogate_mask);
        self.change_attributes(id, &attributes).inspect_err(|_| self.windows.remove(id))?;
        let event = CreateNotifyEvent {
            response_type: CREATE_NOTIFY_EVENT,
            sequence: 0,
            parent,
            window: id,
            x,
            y,
            width,
            height,
            border_width,
            override_redirect: self.windows[id].override_redirect,
        };
        self.notify(parent, EventMask::SUBSTRUCTURE_NOTIFY, &event);
        Ok(())
    }

    pub(super) fn change_attributes(
        &mut self,
        id: WindowId,
        values: &ChangeWindowAttributesAux,
    ) -> Result {
        let parent = self.windows.get(id)?.parent.unwrap_or(ROOT);
        let background = match (values.background_pixel, values.background_pixmap) {
            (Some(pixel), _) => Some(Background::Color(pixel & 0xff_ffff)),
            (None, Some(0)) => Some(Background::None),
            (None, Some(1)) => Some(self.windows[parent].background.clone()),
            (None, Some(pixmap)) => Some(Background::Tile(self.snapshot(pixmap)?)),
            (None, None) => None,
        };
        let is_blank = |id| matches!(self.resource(id), Some(Resource::Cursor { is_blank: true }));
        let hides_pointer = values.cursor.map(is_blank);
        let window = &mut self.windows[id];
        window.hides_pointer = hides_pointer.unwrap_or(window.hides_pointer);
        if let Some(background) = background {
            window.background = background;
        }
        if let Some(mask) = values.event_mask {
            window.listeners.insert(self.requester, mask);
        }
        window.override_redirect =
            values.override_redirect.map_or(window.override_redirect, |v| v != 0);
        window.do_not_propagate = values.do_not_propogate_mask.unwrap_or(window.do_not_propagate);
        Ok(())
    }

    pub(super) fn get_attributes(&mut self, id: WindowId) -> Result {
        let window = self.windows.get(id)?;
        let class = if window.is_input_only() {
            WindowClass::INPUT_ONLY
        } else {
            WindowClass::INPUT_OUTPUT
        };
        self.reply(GetWindowAttributesReply {
            visual: VISUAL,
            class,
            win_gravity: Gravity::NORTH_WEST,
            map_is_installed: true,
            map_state: match (window.mapped, self.windows.is_viewable(id)) {
                (false, _) => MapState::UNMAPPED,
                (true, false) => MapState::UNVIEWABLE,
                (true, true) => MapState::VIEWABLE,
            },
            override_redirect: window.override_redirect,
            colormap: COLORMAP,
            all_event_masks: window
                .listeners
                .values()
                .fold(EventMask::NO_EVENT, |all, &mask| all | mask),
            your_event_mask: window.listeners.get(&self.requester).copied().unwrap_or_default(),
            do_not_propagate_mask: (window.do_not_propagate.bits() as u16).into(),
            ..default()
        })
    }

    pub(super) fn for_each_child(
        &mut self,
        id: WindowId,
        action: fn(&mut Self, WindowId) -> Result,
    ) -> Result {
        self.windows.get(id)?.children.clone().into_iter().try_for_each(|child| action(self, child))
    }

    pub(crate) fn destroy_window(&mut self, id: WindowId) -> Result {
        self.unmap_window(id)?;
        if is_fixed(id) {
            return Ok(());
        }
        for window in self.windows.family(id).into_iter().rev() {
            let response_type = DESTROY_NOTIFY_EVENT;
            self.notify_structure(window, |event| DestroyNotifyEvent {
                response_type,
                event,
                window,
                ..default()
            });
            self.selections.retain(|_, owner| *owner != window);
            self.windows.remove(window);
        }
        Ok(())
    }

    pub(super) fn reparent_window(&mut self, request: &ReparentWindowRequest) -> Result {
        let &ReparentWindowRequest { window: id, parent, x, y } = request;
        let &Window { mapped, override_redirect, parent: former, .. } = self.windows.get(id)?;
        self.windows.get(parent)?;
        let Some(former) = former.filter(|_| !is_fixed(id)) else { return Ok(()) };
        self.unmap_window(id)?;
        self.windows.reparent(id, parent)?;
        self.windows[id].area.origin = Point::new(x, y);
        let event = |event| ReparentNotifyEvent {
            response_type: REPARENT_NOTIFY_EVENT,
            sequence: 0,
            event,
            window: id,
            parent,
            x,
            y,
            override_redirect,
        };
        self.notify_structure(id, event);
        if former != parent {
            self.notify(former, EventMask::SUBSTRUCTURE_NOTIFY, &event(former));
        }
        if mapped { self.map_window(id) } else { Ok(()) }
    }

    pub(super) fn map_window(&mut self, id: WindowId) -> Result {
        if self.windows.get(id)?.mapped || is_fixed(id) {
            return Ok(());
        }
        self.before_map(id)?;
        self.windows[id].mapped = true;
        let override_redirect = self.windows[id].override_redirect;
        self.notify_structure(id, |event| MapNotifyEvent {
            response_type: MAP_NOTIFY_EVENT,
            sequence: 0,
            event,
            window: id,
            override_redirect,
        });
        for window in self.windows.family(id) {
            if self.windows.is_viewable(window) && !self.windows[window].is_input_only() {
                let event = VisibilityNotifyEvent {
                    response_type: VISIBILITY_NOTIFY_EVENT,
                    window,
                    ..default()
                };
                self.notify(window, EventMask::VISIBILITY_CHANGE, &event);
                self.expose(window, self.windows[window].surface.bounds());
            }
        }
        self.after_map(id);
        self.track_pointer();
        Ok(())
    }

    pub(super) fn unmap_window(&mut self, id: WindowId) -> Result {
        if !self.windows.get(id)?.mapped || is_fixed(id) {
            return Ok(());
        }
        self.windows[id].mapped = false;
        let response_type = UNMAP_NOTIFY_EVENT;
        self.notify_structure(id, |event| UnmapNotifyEvent {
            response_type,
            event,
            window: id,
            ..default()
        });
        self.after_unmap(id);
        self.track_pointer();
        Ok(())
    }

    /// Clears part of a window, and asks for it to be drawn again.
    pub(super) fn expose(&mut self, window: WindowId, area: Rect) {
        self.windows[window].clear(area);
        if area.area() > 0 && self.windows.is_viewable(window) {
            let (x, y, Rect { width, height, .. }) =
                (area.origin.x as u16, area.origin.y as u16, area);
            let event = ExposeEvent {
                response_type: EXPOSE_EVENT,
                window,
                x,
                y,
                width,
                height,
                ..default()
            };
            self.notify(window, EventMask::EXPOSURE, &event);
        }
    }

    pub(super) fn configure_window(&mut self, id: WindowId, values: &ConfigureWindowAux) -> Result {
        let window = self.windows.get_mut(id)?;
        let Some(parent) = window.parent.filter(|_| !is_fixed(id)) else { return Ok(()) };
        // The protocol carries these in 32 bits and uses 16.
        let old = window.windowed_area.unwrap_or(window.area);
        let area = Rect::new(
            values.x.unwrap_or(old.origin.x) as i16,
            values.y.unwrap_or(old.origin.y) as i16,
            values.width.map_or(old.width, |width| width as u16),
            values.height.map_or(old.height, |height| height as u16),
        );
        require(area.area() > 0, Error::Value(0))?;
        window.border_width = values.border_width.map_or(window.border_width, |width| width as u16);
        window.is_sized_by_player &= area.at(old.origin) == old;
        // A window that fills the screen takes its new place when it stops.
        let area = match &mut window.windowed_area {
            Some(later) => {
                *later = area;
                window.area
            }
            None => area,
        };
        if let Some(mode) = values.stack_mode {
            let stack = &mut self.windows[parent].children;
            stack.retain(|&other| other != id);
            let sibling = stack.iter().position(|&other| Some(other) == values.sibling);
            let is_below = [StackMode::BELOW, StackMode::BOTTOM_IF].contains(&mode);
            let above = sibling.map_or(stack.len(), |index| index + 1);
            stack.insert(if is_below { sibling.unwrap_or(0) } else { above }, id);
        }
        self.place_window(id, area)
    }

    pub(crate) fn place_window(&mut self, id: WindowId, area: Rect) -> Result {
        let window = &mut self.windows[id];
        let has_pixels = id != ROOT && !window.is_input_only();
        let needs_pixels = has_pixels && window.area.at(area.origin) != area;
        if needs_pixels {
            window.surface = Surface::new(area.width, area.height, DEPTH, &self.budget)?;
        }
        window.area = area;
        let &mut Window { border_width, override_redirect, .. } = window;
        self.notify_structure(id, |event| ConfigureNotifyEvent {
            response_type: CONFIGURE_NOTIFY_EVENT,
            event,
            window: id,
            x: area.origin.x as i16,
            y: area.origin.y as i16,
            width: area.width,
            height: area.height,
            border_width,
            override_redirect,
            ..default()
        });
        if needs_pixels {
            self.expose(id, area.at(Point::default()));
        }
        self.track_pointer();
        Ok(())
    }

    pub(super) fn get_geometry(&mut self, drawable: Drawable) -> Result {
        let (area, depth, border_width) = match self.windows.get(drawable) {
            Ok(window) => (window.area, window.surface.depth, window.border_width),
            Err(_) => self.surface(drawable).map(|pixmap| (pixmap.bounds(), pixmap.depth, 0))?,
        };
        let (x, y, Rect { width, height, .. }) = (area.origin.x as i16, area.origin.y as i16, area);
        self.reply(GetGeometryReply {
            depth,
            root: ROOT,
            x,
            y,
            width,
            height,
            border_width,
            ..default()
        })
    }

    pub(super) fn query_tree(&mut self, id: WindowId) -> Result {
        let Window { parent, children, .. } = self.windows.get(id)?;
        let (parent, children) = (parent.unwrap_or(0), children.clone());
        self.reply(QueryTreeReply { root: ROOT, parent, children, ..default() })
    }

    pub(super) fn translate_coordinates(
        &mut self,
        request: &TranslateCoordinatesRequest,
    ) -> Result {
        let origin = |id| self.windows.get(id).map(|_| self.windows.on_screen(id).origin);
        let offset = origin(request.src_window)? - origin(request.dst_window)?;
        let point = Point::new(request.src_x, request.src_y) + offset;
        self.reply(TranslateCoordinatesReply {
            same_screen: true,
            child: self.windows.child_at(request.dst_window, point).unwrap_or(0),
            dst_x: point.x as i16,
            dst_y: point.y as i16,
            ..default()
        })
    }
}
