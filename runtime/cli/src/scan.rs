//! `gex scan`: what a Unity game needs that gex lacks, found without running the game.

use crate::runtime::mono_folder;
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use gex_provider::Manifest;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// Deep enough for a macOS bundle, and for a plugin in its architecture's folder.
const MAX_DEPTH: usize = 6;

/// The files whose header states the engine's version.
const VERSIONED_FILES: [&str; 3] = ["globalgamemanagers", "data.unity3d", "mainData"];

/// Names that a P/Invoke finds without the game shipping a file.
const ALWAYS_THERE: [&str; 6] = ["__internal", "c", "dl", "m", "pthread", "system.native"];

#[derive(Args)]
pub struct Scan {
    /// The folder that holds the game's player and its `_Data` folder
    game: PathBuf,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    version: u32,
    unity_version: String,
    back_end: &'static str,
    assemblies: usize,
    /// The game's copies of the class library, for which ours stands in.
    replaced_assemblies: usize,
    icalls: usize,
    pinvokes: usize,
    mono_names: usize,
    missing_mono_names: BTreeSet<String>,
    /// By assembly.
    unresolved_references: BTreeMap<String, BTreeSet<String>>,
    /// These do not count against the game: assemblies import for every platform they support.
    absent_native_libraries: BTreeSet<String>,
}

