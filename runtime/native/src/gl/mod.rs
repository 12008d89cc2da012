//! OpenGL's back end, on EGL with no window system. A context's calls run on the guest's thread.

#![expect(unsafe_code)]

mod arrays;
mod context;
mod display;
mod pinned;
mod surface;

use std::any::Any;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use gex_gl::backend::{Backend, Context, Format, Offer, Profile, Renderer, Size, Surface, Version};

use self::context::EglContext;
use self::display::Display;
use self::surface::Pbuffer;

/// Finds the folder of the pinned llvmpipe, which may first have to be fetched.
pub type FindPin = Arc<dyn Fn() -> Result<PathBuf, String> + Send + Sync>;

#[derive(Clone)]
pub struct GlOptions {
    /// The folder with the guest's library.
    pub library: PathBuf,
    /// Without it, the host's own driver draws.
    pub pinned: Option<FindPin>,
    pub traces: bool,
}

pub(crate) struct Egl {
    pinned: Option<FindPin>,
    cache: Option<PathBuf>,
    display: OnceLock<&'static Display>,
}

impl Egl {
    pub fn new(pinned: Option<FindPin>, cache: Option<PathBuf>) -> Self {
        Self { pinned, cache, display: OnceLock::new() }
    }
}

impl Backend for Egl {
    fn start(&self) -> Result<Offer, String> {
        let display = match &self.pinned {
            Some(find) => Display::open(&pinned::load(&find()?, self.cache.as_deref())?, false)?,
            None => Display::open("libEGL.so.1".as_ref(), true)?,
        };
        let display = *self.display.get_or_init(|| Box::leak(Box::new(display)));
        let mut name = None;
        let versions = Profile::ALL.map(|profile| {
            let mut context = EglContext::new(display, profile, None)?;
            context.attach(None).then_some(())?;
            name.get_or_insert_with(|| context.name());
            let version = context.version();
            context.detach();
            version
        });
        let name = name.ok_or("the driver has no context of OpenGL 3.2 or OpenGL ES 3")?;
        let multisampled = Format { has_alpha: true, is_srgb: false, is_multisampled: true };
        Ok(Offer {
            renderer: Renderer { name, is_pinned: self.pinned.is_some() },
            versions,
            can_multisample: display.config(multisampled).is_some(),
        })
    }

    fn create_context(
        &self,
        profile: Profile,
        _: Version,
        share: Option<&dyn Context>,
    ) -> Option<Box<dyn Context>> {
        let share = share.and_then(|it| (it as &dyn Any).downcast_ref());
        Some(Box::new(EglContext::new(self.display.get()?, profile, share)?))
    }

    fn create_surface(&self, format: Format, size: Size) -> Option<Box<dyn Surface>> {
        Some(Box::new(Pbuffer::new(self.display.get()?, format, size)?))
    }
}
