//! Resolving paths, one component at a time.
//!
//! `..` goes back along the walk and a symbolic link is read as a guest path, so no path leaves
//! the mounts, whatever the files beneath do meanwhile.

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::proc::ProcDirectory;
use super::{
    Change, Directory, FileData, FileSystem, Kind, MemoryDirectory, Metadata, Mount, Mounts,
};
use crate::errno::{Result, ensure};
use crate::file::OpenFile;
use crate::process::Process;
use crate::{Errno, Kernel};

/// With its zero byte.
pub const LONGEST_PATH: usize = 4096;
pub const LONGEST_NAME: usize = 255;
const MOST_LINKS: usize = 40;

/// Whether a symbolic link at the very end of a path is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Follow {
    Yes,
    No,
}

/// A directory, and the way by which it was reached.
pub struct Location {
    directory: Arc<dyn Directory>,
    parent: Option<Arc<Location>>,
    /// Empty for the root. It does not follow a later rename.
    path: Vec<u8>,
    /// How much of `path` is the mount's.
    mount_length: usize,
    writable: bool,
}

impl Location {
    pub fn path(&self) -> Vec<u8> {
        if self.path.is_empty() { b"/".to_vec() } else { self.path.clone() }
    }

    pub fn directory(&self) -> Arc<dyn Directory> {
        self.directory.clone()
    }

    pub fn shares_mount_with(&self, other: &Self) -> bool {
        self.path[..self.mount_length] == other.path[..other.mount_length]
    }

    pub fn metadata(&self) -> Result<Metadata> {
        self.directory.metadata(b".")
    }

    fn for_writing(&self) -> Result<&dyn Directory> {
        ensure(self.writable, Errno::EROFS).map(|()| &*self.directory)
    }

    fn child_path(&self, name: &[u8]) -> Vec<u8> {
        [&self.path[..], b"/", name].concat()
    }
}

/// What a path names.
#[derive(Clone)]
pub enum Entry {
    /// A mount point, or a directory that was named by `.` or `..`.
    Directory(Arc<Location>),
    /// A name in a directory. It has no metadata if nothing is there.
    Child { parent: Arc<Location>, name: Vec<u8>, metadata: Option<Metadata> },
    /// An open file that is reached through its descriptor.
    Descriptor(Arc<OpenFile>),
}

impl Entry {
    pub fn metadata(&self) -> Result<Metadata> {
        match self {
            Self::Directory(location) => location.metadata(),
            Self::Child { metadata, .. } => metadata.ok_or(Errno::ENOENT),
            Self::Descriptor(file) => file.metadata(),
        }
    }

    pub fn path(&self) -> Vec<u8> {
        match self {
            Self::Directory(location) => location.path(),
            Self::Child { parent, name, .. } => parent.child_path(name),
            Self::Descriptor(file) => file.path.clone(),
        }
    }

    /// Whether its mount allows changes.
    pub fn is_writable(&self) -> bool {
        match self {
            Self::Directory(location) | Self::Child { parent: location, .. } => location.writable,
            Self::Descriptor(file) => file.on_writable_mount,
        }
    }

    /// Where to make a file of this name.
    pub fn vacancy(&self) -> Result<(&dyn Directory, &[u8])> {
        match self {
            Self::Child { metadata: None, .. } => self.slot(),
            _ => Err(Errno::EEXIST),
        }
    }

    /// Where to remove or replace this entry.
    pub fn slot(&self) -> Result<(&dyn Directory, &[u8])> {
        match self {
            Self::Child { parent, name, .. } => Ok((parent.for_writing()?, name)),
            _ => Err(Errno::EBUSY),
        }
    }

    pub fn open_data(&self, write: bool) -> Result<Arc<dyn FileData>> {
        match (self, self.metadata()?.kind) {
            (_, Kind::Directory) => Err(Errno::EISDIR),
            (Self::Child { parent, name, .. }, Kind::Regular) => {
                ensure(!write || parent.writable, Errno::EROFS)?;
                parent.directory.open_file(name, write)
            }
            (Self::Descriptor(file), Kind::Regular) => {
                ensure(!write || file.is_writable(), Errno::EACCES)?;
                file.data().cloned()
            }
            _ => Err(Errno::EACCES),
        }
    }

