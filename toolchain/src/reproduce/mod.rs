//! Proves that a build gives the same bytes, by making it again under other circumstances.

mod rust;
mod sections;

use std::fs;
use std::os::unix::fs::lchown;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::{Layout, Step, Toolchain, fetch, files, graph, tools, tree};

pub use rust::lend as lend_rust;

/// `nobody`, as a user and as a group.
const OTHER_USER: u32 = 65534;

/// Compilers take `__DATE__` and `__TIME__` from `SOURCE_DATE_EPOCH`. This is a moment in 2001.
const OTHER_CIRCUMSTANCES: [(&str, &str); 6] = [
    ("SOURCE_DATE_EPOCH", "1000000000"),
    ("TZ", "Asia/Tokyo"),
    ("LANG", "tr_TR.UTF-8"),
    ("LC_ALL", "tr_TR.UTF-8"),
    ("LOGNAME", "nobody"),
    ("USER", "nobody"),
];

/// Builds `goals`, has a copy of `xtask` build them from nothing but their declared inputs, and
/// compares the output of every step on the way. Returns how many files that was.
pub fn check(
    toolchain: &Toolchain,
    steps: &[Step],
    goals: &[String],
    xtask: &Path,
) -> Result<usize> {
    let plan = graph::plan(steps, goals)?;
    if let Some(step) = plan.iter().find(|step| step.always) {
        bail!("the step {} does not declare its inputs, so it cannot be checked", step.name);
    }
    graph::build(toolchain, steps, goals)?;

    // Outside the checkout, which the other user may not be allowed into.
    let mut scratch = tempfile::Builder::new().prefix("gex-second-").tempdir()?;
    let second = Layout::new(scratch.path().join("another checkout"));
    copy_inputs(toolchain, &plan, &second)?;
    files::copy(xtask, &scratch.path().join("xtask"))?;
    let mut build = Command::new(scratch.path().join("xtask"));
    if plan.iter().any(|step| step.tools.contains(&tools::RUSTC)) {
        rust::copy_workspace(&toolchain.layout, &second)?;
        build.envs(lend_rust(&toolchain.layout, scratch.path())?);
    }
    eprintln!("Building again in {}", second.root().display());
    build_differently(build, toolchain, scratch.path(), &second, goals)?;

    let counts = plan.iter().map(|step| compare(step, &toolchain.layout, &second));
    counts.sum::<Result<usize>>().inspect_err(|_| scratch.disable_cleanup(true))
}

fn copy_inputs(toolchain: &Toolchain, steps: &[&Step], second: &Layout) -> Result<()> {
    let first = &toolchain.layout;
    files::copy(&first.lock_file(), &second.lock_file())?;
    for step in steps {
        for source in &step.sources {
            files::copy(&first.root().join(source), &second.root().join(source))?;
        }
        for pin in &step.pins {
            if first.patches(pin).exists() {
                files::copy(&first.patches(pin), &second.patches(pin))?;
            }
            fetch::copy_downloads(toolchain, pin, second)?;
        }
    }
    Ok(())
}

fn build_differently(
    mut build: Command,
    toolchain: &Toolchain,
    scratch: &Path,
    second: &Layout,
    goals: &[String],
) -> Result<()> {
    let jobs = format!("--jobs={}", toolchain.jobs.saturating_add(1));
    build.arg("--checkout").arg(second.root()).arg(jobs).arg("build").args(goals);
    build.current_dir(scratch).stdin(Stdio::null()).env("HOME", scratch).envs(OTHER_CIRCUMSTANCES);
    if tools::is_root() {
        for file in files::walk(scratch)? {
            let mut paths = file.ancestors().take_while(|path| path.starts_with(scratch));
            paths.try_for_each(|path| lchown(path, Some(OTHER_USER), Some(OTHER_USER)))?;
        }
        build.uid(OTHER_USER).gid(OTHER_USER);
    } else {
        eprintln!("Only root can change the user, so this build differs just in the user's name.");
    }
    ensure!(
        build.status().context("cannot start the second build")?.success(),
        "the second build failed"
    );
    Ok(())
}

fn compare(step: &Step, first: &Layout, second: &Layout) -> Result<usize> {
    let folders = [first, second].map(|layout| step.output_folder(layout));
    let (one, other) = (tree::list(&folders[0])?, tree::list(&folders[1])?);
    let Some(name) = tree::first_difference(&one, &other) else { return Ok(one.len()) };
    let paths = folders.map(|folder| folder.join(name));
    let how = match paths.each_ref().map(fs::read) {
        [Ok(one), Ok(other)] if one != other => sections::first_difference(&one, &other),
        [Ok(_), Ok(_)] => "in its mode, or as a link".into(),
        _ => "in being there".into(),
    };
    let [one, other] = paths.each_ref().map(|path| path.display());
    bail!("the step {} is not reproducible: {name} differs {how}\n  {one}\n  {other}", step.name)
}
