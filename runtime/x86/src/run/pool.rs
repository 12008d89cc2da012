//! The images of files that a run's processes have in common.
//!
//! An image is only its bytes, their address, and what follows from those. So a child, or the next
//! program that has libc in the same place, starts with all that has been lifted and compiled.

use super::code_map::CodeKind;
use super::compiler::Compiler;
use super::image::{Image, Tiering};
use super::lock;
use crate::float_mode::FloatMode;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

/// How much code is kept for processes that are yet to start.
const MAX_BYTES: usize = 256 << 20;

pub struct ImagePool {
    pub(super) tiering: Arc<Tiering>,
    /// The most recently wanted comes first.
    recent: Mutex<VecDeque<Arc<Image>>>,
}

impl ImagePool {
    pub fn new(compiler: Arc<dyn Compiler>) -> Arc<ImagePool> {
        let tiering = Arc::new(Tiering { compiler, replacements: Default::default() });
        Arc::new(ImagePool { tiering, recent: Mutex::default() })
    }

    pub(super) fn image(
        &self,
        address: u64,
        bytes: Arc<[u8]>,
        kind: CodeKind,
        mode: FloatMode,
    ) -> Arc<Image> {
        let new = |bytes| Image::new(address, bytes, kind, mode, self.tiering.clone());
        if kind != CodeKind::File {
            return new(bytes);
        }
        let mut recent = lock(&self.recent);
        let known = recent
            .iter()
            .map(|image| image.code())
            .position(|code| code.address == address && code.mode == mode && code.bytes == &*bytes);
        let image = known.and_then(|at| recent.remove(at)).unwrap_or_else(|| new(bytes));
        recent.push_front(image.clone());
        let mut total = 0;
        recent.retain(|image| {
            total += image.code().bytes.len();
            total <= MAX_BYTES
        });
        image
    }
}
