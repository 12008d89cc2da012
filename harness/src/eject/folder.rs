//! The folder that a site is written to. An interruption leaves the old site or the new one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::files;

/// The file that shows a folder to be ours, and what is in it.
const MARK: (&str, &str) =
    ("gex-site.txt", "A site written by `gex eject`, in version 1 of its layout.\n");

const CHUNKS: &str = "chunks";

/// A hash follows it in the name of the scripts' folder. `page/service-worker.ts` knows it too.
pub const CODE_PREFIX: &str = "code-";

pub struct Folder(PathBuf);

pub struct Writing {
    root: PathBuf,
    /// The names in the root that have been written to.
    written: BTreeSet<PathBuf>,
    _lock: File,
}

impl Folder {
    /// `inputs` are the folders that go into the site.
    pub fn check(root: &Path, inputs: impl Iterator<Item = PathBuf>) -> Result<Self> {
        let this = Self(root.into());
        this.check_is_ours()?;
        let absolute = std::path::absolute(root)?;
        let nearest =
            absolute.ancestors().find_map(|it| it.canonicalize().ok()).unwrap_or_default();
        for input in inputs.filter_map(|it| it.canonicalize().ok()) {
            ensure!(
                !nearest.starts_with(&input),
                "{} is among the game's own files, in {}; choose a folder outside them",
                root.display(),
                input.display()
            );
        }
        Ok(this)
    }

    fn check_is_ours(&self) -> Result<()> {
        let Self(root) = self;
        if root.symlink_metadata().is_err() {
            return Ok(());
        }
        let mut entries =
            fs::read_dir(root).with_context(|| format!("cannot write to {}", root.display()))?;
        ensure!(
            entries.next().is_none() || files::read_output(&root.join(MARK.0)) == MARK.1,
            "{} is not empty, and `gex eject` did not make it; choose another folder",
            root.display()
        );
        Ok(())
    }

    pub fn begin(&self) -> Result<Writing> {
        let root = self.0.clone();
        fs::create_dir_all(&root).with_context(|| format!("cannot make {}", root.display()))?;
        let lock = File::open(&root)?;
        lock.lock()?;
        self.check_is_ours()?;
        fs::write(root.join(MARK.0), MARK.1)
            .with_context(|| format!("cannot write to {}", root.display()))?;
        fs::create_dir_all(root.join(CHUNKS))?;
        Ok(Writing { root, written: BTreeSet::new(), _lock: lock })
    }
}

impl Writing {
    /// Returns the chunk's name and size.
    pub fn add_chunk(&self, packed: &[u8]) -> Result<(String, u64)> {
        let name: String =
            Sha256::digest(packed).iter().map(|byte| format!("{byte:02x}")).collect();
        let path = self.root.join(CHUNKS).join(&name);
        // One that is already there keeps its time, which saves uploading it again.
        if !fs::read(&path).is_ok_and(|old| old == packed) {
            let write = || {
                let partial = NamedTempFile::new_in(self.root.join(CHUNKS))?;
                fs::write(&partial, packed)?;
                fs::set_permissions(&partial, fs::metadata(self.root.join(MARK.0))?.permissions())?;
                anyhow::Ok(partial.persist(&path)?)
            };
            write().with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok((name, packed.len() as u64))
    }

    pub fn add(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        self.written.extend(path.split('/').next().map(|name| self.root.join(name)));
        let file = self.root.join(path);
        files::write_whole(&file, bytes).with_context(|| format!("cannot write {}", file.display()))
    }

    /// Removes the chunks and scripts of earlier sites. What the user has added beside them stays.
    pub fn finish<'a>(self, chunks: impl Iterator<Item = &'a str>) -> Result<()> {
        let chunks: BTreeSet<_> = chunks.map(|name| self.root.join(CHUNKS).join(name)).collect();
        for file in files::list(&self.root.join(CHUNKS)) {
            if is_hash(&file, "", 64) && !chunks.contains(&file) {
                fs::remove_file(file)?;
            }
        }
        for folder in files::list(&self.root) {
            if is_hash(&folder, CODE_PREFIX, 16) && !self.written.contains(&folder) {
                fs::remove_dir_all(folder)?;
            }
        }
        Ok(())
    }
}

fn is_hash(path: &Path, prefix: &str, digits: usize) -> bool {
    let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(prefix));
    rest.is_some_and(|it| it.len() == digits && it.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
