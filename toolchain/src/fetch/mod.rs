//! The download cache. Nothing leaves it, or enters it, without matching its pinned hash.

mod apt;
mod npm;
mod pypi;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::archive::Selection;
use crate::lock::{Pin, PinnedFile, Registry};
use crate::log::Log;
use crate::tools::{self, Tool, Tools};
use crate::{Layout, Toolchain, archive, files};

/// A registry's ordinary client.
trait Client {
    /// Downloads `wanted` into `folder`, and returns where each one went.
    fn download(&self, wanted: &[&PinnedFile], folder: &Path) -> Result<Vec<PathBuf>>;

    /// The files that `packages` stand for today. `folder` is scratch space.
    fn resolve(&self, packages: &[String], folder: &Path) -> Result<Vec<PinnedFile>>;

    /// How the user names another mirror.
    fn mirror_setting(&self) -> &'static str;
}

fn client<'a>(toolchain: &'a Toolchain, pin: &'a Pin, log: &'a Log) -> Box<dyn Client + 'a> {
    let apt = |suite, kind| Box::new(apt::Apt { toolchain, suite, kind, log });
    match &pin.from {
        Registry::Debian { suite } => apt(suite, apt::Kind::Binary),
        Registry::DebianRoot { suite } => apt(suite, apt::Kind::WithDependencies),
        Registry::DebianSource { suite } => apt(suite, apt::Kind::Source),
        Registry::Npm => Box::new(npm::Npm { log }),
        Registry::Pypi => Box::new(pypi::Pypi { log }),
    }
}

/// The host tools that fetching and unpacking the pin `name` would take now.
pub fn tools_for(toolchain: &Toolchain, name: &str) -> Result<Vec<Tool>> {
    let pin = toolchain.lock.pin(name)?;
    let cache = Cache(toolchain.layout.downloads());
    let mut wanted = vec![tools::GZIP, tools::XZ];
    if !pin.files.iter().all(|file| cache.path(file).exists()) {
        wanted.push(match pin.from {
            Registry::Npm => tools::NPM,
            Registry::Pypi => tools::PIP,
            _ => tools::APT_GET,
        });
    }
    Ok(wanted)
}

/// Fills the download cache with every pin.
pub fn fetch_all(toolchain: &Toolchain) -> Result<()> {
    let mut wanted = Vec::new();
    for name in toolchain.lock.pins.keys() {
        wanted.extend(tools_for(toolchain, name)?);
    }
    Tools::require(wanted)?;
    Log::around(&toolchain.layout, "fetch", |log| {
        toolchain.lock.pins.keys().try_for_each(|name| {
            eprintln!("  {name}");
            archives(toolchain, name, log).map(drop)
        })
    })
}

/// The pin's files in the cache, fetched if need be.
fn archives(toolchain: &Toolchain, name: &str, log: &Log) -> Result<Vec<PathBuf>> {
    let pin = toolchain.lock.pin(name)?;
    ensure!(!pin.files.is_empty(), "{name} has no files; run `cargo xtask pins update {name}`");
    log.status(&format!("fetching {name}"));
    Cache(toolchain.layout.downloads()).fetch(name, &pin.files, &*client(toolchain, pin, log))
}

/// Fetches the pin `name` and unpacks it into `destination`.
pub fn unpack(
    toolchain: &Toolchain,
    name: &str,
    selection: &Selection,
    destination: &Path,
    log: &Log,
) -> Result<()> {
    let archives = archives(toolchain, name, log)?;
    log.status(&format!("unpacking {name}"));
    archives.iter().try_for_each(|archive| archive::unpack(archive, selection, destination))
}

/// Fetches the pin `name`, and copies its files into the download cache of `other`.
pub fn copy_downloads(toolchain: &Toolchain, name: &str, other: &Layout) -> Result<()> {
    let archives = Log::around(&toolchain.layout, "fetch", |log| archives(toolchain, name, log))?;
    let copies =
        toolchain.lock.pin(name)?.files.iter().map(|file| Cache(other.downloads()).path(file));
    archives.iter().zip(copies).try_for_each(|(archive, copy)| files::copy(archive, &copy))
}

