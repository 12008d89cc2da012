//! Units for the page. A shelf is named by the hash of a guest's whole file, which is how a server
//! knows it. Each of its files holds a [`Code::key`](gex_x86::Code::key) and that code's units.

use super::{Cache, FORMAT, Shelf, files_in, read_undamaged};
use crate::PageCode;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub struct PageUnits;

impl PageUnits {
    /// The files that a cache has for the guest's file with this hash, by key.
    pub fn find(cache: &Path, file_hash: &str) -> Vec<(String, PathBuf)> {
        let key = |path: &Path| Some(postcard::take_from_bytes(&read_undamaged(path)?).ok()?.0);
        let files = files_in(&folder(cache, file_hash)).into_iter();
        files.filter_map(|path| Some((key(&path)?, path))).collect()
    }

    pub(crate) fn add(cache: &Cache, code: &PageCode) -> io::Result<()> {
        let PageCode { file_hash, key, bytes, .. } = code;
        let earlier = PageUnits::find(&cache.root, file_hash);
        let shelf = Shelf { folder: folder(&cache.root, file_hash), cache: cache.clone() };
        let new = shelf.write(bytes)?;
        let outdated = earlier.into_iter().filter(|old| old.0 == *key && old.1 != new);
        outdated.for_each(|(_, path)| _ = fs::remove_file(path));
        Ok(())
    }
}

/// No engine's settings go into these.
fn folder(cache: &Path, file_hash: &str) -> PathBuf {
    cache.join(format!("{FORMAT}-{:016x}", 0)).join(file_hash)
}
