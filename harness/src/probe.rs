//! A scenario's own copy of a Unity game, with a diagnostic assembly in it. gex's Mono compiles it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use duct::cmd;

use crate::scenario::Probe;
use crate::{Project, files};

const SCRIPTS: &str = "Assembly-CSharp.dll";
const TOOLS: &str = "/gex/mono/tools";

/// Puts a probed copy in place of the first of `folders` that holds a Unity game.
pub fn apply(
    probe: &Probe,
    scenario_folder: &Path,
    folders: &mut [(String, PathBuf)],
    project: &Project,
    gex: &Path,
) -> Result<()> {
    let with_scripts = |game: &Path| {
        let mut candidates = files::list(game).into_iter().map(|data| data.join("Managed"));
        candidates.find(|managed| managed.join(SCRIPTS).is_file())
    };
    let found = folders.iter_mut().find_map(|(_, game)| Some((with_scripts(game)?, game)));
    let (managed, game) =
        found.with_context(|| format!("the probe needs a mount with *_Data/Managed/{SCRIPTS}"))?;

    let source = std::path::absolute(scenario_folder.join(&probe.source.0))?;
    let inputs = [files::hash_tree(game)?, files::hash_tree(&source)?, probe.replaces.clone()];
    let copies = project.root().join("target/probes");
    let copy = copies.join(gex_stage::hash_bytes(inputs.concat().as_bytes()));
    fs::create_dir_all(&copies)?;
    let claim = File::create(copy.with_extension("lock"))?;
    claim.lock()?;
    if !copy.exists() {
        let partial = copy.with_extension("partial");
        files::make_empty_folder(&partial)?;
        files::copy_tree(game, &partial, true)?;
        let copied = partial.join(managed.strip_prefix(&game)?);
        ensure!(
            copied.canonicalize()?.starts_with(partial.canonicalize()?),
            "a probe cannot be added through the link to {}",
            managed.display()
        );
        inject(gex, &source, &probe.replaces, &managed, &copied)?;
        fs::rename(partial, &copy)?;
    }
    *game = copy;
    Ok(())
}

fn inject(gex: &Path, source: &Path, method: &str, original: &Path, copy: &Path) -> Result<()> {
    let run = |tool: &str, arguments: Vec<String>| {
        // The seed makes the same assemblies every time, which a replay needs.
        let start = ["mono", "--seed", "0", &format!("{TOOLS}/{tool}")].map(String::from);
        let command = cmd(gex, start.into_iter().chain(arguments)).dir(copy).stdin_null();
        let output = command.stderr_to_stdout().stdout_capture().unchecked().run()?;
        let said = String::from_utf8_lossy(&output.stdout);
        ensure!(output.status.success(), "cannot add the probe {}:\n{said}", source.display());
        Ok(())
    };
    // The probe is built against the game's own libraries, as the game's scripts were.
    let libraries = files::list(original).into_iter();
    let libraries = libraries.filter(|file| file.extension().is_some_and(|it| it == "dll"));
    let flags = ["-target:library", "-nostdlib", "-noconfig", "-unsafe", "-out:Probe.dll"];
    let mut arguments: Vec<_> = flags.map(String::from).into();
    arguments.extend(libraries.map(|file| format!("-r:{}", file.display())));
    arguments.push(source.display().to_string());
    run("mcs.exe", arguments)?;

    // The copy may share this file with the game.
    fs::remove_file(copy.join(SCRIPTS))?;
    run("Inject.exe", vec![original.join(SCRIPTS).display().to_string(), method.into()])
}
