//! Fetches from Debian with `apt-get`, on private lists, so that the machine's own stay untouched.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use duct::{Expression, cmd};

use super::Client;
use crate::lock::PinnedFile;
use crate::log::Log;
use crate::{Toolchain, files};

pub struct Apt<'a> {
    pub toolchain: &'a Toolchain,
    pub suite: &'a str,
    pub kind: Kind,
    pub log: &'a Log,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Binary,
    WithDependencies,
    Source,
}

/// What vouches for a download.
#[derive(Clone, Copy, PartialEq)]
enum Trust {
    /// The lock's hash does, so old snapshots and machines without Debian's keys will serve.
    PinnedHash,
    /// Only Debian's signature does.
    Signature,
}

/// One suite's lists, up to date and held against other users.
struct Lists {
    folder: PathBuf,
    _lock: File,
}

impl Lists {
    fn apt_get(&self, arguments: impl IntoIterator<Item = impl ToString>) -> Expression {
        let settings = format!("-c{}", self.folder.join("apt.conf").display());
        let arguments = arguments.into_iter().map(|argument| argument.to_string());
        cmd("apt-get", [settings, "-q".into()].into_iter().chain(arguments)).env("LC_ALL", "C")
    }

    /// Goes on top of the machine's own settings, which say how to reach its mirror.
    fn settings(&self) -> String {
        let folder = self.folder.display();
        format!(
            r#"
            Dir::Cache "{folder}/cache";
            Dir::Etc::Preferences "{folder}/none";
            Dir::Etc::PreferencesParts "{folder}/empty";
            Dir::Etc::SourceList "{folder}/sources.list";
            Dir::Etc::SourceParts "{folder}/empty";
            Dir::State::Lists "{folder}/lists";
            Dir::State::status "{folder}/status";
            #clear APT::Architectures;
            #clear APT::Default-Release;
            #clear APT::Update;
            APT::Architecture "amd64";
            APT::Architectures {{ "amd64"; }};
            APT::Sandbox::User "root";
            Acquire::ForceHash "SHA256";
            Acquire::Retries "3";
            Debug::NoLocking "true";
            "#
        )
    }
}

impl Apt<'_> {
    fn lists(&self, trust: Trust) -> Result<Lists> {
        let (kind, index) =
            if self.kind == Kind::Source { ("deb-src", "Sources") } else { ("deb", "Packages") };
        let folder = self.toolchain.layout.state("apt").join(format!("{}-{kind}", self.suite));
        let lists = Lists { _lock: files::lock(&folder.join("lock"))?, folder };
        let mut options = format!("arch=amd64 target={index}");
        match trust {
            Trust::PinnedHash => options += " trusted=yes check-valid-until=no",
            Trust::Signature => files::remove(&lists.folder.join("lists"))?,
        }
        let entry = format!("{kind} [{options}] {} {} main\n", self.mirror()?, self.suite);
        files::write(&lists.folder.join("sources.list"), entry)?;
        files::write(&lists.folder.join("status"), "")?;
        files::write(&lists.folder.join("apt.conf"), lists.settings())?;
        for folder in ["cache/archives/partial", "empty", "lists/partial"] {
            files::create_dir(&lists.folder.join(folder))?;
        }
        self.log.run(&lists.apt_get(["update", "--error-on=any"]))?;
        Ok(lists)
    }

    fn mirror(&self) -> Result<String> {
        if let Some(mirror) = &self.toolchain.debian_mirror {
            return Ok(mirror.clone());
        }
        let query = cmd!("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)");
        let repositories = self.log.read(&query)?;
        let mut repositories = repositories.lines().map(|uri| uri.trim_end_matches('/'));
        repositories
            .find(|uri| uri.ends_with("/debian") || uri.ends_with("/debian.list"))
            .map(String::from)
            .context("this machine's apt uses no Debian mirror; name one with --debian-mirror")
    }
}

impl Client for Apt<'_> {
    fn download(&self, wanted: &[&PinnedFile], folder: &Path) -> Result<Vec<PathBuf>> {
        let lists = self.lists(Trust::PinnedHash)?;
        let command = if self.kind == Kind::Source {
            // No version: upstream's tarball outlives Debian's revisions of it.
            let names = wanted.iter().map(|file| file.package.as_str());
            lists.apt_get(["source", "--download-only", "--tar-only"].into_iter().chain(names))
        } else {
            let names = wanted.iter().map(|file| format!("{}={}", file.package, file.version));
            lists.apt_get(["download".to_owned()].into_iter().chain(names))
        };
        self.log.run(&command.dir(folder))?;

        // apt puts a package's epoch in the file's name, and the pool does not.
        let downloads = files::walk(folder)?;
        let find = |file: &&PinnedFile| {
            let with_epoch = format!("{}_{}_", file.package, file.version.replace(':', "%3a"));
            let matches = |name: &str| name == file.name() || name.starts_with(&with_epoch);
            let found = downloads
                .iter()
                .find(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(matches));
            found.cloned().with_context(|| format!("{} has no {}", self.suite, file.name()))
        };
        wanted.iter().map(find).collect()
    }

    fn resolve(&self, packages: &[String], folder: &Path) -> Result<Vec<PinnedFile>> {
        let action: &[&str] = match self.kind {
            Kind::Binary => &["download"],
            Kind::WithDependencies => &["install", "--no-install-recommends", "--yes"],
            Kind::Source => &["source", "--tar-only"],
        };
        let packages = packages.iter().map(String::as_str);
        let arguments = action.iter().copied().chain(["--print-uris"]).chain(packages);
        let lists = self.lists(Trust::Signature)?;
        let listing = self.log.read(&lists.apt_get(arguments).dir(folder))?;
        let mut resolved = Vec::new();
        for line in listing.lines().filter(|line| line.starts_with('\'')) {
            resolved.push(parse_uri(line).with_context(|| format!("apt-get printed `{line}`"))?);
        }
        resolved.retain(|file| file.path.ends_with(".deb") || file.path.contains(".orig.tar."));
        resolved.sort_by(|a, b| a.package.cmp(&b.package));
        ensure!(!resolved.is_empty(), "apt-get listed no files");
        Ok(resolved)
    }

    fn mirror_setting(&self) -> &'static str {
        "the `--debian-mirror URL` of `cargo xtask` or `gex setup`"
    }
}

/// Reads a line of `--print-uris`: `'URI' PACKAGE_VERSION_ARCH.deb SIZE SHA256:HASH`.
fn parse_uri(line: &str) -> Option<PinnedFile> {
    let [uri, name, _size, hash] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
    let (package, rest) = name.split_once('_')?;
    let (version, _) = rest.split_once(".orig.").or_else(|| rest.split_once('_'))?;
    let path = uri[uri.find("/pool/")? + 1..].trim_end_matches('\'');
    Some(PinnedFile {
        package: package.into(),
        version: version.replace("%3a", ":"),
        path: path.replace("%2b", "+").replace("%7e", "~"),
        sha256: hash.strip_prefix("SHA256:")?.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uris_lose_their_mirror_and_escapes() {
        let line =
            "'file:/m/pool/main/z/z_1.2%2bd%7eu_amd64.deb' z_1%3a1.2+d~u_amd64.deb 8 SHA256:ab";
        let file = parse_uri(line).unwrap();
        assert_eq!(
            [file.package, file.version, file.path, file.sha256],
            ["z", "1:1.2+d~u", "pool/main/z/z_1.2+d~u_amd64.deb", "ab"]
        );
    }
}
