//! Drawing on windows and pixmaps, and copying between them.

use x11rb_protocol::protocol::xproto::{
    self, ClearAreaRequest, CoordMode, CopyAreaRequest, CopyPlaneRequest, Drawable, Gcontext,
    NoExposureEvent,
};

use super::default;
use crate::error::{Error, Result, require};
use crate::geometry::{Point, Rect};
use crate::paint::Painter;
use crate::server::{Damage, Resource, Server};
use crate::setup::ROOT;
use crate::surface::Surface;
use crate::window::WindowId;

/// The points of a request, each relative to the drawable.
pub fn path(mode: CoordMode, points: &[xproto::Point]) -> Vec<Point> {
    let absolute = |last: &mut xproto::Point, point: &xproto::Point| {
        let base = if mode == CoordMode::PREVIOUS { *last } else { default() };
        *last = xproto::Point { x: base.x.wrapping_add(point.x), y: base.y.wrapping_add(point.y) };
        Some(Point::new(last.x, last.y))
    };
    points.iter().scan(default(), absolute).collect()
}

impl Server {
    pub(super) fn surface(&self, id: Drawable) -> Result<&Surface> {
        match (self.resource(id), self.windows.get(id)) {
            (Some(Resource::Pixmap(pixmap)), _) => Ok(pixmap),
            (_, Ok(window)) => Ok(&window.surface),
            _ => Err(Error::Drawable(id)),
        }
    }

    pub(super) fn painter(&mut self, id: Drawable, gc: Gcontext) -> Result<Painter<'_>> {
        let gc = self.gc(gc)?;
        match (self.resources.get_mut(&id), self.windows.get_mut(id)) {
            (Some((Resource::Pixmap(surface), _)), _) => Ok(Painter { surface, gc }),
            (_, Ok(window)) => Ok(Painter { surface: &mut window.surface, gc }),
            _ => Err(Error::Drawable(id)),
        }
    }

    /// Notes that a drawable has changed, if it can be seen.
    pub(super) fn mark(&mut self, id: Drawable, damage: fn(WindowId) -> Damage) {
        if self.windows.is_viewable(id) && !self.windows[id].is_input_only() {
            self.damage = self.windows.child_toward(ROOT, id).map(damage).or(self.damage);
        }
    }

    pub(super) fn draw(
        &mut self,
        id: Drawable,
        gc: Gcontext,
        work: impl FnOnce(&mut Painter),
    ) -> Result {
        work(&mut self.painter(id, gc)?);
        self.mark(id, Damage::Drawn);
        Ok(())
    }

    pub(super) fn draw_each<T>(
        &mut self,
        id: Drawable,
        gc: Gcontext,
        shapes: &[T],
        work: fn(&mut Painter, &T),
    ) -> Result {
        self.draw(id, gc, |painter| shapes.iter().for_each(|shape| work(painter, shape)))
    }

    pub(super) fn clear_area(&mut self, request: &ClearAreaRequest) -> Result {
        let window = self.windows.get_mut(request.window)?;
        let bounds = window.surface.bounds();
        // A size of zero reaches to the window's edge.
        let size = |size| if size == 0 { u16::MAX } else { size };
        let area = Rect::new(request.x, request.y, size(request.width), size(request.height));
        match request.exposures {
            true => self.expose(request.window, area.intersect(bounds)),
            false => window.clear(area),
        }
        Ok(())
    }

    pub(super) fn copy_plane(&mut self, request: &CopyPlaneRequest) -> Result {
        let &CopyPlaneRequest {
            src_drawable,
            dst_drawable,
            gc,
            src_x,
            src_y,
            dst_x,
            dst_y,
            width,
            height,
            bit_plane,
        } = request;
        let area = CopyAreaRequest {
            src_drawable,
            dst_drawable,
            gc,
            src_x,
            src_y,
            dst_x,
            dst_y,
            width,
            height,
        };
        self.copy_area(&area, Some(bit_plane))
    }

    /// Copies whole pixels, or one `plane` of them in the context's two colours.
    pub(super) fn copy_area(&mut self, request: &CopyAreaRequest, plane: Option<u32>) -> Result {
        let drawable = request.dst_drawable;
        let source = self.surface(request.src_drawable)?;
        let wanted = Rect::new(request.src_x, request.src_y, request.width, request.height);
        let area = wanted.intersect(source.bounds());
        // A copy first, since the source may be the destination.
        let mut copy = source.crop(area, &self.budget)?;

        let mut painter = self.painter(drawable, request.gc)?;
        match plane {
            Some(plane) => {
                copy.pixels_mut().iter_mut().for_each(|p| *p = painter.gc.two_tone(*p & plane != 0))
            }
            None => require(copy.depth == painter.surface.depth, Error::Match)?,
        }
        let corner = Point::new(request.dst_x, request.dst_y) + (area.origin - wanted.origin);
        for y in copy.bounds().rows() {
            painter.row(corner + Point::new(0, y), copy.span(y, copy.bounds().columns()));
        }

        // A sprite is part of a picture; a back buffer is all of one.
        let bounds = painter.surface.bounds();
        let is_swap = area.at(corner).intersect(bounds).area() * 2 > bounds.area();
        if painter.gc.graphics_exposures {
            let major_opcode =
                plane.map_or(xproto::COPY_AREA_REQUEST, |_| xproto::COPY_PLANE_REQUEST);
            let response_type = xproto::NO_EXPOSURE_EVENT;
            self.send_event(
                self.requester,
                &NoExposureEvent { response_type, drawable, major_opcode, ..default() },
            );
        }
        self.mark(drawable, if is_swap { Damage::Presented } else { Damage::Drawn });
        Ok(())
    }
}
