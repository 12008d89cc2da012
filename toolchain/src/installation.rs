//! Where a `gex` program finds its own files, and how it builds those that it came without.
//!
//! What was installed lies under the program's prefix, and is never written to. The rest is built in
//! the user's cache, in a folder that is laid out like a checkout.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::layout::LIBRARY;
use crate::sources::Sources;
use crate::tools::Tool;
use crate::{Layout, Step, Toolchain, files, graph, steps};

/// The steps that fill `lib/gex` with what `gex` and `gex-cc` cannot do without.
pub const LIBRARY_STEPS: [&str; 3] = ["sysroot", "provider", "gl"];

/// The pin of the renderer that seeded runs draw with.
pub const LLVMPIPE: &str = "llvmpipe";

/// The user's cache folder for gex.
pub fn user_cache() -> Result<PathBuf> {
    Ok(dirs::cache_dir().context("there is no cache folder; set HOME")?.join("gex"))
}

#[derive(Clone)]
pub struct Installation {
    prefix: PathBuf,
}

impl Installation {
    /// The installation of a program in `PREFIX/bin`, or in `target/release`.
    pub fn of(program: &Path) -> Self {
        Self { prefix: program.ancestors().nth(2).unwrap_or(program).to_owned() }
    }

    pub fn current() -> Result<Self> {
        Ok(Self::of(&std::env::current_exe().context("cannot find gex's own files")?))
    }

    /// Whether `lib/gex` came with the program, so that [`Self::setup`] leaves it alone.
    pub fn has_own_library(&self) -> bool {
        self.prefix.join(LIBRARY).exists()
    }

    /// Its `lib/gex`, which need not be there yet.
    pub fn library(&self) -> Result<PathBuf> {
        if self.has_own_library() {
            return Ok(self.prefix.join(LIBRARY));
        }
        Ok(workplace(&Sources::find(&self.prefix)?)?.library())
    }

    /// A part of [`Self::library`] that must be there, such as `mono`.
    pub fn part(&self, name: &str) -> Result<PathBuf> {
        let folder = self.library()?.join(name);
        ensure!(folder.exists(), "{} is missing; {}", folder.display(), self.remedy());
        Ok(folder)
    }

    /// The folder with the licences of the pins in the library, where there is one: the archive's,
    /// or that of the step `licences`.
    pub fn third_party_texts(&self) -> Option<PathBuf> {
        let places = ["share/doc/gex/third-party", "toolchain/out/licences"];
        places.into_iter().map(|it| self.prefix.join(it)).find(|it| it.is_dir())
    }

    /// What to do about a [`Self::library`] that is incomplete or damaged.
    pub fn remedy(&self) -> &'static str {
        if self.has_own_library() {
            "install gex again, or in a checkout run `cargo xtask build`"
        } else {
            "run `gex setup`"
        }
    }

    /// Builds the library unless it came with the program, and unpacks `pins`.
    pub fn setup(&self, pins: &[String], debian_mirror: Option<String>) -> Result<()> {
        let library = LIBRARY_STEPS.iter().filter(|_| !self.has_own_library());
        pins.iter().try_for_each(|pin| check_is_pin(pin))?;
        let goals: Vec<_> = library.map(|&step| step.to_owned()).chain(pins.to_vec()).collect();
        if !goals.is_empty() {
            graph::build(&self.toolchain(debian_mirror)?, &steps::all(), &goals)?;
        }
        Ok(())
    }

    /// The folder of the guest root or game that a scenario calls `name`, brought up to date.
    pub fn pin(&self, name: &str) -> Result<PathBuf> {
        check_is_pin(name)?;
        let toolchain = self.toolchain(None)?;
        graph::build(&toolchain, &steps::all(), &[name.to_owned()])?;
        Ok(toolchain.layout.pin(name))
    }

    /// Like [`Self::pin`], but takes the one that a checkout has built, if there is one.
    pub fn tool_pin(&self, name: &str) -> Result<PathBuf> {
        let built = self.prefix.join("pins").join(name);
        if built.is_dir() { Ok(built) } else { self.pin(name) }
    }

    /// The host tools that building the library takes.
    pub fn library_tools(&self) -> Result<Vec<Tool>> {
        let steps = steps::all();
        let plan = graph::plan(&steps, &LIBRARY_STEPS.map(String::from))?;
        graph::tools_for(&self.toolchain(None)?, plan)
    }

    fn toolchain(&self, debian_mirror: Option<String>) -> Result<Toolchain> {
        let sources = Sources::find(&self.prefix)?;
        let layout = workplace(&sources)?;
        let _lock = files::lock(&layout.state("sources.lock"))?;
        sources.write(layout.root())?;
        Toolchain::open(layout, debian_mirror)
    }
}

/// Each release builds in a folder of its own, so that none takes another's provider for its own.
fn workplace(sources: &Sources) -> Result<Layout> {
    let cache = user_cache()?;
    let layout = Layout::new(cache.join("builds").join(sources.id()));
    Ok(layout.with_downloads(cache.join("downloads")))
}

fn check_is_pin(name: &str) -> Result<()> {
    let is_pin = |step: &Step| step.output == Path::new("pins").join(step.name);
    let pins: Vec<_> = steps::all().into_iter().filter(is_pin).map(|step| step.name).collect();
    ensure!(pins.contains(&name), "gex has no pin `{name}`; its own are {}", pins.join(", "));
    Ok(())
}
