//! A copy of a range of code, with everything that has been learned about it.

use super::code_map::CodeKind;
use super::compiler::{Compiler, care, threshold};
use super::growth::{Growth, Verdict};
use super::lock;
use super::site::{Function, ModuleId, Site, Way};
use crate::abi::Embedding;
use crate::emit::{Code, Outline, Profile, Translation, Translator};
use crate::float_mode::FloatMode;
use crate::interpret::{Program, Transfer};
use crate::lift::{Manner, lift_block};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

/// Keeps one module's compilation short, so that the next hot spot does not wait long.
const MODULE_INSTRUCTIONS: u32 = 8000;

/// Only programs that are not position-independent are mapped below this.
const FIXED_ADDRESSES: u64 = 16 << 20;

/// A call is busy once it has been made a quarter of the times that make a function hot.
const BUSY_SHARE: u32 = 4;

/// What the images of a run have in common.
pub(super) struct Tiering {
    pub compiler: Arc<dyn Compiler>,
    /// Counts the times that a function was replaced.
    pub replacements: AtomicU64,
}

#[derive(Default)]
struct Knowledge {
    growth: Growth,
    /// Functions from an earlier run. Most runs translate nothing, and never need to read these.
    unread: Vec<Outline>,
    /// Sites that wait to be judged, and how they were reached.
    hot: Vec<(u64, Transfer)>,
}

pub struct Image {
    address: u64,
    /// A copy, so that what is translated is what was hashed, whatever the guest does meanwhile.
    pub(super) bytes: Arc<[u8]>,
    kind: CodeKind,
    mode: FloatMode,
    threshold: u32,
    tiering: Arc<Tiering>,
    sites: Mutex<FxHashMap<u64, Arc<Site>>>,
    knowledge: Mutex<Knowledge>,
}

impl Image {
    pub(super) fn new(
        address: u64,
        bytes: Arc<[u8]>,
        kind: CodeKind,
        mode: FloatMode,
        tiering: Arc<Tiering>,
    ) -> Arc<Image> {
        let threshold = threshold(&*tiering.compiler, mode);
        let mut knowledge = Knowledge::default();
        knowledge.growth.profile.takes_calls_for_busy = threshold < BUSY_SHARE;
        knowledge.growth.profile.stays_exact = tiering.compiler.is_rehearsing();
        let (sites, knowledge) = (Mutex::default(), Mutex::new(knowledge));
        let image = Image { address, bytes, kind, mode, threshold, tiering, sites, knowledge };
        let image = Arc::new(image);
        if mode.can_be_compiled() {
            image.tiering.compiler.load(&image);
        }
        image
    }

