//! A linked module, open for editing. Things are only ever appended, so no index changes.

use anyhow::{Context, Result};
use wasm_encoder::{
    CodeSection, Encode, ExportKind, ExportSection, FunctionSection, InstructionSink, NameMap,
    NameSection, RawSection, SectionId, TypeSection, ValType,
};
use wasmparser::{
    BinaryReader, ElementItems, ElementKind, ExternalKind, FunctionBody, KnownCustom, Name,
    Operator, Parser, Payload, TypeRef,
};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signature {
    pub params: Vec<ValType>,
    pub results: Vec<ValType>,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub signature: u32,
    /// Its locals and instructions. An import has none.
    pub body: Vec<u8>,
    /// Its index in the module that Binaryen made this one from.
    pub origin: Option<u32>,
}

/// An operator and its bytes.
pub type Instruction<'a> = (Operator<'a>, &'a [u8]);

impl Function {
    /// The declaration of its locals, and its instructions.
    pub fn decode(&self) -> Result<(&[u8], Vec<Instruction<'_>>)> {
        if self.body.is_empty() {
            return Ok((&[], Vec::new()));
        }
        let mut reader =
            FunctionBody::new(BinaryReader::new(&self.body, 0)).get_operators_reader()?;
        let (locals, mut instructions) = (&self.body[..reader.original_position()], Vec::new());
        while !reader.eof() {
            let (operator, start) = reader.read_with_offset()?;
            instructions.push((operator, &self.body[start..reader.original_position()]));
        }
        Ok((locals, instructions))
    }
}

/// The body of a function with no locals but its parameters.
pub fn body(write: impl FnOnce(&mut InstructionSink)) -> Vec<u8> {
    body_with(&[], write)
}

pub fn body_with(locals: &[ValType], write: impl FnOnce(&mut InstructionSink)) -> Vec<u8> {
    let mut bytes = wasm_encoder::Function::new_with_locals_types(locals.to_vec()).into_raw_body();
    write(&mut InstructionSink::new(&mut bytes));
    InstructionSink::new(&mut bytes).end();
    bytes
}

#[derive(Clone, Default)]
pub struct Module {
    /// As they were read. Those that the fields below stand for are written anew.
    sections: Vec<(u8, Vec<u8>)>,
    pub signatures: Vec<Signature>,
    pub functions: Vec<Function>,
    /// The module and name of each imported function. These are the first functions.
    pub imports: Vec<(String, String)>,
    pub exports: Vec<(String, ExportKind, u32)>,
    /// The functions whose address is taken, by their slot from `table_base` on.
    pub table: Vec<u32>,
    imported_globals: Vec<String>,
    own_globals: u32,
    added_globals: u32,
}

