//! Guest roots for a user's own games, each with a lock file of its own, outside this checkout.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::archive::Selection;
use crate::lock::{Lock, Pin, Registry};
use crate::log::Log;
use crate::steps::guest_root;
use crate::{Layout, Toolchain, fetch};

/// The suite that gex's own roots are tested with.
const SUITE: &str = "bookworm";

/// Resolves a root of all the `required` packages and those of the `guessed` that exist, and writes
/// it to `lock_file` as the pin `name`.
pub fn lock_root(
    layout: &Layout,
    lock_file: &Path,
    name: &str,
    required: &[String],
    guessed: &[String],
) -> Result<()> {
    // To apt, a pattern that matches nothing is no error.
    let patterns = guessed.iter().map(|package| format!("?exact-name({package})"));
    let mut pin = Pin {
        from: Registry::DebianRoot { suite: SUITE.into() },
        packages: required.iter().cloned().chain(patterns).collect(),
        unpack: Selection::default(),
        files: Vec::new(),
    };
    let toolchain = Toolchain::new(layout.clone(), Lock::of_one(name, pin.clone()));
    pin.files = Log::around(layout, name, |log| fetch::resolve(&toolchain, name, log))?;
    let found = guessed.iter().filter(|&guess| pin.files.iter().any(|file| file.package == *guess));
    pin.packages = required.iter().chain(found).cloned().collect();
    pin.packages.sort();
    pin.packages.dedup();
    Lock::of_one(name, pin).write(lock_file)
}

/// Brings the root `name` of `lock_file` up to date and returns its folder, if there is such a pin.
pub fn unpack_root(layout: &Layout, lock_file: &Path, name: &str) -> Result<Option<PathBuf>> {
    let lock = Lock::read(lock_file)?;
    if !lock.pins.contains_key(name) {
        return Ok(None);
    }
    let mut step = guest_root::step(name.to_owned().leak());
    // The recipe's source is not in the user's project.
    step.sources.clear();
    crate::build(&Toolchain::new(layout.clone(), lock), &[step], &[])?;
    Ok(Some(layout.pin(name)))
}
