//! `gex init`: from a game's folder, or its Debian package, to a scenario that runs.

mod inspect;
mod libraries;
mod template;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gex_toolchain::Layout;

use crate::scenario::Name;
use crate::source::{LOCK_FILE, SETTINGS_FILE, Settings};
use inspect::Game;
use template::Draft;

/// What scripts use most of the packages that Debian lets go unsaid as dependencies.
const ESSENTIAL: [&str; 6] = ["bash", "coreutils", "dash", "findutils", "grep", "sed"];

pub enum Origin {
    Folder(PathBuf),
    DebianPackage(String),
}

pub struct Request {
    pub origin: Origin,
    /// By default, from the folder or package.
    pub name: Option<String>,
    /// Relative to the game's folder, or to the root for a package. By default it is searched for.
    pub program: Option<PathBuf>,
    /// Debian packages to add to the root.
    pub packages: Vec<String>,
}

/// Adds a scenario to the project at `project_root`, and returns what to tell the user.
pub fn add_game(project_root: &Path, request: &Request) -> Result<String> {
    let name = match (&request.name, &request.origin) {
        (Some(name), _) => name.clone(),
        (None, Origin::DebianPackage(package)) => slug(package),
        (None, Origin::Folder(folder)) => {
            slug(&canonical(folder)?.file_name().unwrap_or_default().to_string_lossy())
        }
    };
    let Name(name) = name.parse().context("choose the scenario's name with --name")?;
    let folder = project_root.join("games").join(&name);
    let scenario_file = folder.join("scenario.yaml");
    ensure!(!scenario_file.exists(), "{} exists; choose another --name", scenario_file.display());

    let root_pin = format!("{name}-root");
    let make_root = |wanted: &[String], guessed: &[String]| {
        let (layout, lock_file) = (Layout::new(project_root), folder.join(LOCK_FILE));
        let required = [wanted, &request.packages].concat();
        gex_toolchain::lock_root(&layout, &lock_file, &root_pin, &required, guessed)?;
        gex_toolchain::unpack_root(&layout, &lock_file, &root_pin)?
            .context("the root is not locked")
    };
    let program = request.program.as_deref();
    let (game, root, is_local) = match &request.origin {
        Origin::Folder(folder) => {
            let folder = canonical(folder)?;
            let game = Game::in_folder(&folder, program)?;
            let root = make_root(&["libc6".into()], &libraries::packages_for(&game.libraries))?;
            let mut settings = Settings::read(project_root)?;
            settings.games.insert(name.clone(), folder);
            settings.write(project_root)?;
            (game, root, true)
        }
        Origin::DebianPackage(package) => {
            let root = make_root(std::slice::from_ref(package), &[])?;
            let game = Game::in_root(&root, package, program)?;
            if game.is_script {
                let packages = ESSENTIAL.into_iter().chain([&**package]).map(String::from);
                make_root(&Vec::from_iter(packages), &[])?;
            }
            (game, root, false)
        }
    };
    let draft = Draft { name: &name, root_pin: &root_pin, game: &game, is_local };
    fs::write(&scenario_file, draft.yaml()?)?;

    let mut said = format!("Found {game}.\nWrote games/{name}/scenario.yaml and {LOCK_FILE}.\n");
    if is_local {
        said +=
            &format!("{SETTINGS_FILE} says where the game is; keep it out of version control.\n");
    }
    for library in libraries::missing_from(&root, &game.libraries)? {
        said += &format!(
            "No package was found for {library}. If the game needs it, start again with --package.\n"
        );
    }
    Ok(said + &format!("Next: `gex test --accept {name}`, and look at target/report/index.html.\n"))
}

fn canonical(folder: &Path) -> Result<PathBuf> {
    folder.canonicalize().with_context(|| {
        format!("cannot open {}; for a Debian package, use --debian", folder.display())
    })
}

/// `Hollow Knight` becomes `hollow-knight`.
fn slug(title: &str) -> String {
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}
