//! Pixmaps and graphics contexts.

use std::sync::Arc;

use x11rb_protocol::protocol::xproto::{
    ChangeGCAux, CopyGCRequest, CreateGCRequest, CreatePixmapRequest, GC, Gcontext, Pixmap,
    SetClipRectanglesRequest,
};

use crate::error::{Error, Result, require};
use crate::geometry::{Point, Rect};
use crate::paint::{Clip, Gc};
use crate::server::{Resource, Server};
use crate::setup::PIXMAP_DEPTHS;
use crate::surface::Surface;

impl Server {
    pub(super) fn create_pixmap(&mut self, request: &CreatePixmapRequest) -> Result {
        let &CreatePixmapRequest { pid, width, height, depth, .. } = request;
        require(width > 0 && height > 0, Error::Value(0))?;
        require(PIXMAP_DEPTHS.contains(&depth), Error::Value(depth.into()))?;
        self.add_resource(pid, Resource::Pixmap(Surface::new(width, height, depth, &self.budget)?))
    }

    /// A copy of a pixmap, for a context or window to keep.
    pub(super) fn snapshot(&self, id: Pixmap) -> Result<Arc<Surface>> {
        let Some(Resource::Pixmap(pixmap)) = self.resource(id) else {
            return Err(Error::Pixmap(id));
        };
        pixmap.crop(pixmap.bounds(), &self.budget).map(Arc::new)
    }

    pub(super) fn gc(&self, id: Gcontext) -> Result<Gc> {
        let Some(Resource::Gc(gc)) = self.resource(id) else { return Err(Error::GContext(id)) };
        Ok(gc.clone())
    }

    fn store_gc(&mut self, id: Gcontext, gc: Gc) -> Result {
        self.resources.get_mut(&id).ok_or(Error::GContext(id))?.0 = Resource::Gc(gc);
        Ok(())
    }

    pub(super) fn create_gc(&mut self, request: &CreateGCRequest) -> Result {
        // The two requests have the same list of values, under two types.
        macro_rules! convert {
            ($($field:ident)*) => { ChangeGCAux::new()$(.$field(request.value_list.$field))* };
        }
        let values = convert! {
            function plane_mask foreground background line_width fill_style fill_rule tile stipple
            tile_stipple_x_origin tile_stipple_y_origin clip_x_origin clip_y_origin clip_mask
            graphics_exposures
        };
        let gc = self.changed(Gc::default(), &values)?;
        self.add_resource(request.cid, Resource::Gc(gc))
    }

    pub(super) fn change_gc(&mut self, id: Gcontext, values: &ChangeGCAux) -> Result {
        self.store_gc(id, self.changed(self.gc(id)?, values)?)
    }

    fn changed(&self, old: Gc, values: &ChangeGCAux) -> Result<Gc> {
        let pixmap = |id: Option<Pixmap>| id.map(|id| self.snapshot(id)).transpose();
        let point = |x: Option<i32>, y: Option<i32>, old: Point| {
            Point::new(x.unwrap_or(old.x) as i16, y.unwrap_or(old.y) as i16)
        };
        Ok(Gc {
            function: values.function.unwrap_or(old.function),
            plane_mask: values.plane_mask.unwrap_or(old.plane_mask),
            foreground: values.foreground.unwrap_or(old.foreground),
            background: values.background.unwrap_or(old.background),
            line_width: values.line_width.map_or(old.line_width, |width| width as u16),
            fill_style: values.fill_style.unwrap_or(old.fill_style),
            fill_rule: values.fill_rule.unwrap_or(old.fill_rule),
            tile: pixmap(values.tile)?.or(old.tile),
            stipple: pixmap(values.stipple)?.or(old.stipple),
            pattern_origin: point(
                values.tile_stipple_x_origin,
                values.tile_stipple_y_origin,
                old.pattern_origin,
            ),
            clip: match values.clip_mask {
                None => old.clip,
                Some(0) => Clip::None,
                Some(mask) => Clip::Mask(self.snapshot(mask)?),
            },
            clip_origin: point(values.clip_x_origin, values.clip_y_origin, old.clip_origin),
            graphics_exposures: values
                .graphics_exposures
                .map_or(old.graphics_exposures, |on| on != 0),
        })
    }

    pub(super) fn copy_gc(&mut self, request: &CopyGCRequest) -> Result {
        let (from, mut to) = (self.gc(request.src_gc)?, self.gc(request.dst_gc)?);
        macro_rules! copy {
            ($($bit:ident: $($field:ident).+,)*) => {
                $(if request.value_mask.contains(GC::$bit) { to.$($field).+ = from.$($field).+ })*
            };
        }
        copy! {
            FUNCTION: function, PLANE_MASK: plane_mask, FOREGROUND: foreground,
            BACKGROUND: background, LINE_WIDTH: line_width, FILL_STYLE: fill_style,
            FILL_RULE: fill_rule, TILE: tile, STIPPLE: stipple,
            TILE_STIPPLE_ORIGIN_X: pattern_origin.x, TILE_STIPPLE_ORIGIN_Y: pattern_origin.y,
            CLIP_ORIGIN_X: clip_origin.x, CLIP_ORIGIN_Y: clip_origin.y, CLIP_MASK: clip,
            GRAPHICS_EXPOSURES: graphics_exposures,
        }
        self.store_gc(request.dst_gc, to)
    }

    pub(super) fn set_clip_rectangles(&mut self, request: &SetClipRectanglesRequest) -> Result {
        let lease = self.budget.lease(request.rectangles.len() * size_of::<Rect>())?;
        let rectangles = request.rectangles.iter().map(Rect::from).collect();
        let clip = Clip::Rectangles(Arc::new((rectangles, lease)));
        let clip_origin = Point::new(request.clip_x_origin, request.clip_y_origin);
        self.store_gc(request.gc, Gc { clip, clip_origin, ..self.gc(request.gc)? })
    }
}
