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
        Some(Self { display, handle, size, reader: None })
    }

    /// Leaves the thread with another context than it had.
    pub fn read(&mut self, pixels: &mut [u32]) {
        let [width, height] = [self.size.width, self.size.height].map(u64::from);
        assert_eq!(pixels.len() as u64, width * height);
        let reader =
            self.reader.take().or_else(|| EglContext::new(self.display, Profile::Core, None));
        let Some(mut reader) = reader else { return };
        if reader.attach(Some([self, self])) {
            let (format, kind) = (GL_BGRA.into(), GL_UNSIGNED_BYTE.into());
            let to = pixels.as_mut_ptr().expose_provenance() as u64;
            // SAFETY: the reader packs rows as at first, so this is four bytes a pixel.
            unsafe {
                self.display
                    .call_with(Function::ReadPixels, &[0, 0, width, height, format, kind, to])
            };
        }
        self.reader = Some(reader);
    }
}

impl Drop for Pbuffer {
    fn drop(&mut self) {
        _ = self.display.egl.destroy_surface(self.display.handle, self.handle);
    }
}
