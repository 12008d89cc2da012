//! Turns hot regions of x86 into a wasm module.

pub mod abi;
mod body;
mod checkpoint;
mod code;
mod function;
mod inlining;
mod liveness;
mod outline;
mod profile;
mod region;
mod residence;
#[cfg(test)]
mod tests;
mod values;

pub(crate) use code::Care;
pub use code::Code;
pub use outline::{Outline, Unit};
pub(crate) use profile::Profile;
pub(crate) use region::MAX_INSTRUCTIONS;

use abi::{Embedding, GROWING_MEMORY_TYPE, MEMORY_TYPE, MODULE, Service, WASM_PAGE};
use gex_flow::Layout;
use region::{Region, Size};
use rustc_hash::{FxHashMap, FxHashSet};
use wasm_encoder::{
    BranchHints, CodeSection, ConstExpr, ElementSection, Elements, EntityType, FunctionSection,
    GlobalType, HeapType, ImportSection, IndirectNameMap, MemoryType, Module, NameMap, NameSection,
    RefType, Section, TableType, TypeSection, ValType,
};

const FIRST_FUNCTION: u32 = Service::ALL.len() as u32;

/// A module, and what each of its functions holds.
pub struct Translation {
    pub wasm: Vec<u8>,
    pub outlines: Vec<Outline>,
}

/// Collects regions into a module.
pub(crate) struct Translator<'a> {
    code: Code<'a>,
    regions: Vec<(Region, Layout)>,
    outlines: Vec<Outline>,
    pub instructions: u32,
    /// Whether the profile is taken to be complete, so that no function will be replaced.
    is_final: bool,
}

