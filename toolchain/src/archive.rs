//! Unpacks tarballs, wheels and Debian packages, without letting them reach outside their folder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use duct::{Expression, cmd};
use serde::{Deserialize, Serialize};
use tar::EntryType;

use crate::{alternatives, files};

/// Which of an archive's entries to keep.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// How many leading folders to drop from each path.
    pub strip: usize,
    /// If not empty, the only files and folders to keep, named as they are after stripping.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<PathBuf>,
}

impl Selection {
    /// Where the entry at `path` goes, relative to the destination, if it is kept.
    fn place(&self, path: &Path) -> Result<Option<PathBuf>> {
        let mut names = Vec::new();
        for component in path.components() {
            match component {
                Component::Normal(name) => names.push(name),
                Component::CurDir => {}
                _ => bail!(ESCAPES),
            }
        }
        let place: PathBuf = names.into_iter().skip(self.strip).collect();
        let is_under = |folders: &[PathBuf]| folders.iter().any(|folder| place.starts_with(folder));
        let wanted = (self.only.is_empty() || is_under(&self.only)) && !is_under(&self.except);
        Ok((wanted && !place.as_os_str().is_empty()).then_some(place))
    }
}

const ESCAPES: &str = "it is refused, because it points outside the archive's folder";

/// Unpacks a `.deb`, a wheel or a compressed tarball into `destination`, beside what is there already.
pub fn unpack(archive: &Path, selection: &Selection, destination: &Path) -> Result<()> {
    let context = || format!("cannot unpack {}", archive.display());
    if archive.extension().is_some_and(|extension| extension == "whl") {
        return unpack_zip(archive, selection, destination).with_context(context);
    }
    let is_package = archive.extension().is_some_and(|extension| extension == "deb");
    let unpack_all = || {
        let command = match is_package {
            true => member_of(archive, "data.tar")?.context("the package has no data.tar")?,
            false => decompressor(&archive.to_string_lossy())?.stdin_path(archive),
        };
        let mut tarball = command.reader()?;
        unpack_tar(&mut tarball, selection, destination)?;
        // The decompressor reports damage only once its output has been read to the end.
        io::copy(&mut tarball, &mut io::sink())?;
        if is_package && *selection == Selection::default() {
            add_alternatives(archive, &Folder(destination.canonicalize()?))?;
        }
        anyhow::Ok(())
    };
    unpack_all().with_context(context)
}

/// A command that prints one of a package's tarballs, uncompressed.
fn member_of(package: &Path, tarball: &str) -> Result<Option<Expression>> {
    let mut members = ar::Archive::new(File::open(package)?);
    while let Some(member) = members.next_entry() {
        let mut member = member?;
        let name = String::from_utf8_lossy(member.header().identifier()).into_owned();
        if name.starts_with(tarball) {
            let mut compressed = Vec::new();
            member.read_to_end(&mut compressed)?;
            return Ok(Some(decompressor(&name)?.stdin_bytes(compressed)));
        }
    }
    Ok(None)
}

/// Where several packages offer a link, the first has it.
fn add_alternatives(package: &Path, folder: &Folder) -> Result<()> {
    let Some(control) = member_of(package, "control.tar")? else { return Ok(()) };
    let (control, mut script) = (control.stdout_capture().run()?.stdout, Vec::new());
    for entry in tar::Archive::new(&control[..]).entries()? {
        let mut entry = entry?;
        if entry.path()?.ends_with("postinst") {
            entry.read_to_end(&mut script)?;
        }
    }
    for (link, target) in alternatives::links_in(&String::from_utf8_lossy(&script)) {
        let place = Selection::default().place(link.as_ref())?;
        if let Some(place) = place.filter(|_| folder.0.join(target).exists()) {
            let location = folder.locate(&place)?;
            if location.symlink_metadata().is_err() {
                symlink(folder.confine(&location, &Path::new("/").join(target))?, location)?;
            }
        }
    }
    Ok(())
}

fn decompressor(name: &str) -> Result<Expression> {
    match name.rsplit('.').next() {
        Some("xz") => Ok(cmd!("xz", "--decompress", "--threads=0")),
        Some("gz" | "tgz") => Ok(cmd!("gzip", "--decompress")),
        _ => bail!("{name} is compressed with neither xz nor gzip"),
    }
}

fn unpack_tar(tarball: impl Read, selection: &Selection, destination: &Path) -> Result<()> {
    files::create_dir(destination)?;
    let folder = Folder(destination.canonicalize()?);
    for entry in tar::Archive::new(tarball).entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        folder
            .add(&mut entry, &path, selection)
            .with_context(|| format!("at the entry {}", path.display()))?;
    }
    Ok(())
}

/// A wheel holds only plain files.
fn unpack_zip(archive: &Path, selection: &Selection, destination: &Path) -> Result<()> {
    files::create_dir(destination)?;
    let folder = Folder(destination.canonicalize()?);
    let mut zip = zip::ZipArchive::new(File::open(archive)?)?;
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index)?;
        if let Some(place) = selection.place(Path::new(entry.name()))?.filter(|_| entry.is_file()) {
            let location = folder.locate(&place)?;
            files::remove(&location)?;
            io::copy(&mut entry, &mut File::create(location)?)?;
        }
    }
    Ok(())
}

