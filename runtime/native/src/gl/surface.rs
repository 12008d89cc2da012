//! A window's buffers, and reading them back.

use gex_gl::Function;
use gex_gl::backend::{Context, Format, Profile, Size, Surface};
use gex_gl::enums::*;
use khronos_egl as egl;

use super::context::EglContext;
use super::display::Display;

pub struct Pbuffer {
    display: &'static Display,
    pub handle: egl::Surface,
    size: Size,
    /// A context of its own, so that no state of the guest's bears on a frame.
    reader: Option<EglContext>,
}

// SAFETY: EGL's handles may be used from any thread.
unsafe impl Send for Pbuffer {}

impl Surface for Pbuffer {}

impl Pbuffer {
    pub fn new(display: &'static Display, format: Format, size: Size) -> Option<Self> {
        let colours =
            if format.is_srgb { egl::GL_COLORSPACE_SRGB } else { egl::GL_COLORSPACE_LINEAR };
        let [width, height] = [size.width, size.height].map(i32::from);
        let attributes =
            [egl::WIDTH, width, egl::HEIGHT, height, egl::GL_COLORSPACE, colours, egl::NONE];
        let config = display.config(format)?;
        let handle =
            display.egl.create_pbuffer_surface(display.handle, config, &attributes).ok()?;
        let mut pbuffer = Self { display, handle, size, reader: None };
        // Mesa leaves in it whatever gex's heap held.
        let all = GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT;
        pbuffer.with_reader(|reader| {
            reader.call_plainly(Function::Clear, &[all]);
            reader.call_plainly(Function::Finish, &[]);
        })?;
        Some(pbuffer)
    }

    pub fn read(&mut self, pixels: &mut [u32]) {
        let (display, Size { width, height }) = (self.display, self.size);
        assert_eq!(pixels.len(), usize::from(width) * usize::from(height));
        let (format, kind) = (GL_BGRA.into(), GL_UNSIGNED_BYTE.into());
        let to = pixels.as_mut_ptr().expose_provenance() as u64;
        let values = [0, 0, width.into(), height.into(), format, kind, to];
        // SAFETY: the reader packs rows as at first, so this is four bytes a pixel.
        self.with_reader(|_| unsafe { display.call_with(Function::ReadPixels, &values) });
    }

    /// The thread gets its own context back afterwards.
    fn with_reader<T>(&mut self, action: impl FnOnce(&mut EglContext) -> T) -> Option<T> {
        let Display { egl, handle, .. } = self.display;
        let [draw, read] = [egl::DRAW, egl::READ].map(|which| egl.get_current_surface(which));
        let before = egl.get_current_context();
        let make = || EglContext::new(self.display, Profile::Core, None);
        let mut reader = self.reader.take().or_else(make)?;
        let result = reader.attach(Some([self, self])).then(|| action(&mut reader));
        self.reader = Some(reader);
        egl.make_current(*handle, draw, read, before).ok().and(result)
    }
}

impl Drop for Pbuffer {
    fn drop(&mut self) {
        _ = self.display.egl.destroy_surface(self.display.handle, self.handle);
    }
}
