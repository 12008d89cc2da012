//! A directory in memory. Over a lower directory, it holds only what has changed.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

use super::{ENTRY_COST, MemoryFile, Storage};
use crate::Errno;
use crate::errno::{Result, ensure};
use crate::fs::{Change, Directory, FileData, Kind, Metadata};
use crate::sync::Mutex;

pub struct MemoryDirectory {
    storage: Arc<Storage>,
    lower: Option<Arc<dyn Directory>>,
    this: Weak<Self>,
    state: Mutex<State>,
}

struct State {
    metadata: Metadata,
    parent: Weak<MemoryDirectory>,
    /// While it is unchanged, its name in the parent, which then does not keep it alive. So a walk
    /// over a large tree does not hold every lower directory open.
    visitor_name: Option<Vec<u8>>,
    /// No node means that the lower directory's entry has been removed.
    entries: BTreeMap<Vec<u8>, Option<Node>>,
    visitors: BTreeMap<Vec<u8>, Weak<MemoryDirectory>>,
}

#[derive(Clone)]
enum Node {
    File(Arc<MemoryFile>),
    Directory(Arc<MemoryDirectory>),
}

enum Found<'a> {
    Upper(Node),
    /// If it is anywhere, it is in this lower directory.
    Lower(&'a dyn Directory),
}

impl MemoryDirectory {
    pub fn root(storage: &Arc<Storage>, lower: Option<Arc<dyn Directory>>) -> Arc<Self> {
        let of_lower = lower.as_ref().and_then(|lower| lower.metadata(b".").ok());
        let state = State {
            metadata: of_lower.unwrap_or_else(|| storage.new_metadata(Kind::Directory, 0o755)),
            parent: Weak::new(),
            visitor_name: None,
            entries: BTreeMap::new(),
            visitors: BTreeMap::new(),
        };
        let (storage, state) = (storage.clone(), Mutex::new(state));
        Arc::new_cyclic(|this| Self { storage, lower, this: this.clone(), state })
    }

    pub fn add_device(&self, name: &str, number: u64) -> Result<()> {
        let node = MemoryFile::new(&self.storage, Kind::CharacterDevice, 0o666);
        node.edit_metadata(|metadata| metadata.represents = number);
        self.add_file(name.as_bytes(), node)
    }

    /// Gives `file` a new name here.
    fn add_file(&self, name: &[u8], file: Arc<MemoryFile>) -> Result<()> {
        self.add(name, Node::File(file))
    }

    fn add(&self, name: &[u8], node: Node) -> Result<()> {
        let _tree = self.storage.tree.lock();
        ensure(self.metadata(name).is_err(), Errno::EEXIST)?;
        self.set(name, Some(node))
    }

