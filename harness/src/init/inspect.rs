//! Finding a game's program, its engine, and the libraries that it does not bring along.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use goblin::elf::Elf;
use goblin::elf::header::{ELFMAG, EM_X86_64, ET_EXEC};
use memchr::memmem;
use regex_lite::Regex;

const XLIB: &str = "libX11.so.6";

/// Engines that have SDL, GLFW or FMOD built in open these by name, and link to none of them.
const OPENED: [&str; 10] = [
    XLIB,
    "libXcursor.so.1",
    "libXext.so.6",
    "libXfixes.so.3",
    "libXi.so.6",
    "libXinerama.so.1",
    "libXrandr.so.2",
    "libXss.so.1",
    "libXxf86vm.so.1",
    "libasound.so.2",
];

pub struct Game {
    pub folder: PathBuf,
    /// Relative to `folder`.
    pub program: PathBuf,
    /// It starts with `#!`. Only a package's program may.
    pub is_script: bool,
    pub unity: Option<Unity>,
    /// The sonames that it needs from the system.
    pub libraries: BTreeSet<String>,
    /// The folders, relative to `folder`, of the libraries that it links to and brings along.
    pub library_folders: BTreeSet<PathBuf>,
}

pub struct Unity {
    pub version: Option<String>,
    /// The game's own C#, relative to its folder. An IL2CPP game has none.
    pub scripts: Option<PathBuf>,
}

/// An x86-64 ELF file, or a script.
struct Object {
    path: PathBuf,
    is_program: bool,
    is_script: bool,
    needs: Vec<String>,
}

impl Game {
    pub fn in_folder(folder: &Path, program: Option<&Path>) -> Result<Self> {
        let mut objects = objects_in(folder, folder)?;
        objects.retain(|object| !object.is_script);
        let is_unity = |path: &Path| folder.join(data_folder(path)).is_dir();
        let program = choose(&objects, program, is_unity).with_context(|| {
            format!("cannot tell which program in {} is the game", folder.display())
        })?;
        let unity = is_unity(&program).then(|| Unity::inspect(folder, &data_folder(&program)));

        let (mut libraries, mut library_folders) = (BTreeSet::new(), BTreeSet::new());
        let loadable = objects.iter().filter(|object| !object.is_program || object.path == program);
        for soname in loadable.flat_map(|object| &object.needs) {
            match objects.iter().find(|object| object.path.ends_with(soname)) {
                Some(own) => library_folders.extend(own.path.parent().map(Path::to_owned)),
                None => drop(libraries.insert(soname.clone())),
            }
        }
        let folder = folder.into();
        Ok(Self { folder, program, is_script: false, unity, libraries, library_folders })
    }

    /// The game of a Debian package that has been unpacked into `root`.
    pub fn in_root(root: &Path, package: &str, program: Option<&Path>) -> Result<Self> {
        let mut objects = Vec::new();
        for folder in ["usr/games", "usr/lib/games", "usr/bin"].map(|folder| root.join(folder)) {
            if folder.is_dir() {
                objects.extend(objects_in(&folder, root)?);
            }
        }
        let program = program.map(|path| path.strip_prefix("/").unwrap_or(path));
        let is_named = |path: &Path| path.ends_with(package) || Some(path) == program;
        // `usr/bin` also holds the programs of the game's dependencies.
        objects.retain(|object| !object.path.starts_with("usr/bin") || is_named(&object.path));
        // Beside a real program, other scripts are its helpers.
        let has_program = objects.iter().any(|object| object.is_program && !object.is_script);
        objects.retain(|object| !object.is_script || !has_program || is_named(&object.path));
        // A launcher and the program that it starts often have one name.
        let is_launcher = |path: &Path| is_named(path) && !path.starts_with("usr/lib");
        let has_launcher = objects.iter().any(|object| is_launcher(&object.path));
        let likely = |path: &Path| if has_launcher { is_launcher(path) } else { is_named(path) };
        let program = choose(&objects, program, likely)
            .with_context(|| format!("cannot tell which program of {package} is the game"))?;

        let is_script = objects.iter().any(|object| object.path == program && object.is_script);
        let chosen = objects.into_iter().filter(|object| object.path == program);
        let mut libraries: BTreeSet<_> = chosen.flat_map(|object| object.needs).collect();
        // A script does not say what it needs, but its package's dependencies do.
        let has_xlib = root.join("usr/lib/x86_64-linux-gnu").join(XLIB).exists();
        libraries.extend((is_script && has_xlib).then(|| XLIB.into()));
        Ok(Self {
            folder: root.into(),
            program,
            is_script,
            unity: None,
            libraries,
            library_folders: BTreeSet::new(),
        })
    }
}

impl fmt::Display for Game {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.program.display())?;
        let Some(Unity { version, scripts }) = &self.unity else { return Ok(()) };
        let runtime = if scripts.is_some() { "Mono" } else { "no C# of its own" };
        write!(
            out,
            ", made with Unity {}, with {runtime}",
            version.as_deref().unwrap_or("of an unknown version")
        )
    }
}

/// The program that the user asked for, or else the only one, or else the only `likely` one.
fn choose(
    objects: &[Object],
    wanted: Option<&Path>,
    likely: impl Fn(&Path) -> bool,
) -> Result<PathBuf> {
    let programs: Vec<_> = objects.iter().filter(|o| o.is_program).map(|o| &*o.path).collect();
    let fits = |path: &&Path| match wanted {
        Some(wanted) => *path == wanted,
        None => programs.len() == 1 || likely(path),
    };
    match programs.iter().copied().filter(fits).collect::<Vec<_>>()[..] {
        [program] => Ok(program.into()),
        _ if programs.is_empty() => bail!("there is no x86-64 Linux program"),
        _ => {
            let names: Vec<_> = programs.iter().map(|path| path.to_string_lossy()).collect();
            bail!("name one of these with --program: {}", names.join(", "))
        }
    }
}

