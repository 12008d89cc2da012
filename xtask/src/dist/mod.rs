//! `cargo xtask dist`: an archive that holds a prefix, with `bin`, `lib` and `share`.

mod crates;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use duct::cmd;
use gex_toolchain::sources::{self, Sources};
use gex_toolchain::tools::{GZIP, Tools};
use gex_toolchain::{Layout, files, manifest};

/// The build steps that it needs, besides those that fill `lib/gex`.
pub const STEPS: [&str; 2] = ["gex", "licences"];

const NAME: &str = concat!("gex-", env!("CARGO_PKG_VERSION"), "-x86_64-linux");

/// Where each shell looks, under a prefix.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/gex"),
    ("fish", "share/fish/vendor_completions.d/gex.fish"),
    ("zsh", "share/zsh/site-functions/_gex"),
];

/// Returns the archive's path.
pub fn run(layout: &Layout) -> Result<PathBuf> {
    let _lock = files::lock(&layout.state("dist.lock"))?;
    let prefix = layout.state("work").join(NAME);
    files::reset_dir(&prefix)?;
    assemble(layout, &prefix)?;
    let archive = layout.target().join("dist").join(format!("{NAME}.tar.gz"));
    pack(&prefix, &archive).with_context(|| format!("cannot write {}", archive.display()))?;
    files::remove(&prefix)?;
    Ok(archive)
}

fn assemble(layout: &Layout, prefix: &Path) -> Result<()> {
    for program in ["gex", "gex-cc"] {
        files::copy(&layout.gex().with_file_name(program), &prefix.join("bin").join(program))?;
    }
    let library = prefix.join(layout.library().strip_prefix(layout.target())?);
    files::copy(&layout.library(), &library)?;
    manifest::verify(&library).context("another build has changed it")?;
    Sources::read(layout.root())?.write(&prefix.join(sources::INSTALLED))?;
    for (shell, path) in COMPLETIONS {
        files::write(&prefix.join(path), cmd!(layout.gex(), "completions", shell).read()? + "\n")?;
    }

    let documents = prefix.join("share/doc/gex");
    for path in ["LICENSE", "README.md", "docs"] {
        files::copy(&layout.root().join(path), &documents.join(path))?;
    }
    files::copy(&layout.state("out").join("licences"), &documents.join("third-party"))?;
    crates::copy_licences(layout, &documents.join("third-party/crates"))
}

/// The archive records no owner, time or order of this machine's.
fn pack(prefix: &Path, archive: &Path) -> Result<()> {
    let mut tarball = tar::Builder::new(Vec::new());
    tarball.mode(tar::HeaderMode::Deterministic);
    for file in files::walk(prefix)? {
        tarball.append_path_with_name(&file, Path::new(NAME).join(file.strip_prefix(prefix)?))?;
    }
    let partial = archive.with_added_extension("partial");
    files::create_parent(&partial)?;
    let gzip = cmd!(Tools::require([GZIP])?.path(GZIP)?, "--no-name");
    gzip.stdin_bytes(tarball.into_inner()?).stdout_path(&partial).run()?;
    Ok(fs::rename(partial, archive)?)
}
