//! What is to be translated, and how.

use super::abi::Embedding;
use crate::float_mode::FloatMode;
use crate::ir::{Block, Callee, Exit};
use crate::lift::{Manner, Repeatable, Tier, lift_block};
use std::ops::Range;

/// Machine code, the address at which it is mapped, and how it is to be translated.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    /// Whether the translation only has to be right at this address.
    pub(crate) fixed: bool,
    pub(crate) care: Care,
    pub(crate) mode: FloatMode,
    pub(crate) embedding: Embedding,
}

/// What a translation guards against, each level adding to the one before.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Care {
    /// A bad access loses the registers.
    Fast,
    /// The thread's state is complete at each access, so the interpreter can repeat one that traps.
    ExactFaults,
    /// Each block first compares its bytes with those in memory.
    Verified,
}

impl Code<'_> {
    /// A hash of all that a translation depends on, but for the profile and the embedding.
    pub fn key(&self) -> String {
        let (address, Code { care, mode, .. }) = (self.fixed.then_some(self.address), self);
        let settings = format!("{} {address:?} {care:?} {mode:?}\n", env!("GEX_X86_SOURCE_HASH"));
        blake3::Hasher::new().update(settings.as_bytes()).update(self.bytes).finalize().to_string()
    }

    pub(crate) fn range(&self) -> Range<u64> {
        self.address..self.address + self.bytes.len() as u64
    }

    /// Whether the whole state is stored before this block.
    pub(super) fn has_checkpoint(&self, block: &Block) -> bool {
        self.care == Care::Verified || self.care == Care::ExactFaults && block.has_effects()
    }

    pub(super) fn lift(&self, address: u64, stop_at: impl Fn(u64) -> bool) -> Option<Block> {
        self.lift_after(None, address, stop_at)
    }

    pub(super) fn lift_after(
        &self,
        compared: Option<Repeatable>,
        address: u64,
        stop_at: impl Fn(u64) -> bool,
    ) -> Option<Block> {
        let offset = usize::try_from(address.checked_sub(self.address)?).ok()?;
        let tier = if self.care == Care::Fast { Tier::Emitted } else { Tier::Restartable };
        let is_writable = self.care == Care::Verified;
        let manner = Manner { tier, mode: self.mode, is_writable, compared };
        lift_block(self.bytes.get(offset..)?, address, manner, stop_at)
    }

    /// The PLT stub that a block calls, if it calls one.
    pub(super) fn stub_called_by(&self, block: &Block) -> Option<Block> {
        let Exit::Call(Callee::Direct(stub)) = block.exit else { return None };
        self.plt_pointer(stub).and_then(|_| self.lift(stub, |_| false))
    }

    /// If a linker's PLT has a stub at this address, where the pointer is that it jumps through.
    /// A stub may lead to the dynamic linker, so no flag can be passed through one.
    pub(super) fn plt_pointer(&self, address: u64) -> Option<u64> {
        let block = self.lift(address, |_| false).filter(|_| self.care == Care::Fast)?;
        let padding = &self.bytes[(block.end - self.address) as usize..];
        // The `push` of lazy binding, or the `nop` that rounds a stub's size up.
        let is_plt = matches!(
            padding,
            [0x68, ..] | [0x66, 0x90, ..] | [0x0f, 0x1f, 0x44, ..] | [0x66, 0x0f, 0x1f, 0x44, ..]
        );
        block.jump_pointer().filter(|_| is_plt && address.is_multiple_of(8) && block.only_jumps())
    }
}