    pub fn read_link(&self) -> Result<Vec<u8>> {
        match self {
            Self::Child { parent, name, .. } => parent.directory.read_link(name),
            _ => Err(Errno::EINVAL),
        }
    }

    pub fn change(&self, change: Change) -> Result<()> {
        self.metadata()?;
        ensure(self.is_writable(), Errno::EROFS)?;
        match self {
            Self::Directory(location) => location.directory.change(b".", change),
            Self::Child { parent, name, .. } => parent.directory.change(name, change),
            // Pipes and the like have no attributes to keep.
            Self::Descriptor(file) => file.data().map_or(Ok(()), |data| data.change(change)),
        }
    }
}

/// The view of the tree from one directory of one process.
pub struct Walk<'a> {
    files: &'a FileSystem,
    mounts: Arc<Mounts>,
    viewer: Option<(&'a Kernel, &'a Arc<Process>)>,
    /// Where a relative path begins, if not at the root.
    start: Option<Arc<Location>>,
}

impl<'a> Walk<'a> {
    pub(super) fn for_embedder(files: &'a FileSystem) -> Self {
        Self { files, mounts: files.mounts.get(), viewer: None, start: None }
    }

    pub fn for_process(kernel: &'a Kernel, process: &'a Arc<Process>) -> Self {
        let walk = Self::for_embedder(&kernel.0.files);
        Self { viewer: Some((kernel, process)), ..walk.starting_at(process.directory.get()) }
    }

    pub fn starting_at(self, start: Arc<Location>) -> Self {
        Self { start: Some(start), ..self }
    }

    /// Finds what `path` names. Only its last component may be missing.
    pub fn resolve(&self, path: &[u8], follow: Follow) -> Result<Entry> {
        ensure(!path.is_empty() && !path.contains(&0), Errno::ENOENT)?;
        let mut wants_directory = path.ends_with(b"/");
        let mut here = self.origin(path, self.start.clone())?;
        let mut rest = components(path);
        let mut links = 0;
        while let Some(name) = rest.pop() {
            let target = if rest.is_empty() {
                let entry = self.lookup(&here, &name)?;
                let kind = entry.metadata().map(|metadata| metadata.kind);
                if kind != Ok(Kind::Symlink) || (follow == Follow::No && !wants_directory) {
                    let is_file = kind.is_ok_and(|kind| kind != Kind::Directory);
                    return ensure(!(wants_directory && is_file), Errno::ENOTDIR).map(|()| entry);
                }
                let directory: &dyn Any = &*here.directory;
                let proc = directory.downcast_ref::<ProcDirectory>();
                if let Some(file) = proc.and_then(|proc| proc.descriptor(&name)) {
                    return Ok(file.into_entry());
                }
                let target = entry.read_link()?;
                wants_directory |= target.ends_with(b"/");
                target
            } else {
                match self.step(&here, &name) {
                    Ok(next) => {
                        here = next;
                        continue;
                    }
                    Err(Errno::ENOTDIR) => {
                        here.directory.read_link(&name).or(Err(Errno::ENOTDIR))?
                    }
                    Err(error) => return Err(error),
                }
            };
            links += 1;
            ensure(links <= MOST_LINKS, Errno::ELOOP)?;
            here = self.origin(&target, Some(here))?;
            rest.extend(components(&target));
        }
        Ok(Entry::Directory(here))
    }

    /// Opens the directory that an entry names.
    pub fn enter(&self, entry: Entry) -> Result<Arc<Location>> {
        match entry {
            Entry::Directory(location) => Ok(location),
            Entry::Child { parent, name, .. } => self.step(&parent, &name),
            Entry::Descriptor(_) => Err(Errno::ENOTDIR),
        }
    }

    /// Resolves as much of `path` as exists, and adds the rest as it is.
    pub fn canonical(&self, path: &[u8]) -> Vec<u8> {
        let mut resolved = if path.starts_with(b"/") { b"/".to_vec() } else { b".".to_vec() };
        for name in components(path).into_iter().rev() {
            resolved.pop_if(|byte| *byte == b'/');
            resolved = [&resolved[..], b"/", &name].concat();
            resolved = self.resolve(&resolved, Follow::Yes).map_or(resolved, |entry| entry.path());
        }
        resolved
    }

