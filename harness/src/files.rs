//! Small jobs on the host's files.

use std::fs::{self, File};
use std::hash::Hasher;
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use gex_stage::scenario::read_source;
use twox_hash::XxHash3_64;

/// Reads a file that a run wrote. One that is not there reads as empty.
pub fn read_output(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}

/// Replaces a file in one step, so that an interruption leaves the old one or the new one.
pub fn write_whole(file: &Path, contents: &[u8]) -> Result<()> {
    let folder = file.parent().context("a file needs a folder")?;
    fs::create_dir_all(folder)?;
    let partial =
        folder.join(format!(".{}.partial", file.file_name().unwrap_or_default().display()));
    fs::write(&partial, contents)?;
    Ok(fs::rename(partial, file)?)
}

pub fn make_empty_folder(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))
}

/// What is in a folder, in order. One that is not there is empty.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Copies a folder. With `share`, files that can be are linked instead.
pub fn copy_tree(from: &Path, to: &Path, share: bool) -> Result<()> {
    fs::create_dir_all(to)?;
    for path in list(from) {
        let copy = to.join(path.strip_prefix(from)?);
        if path.is_symlink() {
            symlink(fs::read_link(path)?, copy)?;
        } else if path.is_dir() {
            copy_tree(&path, &copy, share)?;
        } else if path.is_file() && !(share && fs::hard_link(&path, &copy).is_ok()) {
            fs::copy(path, copy)?;
        }
    }
    Ok(())
}

/// Hashes what a seeded guest can see of a file or a folder: names, contents and execute bits.
pub fn hash_tree(root: &Path) -> Result<String> {
    let mut hasher = XxHash3_64::new();
    let mut buffer = vec![0; 128 << 10];
    let root = root.canonicalize().with_context(|| format!("cannot read {}", root.display()))?;
    let mut pending = vec![root.clone()];
    while let Some(path) = pending.pop() {
        let metadata = path.symlink_metadata()?;
        hasher.write(path.strip_prefix(&root)?.as_os_str().as_encoded_bytes());
        hasher.write(&[0, metadata.is_dir().into(), (metadata.permissions().mode() & 0o100) as u8]);
        if metadata.is_symlink() {
            hasher.write(fs::read_link(&path)?.as_os_str().as_encoded_bytes());
        } else if metadata.is_dir() {
            pending.extend(list(&path));
        } else if metadata.is_file() {
            hasher.write(&metadata.len().to_le_bytes());
            let mut file =
                File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
            while let length @ 1.. = file.read(&mut buffer)? {
                hasher.write(&buffer[..length]);
            }
        }
    }
    Ok(format!("{:016x}", hasher.finish()))
}
