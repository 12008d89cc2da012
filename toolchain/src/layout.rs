//! Where sources are read from and where built things go.

use std::path::{Path, PathBuf};

use duct::Expression;

/// The folder of what gex needs at run time, under `target/` or an installation's prefix.
pub(crate) const LIBRARY: &str = "lib/gex";

#[derive(Clone)]
pub struct Layout {
    root: PathBuf,
    downloads: PathBuf,
}

impl Layout {
    /// The layout of the checkout at `root`, an absolute path.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        let root = root.into();
        Self { downloads: root.join("target/downloads"), root }
    }

    /// The same, with a download cache that others share.
    pub(crate) fn with_downloads(self, downloads: PathBuf) -> Self {
        Self { downloads, ..self }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn target(&self) -> PathBuf {
        self.root.join("target")
    }

    /// The built `gex` program.
    pub fn gex(&self) -> PathBuf {
        self.target().join("release/gex")
    }

    /// The providers, the sysroot and the build manifest.
    pub fn library(&self) -> PathBuf {
        self.target().join(LIBRARY)
    }

    /// The unpacked pin that a scenario calls `name`.
    pub fn pin(&self, name: &str) -> PathBuf {
        self.target().join("pins").join(name)
    }

    /// A place for the toolchain's own state, such as `logs` or `stamps`.
    pub fn state(&self, kind: &str) -> PathBuf {
        self.target().join("toolchain").join(kind)
    }

    /// Cargo, run on this checkout and building into [`Self::target`].
    pub fn cargo<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Expression {
        duct::cmd("cargo", arguments).dir(&self.root).env("CARGO_TARGET_DIR", self.target())
    }

    pub(crate) fn lock_file(&self) -> PathBuf {
        self.root.join("toolchain/pins.json")
    }

    pub(crate) fn downloads(&self) -> PathBuf {
        self.downloads.clone()
    }

    pub(crate) fn patches(&self, pin: &str) -> PathBuf {
        self.root.join("patches").join(pin)
    }
}
