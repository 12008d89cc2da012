//! What is known about code that has run. It shapes functions, and never changes what they do.

use crate::ir::Block;
use rustc_hash::{FxHashMap, FxHashSet};

/// What the interpreter has seen.
#[derive(Clone, Default)]
pub(crate) struct Profile {
    /// Addresses that were called. A jump to one is a tail call.
    pub functions: FxHashSet<u64>,
    /// Where blocks have started.
    pub executed: FxHashSet<u64>,
    /// By the address of each indirect jump.
    pub jumps: FxHashMap<u64, Jump>,
}

#[derive(Clone, Default)]
pub(crate) struct Jump {
    /// Where it has gone, in order of address.
    pub targets: Vec<u64>,
    /// The entry of the translated function that has its cases.
    pub owner: Option<u64>,
}

impl Profile {
    /// The targets of a block's indirect jump that belong in the function for `entry`.
    ///
    /// Each case of a big switch leads back to the switch. If every function that starts within an
    /// interpreter took in all the cases, it would be translated many times over.
    pub(super) fn cases(&self, block: &Block, entry: u64) -> &[u64] {
        let may_own = |jump: &&Jump| {
            jump.owner.is_none_or(|owner| owner == entry) || self.functions.contains(&entry)
        };
        self.jumps.get(&block.last_instruction()).filter(may_own).map_or(&[], |jump| &jump.targets)
    }
}
