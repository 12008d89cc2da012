//! Moves pins to what their registries offer today.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::lock::{PinnedFile, Registry};
use crate::log::Log;
use crate::{Toolchain, fetch};

/// Resolves the named pins afresh, or the guest roots if none is named, and rewrites the lock.
/// Returns a line for each package that moved.
///
/// The other pins move only when named, since patches and snapshots depend on their versions.
pub fn update_pins(toolchain: &Toolchain, names: &[String]) -> Result<Vec<String>> {
    names.iter().try_for_each(|name| toolchain.lock.pin(name).map(drop))?;
    let mut lock = toolchain.lock.clone();
    let mut moves = Vec::new();
    Log::around(&toolchain.layout, "pins-update", |log| {
        for (name, pin) in &mut lock.pins {
            let is_root = matches!(pin.from, Registry::DebianRoot { .. });
            if names.contains(name) || (names.is_empty() && is_root) {
                let files = fetch::resolve(toolchain, name, log)?;
                moves.extend(changes(&pin.files, &files).map(|line| format!("{name}: {line}")));
                pin.files = files;
            }
        }
        Ok(())
    })?;
    lock.write(&toolchain.layout.lock_file())?;
    Ok(moves)
}

fn changes(old: &[PinnedFile], new: &[PinnedFile]) -> impl Iterator<Item = String> {
    let by_package = |files: &[PinnedFile]| -> BTreeMap<_, _> {
        files.iter().map(|file| (file.package.clone(), file.clone())).collect()
    };
    let (old, new) = (by_package(old), by_package(new));
    let packages: BTreeSet<_> = old.keys().chain(new.keys()).cloned().collect();
    packages.into_iter().filter_map(move |package| {
        let (old, new) = (old.get(&package), new.get(&package));
        let [from, to] = [old, new].map(|file| file.map_or("(none)", |file| &file.version));
        (old != new).then(|| format!("{package} {from} -> {to}"))
    })
}