pub fn run(Scan { game, json }: Scan) -> Result<ExitCode> {
    let report = Game::list(&game)?.scan()?;
    if json {
        println!("{}", serde_json::to_string_pretty(&report)?);
    } else {
        print!("{report}");
    }
    let is_covered =
        report.missing_mono_names.is_empty() && report.unresolved_references.is_empty();
    Ok(if is_covered { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Game {
    folder: PathBuf,
    /// Each file's name in lower case, and its path.
    files: Vec<(String, PathBuf)>,
}

impl Game {
    fn list(folder: &Path) -> Result<Self> {
        let context = || format!("cannot read {}", folder.display());
        let folder = folder.canonicalize().with_context(context)?;
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(&folder).max_depth(MAX_DEPTH).sort_by_file_name() {
            let entry = entry.with_context(context)?;
            if entry.path().is_file() {
                files.push((entry.file_name().to_string_lossy().to_lowercase(), entry.into_path()));
            }
        }
        Ok(Self { folder, files })
    }

    fn find(&self, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &Path> {
        self.files.iter().filter(move |(name, _)| wanted(name)).map(|(_, path)| path.as_path())
    }

    fn scan(&self) -> Result<Report> {
        let is_versioned =
            |name: &str| VERSIONED_FILES.iter().any(|v| v.eq_ignore_ascii_case(name));
        let Some(versioned) = self.find(is_versioned).next() else {
            bail!(
                "{} is not a Unity game: it has no {}",
                self.folder.display(),
                VERSIONED_FILES[0]
            );
        };
        let mut report =
            Report { version: 1, unity_version: unity_version(versioned)?, ..Report::default() };
        if self.find(|name| name == "global-metadata.dat").next().is_some() {
            report.back_end = "IL2CPP";
        } else {
            let data = versioned.parent().unwrap_or(versioned);
            report.back_end = "Mono";
            self.check_mono_names(data, &mut report)?;
            self.check_assemblies(&data.join("Managed"), &mut report)?;
        }
        Ok(report)
    }

    /// The player keeps the names it looks up as C strings. Those that its own Mono has are the API.
    fn check_mono_names(&self, data: &Path, report: &mut Report) -> Result<()> {
        let data_name = data.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let program = data_name.trim_end_matches("_data");
        let is_player = |name: &str| {
            let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
            stem == "unityplayer" || stem == program
        };
        let in_player = api_names(self.find(is_player))?;
        let in_mono = api_names(self.find(|name| name.contains("mono") && name.contains("bdwgc")))?;
        let wanted = &in_player & &in_mono;
        ensure!(
            !wanted.is_empty(),
            "found no player that uses libmonobdwgc; gex has no stand-in for Unity's older Mono"
        );

        let module = mono_folder()?.join("provider.wasm");
        let provider = Manifest::parse(&read(&module)?)?;
        report.mono_names = wanted.len();
        report.missing_mono_names =
            wanted.into_iter().filter(|name| provider.adapter(name).is_none()).collect();
        Ok(())
    }

    /// Reads the records of `runtime/mono/scan/Scan.cs`.
    fn check_assemblies(&self, managed: &Path, report: &mut Report) -> Result<()> {
        let mut scanner = Command::new(std::env::current_exe()?);
        let output = scanner.args(["mono", "/gex/mono/tools/Scan.exe"]).arg(managed).output()?;
        let records = String::from_utf8_lossy(&output.stdout);
        ensure!(
            output.status.success(),
            "cannot scan {}:\n{}",
            managed.display(),
            String::from_utf8_lossy(&output.stderr)
        );

        let shipped: BTreeSet<_> = self.files.iter().map(|(name, _)| library_name(name)).collect();
        for record in records.lines() {
            match record.splitn(3, '\t').collect::<Vec<_>>()[..] {
                ["assembly", ..] => report.assemblies += 1,
                ["replaced", ..] => report.replaced_assemblies += 1,
                ["icall", ..] => report.icalls += 1,
                ["pinvoke", _, library] => {
                    report.pinvokes += 1;
                    let name = library_name(library);
                    if !shipped.contains(&name) && !ALWAYS_THERE.contains(&name.as_str()) {
                        report.absent_native_libraries.insert(library.into());
                    }
                }
                ["unresolved", assembly, reference] => {
                    let references = report.unresolved_references.entry(assembly.into());
                    references.or_default().insert(reference.into());
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The first C string of the header that looks like `2017.2.0f3`.
fn unity_version(path: &Path) -> Result<String> {
    let mut header = Vec::new();
    File::open(path)?.take(256).read_to_end(&mut header)?;
    let is_version = |word: &&str| {
        let parts: Vec<_> = word.split('.').collect();
        parts.len() == 3 && parts.iter().all(|part| part.starts_with(|c: char| c.is_ascii_digit()))
    };
    let header = String::from_utf8_lossy(&header);
    let version = header.split(|c: char| !c.is_ascii_graphic()).find(is_version);
    Ok(version.with_context(|| format!("{} states no version", path.display()))?.into())
}

fn api_names<'a>(files: impl Iterator<Item = &'a Path>) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for file in files {
        for word in read(file)?.split(|&byte| byte == 0) {
            // Mach-O puts an underscore before a symbol's name.
            let word = word.strip_prefix(b"_").unwrap_or(word);
            let prefixes = [&b"mono_"[..], b"unity_mono_", b"GC_"];
            if prefixes.iter().any(|prefix| word.starts_with(prefix)) {
                names.insert(String::from_utf8_lossy(word).into_owned());
            }
        }
    }
    Ok(names)
}

/// What a library's file name and the names that import it have in common.
fn library_name(name: &str) -> String {
    let name = name.to_lowercase();
    let endings = [".so", ".dylib", ".bundle"];
    let end = endings.iter().find_map(|ending| name.find(ending)).unwrap_or(name.len());
    name[..end].trim_start_matches("lib").into()
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "Unity {}, with the {} back end", self.unity_version, self.back_end)?;
        if self.back_end == "IL2CPP" {
            return writeln!(
                out,
                "Its C# is already native code, so it needs nothing of gex's Mono."
            );
        }
        let Self { assemblies, replaced_assemblies, icalls, pinvokes, mono_names, .. } = self;
        writeln!(out, "{assemblies} assemblies, and {replaced_assemblies} that gex replaces")?;
        writeln!(out, "{icalls} icalls, {pinvokes} P/Invokes, {mono_names} Mono names")?;

        let unresolved = self.unresolved_references.iter().flat_map(|(assembly, references)| {
            references.iter().map(move |reference| format!("{assembly}: {reference}"))
        });
        let sections: [(_, Vec<_>); 3] = [
            ("Mono names that gex lacks", self.missing_mono_names.iter().cloned().collect()),
            ("Unresolved references", unresolved.collect()),
            (
                "Imported libraries that the game does not ship",
                self.absent_native_libraries.iter().cloned().collect(),
            ),
        ];
        for (heading, lines) in sections {
            writeln!(out, "{heading}: {}", lines.len())?;
            lines.iter().try_for_each(|line| writeln!(out, "  {line}"))?;
        }
        Ok(())
    }
}
