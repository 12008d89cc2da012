//! What a folder holds, in a form that can be recorded and compared.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::files;

/// By relative path: a file's sha256, followed by ` executable` if it is, or `-> TARGET` for a link.
pub type Listing = BTreeMap<String, String>;

pub fn list(folder: &Path) -> Result<Listing> {
    let describe = |path: &Path| {
        let metadata = path.symlink_metadata()?;
        if metadata.is_symlink() {
            return anyhow::Ok(format!("-> {}", path.read_link()?.display()));
        }
        Ok(files::sha256(path)? + if metadata.mode() & 0o100 == 0 { "" } else { " executable" })
    };
    let entry =
        |path: &Path| Ok((path.strip_prefix(folder)?.display().to_string(), describe(path)?));
    files::walk(folder)?.iter().map(|path| entry(path)).collect()
}

/// The first path that is in only one of the listings, or that differs between them.
pub fn first_difference<'a>(one: &'a Listing, other: &'a Listing) -> Option<&'a str> {
    let differs = |path: &&String| one.get(*path) != other.get(*path);
    one.keys().chain(other.keys()).filter(differs).min().map(String::as_str)
}

/// A hash of the files' metadata. While it stays the same, nothing has written to them, since no
/// program can set a file's change time.
///
/// There is none if a file changed at or after `recorded`, the change time of the file that keeps
/// this hash: a second write within the same tick of the clock would not show.
pub fn fingerprint(folder: &Path, recorded: Option<&fs::Metadata>) -> Result<Option<String>> {
    let changed = |file: &fs::Metadata| (file.ctime(), file.ctime_nsec());
    // A crash of the machine can lose a file's contents and keep its metadata.
    let mut hash =
        Sha256::new_with_prefix(fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default());
    for path in files::walk(folder)? {
        let file = path.symlink_metadata()?;
        if recorded.is_some_and(|recorded| changed(&file) >= changed(recorded)) {
            return Ok(None);
        }
        hash.update(path.as_os_str().as_bytes());
        hash.update(format!("\0{} {} {:?}\0", file.ino(), file.len(), changed(&file)));
    }
    Ok(Some(format!("{:x}", hash.finalize())))
}