    /// The names in a directory, in an order that does not depend on the host.
    pub fn list(&self, location: &Location) -> Result<Vec<Vec<u8>>> {
        let mut names = BTreeSet::from_iter(location.directory.list()?);
        names.extend(self.mounts_beneath(&location.path).map(<[u8]>::to_vec));
        Ok([b".".to_vec(), b"..".to_vec()].into_iter().chain(names).collect())
    }

    /// Finds one name, without following it.
    pub fn lookup(&self, parent: &Arc<Location>, name: &[u8]) -> Result<Entry> {
        ensure(name.len() <= LONGEST_NAME, Errno::ENAMETOOLONG)?;
        let leads_to_mount = self.mounts_beneath(&parent.path).any(|next| next == name);
        if leads_to_mount || name == b"." || name == b".." {
            return self.step(parent, name).map(Entry::Directory);
        }
        if let Some(replacement) = self.replaced_library(parent, name) {
            return self.resolve(&replacement, Follow::No);
        }
        let metadata = match parent.directory.metadata(name) {
            Err(Errno::ENOENT) => None,
            other => Some(other?),
        };
        Ok(Entry::Child { parent: parent.clone(), name: name.to_vec(), metadata })
    }

    fn replaced_library(&self, parent: &Location, name: &[u8]) -> Option<Vec<u8>> {
        let is_system = parent.path.starts_with(b"/usr/lib") || parent.path.starts_with(b"/lib");
        is_system.then(|| self.files.replaced_libraries.lock().get(name).cloned())?
    }

    fn origin(&self, path: &[u8], start: Option<Arc<Location>>) -> Result<Arc<Location>> {
        let relative = start.filter(|_| !path.starts_with(b"/"));
        relative.or_else(|| self.mounted(None, Vec::new())).ok_or(Errno::ENOENT)
    }

    fn step(&self, parent: &Arc<Location>, name: &[u8]) -> Result<Arc<Location>> {
        match name {
            b"." => return Ok(parent.clone()),
            b".." => return Ok(parent.parent.as_ref().unwrap_or(parent).clone()),
            _ => {}
        }
        let path = parent.child_path(name);
        ensure(name.len() <= LONGEST_NAME && path.len() < LONGEST_PATH, Errno::ENAMETOOLONG)?;
        if let Some(mounted) = self.mounted(Some(parent), path.clone()) {
            return Ok(mounted);
        }
        let (directory, writable) = match parent.directory.open_directory(name) {
            // The directories above a mount point need not exist.
            Err(_) if self.mounts_beneath(&path).next().is_some() => {
                (MemoryDirectory::root(&self.files.storage, None) as _, false)
            }
            other => (other?, parent.writable),
        };
        let mount_length = parent.mount_length;
        Ok(Arc::new(Location {
            directory,
            parent: Some(parent.clone()),
            path,
            mount_length,
            writable,
        }))
    }

    fn mounted(&self, parent: Option<&Arc<Location>>, path: Vec<u8>) -> Option<Arc<Location>> {
        let (directory, writable) = match self.mounts.get(&path)? {
            Mount::Tree { directory, writable } => (directory.clone(), *writable),
            Mount::Proc => {
                let (kernel, process) = self.viewer?;
                (ProcDirectory::root(kernel, process), false)
            }
        };
        let (parent, mount_length) = (parent.cloned(), path.len());
        Some(Arc::new(Location { directory, parent, path, mount_length, writable }))
    }

    /// The names in a directory that are mount points or lead to one.
    fn mounts_beneath(&self, path: &[u8]) -> impl Iterator<Item = &[u8]> {
        self.mounts.keys().filter_map(move |mount| {
            mount.strip_prefix(path)?.strip_prefix(b"/")?.split(|byte| *byte == b'/').next()
        })
    }
}

/// Last first, so that they can be popped.
fn components(path: &[u8]) -> Vec<Vec<u8>> {
    path.rsplit(|byte| *byte == b'/').filter(|name| !name.is_empty()).map(<[u8]>::to_vec).collect()
}
