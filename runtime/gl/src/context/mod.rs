//! A guest's context: the driver's, and the state that decoding its calls takes.

mod arrays;
mod bounds;
mod buffers;
mod dispatch;
mod draws;
mod forward;
mod images;
mod legacy;
mod mappings;
mod objects;
mod queries;
mod strings;
mod waits;

use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::backend::{self, Argument, Profile, Version};
use crate::call::{Call, Failure, INVALID_OPERATION, Result, error_name, require};
use crate::drawables::Canvas;
use crate::enums::*;
use crate::guest::Guest;
use crate::names::Names;
use crate::{Function, Graphics, lock};

pub(crate) struct Context {
    target: Target,
    state: State,
    shared: Arc<Mutex<Shared>>,
}

/// The driver's context and what it draws on.
struct Target {
    driver: Box<dyn backend::Context>,
    profile: Profile,
    version: Version,
    /// The one to draw on, and then the one to read if that is another.
    canvases: Vec<Canvas>,
    is_double_buffered: bool,
}

#[derive(Default)]
struct State {
    /// The first since the guest last asked, unless the driver has it.
    error: u32,
    /// Between `glBegin` and `glEnd`, where the driver answers no query.
    is_in_primitive: bool,
    names: Names,
    /// The guest's name for what is bound to each target of buffers and framebuffers.
    bindings: FxHashMap<u32, u32>,
    arrays: arrays::Arrays,
    stores: images::Stores,
    legacy: legacy::Legacy,
    strings: Option<strings::Strings>,
    /// Answers that never change.
    limits: FxHashMap<(Function, u32), Vec<u8>>,
    /// What a seeded run gets from each query that measures time.
    timers: FxHashMap<u32, u64>,
    /// The commands whose bad pointers have been reported.
    reported: FxHashSet<Function>,
}

/// What contexts that share their objects have in common.
#[derive(Default)]
struct Shared {
    names: Names,
    buffers: FxHashMap<u32, buffers::Buffer>,
    /// The buffers that stay mapped while they are used.
    persistent: Vec<u32>,
    /// The driver's for each of the guest's.
    syncs: FxHashMap<u64, u64>,
    syncs_made: u64,
    /// By command, program and name, since any program last changed.
    locations: FxHashMap<(Function, u32, Vec<u8>), u64>,
}

/// All that a batch's calls work on.
struct Run<'a> {
    graphics: &'a Graphics,
    guest: Guest<'a>,
    target: &'a mut Target,
    state: &'a mut State,
    shared: &'a mut Shared,
    /// The guest may have written to a persistent mapping since that was last uploaded.
    has_stale_mappings: bool,
}

impl Context {
    pub fn new(
        graphics: &Graphics,
        profile: Profile,
        version: Version,
        share: Option<&Self>,
    ) -> Option<Self> {
        let sharer = share.map(|it| &*it.target.driver);
        let driver = graphics.backend.create_context(profile, version, sharer)?;
        Some(Self {
            target: Target { driver, profile, version, canvases: vec![], is_double_buffered: true },
            state: State::default(),
            shared: share.map(|it| it.shared.clone()).unwrap_or_default(),
        })
    }

    pub fn attach(&mut self, canvases: Vec<Canvas>, is_double_buffered: bool) -> bool {
        (self.target.canvases, self.target.is_double_buffered) = (canvases, is_double_buffered);
        self.target.attach()
    }

    pub fn detach(&mut self) -> Vec<Canvas> {
        self.target.driver.detach();
        std::mem::take(&mut self.target.canvases)
    }

    pub fn draws_on(&self, drawables: &[u64]) -> bool {
        self.target.canvases.iter().map(|canvas| &canvas.drawable).eq(drawables)
    }

    pub fn follow_windows(&mut self, graphics: &Graphics) {
        self.target.follow_windows(graphics);
    }

