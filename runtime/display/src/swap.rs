//! Frames that OpenGL has drawn, which reach the server by no request.

use crate::geometry::Rect;
use crate::server::Server;
use crate::setup::ROOT;

impl Server {
    /// The width and height of a window that can be drawn on.
    pub fn window_size(&self, window: u32) -> Option<(u16, u16)> {
        let Rect { width, height, .. } =
            self.windows.get(window).ok().filter(|it| !it.is_input_only())?.area;
        Some((width, height))
    }

    /// Puts rows of `width` pixels in a window's top left corner, given from the bottom one up.
    /// Returns whether that makes a [frame](Self::frame), as it does if the window is visible.
    pub fn swap(&mut self, window: u32, pixels: &[u32], width: u16) -> bool {
        let Ok(target) = self.windows.get_mut(window) else { return false };
        let (bounds, planes) = (target.surface.bounds(), target.surface.planes());
        for (row, y) in pixels.chunks(width.max(1).into()).rev().zip(bounds.rows()) {
            let span = target.surface.span_mut(y, bounds.columns());
            span.iter_mut().zip(row).for_each(|(to, from)| *to = from & planes);
        }
        let top_level = self.windows.child_toward(ROOT, window);
        let top_level = top_level.filter(|_| self.windows.is_viewable(window));
        top_level.map(|window| self.count_frame(window)).is_some()
    }
}