    pub fn code(&self) -> Code<'_> {
        Code {
            address: self.address,
            bytes: &self.bytes,
            fixed: self.address < FIXED_ADDRESSES || !self.is_from_file(),
            care: care(&*self.tiering.compiler, self.kind),
            mode: self.mode,
            embedding: self.tiering.compiler.embedding(),
        }
    }

    pub(super) fn range(&self) -> Range<u64> {
        self.code().range()
    }

    /// Whether a later run is likely to meet the same code.
    pub fn is_from_file(&self) -> bool {
        self.kind == CodeKind::File
    }

    /// Makes the functions of a module from an earlier run available to every thread.
    pub fn install(&self, module: ModuleId, outlines: Vec<Outline>) {
        self.offer(module, &outlines);
        lock(&self.knowledge).unread.extend(outlines);
    }

    fn offer(&self, module: ModuleId, outlines: &[Outline]) {
        let address = |offset: u32| self.address + u64::from(offset);
        let mut has_replaced = false;
        for (index, outline) in (0..).zip(outlines) {
            let (function, entry) = (Function { module, index }, address(outline.entry));
            let way = Way { function, switch: None, rank: outline.rank() };
            for (number, switch) in outline.switches.iter().enumerate() {
                let way = Way { switch: Some((entry, number)), ..way };
                for &case in switch.cases.iter().filter(|_| switch.is_way_in) {
                    has_replaced |= self.site(address(case)).offer(way);
                }
            }
            has_replaced |= self.site(entry).offer(way);
        }
        self.tiering.replacements.fetch_add(has_replaced.into(), Relaxed);
    }

    /// The knowledge, with what earlier runs have left.
    fn whole_knowledge(&self) -> MutexGuard<'_, Knowledge> {
        let mut knowledge = lock(&self.knowledge);
        let mut unread = std::mem::take(&mut knowledge.unread);
        unread.sort_by_key(Outline::rank);
        unread.iter().for_each(|outline| knowledge.growth.learn(self.address, outline));
        knowledge
    }

    /// Translates the hot code into modules, and installs those that `compile` accepts.
    pub fn translate(&self, mut compile: impl FnMut(&Translation) -> Option<ModuleId>) {
        let mut hot = std::mem::take(&mut self.whole_knowledge().hot);
        let mut finish = |translator: Translator| {
            let translation = translator.finish();
            if !translation.outlines.is_empty()
                && let Some(module) = compile(&translation)
            {
                self.offer(module, &translation.outlines);
            }
        };
        // Functions go first and loops next, since they are likely to contain the rest.
        hot.sort_by_key(|&(_, how)| (how != Transfer::Call, how != Transfer::Backward));
        let (mut translator, mut waiting) = (Translator::new(self.code()), Vec::new());
        let mut large = BTreeSet::new();
        for (address, how) in hot {
            let is_compiled = self.site(address).way().is_some();
            let mut knowledge = lock(&self.knowledge);
            let entry = match knowledge.growth.judge(address, how) {
                Verdict::Translate => Some(address).filter(|_| !is_compiled),
                Verdict::Grow(entry) if !knowledge.growth.is_large(entry) => Some(entry),
                Verdict::Grow(entry) => {
                    large.insert(entry);
                    None
                }
                Verdict::Wait => None,
            };
            drop(knowledge);
            waiting.extend((entry != Some(address)).then_some(address));
            entry.inspect(|&entry| self.add(&mut translator, entry));
            if translator.instructions >= MODULE_INSTRUCTIONS {
                finish(std::mem::replace(&mut translator, Translator::new(self.code())));
            }
        }
        finish(translator);
        // A large function has a module to itself, which is dropped whole when it grows again.
        for entry in large {
            let mut translator = Translator::new(self.code());
            self.add(&mut translator, entry);
            finish(translator);
        }
        waiting.into_iter().for_each(|address| self.site(address).heat.store(0, Relaxed));
    }

    /// Learns what has run of another image with the same [`Code::key`].
    pub fn absorb(&self, other: &Image) {
        let profile = other.whole_knowledge().growth.profile.clone();
        let distance = self.address.wrapping_sub(other.address);
        self.whole_knowledge().growth.profile.absorb(&profile, distance);
    }

    /// Translates all that has ever run, given the offsets at which the file says functions start.
    pub fn translate_all(
        &self,
        starts: &[u64],
        embedding: Embedding,
    ) -> impl Iterator<Item = Translation> {
        let mut profile = self.whole_knowledge().growth.profile.clone();
        profile.functions.extend(starts.iter().filter_map(|it| it.checked_add(self.address)));
        Translator::everything(Code { embedding, ..self.code() }, profile)
    }

    fn add(&self, translator: &mut Translator, entry: u64) {
        let growth = &mut lock(&self.knowledge).growth;
        let added = translator.add(entry, &growth.profile, growth.rank(entry));
        added.inspect(|outline| growth.learn(self.address, outline));
    }

    pub(super) fn site(&self, address: u64) -> Arc<Site> {
        lock(&self.sites).entry(address).or_default().clone()
    }

    /// There is none for an instruction that runs past the image's end.
    pub(super) fn program<'s>(&self, site: &'s Site, address: u64) -> Option<&'s Program> {
        let lift = || {
            lock(&self.knowledge).growth.profile.executed.insert(address);
            let code = &self.bytes[(address - self.address) as usize..];
            let manner = Manner::interpreted(self.mode, false);
            lift_block(code, address, manner, |_| false).map(Program::new)
        };
        site.program.get_or_init(lift).as_ref()
    }

    /// Counts an arrival in the interpreter.
    pub(super) fn warm(self: &Arc<Self>, site: &Site, address: u64, how: Transfer) {
        if how == Transfer::Call && !site.called.load(Relaxed) {
            site.called.store(true, Relaxed);
            lock(&self.knowledge).growth.profile.functions.insert(address);
        }
        if site.heat.load(Relaxed) < self.threshold
            && site.heat.fetch_add(1, Relaxed) + 1 == self.threshold
        {
            let first = {
                let hot = &mut lock(&self.knowledge).hot;
                hot.push((address, how));
                hot.len() == 1
            };
            if first {
                self.tiering.compiler.request(self.clone());
            }
        }
    }

    pub(super) fn note_resumption(&self, address: u64) {
        if self.tiering.compiler.is_rehearsing() {
            lock(&self.knowledge).growth.profile.resumed.insert(address);
        }
    }

    /// Counts a call, or a PLT stub's jump, that the interpreter has made at the end of a site's block.
    pub(super) fn note_call(&self, site: &Site, end: u64, target: u64) {
        let busy = self.threshold / BUSY_SHARE;
        if site.calls.load(Relaxed) < busy
            && site.calls.fetch_add(1, Relaxed) + 1 == busy
            && self.range().contains(&target)
        {
            lock(&self.knowledge).growth.profile.usual_targets.insert(end, target);
        }
    }

    /// Asks for one function of an image that was made for the purpose.
    pub(super) fn request_one(self: Arc<Self>, address: u64, how: Transfer, profile: Profile) {
        let mut knowledge = lock(&self.knowledge);
        (knowledge.hot, knowledge.growth.profile) = (vec![(address, how)], profile);
        drop(knowledge);
        self.tiering.compiler.request(self.clone());
    }

    /// Notes where an indirect jump has gone, unless it looks like a tail call: far, and with the
    /// stack aligned as it is at a function's entry.
    pub(super) fn note_jump(&self, from: u64, to: u64, missed_by: Option<u64>, stack_pointer: u64) {
        const NEAR: u64 = 8 << 10;
        let is_case = from.abs_diff(to) < NEAR || stack_pointer % 16 != 8;
        if is_case && self.range().contains(&from) && self.range().contains(&to) {
            lock(&self.knowledge).growth.note_jump(from, to, missed_by);
        }
    }
}
