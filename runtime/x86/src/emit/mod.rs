//! Turns hot regions of x86 into a wasm module.

pub mod abi;
mod body;
mod checkpoint;
mod function;
mod layout;
mod liveness;
mod region;
#[cfg(test)]
mod tests;
mod values;

pub(crate) use region::Care;
pub use region::{Code, Profile};

use abi::{Embedding, MEMORY_SIZE, MODULE, Service};
use region::Region;
use rustc_hash::FxHashMap;
use wasm_encoder::{
    BranchHints, CodeSection, ConstExpr, ElementSection, Elements, EntityType, FunctionSection,
    GlobalType, ImportSection, IndirectNameMap, MemoryType, Module, NameMap, NameSection, RefType,
    TableType, TypeSection, ValType,
};

const WASM_PAGE: u64 = 1 << 16;
const FIRST_FUNCTION: u32 = Service::ALL.len() as u32;

/// A module, and where each of its functions starts, as offsets into the code.
pub struct Translation {
    pub wasm: Vec<u8>,
    pub entries: Vec<u32>,
}

/// Collects regions into a module.
pub struct Translator<'a> {
    code: Code<'a>,
    profile: &'a Profile,
    regions: Vec<Region>,
}

impl<'a> Translator<'a> {
    pub fn new(code: Code<'a>, profile: &'a Profile) -> Translator<'a> {
        Translator { code, profile, regions: Vec::new() }
    }

    /// Adds a function for the code at `entry`, and returns the addresses of its blocks.
    pub fn add(&mut self, entry: u64) -> Vec<u64> {
        let Some(region) = Region::discover(self.code, entry, self.profile) else {
            return Vec::new();
        };
        let starts = region.blocks.iter().map(|block| block.start).collect();
        self.regions.push(region);
        starts
    }

    pub fn finish(self) -> Translation {
        let addresses: Vec<u64> =
            self.regions.iter().map(|region| region.blocks[0].start).collect();
        let entries: Vec<u32> =
            addresses.iter().map(|at| (at - self.code.address) as u32).collect();
        let indices: Vec<u32> = (FIRST_FUNCTION..).take(entries.len()).collect();
        let neighbours: FxHashMap<u64, u32> = addresses.into_iter().zip(FIRST_FUNCTION..).collect();

        let (mut functions, mut bodies) = (FunctionSection::new(), CodeSection::new());
        let (mut hints, mut names, mut locals) =
            (BranchHints::new(), NameMap::new(), IndirectNameMap::new());
        Service::ALL.iter().for_each(|service| names.append(*service as u32, &service.name()));
        for ((region, &index), entry) in self.regions.into_iter().zip(&indices).zip(&entries) {
            let emitted = function::emit(self.code, region, &neighbours);
            functions.function(0);
            bodies.function(&emitted.function);
            hints.function_hints(index, emitted.hints);
            locals.append(index, &emitted.locals);
            // A page's backtraces and profiles have only the name to tell where a function is.
            let base = if self.code.embedding == Embedding::Page { self.code.address } else { 0 };
            names.append(index, &format!("x86_{:x}", base + u64::from(*entry)));
        }

        let mut types = TypeSection::new();
        types.ty().function([ValType::I64, ValType::I32], [ValType::I64]);
        let mut elements = ElementSection::new();
        elements.active(None, &ConstExpr::global_get(0), Elements::Functions(indices.into()));
        let mut name_section = NameSection::new();
        name_section.functions(&names);
        name_section.locals(&locals);

        let mut module = Module::new();
        module
            .section(&types)
            .section(&imports(self.code.embedding))
            .section(&functions)
            .section(&elements);
        module.section(&hints).section(&bodies).section(&name_section);
        Translation { wasm: module.finish(), entries }
    }
}

fn imports(embedding: Embedding) -> ImportSection {
    let memory = |bytes: u64, guest| MemoryType {
        minimum: bytes.div_ceil(WASM_PAGE),
        maximum: Some(bytes.div_ceil(WASM_PAGE)),
        memory64: guest,
        shared: guest,
        page_size_log2: None,
    };
    let table = TableType {
        element_type: RefType::FUNCREF,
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
    imports.import(MODULE, "memory", memory(MEMORY_SIZE, true));
    let state = match embedding {
        Embedding::Native => memory(size_of::<abi::ThreadState>() as u64, false),
        Embedding::Page => memory(MEMORY_SIZE, true),
    };
    imports.import(MODULE, "state", state);
    imports.import(MODULE, "functions", table);
    imports.import(MODULE, "first_slot", constant(ValType::I32));
    if embedding == Embedding::Page {
        imports.import(MODULE, "state_address", constant(ValType::I64));
    }
    imports
}
