//! Writes functions as a module that extends the provider; docs/providers.md has the rules.

mod body;
mod function;
mod nesting;
mod values;

use alloc::collections::BTreeMap;
use alloc::string::ToString;
use alloc::vec::Vec;

use wasm_encoder::{
    BranchHints, CodeSection, EntityType, ExportKind, ExportSection, FunctionSection, GlobalType,
    ImportSection, MemoryType, Module, NameMap, NameSection, RefType, TableType, TypeSection,
    ValType,
};

pub use self::body::{Body, Item};
pub use self::function::emit as body;
use crate::ir::Type;
use crate::mono::{Method, Unit};

const MAX_MEMORY_PAGES: u64 = 1 << 18;
const STACK_POINTER: u32 = 0;

/// Parameters, and the result if there is one.
type Signature = (Vec<Type>, Option<Type>);

/// Takes the parent frame, the locals, the context and the method. Says whether it is unwinding.
fn method_signature() -> Signature {
    ([Type::I64; 4].into(), Some(Type::I32))
}

/// What a module's functions refer to by number.
struct Names {
    types: Vec<Signature>,
    /// Each import's slot in the provider's table, and its type.
    imports: Vec<(u64, u32)>,
    /// The module's own methods, counted from the first function after the imports.
    methods: BTreeMap<Method, u32>,
    counts_calls: bool,
}

impl Names {
    const METHOD_TYPE: u32 = 0;

    /// A slot has one function, and so one type.
    fn import(&mut self, slot: u64, signature: &Signature) {
        if self.imported(slot).is_none() {
            let ty = self.types.iter().position(|it| it == signature).unwrap_or_else(|| {
                self.types.push(signature.clone());
                self.types.len() - 1
            });
            self.imports.push((slot, ty as u32));
        }
    }

    fn imported(&self, slot: u64) -> Option<u32> {
        self.imports.iter().position(|import| import.0 == slot).map(|index| index as u32)
    }
}

pub fn module(functions: &[(&Unit, Body)], counts_calls: bool) -> Vec<u8> {
    let called = functions.iter().zip(0..).filter(|((unit, _), _)| unit.loop_start().is_none());
    let methods = called.map(|((unit, _), index)| (unit.method, index)).collect();
    let mut names =
        Names { types: [method_signature()].into(), imports: Vec::new(), methods, counts_calls };
    functions.iter().for_each(|(_, body)| body.import(&mut names));

    let (mut declarations, mut exports) = (FunctionSection::new(), ExportSection::new());
    let (mut code, mut hints, mut titles) =
        (CodeSection::new(), BranchHints::new(), NameMap::new());
    for (index, (unit, body)) in (names.imports.len() as u32..).zip(functions) {
        let (body, body_hints) = body.encode(&names);
        declarations.function(Names::METHOD_TYPE);
        exports.export(&index.to_string(), ExportKind::Func, index);
        code.function(&body);
        hints.function_hints(index, body_hints);
        titles.append(index, &unit.name());
    }
    let (mut types, mut name_section) = (TypeSection::new(), NameSection::new());
    for (parameters, result) in &names.types {
        types.ty().function(parameters.iter().map(|&ty| ty.into()), result.map(ValType::from));
    }
    name_section.functions(&titles);

    let mut module = Module::new();
    module.section(&types).section(&imports(&names)).section(&declarations).section(&exports);
    module.section(&hints).section(&code).section(&name_section);
    module.finish()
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