impl<'a> Translator<'a> {
    pub fn new(code: Code<'a>) -> Translator<'a> {
        Translator {
            code,
            regions: Vec::new(),
            outlines: Vec::new(),
            instructions: 0,
            is_final: false,
        }
    }

    /// Modules with every function that has run, and then with whatever else has.
    pub fn everything(code: Code, mut profile: Profile) -> impl Iterator<Item = Translation> {
        let mut entries: Vec<_> = profile.executed.iter().copied().collect();
        entries.sort_by_key(|address| (!profile.functions.contains(address), *address));
        let (mut entries, mut covered) = (entries.into_iter(), FxHashSet::default());
        let is_rehearsed = profile.stays_exact;
        (profile.interpreters, profile.ways_in) = Default::default();
        std::iter::from_fn(move || {
            let mut translator = Translator { is_final: true, ..Translator::new(code) };
            while translator.instructions < code.embedding.module_instructions()
                && let Some(entry) = entries.next()
            {
                let is_needed = profile.functions.contains(&entry)
                    || profile.resumed.contains(&entry)
                    || !covered.contains(&entry);
                // Most of what never got hot is start-up, where guesses would only add to the download.
                profile.stays_exact = is_rehearsed && !profile.translated.contains(&entry);
                if is_needed && let Some(outline) = translator.add(entry, &profile, 0) {
                    let blocks = outline.executed.iter();
                    covered.extend(blocks.map(|&block| code.address + u64::from(block)));
                    profile.note_ways_in(code.address, outline);
                }
            }
            (translator.instructions > 0).then(|| translator.finish())
        })
    }

    /// Adds a function for the code at `entry`, if its [`Outline::rank`] is over `to_beat`.
    pub fn add(&mut self, entry: u64, profile: &Profile, to_beat: u32) -> Option<&Outline> {
        let mut region = Region::discover(self.code, entry, profile, Size::FUNCTION)?;
        if self.code.care == Care::Fast {
            region.inline_calls(self.code, profile);
        }
        let layout = Layout::new(&region);
        let outline = Outline::new(self.code, &region, &layout, profile);
        if outline.rank() <= to_beat {
            return None;
        }
        self.instructions += region.instructions() as u32;
        self.outlines.push(outline);
        self.regions.push((region, layout));
        self.outlines.last()
    }

    pub fn finish(self) -> Translation {
        let Translator { code, regions, outlines, is_final, .. } = self;
        let indices: Vec<u32> = (FIRST_FUNCTION..).take(regions.len()).collect();
        // A direct call would go on reaching a function after it had been replaced.
        let neighbours: FxHashMap<u64, u32> = (outlines.iter().zip(FIRST_FUNCTION..))
            .filter(|(outline, _)| is_final || outline.is_final())
            .map(|(outline, index)| (code.address + u64::from(outline.entry), index))
            .collect();

        let (mut functions, mut bodies) = (FunctionSection::new(), CodeSection::new());
        let (mut hints, mut locals) = (BranchHints::new(), IndirectNameMap::new());
        for ((region, layout), &index) in regions.iter().zip(&indices) {
            let emitted = function::emit(code, region, layout, &neighbours);
            functions.function(0);
            bodies.function(&emitted.function);
            hints.function_hints(index, emitted.hints);
            locals.append(index, &emitted.locals);
        }

        let mut types = TypeSection::new();
        types.ty().function([ValType::I64, ValType::I32], [ValType::I64]);
        let mut elements = ElementSection::new();
        let references = indices.into_iter().map(ConstExpr::ref_func).collect();
        let references = Elements::Expressions(element_type(code.embedding), references);
        elements.active(Some(0), &ConstExpr::global_get(0), references);

        let mut module = Module::new();
        module
            .section(&types)
            .section(&imports(code.embedding))
            .section(&functions)
            .section(&elements);
        module.section(&hints).section(&bodies);
        if code.embedding == Embedding::Native {
            let mut names = function_names(0, &outlines);
            names.locals(&locals);
            module.section(&names);
        }
        Translation { wasm: module.finish(), outlines }
    }
}

/// A module for the page, with its functions named by where the code is now. Backtraces and profiles
/// there have nothing else to tell them by.
pub fn named_for_page(code: Code, wasm: &[u8], outlines: &[Outline]) -> Vec<u8> {
    let mut wasm = wasm.to_vec();
    function_names(code.address, outlines).append_to(&mut wasm);
    wasm
}

fn function_names(base: u64, outlines: &[Outline]) -> NameSection {
    let (mut section, mut names) = (NameSection::new(), NameMap::new());
    Service::ALL.iter().for_each(|service| names.append(*service as u32, &service.name()));
    for (index, outline) in (FIRST_FUNCTION..).zip(outlines) {
        names.append(index, &format!("x86_{:x}", base + u64::from(outline.entry)));
    }
    section.functions(&names);
    section
}

/// A typed table saves checking the type at each call, but JavaScript cannot make one.
fn element_type(embedding: Embedding) -> RefType {
    match embedding {
        Embedding::Native => RefType { nullable: true, heap_type: HeapType::Concrete(0) },
        Embedding::Page => RefType::FUNCREF,
    }
}

fn imports(embedding: Embedding) -> ImportSection {
    let state_pages = (size_of::<abi::ThreadState>() as u64).div_ceil(WASM_PAGE);
    let own_state = MemoryType {
        minimum: state_pages,
        maximum: Some(state_pages),
        memory64: false,
        shared: false,
        page_size_log2: None,
    };
    let table = TableType {
        element_type: element_type(embedding),
        table64: false,
        minimum: 1,
        maximum: None,
        shared: false,
    };
    let constant = |val_type| GlobalType { val_type, mutable: false, shared: false };

    let mut imports = ImportSection::new();
    for service in Service::ALL {
        imports.import(MODULE, &service.name(), EntityType::Function(0));
    }
    let (memory, state) = match embedding {
        Embedding::Native => (MEMORY_TYPE, own_state),
        Embedding::Page => (GROWING_MEMORY_TYPE, GROWING_MEMORY_TYPE),
    };
    imports.import(MODULE, "memory", memory).import(MODULE, "state", state);
    imports.import(MODULE, "functions", table);
    imports.import(MODULE, "first_slot", constant(ValType::I32));
    if embedding == Embedding::Page {
        imports.import(MODULE, "state_address", constant(ValType::I64));
    }
    imports
}