    /// Ends a frame on one of its own canvases, or else on `other`. Gives the window, the pixels if
    /// they are wanted, and their width.
    pub fn present(
        &mut self,
        graphics: &Graphics,
        drawable: u64,
        other: Option<&mut Canvas>,
    ) -> Option<(u32, Vec<u32>, u16)> {
        let Target { driver, canvases, .. } = &mut self.target;
        let canvas = canvases.iter_mut().find(|it| it.drawable == drawable).or(other)?;
        let (window, size) = (canvas.window()?, canvas.size);
        let area = usize::from(size.width) * usize::from(size.height);
        let mut pixels = graphics.windows().wants_pixels().then(|| vec![0; area]);
        driver.present(&mut *canvas.surface, pixels.as_deref_mut());
        Some((window, pixels.unwrap_or_default(), size.width))
    }

    pub fn has_client_arrays(&self) -> bool {
        self.state.arrays.may_have_client_arrays()
    }

    /// Carries out a batch, and returns its last call's result.
    pub fn run(&mut self, graphics: &Graphics, guest: Guest, mut batch: &[u64]) -> u64 {
        let (target, state, shared) = (&mut self.target, &mut self.state, &mut *lock(&self.shared));
        let has_stale_mappings = !shared.persistent.is_empty();
        let mut run = Run { graphics, guest, target, state, shared, has_stale_mappings };
        let mut result = 0;
        while let Some(call) = Call::take(&mut batch) {
            result = run.dispatch(call).unwrap_or_else(|failure| run.fail(call, failure));
            if graphics.traces && !run.state.is_in_primitive {
                run.trace(call);
            }
        }
        result
    }
}

impl Target {
    fn attach(&mut self) -> bool {
        let ends = self.canvases.first().zip(self.canvases.last());
        self.driver.attach(ends.map(|(draw, read)| [&*draw.surface, &*read.surface]))
    }

    /// Replaces the canvases whose windows have been resized.
    fn follow_windows(&mut self, graphics: &Graphics) {
        let replace = |it: &mut Canvas| it.resized(graphics).map(|new| std::mem::replace(it, new));
        let outgrown: Vec<_> = self.canvases.iter_mut().filter_map(replace).collect();
        if !outgrown.is_empty() {
            self.attach();
        }
    }
}

impl Run<'_> {
    /// Raises the error, and gives what the call then returns.
    fn fail(&mut self, call: Call, failure: Failure) -> u64 {
        let (error, cause) = match failure {
            Failure::Error(error) => (error, String::new()),
            Failure::Wild(address) => {
                (GL_INVALID_OPERATION, format!(", as it runs into bad memory from {address:#x}"))
            }
        };
        let is_news = !cause.is_empty() && self.state.reported.insert(call.function());
        if self.graphics.traces || is_news {
            self.graphics.windows().warn(&format!("{call} raised {}{cause}", error_name(error)));
        }
        self.keep_error(error);
        let is_lookup = ["Location", "Index"].iter().any(|it| call.signature.name.ends_with(it));
        if is_lookup { u64::MAX } else { 0 }
    }

    fn trace(&mut self, call: Call) {
        let error = self.call(Function::GetError, []) as u32;
        if error != GL_NO_ERROR {
            self.graphics.windows().warn(&format!("{call} raised {}", error_name(error)));
            self.keep_error(error);
        }
    }

    fn keep_error(&mut self, error: u32) {
        if self.state.error == GL_NO_ERROR {
            self.state.error = error;
        }
    }

    /// A call of the decoder's own.
    fn call<const N: usize>(&mut self, function: Function, values: [u64; N]) -> u64 {
        self.target.driver.call(function, &mut values.map(Argument::Value))
    }

    /// The same with one more argument, which is returned as the driver leaves it.
    fn call_with(&mut self, function: Function, values: &[u64], last: Argument) -> Vec<u8> {
        let mut arguments: Vec<_> = values.iter().copied().map(Argument::Value).collect();
        arguments.push(last);
        self.target.driver.call(function, &mut arguments);
        arguments.pop().map(Argument::into_bytes).unwrap_or_default()
    }

    fn confirm(&mut self, state: u32, value: u32) -> Result {
        require(self.target.driver.confirms(state, value), INVALID_OPERATION)
    }
}
