//! The guest's tree of files: a set of mounts, by path.

mod memory;
mod node;
mod proc;
mod system;
mod walk;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use memory::{MemoryDirectory, MemoryFile, Storage};
pub use node::{Access, Change, Directory, FileData, FileId, Kind, Metadata, read_all};
pub use system::TOTAL_MEMORY;
pub use walk::{Entry, Follow, LONGEST_NAME, LONGEST_PATH, Location, Walk};

use crate::errno::Result;
use crate::sync::Mutex;
use crate::time::{Clocks, SEEDED_EPOCH};
use crate::{Config, Errno};

pub struct FileSystem {
    pub storage: Arc<Storage>,
    /// `/dev` and `/dev/pts`.
    pub devices: Arc<MemoryDirectory>,
    pub terminals: Arc<MemoryDirectory>,
    /// Held from finding the end of a file to writing there.
    pub appending: Mutex<()>,
    /// The path of the file that stands for each, by name.
    pub replaced_libraries: Mutex<BTreeMap<Vec<u8>, Vec<u8>>>,
    mounts: Mutex<Arc<Mounts>>,
    /// In a seeded run, the number that the guest knows each host file by.
    aliases: Option<Mutex<BTreeMap<FileId, u64>>>,
}

/// By absolute path. The root's is empty, so that a child's is always its parent's, `/` and a name.
type Mounts = BTreeMap<Vec<u8>, Mount>;

#[derive(Clone)]
enum Mount {
    Tree {
        directory: Arc<dyn Directory>,
        writable: bool,
    },
    /// Its contents depend on who looks.
    Proc,
}

impl FileSystem {
    pub fn new(config: &Config, clocks: Arc<Clocks>) -> Self {
        let storage = Storage::new(clocks, config.limits.file_memory);
        let tree = |directory: Arc<MemoryDirectory>, writable| Mount::Tree { directory, writable };
        let (devices, terminals) =
            (system::devices(&storage), MemoryDirectory::root(&storage, None));
        let mounts = [
            ("", tree(MemoryDirectory::root(&storage, None), true)),
            ("/dev", tree(devices.clone(), false)),
            ("/dev/pts", tree(terminals.clone(), false)),
            ("/dev/shm", tree(MemoryDirectory::root(&storage, None), true)),
            ("/dev/snd", tree(system::sound_devices(&storage), false)),
            ("/proc", Mount::Proc),
            ("/sys", tree(system::hardware(&storage, config.processors), false)),
        ];
        let mounts = mounts.into_iter().map(|(path, mount)| (path.into(), mount)).collect();
        let aliases = config.seed.map(|_| Mutex::default());
        let mounts = Mutex::new(Arc::new(mounts));
        let (appending, replaced_libraries) = Default::default();
        Self { storage, devices, terminals, appending, replaced_libraries, mounts, aliases }
    }

    pub fn mount(&self, path: &[u8], directory: Arc<dyn Directory>, access: Access) {
        let directory = match access {
            Access::Overlay => MemoryDirectory::root(&self.storage, Some(directory)),
            _ => directory,
        };
        let mut path = Walk::for_embedder(self).canonical(path);
        path.pop_if(|byte| *byte == b'/');
        let mount = Mount::Tree { directory, writable: access != Access::ReadOnly };
        Arc::make_mut(&mut self.mounts.lock()).insert(path, mount);
    }

    pub fn mount_memory(&self, path: &[u8]) {
        self.mount(path, MemoryDirectory::root(&self.storage, None), Access::ReadWrite);
    }

    pub fn directory(&self, path: &[u8]) -> Result<Arc<Location>> {
        let walk = Walk::for_embedder(self);
        walk.enter(walk.resolve(path, Follow::Yes)?)
    }

    pub fn open_data(&self, path: &[u8]) -> Result<Arc<dyn FileData>> {
        Walk::for_embedder(self).resolve(path, Follow::Yes)?.open_data(false)
    }

    pub fn write_file(&self, path: &[u8], contents: &[u8]) -> Result<()> {
        let walk = Walk::for_embedder(self);
        for end in (1..path.len()).filter(|end| path[*end] == b'/') {
            match walk.resolve(&path[..end], Follow::Yes)?.vacancy() {
                Ok((directory, name)) => directory.create_directory(name, 0o755)?,
                Err(Errno::EEXIST) => {}
                Err(error) => return Err(error),
            }
        }
        let entry = walk.resolve(path, Follow::Yes)?;
        let file = match entry.vacancy() {
            Ok((directory, name)) => directory.create_file(name, 0o644)?,
            Err(_) => entry.open_data(true)?,
        };
        file.set_size(0)?;
        file.write_at(0, contents)
    }

    /// Metadata as the guest may see it. A seeded run hides whatever depends on how and where the
    /// host's files were unpacked.
    pub fn presented(&self, metadata: Metadata) -> Metadata {
        let Some(aliases) = self.aliases.as_ref().filter(|_| !metadata.is_own()) else {
            return metadata;
        };
        let mut aliases = aliases.lock();
        let inode = *aliases.entry(metadata.id()).or_insert_with(|| self.storage.new_inode());
        let is_executable = metadata.permissions & 0o100 != 0;
        Metadata {
            size: if metadata.kind == Kind::Directory { 4096 } else { metadata.size },
            modified: SEEDED_EPOCH,
            ..Metadata::new(metadata.kind, if is_executable { 0o755 } else { 0o644 }, inode)
        }
    }
}
