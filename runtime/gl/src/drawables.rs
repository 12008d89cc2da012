//! The surfaces behind X windows and pbuffers.

use std::collections::BTreeSet;

use crate::Graphics;
use crate::backend::{Format, Size, Surface};

const MOST: usize = 64;
const LARGEST: u16 = 8192;

/// No X resource has so large an id.
const FIRST_PBUFFER: u64 = 1 << 29;

/// A drawable's surface. The context that has it current holds it.
pub(crate) struct Canvas {
    pub drawable: u64,
    pub format: Format,
    pub size: Size,
    pub surface: Box<dyn Surface>,
}

impl Canvas {
    fn new(graphics: &Graphics, drawable: u64, format: Format, size: Size) -> Option<Self> {
        (size.width.max(size.height) <= LARGEST).then_some(())?;
        let size = Size { width: size.width.max(1), height: size.height.max(1) };
        let surface = graphics.backend.create_surface(format, size)?;
        Some(Self { drawable, format, size, surface })
    }

    pub fn window(&self) -> Option<u32> {
        window(self.drawable)
    }

    /// A canvas to take this one's place, if its window has another size by now.
    pub fn resized(&self, graphics: &Graphics) -> Option<Self> {
        let size = graphics.windows().size(self.window()?).filter(|&size| size != self.size)?;
        Self::new(graphics, self.drawable, self.format, size)
    }
}

fn window(drawable: u64) -> Option<u32> {
    (drawable < FIRST_PBUFFER).then_some(drawable as u32)
}

#[derive(Default)]
pub(crate) struct Drawables {
    /// Those that are not current, with the latest last.
    idle: Vec<Canvas>,
    /// Each pbuffer's id, width and height.
    pbuffers: BTreeSet<(u64, u16, u16)>,
    pbuffers_made: u64,
}

impl Drawables {
    pub fn create_pbuffer(&mut self, gl: &Graphics, format: Format, size: Size) -> Option<u64> {
        (self.pbuffers.len() < MOST).then_some(())?;
        let id = FIRST_PBUFFER + self.pbuffers_made;
        self.idle.push(Canvas::new(gl, id, format, size)?);
        self.pbuffers.insert((id, size.width, size.height));
        self.pbuffers_made += 1;
        Some(id)
    }

    pub fn destroy_pbuffer(&mut self, graphics: &Graphics, id: u64) {
        self.pbuffers.retain(|pbuffer| pbuffer.0 != id);
        self.put_back(graphics, []);
    }

    pub fn size(&self, graphics: &Graphics, drawable: u64) -> Option<Size> {
        if let Some(window) = window(drawable) {
            return graphics.windows().size(window);
        }
        let &(_, width, height) = self.pbuffers.iter().find(|it| it.0 == drawable)?;
        Some(Size { width, height })
    }

    pub fn idle(&mut self, drawable: u64) -> Option<&mut Canvas> {
        self.idle.iter_mut().rfind(|canvas| canvas.drawable == drawable)
    }

    /// GLX lets a thread that only loads textures make the game's window current too. It then gets
    /// a surface of its own.
    pub fn take(&mut self, graphics: &Graphics, drawable: u64, format: Format) -> Option<Canvas> {
        let size = self.size(graphics, drawable)?;
        let fits = |it: &Canvas| it.window().is_none() || it.format == format;
        match self.idle.iter().rposition(|it| it.drawable == drawable && fits(it)) {
            Some(place) => {
                Some(self.idle.remove(place)).map(|it| it.resized(graphics).unwrap_or(it))
            }
            None => window(drawable).and_then(|_| Canvas::new(graphics, drawable, format, size)),
        }
    }

    /// Also drops the canvases whose drawables are gone, and windows' oldest beyond the limit.
    pub fn put_back(&mut self, graphics: &Graphics, canvases: impl IntoIterator<Item = Canvas>) {
        let mut idle = std::mem::take(&mut self.idle);
        idle.extend(canvases);
        idle.retain(|canvas| self.size(graphics, canvas.drawable).is_some());
        let excess = idle.len().saturating_sub(2 * MOST);
        idle.extract_if(.., |canvas| canvas.window().is_some()).take(excess).for_each(drop);
        self.idle = idle;
    }
}