/// The objects under `folder`, with paths relative to `base`.
fn objects_in(folder: &Path, base: &Path) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    for file in gex_toolchain::walk(folder)? {
        let magic = if file.is_file() { head(&file, ELFMAG.len()) } else { Vec::new() };
        let path = file.strip_prefix(base)?.to_owned();
        if magic.starts_with(b"#!") {
            objects.push(Object { path, is_program: true, is_script: true, needs: Vec::new() });
            continue;
        }
        if magic != ELFMAG {
            continue;
        }
        let bytes = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
        if let Ok(elf) = Elf::parse(&bytes)
            && elf.header.e_machine == EM_X86_64
        {
            let opened =
                OPENED.into_iter().filter(|it| memmem::find(&bytes, it.as_bytes()).is_some());
            objects.push(Object {
                path,
                is_script: false,
                is_program: elf.header.e_type == ET_EXEC
                    || (elf.interpreter.is_some() && elf.soname.is_none()),
                needs: elf.libraries.iter().copied().chain(opened).map(Into::into).collect(),
            });
        }
    }
    Ok(objects)
}

/// The first bytes of a file, or none if it cannot be read.
fn head(file: &Path, length: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|file| file.take(length as u64).read_to_end(&mut bytes));
    read.map_or(Vec::new(), |_| bytes)
}

/// Unity keeps the data of `NAME.x86_64` in `NAME_Data`.
fn data_folder(program: &Path) -> PathBuf {
    let mut name = program.with_extension("").into_os_string();
    name.push("_Data");
    name.into()
}

impl Unity {
    fn inspect(folder: &Path, data: &Path) -> Self {
        // Each of Unity's asset files names the engine's version in its header.
        let pattern = Regex::new(r"\d+\.\d+\.\d+[abfp]\d+").expect("the pattern is valid");
        let version = ["globalgamemanagers", "data.unity3d", "mainData"].iter().find_map(|file| {
            let header = head(&folder.join(data).join(file), 256);
            Some(pattern.find(&String::from_utf8_lossy(&header))?.as_str().to_owned())
        });
        let scripts = data.join("Managed/Assembly-CSharp.dll");
        Self { version, scripts: folder.join(&scripts).is_file().then_some(scripts) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Any x86-64 program will do as a game's.
    fn folder_with(programs: &[&str]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for name in programs {
            fs::copy("/bin/sh", folder.path().join(name)).unwrap();
        }
        folder
    }

    #[test]
    fn a_unity_game_is_told_from_its_helpers() {
        let folder = folder_with(&["CrashHandler", "My Game.x86_64"]);
        let data = folder.path().join("My Game_Data");
        fs::create_dir_all(data.join("Managed")).unwrap();
        fs::write(data.join("Managed/Assembly-CSharp.dll"), "").unwrap();
        fs::write(data.join("data.unity3d"), "UnityFS\0\0\x085.x.x\x002022.3.33f1\0").unwrap();
        let game = Game::in_folder(folder.path(), None).unwrap();
        assert_eq!(game.to_string(), "My Game.x86_64, made with Unity 2022.3.33f1, with Mono");
        assert!(game.libraries.contains("libc.so.6"));
    }

    #[test]
    fn a_library_that_is_opened_by_name_is_needed_too() {
        let folder = folder_with(&["game"]);
        let needs = || Game::in_folder(folder.path(), None).unwrap().libraries;
        assert!(!needs().contains("libX11.so.6"));
        let program = [&fs::read("/bin/sh").unwrap()[..], b"libX11.so.6\0"].concat();
        fs::write(folder.path().join("game"), program).unwrap();
        assert!(needs().contains("libX11.so.6"));
    }

    #[test]
    fn a_packages_launcher_goes_before_its_program_and_that_before_other_scripts() {
        let root = tempfile::tempdir().unwrap();
        let chosen_after = |path: &str, bytes: &[u8]| {
            crate::files::write_whole(&root.path().join(path), bytes).unwrap();
            let game = Game::in_root(root.path(), "maze", None).unwrap();
            (game.to_string(), game.is_script)
        };
        let (script, program) = (b"#!/bin/sh\n", fs::read("/bin/sh").unwrap());
        assert_eq!(chosen_after("usr/games/editor", script), ("usr/games/editor".into(), true));
        let real = "usr/lib/games/maze";
        assert_eq!(chosen_after(real, &program), (real.into(), false));
        assert_eq!(chosen_after("usr/games/maze", script), ("usr/games/maze".into(), true));
        let asked = Game::in_root(root.path(), "maze", Some("/usr/games/editor".as_ref()));
        assert_eq!(asked.unwrap().to_string(), "usr/games/editor");
    }

    #[test]
    fn an_unclear_folder_is_refused_with_the_choices() {
        let folder = folder_with(&["a", "b"]);
        let error = Game::in_folder(folder.path(), None).err().unwrap();
        assert_eq!(error.root_cause().to_string(), "name one of these with --program: a, b");
        assert_eq!(Game::in_folder(folder.path(), Some("b".as_ref())).unwrap().to_string(), "b");
        let error = Game::in_folder(folder_with(&[]).path(), None).err().unwrap();
        assert_eq!(error.root_cause().to_string(), "there is no x86-64 Linux program");
    }
}