/// The destination's canonical path.
struct Folder(PathBuf);

impl Folder {
    fn add(&self, entry: &mut tar::Entry<impl Read>, path: &Path, keep: &Selection) -> Result<()> {
        let kind = entry.header().entry_type();
        let Some(place) = keep.place(path)?.filter(|_| kind != EntryType::XGlobalHeader) else {
            return Ok(());
        };
        if kind.is_dir() {
            return self.enter(&place).map(drop);
        }
        let location = self.locate(&place)?;
        files::remove(&location)?;
        let link = entry.link_name()?.map(|link| link.into_owned());
        match (kind, link) {
            (EntryType::Regular, _) => drop(entry.unpack(&location)?),
            (EntryType::Symlink, Some(link)) => symlink(self.confine(&location, &link)?, location)?,
            (EntryType::Link, Some(link)) => {
                let original = keep.place(&link)?.context("it links to a file that is not kept")?;
                fs::hard_link(self.locate(&original)?, location)?;
            }
            _ => bail!("it is not a file, a folder or a link"),
        }
        Ok(())
    }

    /// Creates the folder at `place` a name at a time, so that no earlier link can lead outside.
    fn enter(&self, place: &Path) -> Result<PathBuf> {
        let mut folder = self.0.clone();
        for name in place {
            folder.push(name);
            match folder.symlink_metadata() {
                Ok(metadata) if metadata.is_symlink() => folder = folder.canonicalize()?,
                Ok(_) => {}
                Err(_) => fs::create_dir(&folder)?,
            }
            ensure!(folder.starts_with(&self.0), ESCAPES);
        }
        Ok(folder)
    }

    fn locate(&self, place: &Path) -> Result<PathBuf> {
        let (parent, name) = place.parent().zip(place.file_name()).context("it has no name")?;
        Ok(self.enter(parent)?.join(name))
    }

    /// The target for a link at `location`. An absolute one is taken to start at this folder, as
    /// it does in a package, and is made relative so that it means the same to guest and host.
    fn confine(&self, location: &Path, link: &Path) -> Result<PathBuf> {
        let depth = location.strip_prefix(&self.0)?.components().count() - 1;
        let link = match link.strip_prefix("/") {
            Ok(rest) => Path::new(&"../".repeat(depth)).join(rest),
            Err(_) => link.to_owned(),
        };
        // Each `..` counts against the depth: a name before it may itself be a link that climbs.
        let climbs = link.components().filter(|&part| part == Component::ParentDir).count();
        ensure!(climbs <= depth, ESCAPES);
        Ok(link)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Entries are `path`, or `path -> target` for a symbolic link, or `path = original`.
    fn unpack_entries(entries: &[&str], selection: &Selection) -> Result<Vec<String>> {
        let mut builder = tar::Builder::new(Vec::new());
        for entry in entries {
            let (kind, path, link) = match entry.split(' ').collect::<Vec<_>>()[..] {
                [path, "->", target] => (EntryType::Symlink, path, target),
                [path, "=", original] => (EntryType::Link, path, original),
                _ => (EntryType::Regular, *entry, ""),
            };
            // The builder's own setters would refuse the bad paths.
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            header.as_old_mut().linkname[..link.len()].copy_from_slice(link.as_bytes());
            header.set_entry_type(kind);
            header.set_mode(0o644);
            header.set_size(0);
            header.set_cksum();
            builder.append(&header, io::empty())?;
        }
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path().join("inner");
        unpack_tar(&builder.into_inner()?[..], selection, &folder)?;
        let describe = |path: PathBuf| {
            let name = path.strip_prefix(&folder).unwrap().display();
            path.read_link().map_or(name.to_string(), |to| format!("{name} -> {}", to.display()))
        };
        Ok(files::walk(scratch.path())?.into_iter().map(describe).collect())
    }

    #[test]
    fn keeps_what_is_selected() {
        let selection =
            Selection { strip: 1, only: vec!["src".into()], except: vec!["src/test".into()] };
        let entries = ["./p/README", "./p/src/a.c", "./p/src/test/b.c", "./p/srcs/c.c"];
        assert_eq!(unpack_entries(&entries, &selection).unwrap(), ["src/a.c"]);
    }

    #[test]
    fn absolute_links_start_at_the_folder() {
        let entries = ["usr/lib/a", "lib -> usr/lib", "lib/b -> /lib/a", "c = lib/a"];
        assert_eq!(
            unpack_entries(&entries, &Selection::default()).unwrap(),
            ["c", "lib -> usr/lib", "usr/lib/a", "usr/lib/b -> ../../lib/a"]
        );
    }

    #[test]
    fn entries_that_point_outside_are_refused() {
        let archives: [&[&str]; 5] = [
            &["../file"],
            &["a/../../file"],
            &["a/link -> ../.."],
            &["here -> .", "link -> here/.."],
            &["link = ../file"],
        ];
        for entries in archives {
            let error = unpack_entries(entries, &Selection::default()).unwrap_err();
            assert!(format!("{error:#}").ends_with(ESCAPES), "{entries:?}: {error:#}");
        }
    }
}
