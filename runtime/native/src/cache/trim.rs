//! Keeps the cache within its size, by removing the shelves that have gone longest unused.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

/// The cache is measured again whenever this share of its limit has been written.
const INSTALMENTS: u64 = 16;

pub(super) struct Allowance {
    root: PathBuf,
    limit: u64,
    /// How many bytes may be written before the cache is next measured.
    left: Mutex<u64>,
}

impl Allowance {
    pub fn new(root: &Path, limit: u64) -> Allowance {
        Allowance { root: root.into(), limit, left: Mutex::new(0) }
    }

    /// Makes room for a file.
    pub fn spend(&self, bytes: u64) {
        let mut left = self.left.lock().unwrap();
        if *left < bytes {
            *left = bytes.max(self.limit / INSTALMENTS);
            trim(&self.root, self.limit.saturating_sub(*left));
        }
        *left -= bytes;
    }
}

fn trim(root: &Path, limit: u64) {
    let shelves = children(root).filter(|it| is_ours(it)).flat_map(|folder| children(&folder));
    let mut shelves: Vec<(SystemTime, PathBuf)> =
        shelves.filter_map(|it| Some((it.metadata().ok()?.modified().ok()?, it))).collect();
    shelves.sort();
    let mut total = 0;
    for (_, shelf) in shelves.into_iter().rev() {
        total += children(&shelf).flat_map(fs::metadata).map(|file| file.len()).sum::<u64>();
        if total > limit {
            _ = fs::remove_dir_all(&shelf);
            _ = shelf.parent().map(fs::remove_dir);
        }
    }
}

/// Whether a folder is named as `v2-0123456789abcdef` is. The root may hold anything else as well.
fn is_ours(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    name.strip_prefix('v').and_then(|rest| rest.split_once('-')).is_some_and(|(version, hash)| {
        version.parse::<u8>().is_ok() && hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok()
    })
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}
