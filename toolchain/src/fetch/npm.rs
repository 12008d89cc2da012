//! Fetches from npm with `npm pack`, which runs none of a downloaded package's scripts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use duct::cmd;

use super::Client;
use crate::files;
use crate::lock::PinnedFile;
use crate::log::Log;

pub struct Npm<'a> {
    pub log: &'a Log,
}

impl Npm<'_> {
    fn pack(&self, package: &str, version: &str, folder: &Path) -> Result<PathBuf> {
        let spec = format!("{package}@{version}");
        let pack = cmd!("npm", "pack", "--ignore-scripts", "--loglevel=warn", spec).dir(folder);
        let printed = self.log.read(&pack)?;
        Ok(folder.join(printed.lines().last().context("npm pack named no file")?))
    }
}

impl Client for Npm<'_> {
    fn download(&self, wanted: &[&PinnedFile], folder: &Path) -> Result<Vec<PathBuf>> {
        wanted.iter().map(|file| self.pack(&file.package, &file.version, folder)).collect()
    }

    fn resolve(&self, packages: &[String], folder: &Path) -> Result<Vec<PinnedFile>> {
        let latest = |package: &String| {
            let version = self.log.read(&cmd!("npm", "view", package, "version"))?;
            let unscoped = package.rsplit('/').next().unwrap_or(package);
            Ok(PinnedFile {
                sha256: files::sha256(&self.pack(package, &version, folder)?)?,
                path: format!("{package}/-/{unscoped}-{version}.tgz"),
                package: package.clone(),
                version,
            })
        };
        packages.iter().map(latest).collect()
    }

    fn mirror_setting(&self) -> &'static str {
        "`npm config set registry URL`"
    }
}
