//! A copy of a range of code, with everything that has been learned about it.

use super::code_map::CodeKind;
use super::lock;
use crate::abi::Embedding;
use crate::emit::{Care, Code, Profile, Translation, Translator};
use crate::float_mode::FloatMode;
use crate::interpret::{Program, Transfer};
use crate::lift::{Manner, Tier, lift_block};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

/// Keeps one module's compilation short, so that the next hot spot does not wait long.
const MAX_MODULE_BLOCKS: usize = 4000;
const MAX_JUMP_TARGETS: usize = 512;

/// Only programs that are not position-independent are mapped below this.
const FIXED_ADDRESSES: u64 = 0x1000_0000;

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

    /// The image is about to run for the first time: [`Image::install`] what is cached for it.
    fn load(&self, image: &Image);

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

/// The host's name for a compiled module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(pub u32);

/// A compiled function: the one for `entries[index]` of its module's [`Translation`].
#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub module: ModuleId,
    pub index: u32,
}

/// An address at which the dispatcher has entered the image.
#[derive(Default)]
pub(super) struct Site {
    program: OnceLock<Option<Program>>,
    pub function: OnceLock<Function>,
    heat: AtomicU32,
    called: AtomicBool,
}

#[derive(Default)]
struct Knowledge {
    sites: FxHashMap<u64, Arc<Site>>,
    profile: Profile,
    /// Sites that wait to be translated, and how they were reached.
    hot: Vec<(u64, Transfer)>,
    /// Blocks in the middle of a translated function that have not yet asked for one of their own.
    covered: FxHashSet<u64>,
}

pub struct Image {
    address: u64,
    /// A copy, so that what is translated is what was hashed, whatever the guest does meanwhile.
    pub(super) bytes: Arc<[u8]>,
    kind: CodeKind,
    mode: FloatMode,
    threshold: u32,
    compiler: Arc<dyn Compiler>,
    knowledge: Mutex<Knowledge>,
}

impl Image {
    pub(super) fn new(
        address: u64,
        bytes: Arc<[u8]>,
        kind: CodeKind,
        mode: FloatMode,
        compiler: Arc<dyn Compiler>,
    ) -> Arc<Image> {
        let (threshold, knowledge) = (threshold(&*compiler, mode), Mutex::default());
        let image = Arc::new(Image { address, bytes, kind, mode, threshold, compiler, knowledge });
        if mode.can_be_compiled() {
            image.compiler.load(&image);
        }
        image
    }

    pub fn code(&self) -> Code<'_> {
        Code {
            address: self.address,
            bytes: &self.bytes,
            fixed: self.address < FIXED_ADDRESSES || !self.is_from_file(),
            care: care(&*self.compiler, self.kind),
            mode: self.mode,
            embedding: self.compiler.embedding(),
        }
    }

    pub(super) fn range(&self) -> Range<u64> {
        self.address..self.address + self.bytes.len() as u64
    }

    /// Whether a later run is likely to meet the same code.
    pub fn is_from_file(&self) -> bool {
        self.kind == CodeKind::File
    }

    /// Makes a module's functions available to every thread.
    pub fn install(&self, module: ModuleId, entries: &[u32]) {
        for (index, &entry) in (0..).zip(entries) {
            let site = self.site(self.address + u64::from(entry));
            site.function.get_or_init(|| Function { module, index });
        }
    }

    /// Translates the hot code into modules, and installs those that `compile` accepts.
    pub fn translate(&self, mut compile: impl FnMut(&Translation) -> Option<ModuleId>) {
        let (mut hot, profile) = {
            let mut knowledge = lock(&self.knowledge);
            (std::mem::take(&mut knowledge.hot), knowledge.profile.clone())
        };
        // Functions go first and loops next, since they are likely to contain the rest.
        hot.sort_by_key(|&(_, how)| (how != Transfer::Call, how != Transfer::Backward));
        let mut hot = hot.into_iter().map(|(address, _)| address).peekable();
        let mut deferred = Vec::new();
        while hot.peek().is_some() {
            let mut translator = Translator::new(self.code(), &profile);
            let mut size = 0;
            while size < MAX_MODULE_BLOCKS
                && let Some(entry) = hot.next()
            {
                if !profile.functions.contains(&entry)
                    && lock(&self.knowledge).covered.remove(&entry)
                {
                    deferred.push(entry);
                    continue;
                }
                let blocks = translator.add(entry);
                size += blocks.len();
                let inner = blocks.into_iter().filter(|block| !deferred.contains(block));
                lock(&self.knowledge).covered.extend(inner);
            }
            let translation = translator.finish();
            if size > 0
                && let Some(module) = compile(&translation)
            {
                self.install(module, &translation.entries);
            }
        }
        // These were hot only because the function around them was slow. One that gets hot again is
        // in a call that goes on and on, and needs a way in of its own.
        deferred.into_iter().for_each(|entry| self.site(entry).heat.store(0, Relaxed));
    }

    pub(super) fn site(&self, address: u64) -> Arc<Site> {
        lock(&self.knowledge).sites.entry(address).or_default().clone()
    }

    /// There is none for an instruction that runs past the image's end.
    pub(super) fn program<'s>(&self, site: &'s Site, address: u64) -> Option<&'s Program> {
        let code = &self.bytes[(address - self.address) as usize..];
        let lift = || {
            lock(&self.knowledge).profile.executed.insert(address);
            let manner = Manner { tier: Tier::Interpreted, mode: self.mode, is_writable: false };
            lift_block(code, address, manner, |_| false).map(Program::new)
        };
        site.program.get_or_init(lift).as_ref()
    }

    /// Counts an arrival in the interpreter.
    pub(super) fn warm(self: &Arc<Self>, site: &Site, address: u64, how: Transfer) {
        if how == Transfer::Call && !site.called.load(Relaxed) {
            site.called.store(true, Relaxed);
            lock(&self.knowledge).profile.functions.insert(address);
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
                self.compiler.request(self.clone());
            }
        }
    }

    /// Asks for one function of an image that was made for the purpose.
    pub(super) fn request_one(self: Arc<Self>, address: u64, how: Transfer, profile: Profile) {
        let mut knowledge = lock(&self.knowledge);
        (knowledge.hot, knowledge.profile) = (vec![(address, how)], profile);
        drop(knowledge);
        self.compiler.request(self.clone());
    }

    pub(super) fn note_jump(&self, from: u64, to: u64) {
        if !self.range().contains(&to) {
            return;
        }
        let mut knowledge = lock(&self.knowledge);
        let targets = knowledge.profile.jump_targets.entry(from).or_default();
        if let Err(position) = targets.binary_search(&to)
            && targets.len() < MAX_JUMP_TARGETS
        {
            targets.insert(position, to);
        }
    }
}
