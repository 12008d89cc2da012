//! Starts a program on the host's kernel with a guest root's loader and libraries, so that the run
//! does not depend on the host's own. NixOS, for one, has no loader where programs look for it.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use duct::{Expression, cmd};

use crate::files;

const LIBRARIES: &str = "usr/lib/x86_64-linux-gnu";
const LOADER: &str = "ld-linux-x86-64.so.2";

/// A program of the root, by its absolute path or by its name.
pub fn find(root: &Path, program: &str) -> Option<PathBuf> {
    let paths = ["/usr/bin", "/usr/games"].map(|folder| Path::new(folder).join(program));
    paths
        .iter()
        .filter_map(|path| Some(root.join(path.strip_prefix("/").ok()?)))
        .find(|it| it.is_file())
}

/// `search_first` is the scenario's `LD_LIBRARY_PATH`, and `scratch` a folder to make.
pub fn command(
    root: &Path,
    program: &Path,
    arguments: &[PathBuf],
    search_first: Option<&Path>,
    scratch: &Path,
) -> Result<Expression> {
    // A game looks for its data beside `/proc/self/exe`, which will be the loader. So a copy of the
    // loader takes the game's name, among links to the game's neighbours.
    let (folder, name) = program.parent().zip(program.file_name()).context("it has no name")?;
    fs::create_dir_all(scratch)?;
    for neighbour in files::list(folder).iter().filter(|&path| path != program) {
        symlink(neighbour, scratch.join(neighbour.strip_prefix(folder)?))?;
    }
    let libraries = root.join(LIBRARIES);
    fs::copy(libraries.join(LOADER), scratch.join(name))
        .with_context(|| format!("the root has no /{LIBRARIES}/{LOADER}"))?;

    let search_path: Vec<_> =
        search_first.into_iter().chain([&*libraries]).map(Path::as_os_str).collect();
    let options: [OsString; 3] =
        ["--library-path".into(), search_path.join(":".as_ref()), program.into()];
    Ok(cmd(scratch.join(name), options.into_iter().chain(arguments.iter().map(Into::into))))
}
