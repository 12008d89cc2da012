//! OpenGL's back end in the page. Every context's calls go, in one order, to one Worker, where the
//! scripts in `page/webgl` carry them out. Nothing here depends on what those draw with.

mod context;
mod queue;

use std::any::Any;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use gex_gl::Function;
use gex_gl::backend::{Backend, Context, Format, Offer, Profile, Renderer, Size, Surface, Version};
use gex_machine::lock;
use once_cell::sync::OnceCell;

use self::context::PageContext;
use self::queue::{Operand, Queue};

/// The commands that are not OpenGL's own, whose numbers come after those.
#[derive(Clone, Copy, Debug)]
enum Request {
    Start,
    CreateContext,
    DestroyContext,
    CreateSurface,
    DestroySurface,
    Attach,
    Describe,
    Present,
}

impl Request {
    const ALL: [Self; 8] = [
        Self::Start,
        Self::CreateContext,
        Self::DestroyContext,
        Self::CreateSurface,
        Self::DestroySurface,
        Self::Attach,
        Self::Describe,
        Self::Present,
    ];

    fn command(self) -> usize {
        Function::COUNT + self as usize
    }
}

const LONGEST_TEXT: usize = 1 << 14;

/// The decoder keeps the largest names for itself.
const NAMES: u32 = 1 << 30;

/// The way to the Worker, which starts with the first call.
#[derive(Default)]
struct Link {
    queue: OnceCell<Mutex<Queue>>,
    names_given: AtomicU32,
}

impl Link {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        lock(self.queue.get_or_init(|| {
            let functions = Function::all().map(|it| it.signature().name["gl".len()..].into());
            let requests = Request::ALL.map(|request| format!("{request:?}"));
            Mutex::new(Queue::start(functions.chain(requests).collect::<Vec<_>>().join("\n")))
        }))
    }

    /// Contexts, surfaces and objects are named here, so that making one need not be waited for.
    fn new_name(&self) -> u32 {
        self.names_given.fetch_add(1, Ordering::Relaxed) % NAMES + 1
    }

    fn send<const N: usize>(&self, request: Request, context: u32, values: [u32; N]) {
        let operands = &mut values.map(|value| Operand::Number(value.into()));
        self.queue().send(request.command(), context, operands);
    }

    /// The text that a request answers with, or why it has failed.
    fn ask_for_text(&self, request: Request, context: u32) -> Result<String, String> {
        let mut room = vec![0; LONGEST_TEXT];
        let result = self.queue().ask(request.command(), context, &mut [Operand::Room(&mut room)]);
        let text = String::from_utf8_lossy(&room).trim_end_matches('\0').into();
        if result == 0.0 { Err(text) } else { Ok(text) }
    }
}

pub struct WebGl {
    link: Arc<Link>,
    /// Errors are never reported late.
    traces: bool,
}

impl WebGl {
    pub fn new(traces: bool) -> Self {
        Self { link: Arc::default(), traces }
    }
}

impl Backend for WebGl {
    fn start(&self) -> Result<Offer, String> {
        let name = self.link.ask_for_text(Request::Start, 0)?;
        Ok(Offer {
            renderer: Renderer { name, is_pinned: false },
            versions: [None, Some(Version(3, 3)), Some(Version(3, 0))],
            can_multisample: true,
        })
    }

    fn create_context(
        &self,
        profile: Profile,
        _: Version,
        share: Option<&dyn Context>,
    ) -> Option<Box<dyn Context>> {
        let share = share.and_then(|it| (it as &dyn Any).downcast_ref());
        Some(Box::new(PageContext::new(self, profile, share)))
    }

    fn create_surface(&self, format: Format, size: Size) -> Option<Box<dyn Surface>> {
        let (link, name) = (self.link.clone(), self.link.new_name());
        let [alpha, srgb, samples] =
            [format.has_alpha, format.is_srgb, format.is_multisampled].map(u32::from);
        let values = [name, size.width.into(), size.height.into(), alpha, srgb, samples];
        link.send(Request::CreateSurface, 0, values);
        Some(Box::new(PageSurface { link, name, rgba: Vec::new() }))
    }
}

struct PageSurface {
    link: Arc<Link>,
    name: u32,
    /// Where its frames are read to.
    rgba: Vec<u8>,
}

impl Surface for PageSurface {}

impl Drop for PageSurface {
    fn drop(&mut self) {
        self.link.send(Request::DestroySurface, 0, [self.name]);
        self.link.queue().post();
    }
}
