//! Writes functions as a module that extends the provider; docs/providers.md has the rules.

mod function;
mod nesting;
mod values;

use alloc::collections::BTreeMap;
use alloc::string::ToString;
use alloc::vec::Vec;

use gex_flow::Layout;
use wasm_encoder::{
    BranchHints, CodeSection, EntityType, ExportKind, ExportSection, FunctionSection, GlobalType,
    ImportSection, MemoryType, Module, NameMap, NameSection, RefType, TableType, TypeSection,
    ValType,
};

use crate::ir::Function;
use crate::mono::Method;

const MAX_MEMORY_PAGES: u64 = 1 << 18;
const STACK_POINTER: u32 = 0;

/// Parameters, and the result if there is one.
type Signature = (Vec<ValType>, Option<ValType>);

/// Takes the parent frame, the locals, the context and the method. Says whether it is unwinding.
fn method_signature() -> Signature {
    ([ValType::I64; 4].into(), Some(ValType::I32))
}

/// What a module's functions refer to by number.
#[derive(Default)]
struct Names {
    types: Vec<Signature>,
    /// Each import's slot in the provider's table, and its type.
    imports: Vec<(u64, u32)>,
    /// The module's own methods, counted from the first function after the imports.
    methods: BTreeMap<Method, u32>,
    counts_calls: bool,
}

fn index_of<T: PartialEq>(list: &mut Vec<T>, item: T) -> u32 {
    let found = list.iter().position(|other| *other == item);
    found.unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    }) as u32
}

impl Names {
    fn ty(&mut self, signature: Signature) -> u32 {
        index_of(&mut self.types, signature)
    }

    fn import(&mut self, slot: u64, signature: Signature) -> u32 {
        let ty = self.ty(signature);
        index_of(&mut self.imports, (slot, ty))
    }
}

pub fn module(functions: &[(Function, Layout)], counts_calls: bool) -> Vec<u8> {
    let mut names = Names { counts_calls, ..Names::default() };
    let called = functions.iter().zip(0..).filter(|((function, _), _)| !function.starts_in_loop);
    names.methods = called.map(|((function, _), index)| (function.method, index)).collect();
    let method_type = names.ty(method_signature());
    let bodies: Vec<_> =
        functions.iter().map(|(it, layout)| function::emit(it, layout, &mut names)).collect();

    let first = names.imports.len() as u32;
    let (mut declarations, mut exports) = (FunctionSection::new(), ExportSection::new());
    let (mut code, mut hints) = (CodeSection::new(), BranchHints::new());
    for (index, body) in (first..).zip(bodies) {
        let (body, body_hints) = body.encode(first);
        declarations.function(method_type);
        exports.export(&index.to_string(), ExportKind::Func, index);
        code.function(&body);
        hints.function_hints(index, body_hints);
    }
    let mut types = TypeSection::new();
    for (parameters, result) in &names.types {
        types.ty().function(parameters.iter().copied(), *result);
    }

    let mut module = Module::new();
    module.section(&types).section(&imports(&names)).section(&declarations).section(&exports);
    module.section(&hints).section(&code);
    module.section(&name_section(functions, first));
    module.finish()
}

fn name_section(functions: &[(Function, Layout)], first: u32) -> NameSection {
    let (mut section, mut names) = (NameSection::new(), NameMap::new());
    (first..).zip(functions).for_each(|(index, (function, _))| names.append(index, &function.name));
    section.functions(&names);
    section
}

fn imports(names: &Names) -> ImportSection {
    let memory = MemoryType {
        minimum: 0,
        maximum: Some(MAX_MEMORY_PAGES),
        memory64: true,
        shared: true,
        page_size_log2: None,
    };
    let table = TableType {
        element_type: RefType::FUNCREF,
        table64: true,
        minimum: 0,
        maximum: None,
        shared: false,
    };
    let stack_pointer = GlobalType { val_type: ValType::I64, mutable: true, shared: false };
    let mut imports = ImportSection::new();
    imports.import("env", "memory", memory);
    imports.import("env", "__indirect_function_table", table);
    imports.import("env", "__stack_pointer", stack_pointer);
    for &(slot, ty) in &names.imports {
        imports.import("table", &slot.to_string(), EntityType::Function(ty));
    }
    imports
}
