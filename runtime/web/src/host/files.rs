//! A [`Tree`] as a read-only directory of the kernel's.

use super::{chunks, outbox};
use crate::{Entry, GuestPath, Item, Notice, Tree};
use gex_kernel::{Directory, Errno, FileData, Kind, Metadata};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

type Result<T> = std::result::Result<T, Errno>;

struct Node {
    device: u64,
    entry: Entry,
    children: BTreeMap<Vec<u8>, Arc<Node>>,
}

pub fn open(tree: Tree) -> Result<Arc<dyn Directory>> {
    static NEXT_DEVICE: AtomicU64 = AtomicU64::new(1);
    let device = NEXT_DEVICE.fetch_add(1, Ordering::Relaxed);
    // Backwards, all that is in a directory comes before it.
    let mut orphans = BTreeMap::<GuestPath, BTreeMap<_, _>>::new();
    for entry in tree.0.into_iter().rev() {
        let (path, children) =
            (entry.path.0.clone(), orphans.remove(&entry.path).unwrap_or_default());
        let node = Arc::new(Node { device, entry, children });
        let Some(slash) = path.iter().rposition(|&byte| byte == b'/') else { return Ok(node) };
        let siblings = orphans.entry(GuestPath(path[..slash].into())).or_default();
        siblings.insert(path[slash + 1..].to_vec(), node);
    }
    Err(Errno::ENOENT)
}

impl Node {
    fn child(&self, name: &[u8]) -> Result<&Arc<Node>> {
        self.children.get(name).ok_or(Errno::ENOENT)
    }

    fn describe(&self) -> Metadata {
        let Entry { inode, permissions, modified, ref item, .. } = self.entry;
        let (kind, size) = match item {
            Item::Directory => (Kind::Directory, 4096),
            Item::File(content) => (Kind::Regular, content.size),
            Item::Link(target) => (Kind::Symlink, target.0.len() as u64),
        };
        Metadata { device: self.device, size, modified, ..Metadata::new(kind, permissions, inode) }
    }
}

impl Directory for Node {
    fn metadata(&self, name: &[u8]) -> Result<Metadata> {
        Ok(if name == b"." { self } else { &**self.child(name)? }.describe())
    }

    fn open_directory(&self, name: &[u8]) -> Result<Arc<dyn Directory>> {
        let child = self.child(name)?;
        if child.entry.item == Item::Directory { Ok(child.clone()) } else { Err(Errno::ENOTDIR) }
    }

    fn open_file(&self, name: &[u8], write: bool) -> Result<Arc<dyn FileData>> {
        let child = self.child(name)?;
        match child.entry.item {
            Item::File(_) if write => Err(Errno::EROFS),
            Item::File(_) => Ok(child.clone()),
            _ => Err(Errno::EACCES),
        }
    }

    fn read_link(&self, name: &[u8]) -> Result<Vec<u8>> {
        match &self.child(name)?.entry.item {
            Item::Link(target) => Ok(target.0.clone()),
            _ => Err(Errno::EINVAL),
        }
    }

    fn list(&self) -> Result<Vec<Vec<u8>>> {
        Ok(self.children.keys().cloned().collect())
    }
}

impl FileData for Node {
    fn metadata(&self) -> Result<Metadata> {
        Ok(self.describe())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let Item::File(content) = &self.entry.item else { return Err(Errno::EISDIR) };
        chunks::read(content, offset, buffer).map_err(|cause| {
            let text = format!("Part of {} could not be loaded: {cause}", self.entry.path);
            outbox::send(Notice::Trouble { text });
            Errno::EIO
        })
    }
}
