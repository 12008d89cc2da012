//! A folder as a list of names, with each file's bytes named by their hash. The server describes a
//! game in this way, and the page its saved home.

use anyhow::{Context, Result, ensure};
use gex_kernel::{Directory, Errno, FileData, Kind, Metadata};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

const MOST_ENTRIES: usize = 1_000_000;

/// The folder itself comes first, and each directory before what is in it.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
pub struct Tree(pub Vec<Entry>);

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Entry {
    /// Empty for the folder itself. Any other starts with `/`.
    pub path: GuestPath,
    /// The names of one file have the same number.
    pub inode: u64,
    pub permissions: u32,
    /// Since 1970.
    pub modified: Duration,
    pub item: Item,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    Directory,
    File(Content),
    Link(GuestPath),
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Content {
    pub size: u64,
    /// BLAKE3, in hexadecimal. An ejected site has a number in its place.
    pub hash: String,
}

/// Any bytes. JSON holds them as text in which each character is one byte.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct GuestPath(pub Vec<u8>);

impl From<GuestPath> for String {
    fn from(path: GuestPath) -> String {
        path.0.into_iter().map(char::from).collect()
    }
}

impl TryFrom<String> for GuestPath {
    type Error = std::char::TryFromCharError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.chars().map(u8::try_from).collect::<Result<_, _>>().map(Self)
    }
}

impl fmt::Display for GuestPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl GuestPath {
    pub fn join(&self, name: &[u8]) -> Self {
        Self([&self.0, &b"/"[..], name].concat())
    }

    /// Opens the file at this path beneath `root`, without following a link.
    pub fn open_in(&self, root: &Arc<dyn Directory>) -> Result<Arc<dyn FileData>, Errno> {
        let mut names = self.0.split(|&byte| byte == b'/').filter(|name| !name.is_empty());
        let last = names.next_back().ok_or(Errno::EISDIR)?;
        let parent = names.try_fold(root.clone(), |parent, name| parent.open_directory(name))?;
        parent.open_file(last, false)
    }
}

impl Content {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self { size: bytes.len() as u64, hash: blake3::hash(bytes).to_string() }
    }

    pub fn of_file(file: &dyn FileData) -> Result<Self, Errno> {
        let (mut hasher, mut buffer) = (blake3::Hasher::new(), vec![0; 128 << 10]);
        while let length @ 1.. = file.read_at(hasher.count(), &mut buffer)? {
            hasher.update(&buffer[..length]);
        }
        Ok(Self { size: hasher.count(), hash: hasher.finalize().to_string() })
    }
}

impl Tree {
    /// Lists all that is beneath `root`, apart from devices, pipes and sockets, and whatever goes
    /// away meanwhile. `identify` is asked for each file's content.
    pub fn scan(
        root: &Arc<dyn Directory>,
        mut identify: impl FnMut(&GuestPath, &dyn FileData) -> Result<Content, Errno>,
    ) -> Result<Tree> {
        let mut inodes = HashMap::new();
        let mut entry = |path, metadata: Metadata, item| {
            let next = inodes.len() as u64 + 1;
            let inode = *inodes.entry((metadata.device, metadata.inode)).or_insert(next);
            Entry {
                path,
                inode,
                permissions: metadata.permissions,
                modified: metadata.modified,
                item,
            }
        };
        let names_in = |directory: &Arc<dyn Directory>, path: &GuestPath| {
            let mut names = directory.list()?;
            names.sort_by(|a, b| b.cmp(a));
            let children =
                names.into_iter().map(|name| (directory.clone(), path.join(&name), name));
            Ok::<_, Errno>(children.collect::<Vec<_>>())
        };

        let mut entries = vec![entry(GuestPath::default(), root.metadata(b".")?, Item::Directory)];
        let mut pending = names_in(root, &GuestPath::default())?;
        while let Some((parent, path, name)) = pending.pop() {
            let mut describe = || {
                let metadata = parent.metadata(&name)?;
                let item = match metadata.kind {
                    Kind::Regular => {
                        Item::File(identify(&path, &*parent.open_file(&name, false)?)?)
                    }
                    Kind::Symlink => Item::Link(GuestPath(parent.read_link(&name)?)),
                    Kind::Directory => {
                        pending.extend(names_in(&parent.open_directory(&name)?, &path)?);
                        Item::Directory
                    }
                    _ => return Err(Errno::ENOENT),
                };
                Ok::<_, Errno>(entry(path.clone(), metadata, item))
            };
            match describe() {
                Err(Errno::ENOENT) => {}
                described => {
                    entries.push(described.with_context(|| format!("cannot read .{path}"))?)
                }
            }
            ensure!(entries.len() <= MOST_ENTRIES, "it holds more than {MOST_ENTRIES} names");
        }
        Ok(Tree(entries))
    }

    pub fn files(&self) -> impl Iterator<Item = (&Entry, &Content)> {
        self.0.iter().filter_map(|entry| match &entry.item {
            Item::File(content) => Some((entry, content)),
            _ => None,
        })
    }
}
