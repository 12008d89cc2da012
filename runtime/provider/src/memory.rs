//! A provider's import of the guest's memory.

use gex_x86::abi::MEMORY_TYPE;
use wasm_encoder::{Encode, EntityType, Module, RawSection};
use wasmparser::{ImportSectionReader, Parser, Payload, Result, TypeRef};

/// The module, asking for all of the memory. The linker asks only for room for the provider's data,
/// and an engine that knows the whole size checks accesses against a constant.
pub fn with_whole_memory(wasm: &[u8]) -> Result<Vec<u8>> {
    let mut module = Module::new();
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        let Some((id, range)) = payload.as_section() else { continue };
        let data = &match payload {
            Payload::ImportSection(imports) => widen(wasm, imports)?,
            _ => wasm[range].into(),
        };
        module.section(&RawSection { id, data });
    }
    Ok(module.finish())
}

fn widen(wasm: &[u8], imports: ImportSectionReader) -> Result<Vec<u8>> {
    let section = imports.range();
    let imports = imports.into_imports_with_offsets().collect::<Result<Vec<_>>>()?;
    let Some(index) = imports.iter().position(|(_, it)| matches!(it.ty, TypeRef::Memory(_))) else {
        return Ok(wasm[section].into());
    };
    let (start, import) = imports[index];
    let end = imports.get(index + 1).map_or(section.end, |(next, _)| *next);

    let mut bytes = wasm[section.start..start].to_vec();
    import.module.encode(&mut bytes);
    import.name.encode(&mut bytes);
    EntityType::Memory(MEMORY_TYPE).encode(&mut bytes);
    bytes.extend(&wasm[end..section.end]);
    Ok(bytes)
}
