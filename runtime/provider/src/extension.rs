//! Extensions: modules that a provider makes while it runs, such as a JIT's code.

use gex_x86::abi::MEMORY_TYPE;
use wasmparser::{
    Encoding, ExternalKind, GlobalType, Import, MemoryType, Parser, Payload, RefType, TableType,
    TypeRef, ValType,
};

/// Slot 0 of a provider's table stays empty, so that a null function pointer traps.
pub const TABLE_BASE: u64 = 1;

/// A function pointer from here on is the guest's, as `gex_is_guest_code` has it.
pub const TABLE_LIMIT: u64 = 0x10_0000;

const MEMORY: MemoryType = MemoryType {
    memory64: true,
    shared: true,
    initial: 0,
    maximum: MEMORY_TYPE.maximum,
    page_size_log2: None,
};

const TABLE: TableType = TableType {
    element_type: RefType::FUNCREF,
    table64: true,
    initial: 0,
    maximum: None,
    shared: false,
};

const STACK_POINTER: GlobalType =
    GlobalType { content_type: ValType::I64, mutable: true, shared: false };

/// How many table slots an extension fills, or nothing if the module has not an extension's shape.
/// It reads no function's body, and so does not say whether the module is valid.
pub fn extension_slots(wasm: &[u8]) -> Option<u64> {
    let mut slots = 0;
    for payload in Parser::new(0).parse_all(wasm) {
        let is_allowed = match payload.ok()? {
            Payload::Version { num, encoding, .. } => (num, encoding) == (1, Encoding::Module),
            Payload::TypeSection(types) => types.into_iter_err_on_gc_types().all(|it| it.is_ok()),
            Payload::ImportSection(imports) => {
                imports.into_imports().all(|import| import.is_ok_and(is_offered))
            }
            Payload::ExportSection(exports) => {
                slots = exports.count().into();
                exports.into_iter().all(|it| it.is_ok_and(|it| it.kind == ExternalKind::Func))
            }
            Payload::FunctionSection(_)
            | Payload::TagSection(_)
            | Payload::CodeSectionStart { .. }
            | Payload::CodeSectionEntry(_)
            | Payload::CustomSection(_)
            | Payload::End(_) => true,
            _ => false,
        };
        is_allowed.then_some(())?;
    }
    (slots > 0).then_some(slots)
}

fn is_offered(import: Import) -> bool {
    match (import.module, import.name, import.ty) {
        ("env", "memory", TypeRef::Memory(ty)) => ty == MEMORY,
        ("env", "__indirect_function_table", TypeRef::Table(ty)) => ty == TABLE,
        ("env", "__stack_pointer", TypeRef::Global(ty)) => ty == STACK_POINTER,
        ("table", slot, TypeRef::Func(_)) => {
            slot.bytes().all(|digit| digit.is_ascii_digit())
                && slot.parse().is_ok_and(|slot: u64| slot < TABLE_LIMIT)
        }
        _ => false,
    }
}
