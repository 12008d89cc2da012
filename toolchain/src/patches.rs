//! Patch series: `patches/PIN/*.patch`, applied in the order of their names, and edited as commits.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use duct::{Expression, cmd};

use crate::log::Log;
use crate::tools::{GIT, Tools};
use crate::{Layout, Toolchain, fetch, files};

/// The tag on the unpatched sources in an editing tree.
const UPSTREAM: &str = "upstream";

/// Git at work on `tree` alone: it sees neither the user's settings nor the checkout around it.
fn git(tree: &Path, arguments: &[&dyn AsRef<OsStr>]) -> Expression {
    cmd("git", arguments.iter().map(|argument| argument.as_ref()))
        .dir(tree)
        .env("GIT_CEILING_DIRECTORIES", tree.parent().unwrap_or(tree))
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env_remove("GIT_DIR")
        .env_remove("GIT_INDEX_FILE")
        .env_remove("GIT_WORK_TREE")
}

fn series(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut patches = if folder.exists() { files::walk(folder)? } else { Vec::new() };
    patches.retain(|path| path.extension().is_some_and(|extension| extension == "patch"));
    Ok(patches)
}

pub(crate) fn apply(layout: &Layout, pin: &str, tree: &Path, log: &Log) -> Result<()> {
    for patch in series(&layout.patches(pin))? {
        log.run(&git(tree, &[&"apply", &"--whitespace=nowarn", &patch]))
            .with_context(|| format!("{} does not apply", patch.display()))?;
    }
    Ok(())
}

fn editing_tree(layout: &Layout, pin: &str) -> PathBuf {
    layout.state("edit").join(pin)
}

/// Makes a git repository of the pin's sources with a commit for each patch, and returns its path.
pub fn edit(toolchain: &Toolchain, pin: &str) -> Result<PathBuf> {
    let layout = &toolchain.layout;
    let tree = editing_tree(layout, pin);
    ensure!(!tree.exists(), "{} is there already; go on in it, or remove it", tree.display());
    Tools::require(fetch::tools_for(toolchain, pin)?.into_iter().chain([GIT]))?;
    Log::around(layout, &format!("patch-{pin}"), |log| {
        let partial = tree.with_added_extension("partial");
        files::reset_dir(&partial)?;
        fetch::unpack(toolchain, pin, &toolchain.lock.pin(pin)?.unpack, &partial, log)?;
        commit_upstream(&partial, log)?;
        fs::rename(&partial, &tree)?;
        commit_series(&layout.patches(pin), &tree, log)
    })?;
    Ok(tree)
}

fn commit_upstream(tree: &Path, log: &Log) -> Result<()> {
    log.run(&git(tree, &[&"init", &"--quiet", &"--initial-branch=patched"]))?;
    for (key, value) in
        [("user.name", "the gex authors"), ("user.email", "gex@localhost"), ("gc.auto", "0")]
    {
        log.run(&git(tree, &[&"config", &key, &value]))?;
    }
    // Upstream's attributes would have git store other bytes than the build patches.
    files::write(&tree.join(".git/info/attributes"), "* -text -ident -filter\n")?;
    log.run(&git(tree, &[&"add", &"--all", &"--force"]))?;
    log.run(&git(tree, &[&"commit", &"--quiet", &"--message=Upstream sources"]))?;
    log.run(&git(tree, &[&"tag", &UPSTREAM]))
}

fn commit_series(folder: &Path, tree: &Path, log: &Log) -> Result<()> {
    let patches = series(folder)?;
    if patches.is_empty() {
        return Ok(());
    }
    let mut arguments: Vec<&dyn AsRef<OsStr>> = vec![&"am", &"--keep-cr", &"--whitespace=nowarn"];
    arguments.extend(patches.iter().map(|patch| patch as &dyn AsRef<OsStr>));
    log.run(&git(tree, &arguments)).with_context(|| {
        format!("a patch does not apply; mend it in {}, then `git am --continue`", tree.display())
    })
}

