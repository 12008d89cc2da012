//! `cargo xtask bench`: the CPU time of Doom's timedemo on gex and natively, side by side, and the
//! real time that a minute of virtual time takes. `runtime/cli/benches/hosts.rs` then compares the two hosts.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use duct::{Expression, cmd};
use gex_toolchain::Layout;
use gex_toolchain::tools::{CHROMIUM, Tools};

/// The build steps that the benchmark needs.
pub const STEPS: [&str; 4] = ["gex", "provider", "web", ROOT];

const ROOT: &str = "doom-root";
const PROGRAM: &str = "usr/games/chocolate-doom";
const WAD: &str = "usr/share/games/doom/freedoom1.wad";
const ARGUMENTS: [&str; 4] = ["-timedemo", "demo1", "-nosound", "-nogui"];

/// SDL scales and converts every frame as it would for a window, and then shows it to nobody, so
/// that no X server's time is on either side.
const ENVIRONMENT: [(&str, &str); 3] = [
    ("SDL_VIDEODRIVER", "dummy"),
    ("SDL_RENDER_DRIVER", "software"),
    ("SDL_FRAMEBUFFER_ACCELERATION", "0"),
];

/// The small window weighs Doom's own scalar code, and the default one SDL's vectorised scaling.
const CASES: [(&str, &[&str]); 2] =
    [("doom 320x240", &["-window", "-geometry", "320x240"]), ("doom default", &[])];

const ROUNDS: usize = 3;

pub fn run(layout: &Layout) -> Result<()> {
    println!(
        "CPU seconds, user and system, on all threads; warm and native are medians of {ROUNDS}"
    );
    println!("{:14}{:>8}{:>10}{:>10}{:>14}", "", "native", "gex cold", "gex warm", "warm / native");
    for (name, settings) in CASES {
        let doom = Doom { layout, scratch: layout.target().join("bench"), settings };
        if doom.scratch.exists() {
            fs::remove_dir_all(&doom.scratch)?;
        }
        let cold = doom.measure(doom.on_gex())?;
        let (mut native, mut warm) = (Vec::new(), Vec::new());
        // In turns, so that a change in the machine's load falls on both.
        for _ in 0..ROUNDS {
            native.push(doom.measure(doom.natively())?);
            warm.push(doom.measure(doom.on_gex())?);
        }
        let is_same_game = native.iter().chain(&warm).all(|run| run.game_tics == cold.game_tics);
        ensure!(is_same_game, "the demo did not last equally long in every run");
        let (native, cold, warm) = (median(native), cold.cpu_seconds, median(warm));
        println!("{name:14}{native:8.2}{cold:10.2}{warm:10.2}{:14.2}", warm / native);
    }
    scripted_minute(layout)?;
    Tools::require([CHROMIUM])?;
    layout.cargo(["bench", "--quiet", "--workspace", "--bench=hosts"]).run()?;
    Ok(())
}

/// A minute in Doom's menu, which draws 35 frames a second and sleeps in between.
const MINUTE: &str = "
version: 1
root: doom-root
command:
  [chocolate-doom, -iwad, /usr/share/games/doom/freedoom1.wad, -nosound, -window, -geometry, 320x240]
environment: { SDL_RENDER_DRIVER: software, SDL_FRAMEBUFFER_ACCELERATION: 0 }
time_limit: 300
input: [{ at: 1 s, do: tap Escape }, { at: 30 s, do: tap Down }]
checkpoints: [{ name: end, at: 60 s }]
";

/// Times that scenario with a warm cache, in a project of its own.
fn scripted_minute(layout: &Layout) -> Result<()> {
    let project = layout.target().join("bench/project");
    fs::create_dir_all(project.join("games/minute"))?;
    fs::create_dir_all(project.join("target/pins"))?;
    fs::write(project.join("games/minute/scenario.yaml"), MINUTE)?;
    symlink(layout.pin(ROOT), project.join("target/pins").join(ROOT))?;
    let test = cmd!(layout.gex(), "test", "--accept").dir(&project).env_remove("CI");
    let test = test.env("GEX_CACHE", project.join("cache")).stderr_to_stdout();
    test.read()?;
    let start = Instant::now();
    test.read()?;
    println!("A scripted minute in Doom's menu takes {:.1} s.", start.elapsed().as_secs_f64());
    Ok(())
}

struct Doom<'a> {
    layout: &'a Layout,
    scratch: PathBuf,
    settings: &'a [&'a str],
}

struct Run {
    cpu_seconds: f64,
    game_tics: u32,
}

impl Doom<'_> {
    fn arguments(&self, root: PathBuf) -> impl Iterator<Item = PathBuf> {
        let rest = ARGUMENTS.iter().chain(self.settings).map(PathBuf::from);
        [root.join(PROGRAM), "-iwad".into(), root.join(WAD)].into_iter().chain(rest)
    }

    /// The root's own loader and libraries run it, not the host's.
    fn natively(&self) -> Expression {
        let root = self.layout.pin(ROOT);
        let libraries = root.join("usr/lib/x86_64-linux-gnu");
        let search_path = format!("{0}:{0}/pulseaudio", libraries.display());
        let options = ["--library-path".into(), search_path.into()];
        cmd(libraries.join("ld-linux-x86-64.so.2"), options.into_iter().chain(self.arguments(root)))
            .env("HOME", self.scratch.join("home"))
            .full_env(ENVIRONMENT)
    }

    fn on_gex(&self) -> Expression {
        let mut options = vec!["run".into(), "--root".into(), self.layout.pin(ROOT)];
        for (name, value) in ENVIRONMENT.into_iter().chain([("HOME", "/tmp")]) {
            options.extend(["--env".into(), format!("{name}={value}").into()]);
        }
        cmd(self.layout.gex(), options.into_iter().chain(self.arguments("/".into())))
            .env("GEX_CACHE", self.scratch.join("cache"))
    }

    fn measure(&self, command: Expression) -> Result<Run> {
        fs::create_dir_all(self.scratch.join("home"))?;
        let before = children_cpu_seconds()?;
        // Doom reports a finished timedemo as an error, so only its message tells.
        let log = command.stdin_null().stderr_to_stdout().dir(&self.scratch).unchecked().read()?;
        let cpu_seconds = children_cpu_seconds()? - before;
        let report = log.split_once("timed ").and_then(|(_, rest)| rest.split_once(" gametics"));
        let (tics, _) = report.with_context(|| format!("the demo did not finish:\n{log}"))?;
        Ok(Run { cpu_seconds, game_tics: tics.parse()? })
    }
}

fn median(mut runs: Vec<Run>) -> f64 {
    runs.sort_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds));
    runs[runs.len() / 2].cpu_seconds
}

/// The user and system time of all the children that have been waited for.
fn children_cpu_seconds() -> Result<f64> {
    const TICKS_A_SECOND: f64 = 100.0;
    let status = fs::read_to_string("/proc/self/stat")?;
    // Fields 16 and 17 of proc_pid_stat(5). The name, which may hold spaces, is field 2.
    let (_, fields) = status.rsplit_once(')').context("/proc/self/stat has no name")?;
    let ticks = fields.split_whitespace().skip(13).take(2).map(str::parse::<f64>);
    Ok(ticks.sum::<Result<f64, _>>()? / TICKS_A_SECOND)
}