    fn find(&self, name: &[u8]) -> Result<Found<'_>> {
        let state = self.state.lock();
        let visitor = || state.visitors.get(name)?.upgrade().map(|it| Some(Node::Directory(it)));
        let found = match state.entries.get(name).cloned().or_else(visitor) {
            Some(node) => node.map(Found::Upper),
            None => self.lower.as_deref().map(Found::Lower),
        };
        found.ok_or(Errno::ENOENT)
    }

    fn subdirectory(&self, name: &[u8]) -> Result<Arc<Self>> {
        let lower = match self.find(name)? {
            Found::Upper(Node::Directory(directory)) => return Ok(directory),
            Found::Upper(Node::File(_)) => return Err(Errno::ENOTDIR),
            Found::Lower(lower) => lower.open_directory(name)?,
        };
        let child = Self::root(&self.storage, Some(lower));
        let mut child_state = child.state.lock();
        (child_state.parent, child_state.visitor_name) = (self.this.clone(), Some(name.to_vec()));
        drop(child_state);
        let mut state = self.state.lock();
        state.visitors.retain(|_, visitor| visitor.strong_count() > 0);
        let visitor = state.visitors.entry(name.to_vec()).or_insert_with(|| child.this.clone());
        // Another thread may have got there first.
        Ok(visitor.upgrade().unwrap_or(child))
    }

    /// Brings an entry into memory, to be changed. The tree is locked.
    fn copy_up(&self, name: &[u8]) -> Result<Node> {
        let lower = match self.find(name)? {
            Found::Upper(node) => return Ok(node),
            Found::Lower(lower) => lower,
        };
        let metadata = lower.metadata(name)?;
        if metadata.kind == Kind::Directory {
            return self.subdirectory(name).map(Node::Directory);
        }
        let copy = MemoryFile::new(&self.storage, metadata.kind, metadata.permissions);
        match metadata.kind {
            Kind::Symlink => copy.write_at(0, &lower.read_link(name)?)?,
            Kind::Regular => {
                let original = lower.open_file(name, false)?;
                let mut buffer = vec![0; 64 << 10];
                for offset in (0..metadata.size).step_by(buffer.len()) {
                    let length = original.read_at(offset, &mut buffer)?;
                    copy.write_at(offset, &buffer[..length])?;
                }
            }
            _ => return Err(Errno::EPERM),
        }
        let node = Node::File(copy);
        self.set(name, Some(node.clone())).map(|()| node)
    }

    /// Sets or removes an entry. The tree is locked.
    fn set(&self, name: &[u8], node: Option<Node>) -> Result<()> {
        self.keep()?;
        let hides_lower = self.lower.as_ref().is_some_and(|lower| lower.metadata(name).is_ok());
        let needs_entry = node.is_some() || hides_lower;
        if needs_entry {
            self.storage.reserve(ENTRY_COST)?;
        }
        match &node {
            Some(Node::File(file)) => file.edit_metadata(|metadata| metadata.links += 1),
            Some(Node::Directory(directory)) => {
                let mut state = directory.state.lock();
                (state.parent, state.visitor_name) = (self.this.clone(), None);
            }
            None => {}
        }
        let mut state = self.state.lock();
        state.metadata.modified = self.storage.clocks.realtime();
        let visitor = state.visitors.remove(name).and_then(|visitor| visitor.upgrade());
        let old = state.entries.remove(name);
        if needs_entry {
            state.entries.insert(name.to_vec(), node);
        }
        drop(state);
        if let Some(visitor) = visitor {
            visitor.state.lock().visitor_name = None;
        }
        if let Some(old) = old {
            self.storage.release(ENTRY_COST);
            if let Some(Node::File(file)) = old {
                file.edit_metadata(|metadata| metadata.links -= 1);
            }
        }
        Ok(())
    }

    /// Makes the directories above keep this one, which is about to change.
    fn keep(&self) -> Result<()> {
        let mut next = self.this.upgrade();
        while let Some(directory) = next {
            let mut state = directory.state.lock();
            let (Some(_), Some(parent)) = (&state.visitor_name, state.parent.upgrade()) else {
                break;
            };
            self.storage.reserve(ENTRY_COST)?;
            let name = state.visitor_name.take().unwrap_or_default();
            drop(state);
            parent.state.lock().entries.insert(name, Some(Node::Directory(directory)));
            next = Some(parent);
        }
        Ok(())
    }

    fn is_within(&self, ancestor: &Arc<Self>) -> bool {
        let parent = |directory: &Arc<Self>| directory.state.lock().parent.upgrade();
        std::iter::successors(self.this.upgrade(), parent).any(|it| Arc::ptr_eq(&it, ancestor))
    }

    fn check_removable(&self, name: &[u8], as_directory: bool) -> Result<()> {
        if as_directory {
            ensure(self.subdirectory(name)?.list()?.is_empty(), Errno::ENOTEMPTY)
        } else {
            ensure(self.metadata(name)?.kind != Kind::Directory, Errno::EISDIR)
        }
    }

    fn remove(&self, name: &[u8], as_directory: bool) -> Result<()> {
        let _tree = self.storage.tree.lock();
        self.check_removable(name, as_directory)?;
        self.set(name, None)
    }

    fn peer(directory: &dyn Directory) -> Result<&Self> {
        (directory as &dyn Any).downcast_ref().ok_or(Errno::EXDEV)
    }
}

impl Directory for MemoryDirectory {
    fn metadata(&self, name: &[u8]) -> Result<Metadata> {
        if name == b"." {
            return Ok(self.state.lock().metadata);
        }
        match self.find(name)? {
            Found::Upper(Node::File(file)) => file.metadata(),
            Found::Upper(Node::Directory(directory)) => directory.metadata(b"."),
            Found::Lower(lower) => lower.metadata(name),
        }
    }

    fn open_directory(&self, name: &[u8]) -> Result<Arc<dyn Directory>> {
        Ok(self.subdirectory(name)?)
    }

    fn open_file(&self, name: &[u8], write: bool) -> Result<Arc<dyn FileData>> {
        let node = match self.find(name)? {
            Found::Upper(node) => node,
            Found::Lower(lower) if !write => {
                return Ok(Arc::new(Lower(lower.open_file(name, false)?)));
            }
            Found::Lower(_) => {
                let _tree = self.storage.tree.lock();
                self.copy_up(name)?
            }
        };
        match node {
            Node::File(file) => Ok(file),
            Node::Directory(_) => Err(Errno::EISDIR),
        }
    }

