//! What is known about code that has run. It shapes functions, and never changes what they do.

use super::outline::Outline;
use super::region::MANY_CASES;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Default)]
pub(crate) struct Profile {
    /// Addresses that were called. A jump to one is a tail call.
    pub functions: FxHashSet<u64>,
    /// Where blocks have started.
    pub executed: FxHashSet<u64>,
    /// Blocks that were translated before they had run. Nothing tells whether they have since.
    pub speculated: FxHashSet<u64>,
    /// The entries of the functions that have been translated.
    pub translated: FxHashSet<u64>,
    /// Where, in a rehearsal, emitted code would have had to go on from the middle of a function.
    pub resumed: FxHashSet<u64>,
    /// Where each indirect jump has gone, in order of address.
    pub jump_targets: FxHashMap<u64, Vec<u64>>,
    /// Where busy calls and PLT stubs have gone, by the address at which each instruction ends.
    pub usual_targets: FxHashMap<u64, u64>,
    /// Set where code is translated before it has run, and so no call has been counted.
    pub takes_calls_for_busy: bool,
    /// Set while nothing is to be translated before it has run, so that `executed` misses nothing.
    pub stays_exact: bool,
    /// The entries of translated functions that can be entered at a large switch.
    pub interpreters: FxHashSet<u64>,
    /// Each case of those switches, with the entry of a function that has it: one that is called, if any.
    pub ways_in: FxHashMap<u64, u64>,
}

impl Profile {
    /// Takes in what has run of the same code at an address that is `distance` lower.
    pub fn absorb(&mut self, other: &Profile, distance: u64) {
        let moved = |address: &u64| address.wrapping_add(distance);
        self.functions.extend(other.functions.iter().map(moved));
        self.executed.extend(other.executed.iter().map(moved));
        self.translated.extend(other.translated.iter().map(moved));
        self.resumed.extend(other.resumed.iter().map(moved));
        self.usual_targets.extend(other.usual_targets.iter().map(|it| (moved(it.0), moved(it.1))));
        for (jump, targets) in &other.jump_targets {
            let known = self.jump_targets.entry(moved(jump)).or_default();
            known.extend(targets.iter().map(moved));
            known.sort_unstable();
            known.dedup();
        }
    }

    /// `base` is where the outline's code starts.
    pub fn note_ways_in(&mut self, base: u64, outline: &Outline) {
        let address = |offset: u32| base + u64::from(offset);
        let entry = address(outline.entry);
        for switch in &outline.switches {
            if switch.is_way_in && switch.cases.len() >= MANY_CASES {
                self.interpreters.insert(entry);
                for &case in &switch.cases {
                    let owner = self.ways_in.entry(address(case)).or_insert(entry);
                    *owner = if outline.is_called { entry } else { *owner };
                }
            }
        }
    }

    /// The targets of an indirect jump that belong in the function for `entry`.
    ///
    /// Each case of an interpreter's switch leads back to the switch. If everything that starts
    /// within it took in all the cases, it would be translated many times over.
    pub fn cases(&self, jump: u64, entry: u64) -> &[u64] {
        let targets = self.jump_targets.get(&jump).map_or(&[][..], Vec::as_slice);
        let is_whole = self.functions.contains(&entry) || self.interpreters.contains(&entry);
        let is_taken = || targets.iter().any(|it| self.ways_in.contains_key(it));
        if is_whole || !is_taken() { targets } else { &[] }
    }
}
