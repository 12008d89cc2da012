//! The first scenario for a game: enough to run, and a pattern to extend.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::inspect::Game;

const MOUNT: &str = "/game";
const PLAYER_LOG: &str = "/home/player/player.log";

/// The starts of the names of libraries that open a window.
const WINDOW_LIBRARIES: [&str; 12] = [
    "libEGL", "libGL", "libQt", "libSDL", "libX", "liballeg", "libglfw", "libglut", "libgtk",
    "libsfml", "libwx", "libxcb",
];

const WINDOWED: &str = "
# Times are the guest's own. Other actions: `press Up`, `release Up`, `move 10 20`, `click left`.
input:
  - { at: 4 s, do: tap Return }

checkpoints:
  - { name: first-screen, at: 3.5 s }
  - { name: after-return, at: 6 s }
";

const CONSOLE: &str = "
# To snapshot a line of its output: `milestones: [{ name: ready, text: Ready }]`.
exit: 0
";

pub struct Draft<'a> {
    pub name: &'a str,
    pub root_pin: &'a str,
    pub game: &'a Game,
    /// The game is the user's own copy, not part of the root.
    pub is_local: bool,
}

impl Draft<'_> {
    /// Names and paths are written as JSON, which YAML reads and which quotes anything safely.
    pub fn yaml(&self) -> Result<String> {
        let Self { name, root_pin, game, is_local } = *self;
        let mut yaml = format!("version: 1\nroot: {root_pin}\n");
        if is_local {
            writeln!(yaml, "mounts:\n  {MOUNT}:\n    local: {}\n    sha256:", json!(name))?;
            let scripts = game.unity.as_ref().and_then(|unity| unity.scripts.as_ref());
            for file in [&game.program].into_iter().chain(scripts) {
                let hash = gex_toolchain::sha256(&game.folder.join(file))?;
                writeln!(yaml, "      {}: \"{hash}\"", json!(file.to_string_lossy()))?;
            }
        }
        let base = Path::new(if is_local { MOUNT } else { "/" });
        let in_guest = |path: &Path| base.join(path).to_string_lossy().into_owned();
        let arguments = match game.unity {
            Some(_) => {
                yaml += "# Unless it is a headless build, it draws without the first two flags.\n";
                format!(", -batchmode, -nographics, -logFile, {PLAYER_LOG}")
            }
            None => String::new(),
        };
        writeln!(yaml, "command: [{}{arguments}]", json!(in_guest(&game.program)))?;
        yaml += "environment:\n  SDL_RENDER_DRIVER: software\n  SDL_FRAMEBUFFER_ACCELERATION: 0\n";
        if !game.library_folders.is_empty() {
            let folders: Vec<_> =
                game.library_folders.iter().map(|folder| in_guest(folder)).collect();
            writeln!(yaml, "  LD_LIBRARY_PATH: {}", json!(folders.join(":")))?;
        }
        Ok(yaml + "seed: 1\ntime_limit: 600\n" + &self.expectations())
    }

    fn expectations(&self) -> String {
        let Some(unity) = &self.game.unity else {
            let opens_window =
                |soname: &String| WINDOW_LIBRARIES.iter().any(|w| soname.starts_with(w));
            return if self.game.libraries.iter().any(opens_window) { WINDOWED } else { CONSOLE }
                .into();
        };
        let reload =
            unity.scripts.as_ref().map(|_| "  - { name: reloaded, text: Completed reload }\n");
        format!(
            "\nlog: {PLAYER_LOG}\nredact: ['[\\d.]+ seconds']\nmilestones:\n  \
             - {{ name: engine, text: Initialize engine version }}\n{}",
            reload.unwrap_or_default()
        )
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::Scenario;
    use crate::init::inspect::Unity;

    #[test]
    fn every_kind_of_draft_is_a_valid_scenario() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("scenario.yaml");
        let program = "it's: #1, [a] game";
        fs::write(folder.path().join(program), "").unwrap();
        let unity = Unity { version: None, scripts: Some(program.into()) };
        for (unity, library) in
            [(None, "libc.so.6"), (None, "libX11.so.6"), (Some(unity), "libc.so.6")]
        {
            let game = Game {
                folder: folder.path().into(),
                program: program.into(),
                is_script: false,
                unity,
                libraries: [library.into()].into(),
                library_folders: ["lib".into()].into(),
            };
            for is_local in [false, true] {
                let draft = Draft { name: "2048", root_pin: "2048-root", game: &game, is_local };
                fs::write(&file, draft.yaml().unwrap()).unwrap();
                let command = Scenario::load(&file).unwrap().command_with_port(0);
                assert!(command[0].ends_with(program), "{command:?}");
            }
        }
    }
}