/// Replaces the pin's series with the commits in its editing tree. Returns how many there are.
pub fn save(layout: &Layout, pin: &str) -> Result<usize> {
    let tree = editing_tree(layout, pin);
    ensure!(tree.exists(), "there is nothing to save; start with `cargo xtask patch edit {pin}`");
    Log::around(layout, &format!("patch-{pin}"), |log| export(&tree, &layout.patches(pin), log))
}

fn export(tree: &Path, folder: &Path, log: &Log) -> Result<usize> {
    let is_midway =
        ["rebase-apply", "rebase-merge"].iter().any(|d| tree.join(".git").join(d).exists());
    ensure!(!is_midway, "finish the rebase or `git am` in {} first", tree.display());
    let changes = log.read(&git(tree, &[&"status", &"--short"]))?;
    ensure!(
        changes.is_empty(),
        "{} has changes that are not committed:\n{changes}",
        tree.display()
    );

    // These flags leave out whatever would differ between two saves of the same series.
    let stable = ["--zero-commit", "--no-signature", "--no-numbered", "--no-stat", "--abbrev=12"];
    let staging = tree.join(".git/series");
    files::reset_dir(&staging)?;
    let mut arguments: Vec<&dyn AsRef<OsStr>> = vec![&"format-patch", &"-o", &staging, &UPSTREAM];
    arguments.extend(stable.iter().map(|flag| flag as &dyn AsRef<OsStr>));
    log.run(&git(tree, &arguments))?;

    series(folder)?.iter().try_for_each(|old| files::remove(old))?;
    let patches = series(&staging)?;
    for patch in &patches {
        files::write(&folder.join(patch.strip_prefix(&staging)?), fs::read(patch)?)?;
    }
    Ok(patches.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs `test` on a checkout whose series `demo` has one patch, with a maker of upstream trees.
    fn with_series(test: impl FnOnce(&Layout, &Log, &dyn Fn(&str) -> PathBuf) -> Result<()>) {
        let scratch = tempfile::tempdir().unwrap();
        let layout = Layout::new(scratch.path());
        let upstream = |name: &str| {
            let tree = layout.target().join(name);
            files::write(&tree.join("a.c"), "one\r\ntwo\r\n").unwrap();
            tree
        };
        Log::around(&layout, "test", |log| {
            log.run(&git(layout.root(), &[&"init"]))?;
            let tree = upstream("first");
            commit_upstream(&tree, log)?;
            files::write(&tree.join("a.c"), "one\r\nthree\r\n")?;
            assert!(export(&tree, &layout.patches("demo"), log).is_err());
            log.run(&git(&tree, &[&"commit", &"-am", &"Count by twos\n\nIt is quicker."]))?;
            assert_eq!(export(&tree, &layout.patches("demo"), log)?, 1);
            test(&layout, log, &upstream)
        })
        .unwrap();
    }

    #[test]
    fn editing_and_saving_with_no_change_gives_the_same_text() {
        with_series(|layout, log, upstream| {
            let folder = layout.patches("demo");
            let text = || fs::read_to_string(folder.join("0001-Count-by-twos.patch"));
            let before = text()?;
            let tree = upstream("second");
            commit_upstream(&tree, log)?;
            commit_series(&folder, &tree, log)?;
            export(&tree, &folder, log)?;
            assert_eq!(text()?, before);
            Ok(())
        });
    }

    #[test]
    fn a_patch_that_no_longer_applies_names_itself_and_the_hunk() {
        with_series(|layout, log, upstream| {
            let tree = upstream("second");
            apply(layout, "demo", &tree, log)?;
            assert_eq!(fs::read_to_string(tree.join("a.c"))?, "one\r\nthree\r\n");
            let report = log.explain(&apply(layout, "demo", &tree, log).unwrap_err()).to_string();
            assert!(report.contains("0001-Count-by-twos.patch does not apply"), "{report}");
            assert!(report.contains("a.c:1"), "{report}");
            Ok(())
        });
    }
}
