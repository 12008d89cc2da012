//! `/dev/gl`, and the library that leads a guest to it.

use std::sync::Arc;

use gex_kernel::{Driver, Errno, Handle, Kernel, Task};
use once_cell::sync::OnceCell;

use crate::backend::{Backend, Offer, Profile, Renderer, Size, Version};
use crate::session::Session;

/// One file goes by all these names, so a program that loads several gets one library.
const SONAMES: [&str; 8] = [
    "libEGL.so",
    "libEGL.so.1",
    "libGL.so",
    "libGL.so.1",
    "libGLESv2.so",
    "libGLESv2.so.2",
    "libGLX.so.0",
    "libOpenGL.so.0",
];

/// The display, as OpenGL sees it.
pub trait Windows: Send + Sync {
    fn size(&self, window: u32) -> Option<Size>;

    /// Whether anyone would look at a frame's pixels.
    fn wants_pixels(&self) -> bool;

    /// Makes a frame. Its pixels are `0x..RRGGBB`, from the bottom row up, in rows of `width`.
    fn present(&self, kernel: &Kernel, window: u32, pixels: &[u32], width: u16);

    /// Is told once, before any frame.
    fn use_renderer(&self, kernel: &Kernel, renderer: &Renderer);

    /// Shows the user a diagnostic.
    fn warn(&self, message: &str);
}

pub struct Graphics {
    pub(crate) backend: Box<dyn Backend>,
    /// Each call that raises an error is reported.
    pub(crate) traces: bool,
    windows: OnceCell<Box<dyn Windows>>,
    offer: OnceCell<Option<Offer>>,
}

impl Graphics {
    /// Where the host must mount the folder that has the guest's `libGL.so.1`.
    pub const FOLDER: &str = "/gex/gl";

    /// Takes over the guest's libraries for OpenGL. The back end starts only if one is used.
    pub fn install(kernel: &Kernel, backend: Box<dyn Backend>, traces: bool) -> Result<(), Errno> {
        kernel.replace_libraries(&SONAMES, &format!("{}/libGL.so.1", Self::FOLDER));
        let (windows, offer) = Default::default();
        kernel.add_driver("gl", Arc::new(Self { backend, traces, windows, offer }))
    }

    /// Until this is called, the device cannot be opened.
    pub fn show_on(&self, windows: Box<dyn Windows>) {
        self.windows.get_or_init(|| windows);
    }

    pub(crate) fn windows(&self) -> &dyn Windows {
        &**self.windows.get().expect("the device has been opened")
    }

    pub(crate) fn offer(&self, kernel: &Kernel) -> Option<&Offer> {
        let start = || {
            let warn = |cause: &_| self.windows().warn(&format!("there is no OpenGL: {cause}"));
            let mut offer = self.backend.start().inspect_err(warn).ok()?;
            for (version, profile) in offer.versions.iter_mut().zip(Profile::ALL) {
                let newest = if profile == Profile::Es { Version(3, 2) } else { Version(4, 5) };
                *version = (*version).min(Some(newest));
            }
            self.windows().use_renderer(kernel, &offer.renderer);
            Some(offer)
        };
        self.offer.get_or_init(start).as_ref()
    }
}

impl Driver for Graphics {
    fn open(self: Arc<Self>, task: &Task) -> Result<Box<dyn Handle>, Errno> {
        let offer = self.windows.get().and_then(|_| self.offer(task.kernel()));
        let offer = offer.ok_or(Errno::ENODEV)?.clone();
        Ok(Box::new(Session::new(self, offer)))
    }
}
