//! File system operations whose errors name the path.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use sha2::{Digest, Sha256};

pub fn create_dir(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

pub fn create_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), create_dir)
}

/// Removes a file or a whole folder. It is no error if there is neither.
pub fn remove(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
    .with_context(|| format!("cannot remove {}", path.display()))
}

/// Leaves an empty folder at `path`, whatever was there.
pub fn reset_dir(path: &Path) -> Result<()> {
    remove(path)?;
    create_dir(path)
}

/// Writes the file whole or not at all.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    create_parent(path)?;
    let partial = path.with_added_extension("partial");
    fs::write(&partial, contents)
        .and_then(|()| fs::rename(&partial, path))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Leaves a file alone, and so its times, if it has these contents already.
pub fn write_if_changed(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let is_same = fs::read(path).is_ok_and(|old| old == contents.as_ref());
    if is_same { Ok(()) } else { write(path, contents) }
}

/// Copies a file, or a folder's files, over what is at `to`. Links to files become copies.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    for file in walk(from)? {
        let copy = if file == from { to.into() } else { to.join(file.strip_prefix(from)?) };
        create_parent(&copy)?;
        remove(&copy)?;
        fs::copy(&file, &copy)
            .with_context(|| format!("cannot copy {} to {}", file.display(), copy.display()))?;
    }
    Ok(())
}

/// Everything but folders at or under `path`, sorted. Links are listed, not followed.
pub fn walk(path: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        let context = || format!("cannot read {}", path.display());
        if path.symlink_metadata().with_context(context)?.is_dir() {
            for entry in fs::read_dir(&path).with_context(context)? {
                pending.push(entry.with_context(context)?.path());
            }
        } else {
            found.push(path);
        }
    }
    found.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(found)
}

pub fn sha256(path: &Path) -> Result<String> {
    let context = || format!("cannot read {}", path.display());
    let mut file = File::open(path).with_context(context)?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match file.read(&mut buffer).with_context(context)? {
            0 => return Ok(format!("{:x}", hasher.finalize())),
            length => hasher.update(&buffer[..length]),
        }
    }
}

pub fn sha256_of_json(value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).expect("its maps' keys are strings");
    format!("{:x}", Sha256::digest(json))
}

/// Waits until no other thread or process holds the lock at `path`, and holds it until the result
/// is dropped. The kernel releases it if this process is killed.
pub fn lock(path: &Path) -> Result<File> {
    create_parent(path)?;
    File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(path)
        .and_then(|file| file.lock().map(|()| file))
        .with_context(|| format!("cannot lock {}", path.display()))
}