impl Module {
    pub fn parse(wasm: &[u8]) -> Result<Self> {
        let (mut module, mut bodies) = (Self::default(), 0);
        for payload in Parser::new(0).parse_all(wasm) {
            let payload = payload?;
            let section = payload.as_section().map(|(id, range)| (id, wasm[range].to_vec()));
            match payload {
                Payload::TypeSection(types) => {
                    for ty in types.into_iter_err_on_gc_types() {
                        let ty = ty?;
                        let (params, results) = (values(ty.params())?, values(ty.results())?);
                        module.signatures.push(Signature { params, results });
                    }
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        let import = import?;
                        if let TypeRef::Func(signature) = import.ty {
                            module.imports.push((import.module.into(), import.name.into()));
                            module.declare(signature);
                        } else if let TypeRef::Global(_) = import.ty {
                            module.imported_globals.push(import.name.into());
                        }
                    }
                }
                Payload::FunctionSection(signatures) => {
                    for signature in signatures {
                        module.declare(signature?);
                    }
                }
                Payload::GlobalSection(globals) => module.own_globals = globals.count(),
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        module.exports.push((export.name.into(), kind(export.kind), export.index));
                    }
                }
                Payload::ElementSection(segments) => {
                    for segment in segments {
                        let segment = segment?;
                        if let (ElementKind::Active { .. }, ElementItems::Functions(functions)) =
                            (segment.kind, segment.items)
                        {
                            module.table = functions.into_iter().collect::<Result<_, _>>()?;
                        }
                    }
                }
                Payload::CodeSectionEntry(code) => {
                    module.functions[module.imports.len() + bodies].body = code.as_bytes().into();
                    bodies += 1;
                }
                Payload::CustomSection(custom) => {
                    if let KnownCustom::Name(names) = custom.as_known() {
                        names.into_iter().try_for_each(|names| module.take_names(names?))?;
                        continue;
                    }
                }
                _ => {}
            }
            module.sections.extend(section);
        }
        Ok(module)
    }

    fn declare(&mut self, signature: u32) {
        let name = format!("function{}", self.functions.len());
        self.functions.push(Function { name, signature, body: Vec::new(), origin: None });
    }

    fn take_names(&mut self, names: Name) -> Result<()> {
        let Name::Function(names) = names else { return Ok(()) };
        for naming in names {
            let naming = naming?;
            self.functions[naming.index as usize].name = naming.name.into();
        }
        Ok(())
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        let (mut types, mut exports) = (TypeSection::new(), ExportSection::new());
        let (mut declarations, mut code) = (FunctionSection::new(), CodeSection::new());
        for Signature { params, results } in &self.signatures {
            types.ty().function(params.iter().copied(), results.iter().copied());
        }
        for (name, kind, index) in &self.exports {
            exports.export(name, *kind, *index);
        }
        for function in &self.functions[self.imports.len()..] {
            declarations.function(function.signature);
            code.raw(&function.body);
        }
        let mut wasm = wasm_encoder::Module::new();
        for (id, data) in &self.sections {
            let is = |wanted: SectionId| *id == wanted as u8;
            match *id {
                _ if is(SectionId::Type) => wasm.section(&types),
                _ if is(SectionId::Function) => wasm.section(&declarations),
                _ if is(SectionId::Export) => wasm.section(&exports),
                _ if is(SectionId::Code) => wasm.section(&code),
                id if is(SectionId::Global) => {
                    wasm.section(&RawSection { id, data: &self.with_added_globals(data)? })
                }
                id => wasm.section(&RawSection { id, data }),
            };
        }
        let (mut names, mut map) = (NameSection::new(), NameMap::new());
        (0..).zip(&self.functions).for_each(|(index, function)| map.append(index, &function.name));
        names.functions(&map);
        wasm.section(&names);
        Ok(wasm.finish())
    }

    fn with_added_globals(&self, section: &[u8]) -> Result<Vec<u8>> {
        let (mut reader, mut bytes) = (BinaryReader::new(section, 0), Vec::new());
        (reader.read_var_u32()? + self.added_globals).encode(&mut bytes);
        bytes.extend(&section[reader.current_position()..]);
        for _ in 0..self.added_globals {
            let ty =
                wasm_encoder::GlobalType { val_type: ValType::I64, mutable: true, shared: false };
            ty.encode(&mut bytes);
            wasm_encoder::ConstExpr::i64_const(0).encode(&mut bytes);
        }
        Ok(bytes)
    }

    /// A mutable `i64` that starts as 0. Each thread has its own instance, and so its own copy.
    pub fn add_global(&mut self) -> u32 {
        self.added_globals += 1;
        self.imported_globals.len() as u32 + self.own_globals + self.added_globals - 1
    }

    pub fn add_function(&mut self, name: String, signature: Signature, body: Vec<u8>) -> u32 {
        let known = self.signatures.iter().position(|known| *known == signature);
        let signature = known.unwrap_or_else(|| {
            self.signatures.push(signature);
            self.signatures.len() - 1
        }) as u32;
        self.functions.push(Function { name, signature, body, origin: None });
        self.functions.len() as u32 - 1
    }

    pub fn function(&self, index: u32) -> &Function {
        &self.functions[index as usize]
    }

    pub fn signature_of(&self, function: u32) -> &Signature {
        &self.signatures[self.function(function).signature as usize]
    }

    /// The indices of the functions that there are now.
    pub fn indices(&self) -> std::ops::Range<u32> {
        0..self.functions.len() as u32
    }

    pub fn export(&self, name: &str) -> Option<u32> {
        self.exports.iter().find(|(known, ..)| known == name).map(|&(.., index)| index)
    }

    pub fn imported_global(&self, name: &str) -> Result<u32> {
        let index = self.imported_globals.iter().position(|known| known == name);
        index
            .map(|index| index as u32)
            .with_context(|| format!("the module does not import {name}"))
    }

    /// Rewrites a function. `edit` gets the instructions that are left, writes what stands for the
    /// first few and says how many those are. If it says none, the first is copied.
    pub fn rewrite(
        &mut self,
        function: u32,
        mut edit: impl FnMut(&mut Self, &[Instruction], &mut Vec<u8>) -> Result<usize>,
    ) -> Result<()> {
        let old = self.function(function).clone();
        let (locals, instructions) = old.decode()?;
        let (mut new, mut rest) = (locals.to_vec(), &instructions[..]);
        while let [(_, bytes), ..] = rest {
            let taken = edit(self, rest, &mut new).with_context(|| format!("in {}", old.name))?;
            if taken == 0 {
                new.extend(*bytes);
            }
            rest = &rest[taken.max(1)..];
        }
        self.functions[function as usize].body = new;
        Ok(())
    }
}

fn values(types: &[wasmparser::ValType]) -> Result<Vec<ValType>> {
    types.iter().map(|&ty| number(ty).context("a function's type has a reference in it")).collect()
}

/// Any type but a reference.
pub fn number(ty: wasmparser::ValType) -> Option<ValType> {
    match ty {
        wasmparser::ValType::I32 => Some(ValType::I32),
        wasmparser::ValType::I64 => Some(ValType::I64),
        wasmparser::ValType::F32 => Some(ValType::F32),
        wasmparser::ValType::F64 => Some(ValType::F64),
        wasmparser::ValType::V128 => Some(ValType::V128),
        wasmparser::ValType::Ref(_) => None,
    }
}

fn kind(kind: ExternalKind) -> ExportKind {
    match kind {
        ExternalKind::Func | ExternalKind::FuncExact => ExportKind::Func,
        ExternalKind::Table => ExportKind::Table,
        ExternalKind::Memory => ExportKind::Memory,
        ExternalKind::Global => ExportKind::Global,
        ExternalKind::Tag => ExportKind::Tag,
    }
}