    fn read_link(&self, name: &[u8]) -> Result<Vec<u8>> {
        match self.find(name)? {
            Found::Upper(Node::File(file)) if file.metadata()?.kind == Kind::Symlink => {
                crate::fs::read_all(&*file)
            }
            Found::Upper(_) => Err(Errno::EINVAL),
            Found::Lower(lower) => lower.read_link(name),
        }
    }

    fn list(&self) -> Result<Vec<Vec<u8>>> {
        let lower = self.lower.as_ref().map(|lower| lower.list()).transpose()?;
        let mut names: BTreeSet<_> = lower.into_iter().flatten().collect();
        for (name, node) in &self.state.lock().entries {
            match node {
                Some(_) => names.insert(name.clone()),
                None => names.remove(name),
            };
        }
        Ok(names.into_iter().collect())
    }

    fn create_file(&self, name: &[u8], permissions: u32) -> Result<Arc<dyn FileData>> {
        let file = MemoryFile::new(&self.storage, Kind::Regular, permissions);
        self.add_file(name, file.clone())?;
        Ok(file)
    }

    fn create_directory(&self, name: &[u8], permissions: u32) -> Result<()> {
        let directory = Self::root(&self.storage, None);
        directory.state.lock().metadata.permissions = permissions;
        self.add(name, Node::Directory(directory))
    }

    fn create_symlink(&self, name: &[u8], target: &[u8]) -> Result<()> {
        let link = MemoryFile::new(&self.storage, Kind::Symlink, 0o777);
        link.write_at(0, target)?;
        self.add_file(name, link)
    }

    fn create_special(&self, name: &[u8], kind: Kind, permissions: u32) -> Result<()> {
        self.add_file(name, MemoryFile::new(&self.storage, kind, permissions))
    }

    fn link(&self, name: &[u8], to: &dyn Directory, new_name: &[u8]) -> Result<()> {
        let tree = self.storage.tree.lock();
        let Node::File(file) = self.copy_up(name)? else { return Err(Errno::EPERM) };
        drop(tree);
        Self::peer(to)?.add_file(new_name, file)
    }

    fn rename(&self, name: &[u8], to: &dyn Directory, new_name: &[u8]) -> Result<()> {
        let to = Self::peer(to)?;
        let _tree = self.storage.tree.lock();
        let moved = self.metadata(name)?;
        if let Ok(replaced) = to.metadata(new_name) {
            if replaced.id() == moved.id() {
                return Ok(());
            }
            to.check_removable(new_name, moved.kind == Kind::Directory)?;
        }
        let node = self.copy_up(name)?;
        if let Node::Directory(directory) = &node {
            ensure(!to.is_within(directory), Errno::EINVAL)?;
        }
        to.set(new_name, Some(node))?;
        self.set(name, None)
    }

    fn remove_file(&self, name: &[u8]) -> Result<()> {
        self.remove(name, false)
    }

    fn remove_directory(&self, name: &[u8]) -> Result<()> {
        self.remove(name, true)
    }

    fn change(&self, name: &[u8], change: Change) -> Result<()> {
        let _tree = self.storage.tree.lock();
        let node = if name == b"." { None } else { Some(self.copy_up(name)?) };
        let directory = match &node {
            Some(Node::File(file)) => return file.change(change),
            Some(Node::Directory(directory)) => directory,
            None => self,
        };
        directory.keep()?;
        directory.state.lock().metadata.apply(change);
        Ok(())
    }
}

impl Drop for MemoryDirectory {
    /// Renames can nest directories to any depth, so this must not recurse.
    fn drop(&mut self) {
        let take_entries = |it: &Self| std::mem::take(&mut it.state.lock().entries).into_values();
        let mut doomed: Vec<_> = take_entries(self).collect();
        while let Some(entry) = doomed.pop() {
            self.storage.release(ENTRY_COST);
            if let Some(Node::Directory(child)) = entry {
                doomed.extend(Arc::into_inner(child).iter().flat_map(take_entries));
            }
        }
    }
}

/// A lower file that is open for reading. Nothing may change it, not even `fchmod`.
struct Lower(Arc<dyn FileData>);

impl FileData for Lower {
    fn metadata(&self) -> Result<Metadata> {
        self.0.metadata()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        self.0.read_at(offset, buffer)
    }
}
