//! What is known about code that has run. It shapes functions, and never changes what they do.

use super::outline::Outline;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Default)]
pub(crate) struct Profile {
    /// Addresses that were called. A jump to one is a tail call.
    pub functions: FxHashSet<u64>,
    /// Where blocks have started.
    pub executed: FxHashSet<u64>,
    /// Blocks that were translated before they had run. Nothing tells whether they have since.
    pub speculated: FxHashSet<u64>,
    /// Where each indirect jump has gone, in order of address.
    pub jump_targets: FxHashMap<u64, Vec<u64>>,
    /// The entries of translated functions that can be entered at a switch, and those switches' cases.
    pub interpreters: FxHashSet<u64>,
    pub ways_in: FxHashSet<u64>,
}

impl Profile {
    /// `base` is where the outline's code starts.
    pub fn note_ways_in(&mut self, base: u64, outline: &Outline) {
        for switch in outline.switches.iter().filter(|switch| switch.is_way_in) {
            self.interpreters.insert(base + u64::from(outline.entry));
            self.ways_in.extend(switch.cases.iter().map(|&case| base + u64::from(case)));
        }
    }

    /// The targets of an indirect jump that belong in the function for `entry`.
    ///
    /// Each case of an interpreter's switch leads back to the switch. If everything that starts
    /// within it took in all the cases, it would be translated many times over.
    pub fn cases(&self, jump: u64, entry: u64) -> &[u64] {
        let targets = self.jump_targets.get(&jump).map_or(&[][..], Vec::as_slice);
        let is_whole = self.functions.contains(&entry) || self.interpreters.contains(&entry);
        if is_whole || !targets.iter().any(|it| self.ways_in.contains(it)) { targets } else { &[] }
    }
}
