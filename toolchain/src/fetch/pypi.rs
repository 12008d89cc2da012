//! Fetches wheels from PyPI with `pip download`, which runs nothing of a wheel's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use duct::cmd;

use super::Client;
use crate::files;
use crate::lock::PinnedFile;
use crate::log::Log;

/// Only the wheel's files are wanted, so it need not suit this machine's Python.
const DOWNLOAD: &str =
    "download --quiet --no-deps --only-binary=:all: --platform=any --ignore-requires-python";

pub struct Pypi<'a> {
    pub log: &'a Log,
}

impl Pypi<'_> {
    fn wheel(&self, requirement: &str, folder: &Path) -> Result<PathBuf> {
        let folder = folder.join(requirement);
        files::create_dir(&folder)?;
        self.log.run(&cmd("pip", DOWNLOAD.split(' ').chain([requirement])).dir(&folder))?;
        files::walk(&folder)?.pop().context("pip downloaded no file")
    }
}

impl Client for Pypi<'_> {
    fn mirror_setting(&self) -> &'static str {
        "pip's `index-url` setting"
    }

    fn download(&self, wanted: &[&PinnedFile], folder: &Path) -> Result<Vec<PathBuf>> {
        let requirement = |file: &PinnedFile| format!("{}=={}", file.package, file.version);
        wanted.iter().map(|file| self.wheel(&requirement(file), folder)).collect()
    }

    fn resolve(&self, packages: &[String], folder: &Path) -> Result<Vec<PinnedFile>> {
        let pin = |requirement: &String| {
            let wheel = self.wheel(requirement, folder)?;
            let path = wheel.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let mut parts = path.split('-').map(String::from);
            let (package, version) =
                parts.next().zip(parts.next()).context("not a wheel's name")?;
            Ok(PinnedFile { package, version, sha256: files::sha256(&wheel)?, path })
        };
        packages.iter().map(pin).collect()
    }
}