/// The files that the pin `name` would hold if it were made today.
pub fn resolve(toolchain: &Toolchain, name: &str, log: &Log) -> Result<Vec<PinnedFile>> {
    let pin = toolchain.lock.pin(name)?;
    let cache = Cache(toolchain.layout.downloads());
    cache.staged(name, |folder| client(toolchain, pin, log).resolve(&pin.packages, folder))
}

struct Cache(PathBuf);

impl Cache {
    /// `flake.nix` fills the cache under the same names.
    fn path(&self, file: &PinnedFile) -> PathBuf {
        self.0.join(format!("{}-{}", &file.sha256[..16], file.name()))
    }

    /// Lends `work` an empty folder on the cache's file system.
    fn staged<T>(&self, pin: &str, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let folder = self.0.join(".staging").join(pin);
        let _lock = files::lock(&folder.with_added_extension("lock"))?;
        files::reset_dir(&folder)?;
        let result = work(&folder);
        files::remove(&folder)?;
        result
    }

    fn fetch(&self, pin: &str, wanted: &[PinnedFile], client: &dyn Client) -> Result<Vec<PathBuf>> {
        self.staged(pin, |folder| {
            let is_intact = |file: &PinnedFile| {
                files::sha256(&self.path(file)).is_ok_and(|hash| hash == file.sha256)
            };
            let missing: Vec<_> = wanted.iter().filter(|file| !is_intact(file)).collect();
            if missing.is_empty() {
                return Ok(());
            }
            let downloads = client.download(&missing, folder).with_context(|| {
                format!(
                    "cannot fetch the pin {pin}. If it has left its registry, name a mirror that \
                     keeps it with {}, or move it with `cargo xtask pins update {pin}`",
                    client.mirror_setting()
                )
            })?;
            missing.iter().zip(downloads).try_for_each(|(file, path)| self.admit(file, &path))
        })?;
        Ok(wanted.iter().map(|file| self.path(file)).collect())
    }

    fn admit(&self, file: &PinnedFile, download: &Path) -> Result<()> {
        let actual = files::sha256(download)?;
        ensure!(
            actual == file.sha256,
            "the download {} is refused: its sha256 is {actual}, and the pin says {}",
            file.name(),
            file.sha256
        );
        let path = self.path(file);
        fs::rename(download, &path).with_context(|| format!("cannot write {}", path.display()))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// Serves the same bytes for every file.
    struct Mirror {
        contents: &'static str,
        downloads: Cell<usize>,
    }

    impl Client for Mirror {
        fn download(&self, wanted: &[&PinnedFile], folder: &Path) -> Result<Vec<PathBuf>> {
            self.downloads.update(|count| count + wanted.len());
            let paths: Vec<_> = wanted.iter().map(|file| folder.join(file.name())).collect();
            paths.iter().try_for_each(|path| files::write(path, self.contents))?;
            Ok(paths)
        }

        fn resolve(&self, _: &[String], _: &Path) -> Result<Vec<PinnedFile>> {
            unreachable!("fetching follows the lock")
        }

        fn mirror_setting(&self) -> &'static str {
            unreachable!("no download fails")
        }
    }

    fn abc() -> [PinnedFile; 1] {
        [PinnedFile {
            package: "abc".into(),
            version: "1".into(),
            path: "pool/abc_1.tar.gz".into(),
            sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad".into(),
        }]
    }

    #[test]
    fn a_wrong_hash_is_refused_by_name_and_not_kept() {
        let scratch = tempfile::tempdir().unwrap();
        let cache = Cache(scratch.path().into());
        let mirror = Mirror { contents: "abd", downloads: Cell::new(0) };
        let error = cache.fetch("abc", &abc(), &mirror).unwrap_err().to_string();
        assert!(error.starts_with("the download abc_1.tar.gz is refused"), "{error}");
        assert!(!cache.path(&abc()[0]).exists());
    }

    #[test]
    fn a_cached_file_is_fetched_again_only_if_damaged() {
        let scratch = tempfile::tempdir().unwrap();
        let cache = Cache(scratch.path().into());
        let mirror = Mirror { contents: "abc", downloads: Cell::new(0) };
        let fetch = || cache.fetch("abc", &abc(), &mirror).unwrap().remove(0);
        let path = fetch();
        fetch();
        assert_eq!(mirror.downloads.get(), 1);
        fs::write(path, "ab").unwrap();
        assert_eq!(fs::read_to_string(fetch()).unwrap(), "abc");
    }
}
