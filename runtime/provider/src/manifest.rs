//! What a provider's module says about itself.

use crate::Prototype;
use rustc_hash::FxHashMap;
use wasmparser::{
    BinaryReaderError, Dylink0Subsection, ExternalKind, KnownCustom, Parser, Payload,
};

/// An exported function: an index into [`Manifest::export_names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Export(pub usize);

/// The functions of module `gex` that a provider may import.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Import {
    Syscall,
    CallGuest,
    MakeCallback,
    FreeCallback,
    GuestSymbol,
    SpawnThread,
    StopThread,
    ResumeThread,
    InterruptThread,
    Tick,
    Fatal,
    Compile,
    Link,
    Setting,
    Report,
}

#[derive(Default)]
pub struct Manifest {
    /// The guest libraries that it stands in for.
    pub sonames: Vec<String>,
    /// The room that its static data and its function table need.
    pub memory_size: u64,
    pub table_size: u64,
    pub export_names: Vec<String>,
    exports: FxHashMap<String, Export>,
    prototypes: FxHashMap<String, Prototype>,
}

impl Manifest {
    pub fn parse(wasm: &[u8]) -> Result<Manifest, BinaryReaderError> {
        let mut manifest = Manifest::default();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        if export.kind == ExternalKind::Func {
                            manifest.export_names.push(export.name.into());
                        }
                    }
                }
                Payload::CustomSection(section) if section.name() == "gex.sonames" => {
                    manifest
                        .sonames
                        .extend(String::from_utf8_lossy(section.data()).lines().map(Into::into));
                }
                Payload::CustomSection(section) if section.name() == "gex.prototypes" => {
                    let text = String::from_utf8_lossy(section.data());
                    for (name, letters) in text.lines().filter_map(|line| line.split_once(' ')) {
                        manifest.prototypes.insert(name.into(), Prototype::new(letters));
                    }
                }
                Payload::CustomSection(section) => {
                    let KnownCustom::Dylink0(subsections) = section.as_known() else { continue };
                    for subsection in subsections {
                        if let Dylink0Subsection::MemInfo(needs) = subsection? {
                            manifest.memory_size = needs.memory_size.into();
                            manifest.table_size = needs.table_size.into();
                        }
                    }
                }
                _ => {}
            }
        }
        manifest.exports = manifest.export_names.iter().cloned().zip((0..).map(Export)).collect();
        Ok(manifest)
    }

    /// Makes the provider at `index` the only one that stands in for a library.
    pub fn assign<'a>(all: impl IntoIterator<Item = &'a mut Manifest>, index: usize, soname: &str) {
        for (position, manifest) in all.into_iter().enumerate() {
            manifest.sonames.retain(|claimed| claimed != soname);
            manifest.sonames.extend((position == index).then(|| soname.into()));
        }
    }

    pub fn export(&self, name: &str) -> Option<Export> {
        self.exports.get(name).copied()
    }

    pub fn has_adapters(&self) -> bool {
        self.export_names.iter().any(|name| name.starts_with("guest:"))
    }

    /// The function that an adapter stands for, and its prototype unless it is a no-op.
    pub fn describe(&self, adapter: Export) -> (&str, Option<&Prototype>) {
        let name = self.export_names[adapter.0].trim_start_matches("guest:");
        (name, self.prototypes.get(name))
    }

    /// The adapter for a guest library's function.
    pub fn adapter(&self, function: &str) -> Option<Export> {
        self.export(&format!("guest:{function}"))
    }
}
