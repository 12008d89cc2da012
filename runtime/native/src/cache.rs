//! Compiled modules on disk.
//!
//! A shelf is a folder named by the hash of what its modules were made from. A file in it holds a
//! count of entries, the entries, and wasmtime's serialised module, and is named by its own hash.
//! The cache only saves time, so whatever cannot be read or written is passed over.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use wasmtime::{Engine, Module};

const FORMAT: &str = "v1";

#[derive(Clone)]
pub(crate) struct Cache {
    /// Absent when nothing is to be kept.
    folder: Option<PathBuf>,
    engine: Engine,
}

impl Cache {
    pub fn new(root: Option<&Path>, engine: &Engine) -> Cache {
        let mut settings = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        let folder = root.map(|root| root.join(format!("{FORMAT}-{:016x}", settings.finish())));
        Cache { folder, engine: engine.clone() }
    }

    /// The place for what is compiled from these inputs.
    pub fn shelf(&self, inputs: &[&[u8]]) -> Option<Shelf> {
        let mut key = blake3::Hasher::new();
        let folder = self.folder.as_ref()?;
        for input in inputs {
            key.update(&input.len().to_le_bytes()).update(input);
        }
        let folder = folder.join(key.finalize().to_hex().as_str());
        Some(Shelf { folder, engine: self.engine.clone() })
    }
}

pub(crate) struct Shelf {
    folder: PathBuf,
    engine: Engine,
}

impl Shelf {
    pub fn modules(&self) -> impl Iterator<Item = (Module, Vec<u32>)> {
        let files = self.folder.read_dir().into_iter().flatten().flatten();
        files.filter_map(|file| self.read(&file.path()))
    }

    fn read(&self, path: &Path) -> Option<(Module, Vec<u32>)> {
        let bytes = std::fs::read(path).ok()?;
        if path.file_name()? != blake3::hash(&bytes).to_hex().as_str() {
            return None;
        }
        let (count, rest) = bytes.split_first_chunk()?;
        let (entries, module) = rest.split_at_checked(4 * u32::from_le_bytes(*count) as usize)?;
        #[expect(unsafe_code)]
        // SAFETY: the hash shows that this is, undamaged, what `add` wrote in the user's own cache.
        let module = unsafe { Module::deserialize(&self.engine, module) }.ok()?;
        Some((module, entries.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()))
    }

    pub fn add(&self, module: &Module, entries: &[u32]) {
        _ = self.write(module, entries);
    }

    fn write(&self, module: &Module, entries: &[u32]) -> io::Result<()> {
        let words = [entries.len() as u32].into_iter().chain(entries.iter().copied());
        let mut bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        bytes.extend(module.serialize().map_err(io::Error::other)?);
        std::fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&bytes)?;
        file.persist(self.folder.join(blake3::hash(&bytes).to_hex().as_str()))?;
        Ok(())
    }
}
