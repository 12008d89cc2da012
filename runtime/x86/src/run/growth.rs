//! Decides what to translate when an address gets hot.
//!
//! A function is translated as far as it has run. When one of its ways out gets hot, it is
//! translated again, larger, and replaces itself. Only code that the interpreter keeps arriving in
//! from no function's exit, such as a loop that never ends, gets a second copy with its own entry.

use crate::emit::{MAX_INSTRUCTIONS, Outline, Profile};
use crate::interpret::Transfer;
use rustc_hash::FxHashMap;

const MAX_JUMP_TARGETS: usize = 1024;

/// Each time an exit gets hot pays for translating this many instructions again.
const INSTRUCTIONS_PER_HEAT: u32 = 500;

/// A function that is still growing after this many translations in one run is left as it is.
const MAX_GROWTHS: u32 = 24;

/// How often a block within a function must get hot before it has its own entry. At first it is hot
/// only because the function was not there, or was left by an exit.
const LOOP_PATIENCE: u8 = 2;
const PATIENCE: u8 = 12;

/// What an address is to the functions that have been translated.
#[derive(Clone, Copy)]
enum Claim {
    Within { times_hot: u8 },
    ExitOf(u64),
}

#[derive(Default)]
struct Translated {
    instructions: u32,
    rank: u32,
    /// How many instructions its exits have paid for.
    credit: u32,
    growths: u32,
}

#[derive(Default)]
pub(super) struct Growth {
    pub profile: Profile,
    claims: FxHashMap<u64, Claim>,
    /// By entry.
    functions: FxHashMap<u64, Translated>,
}

pub(super) enum Verdict {
    Translate,
    /// Translate the function with this entry again.
    Grow(u64),
    Wait,
}

impl Growth {
    pub fn judge(&mut self, address: u64, how: Transfer) -> Verdict {
        if self.profile.functions.contains(&address) {
            return Verdict::Translate;
        }
        match self.claims.get_mut(&address) {
            None => Verdict::Translate,
            Some(Claim::Within { times_hot }) => {
                *times_hot = times_hot.saturating_add(1);
                let patience = if how == Transfer::Backward { LOOP_PATIENCE } else { PATIENCE };
                if *times_hot < patience { Verdict::Wait } else { Verdict::Translate }
            }
            Some(&mut Claim::ExitOf(entry)) => {
                let function = self.functions.entry(entry).or_default();
                function.credit += INSTRUCTIONS_PER_HEAT;
                match () {
                    _ if !function.can_grow() => Verdict::Translate,
                    _ if function.credit < function.instructions => Verdict::Wait,
                    _ => {
                        (function.credit, function.growths) = (0, function.growths + 1);
                        Verdict::Grow(entry)
                    }
                }
            }
        }
    }

    /// Takes note of a function, from this run or an earlier one, in code that starts at `base`.
    pub fn learn(&mut self, base: u64, outline: &Outline) {
        let address = |offset: &u32| base + u64::from(*offset);
        let entry = address(&outline.entry);
        let function = self.functions.entry(entry).or_default();
        (function.instructions, function.rank) = (outline.instructions, outline.rank());

        self.profile.translated.insert(entry);
        self.profile.functions.extend(outline.is_called.then_some(entry));
        self.profile.executed.extend(outline.executed.iter().map(address));
        self.profile.speculated.extend(outline.speculated.iter().map(address));
        self.profile.executed.extend(outline.inlined.iter().map(address));
        let usual_targets = outline.usual_targets.iter();
        self.profile
            .usual_targets
            .extend(usual_targets.map(|(end, to)| (address(end), address(to))));
        let blocks = outline.executed.iter().chain(&outline.speculated);
        self.claims.extend(blocks.map(|block| (address(block), Claim::Within { times_hot: 0 })));
        self.claims.extend(outline.exits.iter().map(|exit| (address(exit), Claim::ExitOf(entry))));
        for switch in &outline.switches {
            // Every jump gets a case of the switch, and one gets all, so they will share it again.
            for (index, from) in switch.jumps.iter().map(address).enumerate() {
                let cases = switch.cases.iter().take(if index == 0 { usize::MAX } else { 1 });
                cases.for_each(|case| self.note_jump(from, address(case), None));
            }
        }
        self.profile.note_ways_in(base, outline);
    }

    /// `missed_by` is the entry of a translated function whose switch lacked the target.
    pub fn note_jump(&mut self, from: u64, to: u64, missed_by: Option<u64>) {
        let targets = self.profile.jump_targets.entry(from).or_default();
        if let Err(place) = targets.binary_search(&to)
            && targets.len() < MAX_JUMP_TARGETS
        {
            targets.insert(place, to);
        }
        let Some(entry) = missed_by else { return };
        // What may not have the case is a piece of an interpreter, which had better take it in.
        let may_have = self.profile.cases(from, entry).binary_search(&to).is_ok();
        let owner = if may_have { Some(&entry) } else { self.profile.ways_in.get(&to) };
        self.claims.extend(owner.map(|&owner| (to, Claim::ExitOf(owner))));
    }

    /// The [`Outline::rank`] of the latest translation from this entry, or zero.
    pub fn rank(&self, entry: u64) -> u32 {
        self.functions.get(&entry).map_or(0, |it| it.rank)
    }

    pub fn is_large(&self, entry: u64) -> bool {
        self.functions.get(&entry).is_some_and(|it| it.instructions > 4 * INSTRUCTIONS_PER_HEAT)
    }
}

impl Translated {
    fn can_grow(&self) -> bool {
        (self.instructions as usize) < MAX_INSTRUCTIONS && self.growths < MAX_GROWTHS
    }
}
