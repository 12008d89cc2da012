//! Compiled modules on disk.
//!
//! A shelf is a folder named by the hash of what its modules were made from. A file in it is a
//! [`Unit`], and is named by its own hash. It appears by a rename and never changes, so runs need no
//! lock. The cache only saves time, so whatever cannot be read or written is passed over.

mod page;
mod trim;

pub use page::PageUnits;

use gex_x86::{Outline, Unit};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use trim::Allowance;
use wasmtime::{Engine, Module};

const FORMAT: &str = "v2";

#[derive(Clone)]
pub(crate) struct Cache {
    root: PathBuf,
    folder: PathBuf,
    engine: Engine,
    allowance: Arc<Allowance>,
}

impl Cache {
    /// The cache is kept to about `limit` bytes.
    pub fn new(root: &Path, limit: u64, engine: &Engine) -> Cache {
        let mut settings = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        Cache {
            root: root.into(),
            folder: root.join(format!("{FORMAT}-{:016x}", settings.finish())),
            engine: engine.clone(),
            allowance: Arc::new(Allowance::new(root, limit)),
        }
    }

    /// The place for what is compiled from whatever has this hash.
    pub fn shelf(&self, key: &str) -> Shelf {
        Shelf { folder: self.folder.join(key), cache: self.clone() }
    }
}

pub(crate) struct Shelf {
    folder: PathBuf,
    cache: Cache,
}

/// A module from a shelf.
pub(crate) struct Shelved {
    pub module: Module,
    pub outlines: Vec<Outline>,
    pub path: PathBuf,
}

impl Shelf {
    /// Reads the shelf's modules, and removes those that are damaged or have been outgrown.
    pub fn modules(&self) -> Vec<Shelved> {
        let all = self.files().into_iter().filter_map(|path| self.read(path)).collect();
        let (useful, outgrown) = Outline::sift(all, |it: &Shelved| &it.outlines);
        outgrown.into_iter().for_each(|it| _ = fs::remove_file(it.path));
        useful
    }

    pub fn files(&self) -> Vec<PathBuf> {
        files_in(&self.folder)
    }

    fn read(&self, path: PathBuf) -> Option<Shelved> {
        let bytes = read_undamaged(&path)?;
        let Unit { outlines, code } = postcard::from_bytes(&bytes).ok()?;
        #[expect(unsafe_code)]
        // SAFETY: the hash shows that this is, undamaged, what `add` wrote in the user's own cache.
        let module = unsafe { Module::deserialize(&self.cache.engine, code) }.ok()?;
        Some(Shelved { module, outlines, path })
    }

    pub fn add(&self, module: &Module, outlines: &[Outline]) -> io::Result<PathBuf> {
        let code = &module.serialize().map_err(io::Error::other)?;
        let unit = Unit { outlines: outlines.to_vec(), code };
        self.write(&postcard::to_allocvec(&unit).map_err(io::Error::other)?)
    }

    fn write(&self, bytes: &[u8]) -> io::Result<PathBuf> {
        self.cache.allowance.spend(bytes.len() as u64);
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        let path = self.folder.join(blake3::hash(bytes).to_hex().as_str());
        file.persist(&path)?;
        Ok(path)
    }
}

/// Lists a shelf, and marks it as used. A file that is still being written has a shorter name.
fn files_in(shelf: &Path) -> Vec<PathBuf> {
    _ = File::open(shelf).and_then(|it| it.set_modified(SystemTime::now()));
    let files = shelf.read_dir().into_iter().flatten().flatten();
    files.filter(|file| file.file_name().len() == 2 * blake3::OUT_LEN).map(|it| it.path()).collect()
}

/// Removes a file that is damaged, so that it is made again.
fn read_undamaged(path: &Path) -> Option<Vec<u8>> {
    let bytes = fs::read(path).ok()?;
    if path.file_name()? != blake3::hash(&bytes).to_hex().as_str() {
        _ = fs::remove_file(path);
        return None;
    }
    Some(bytes)
}
