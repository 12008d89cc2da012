//! What the dispatcher asks of the host's compiler.

use super::code_map::CodeKind;
use super::image::Image;
use crate::abi::Embedding;
use crate::emit::Care;
use crate::float_mode::FloatMode;
use std::sync::Arc;

/// The host's half of tiering. Whether and when it compiles never changes what a guest does.
pub trait Compiler: Send + Sync {
    /// How often a function or a loop runs in the interpreter before it is worth compiling.
    /// Zero stands for never.
    fn threshold(&self) -> u32;

    /// Whether bad accesses must reach the guest's handler even from a file's compiled code, and
    /// misaligned SSE operands must fault.
    fn exact_faults(&self) -> bool;

    fn embedding(&self) -> Embedding {
        Embedding::Native
    }

    /// Whether the run is for [`Image::translate_all`], which is then told of every block that ran.
    fn is_rehearsing(&self) -> bool {
        false
    }

    /// The image is about to run for the first time: [`Image::install`] what is cached for it.
    fn load(&self, image: &Arc<Image>);

    /// The image has hot code: call [`Image::translate`], now or on another thread.
    fn request(&self, image: Arc<Image>);
}

pub(super) fn threshold(compiler: &dyn Compiler, mode: FloatMode) -> u32 {
    if mode.can_be_compiled() { compiler.threshold() } else { 0 }
}

/// A JIT's code leaves its null checks to the processor, so there a bad access is routine.
pub(super) fn care(compiler: &dyn Compiler, kind: CodeKind) -> Care {
    match kind {
        CodeKind::File if !compiler.exact_faults() => Care::Fast,
        CodeKind::Writable => Care::Verified,
        _ => Care::ExactFaults,
    }
}
