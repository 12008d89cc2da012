//! `cargo xtask bench`: the benchmarks in `runtime/cli/benches`, and the real time that a minute of
//! virtual time takes.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::Instant;

use anyhow::Result;
use duct::cmd;
use gex_toolchain::Layout;
use gex_toolchain::tools::{CC, CHROMIUM, Tool, Tools, XVFB};

/// The build steps that the benchmarks need.
pub const STEPS: [&str; 15] = [
    "gex",
    "provider",
    "web",
    "bench-root",
    "binaryen",
    "gl",
    "llvmpipe",
    "lua",
    "mono-bench",
    "mono-suite",
    "mono-tests",
    "neverball-root",
    "slm-env-3dball",
    "slm-env-tennis",
    ROOT,
];

const ROOT: &str = "doom-root";

pub fn run(layout: &Layout, filter: Option<&str>) -> Result<()> {
    Tools::require([
        CC,
        CHROMIUM,
        XVFB,
        Tool::any("python3", "python3"),
        Tool::any("qemu-x86_64", "qemu-user"),
        Tool::any("time", "time"),
    ])?;
    let bench = ["bench", "--quiet", "--workspace"].into_iter();
    for target in ["--bench=programs", "--bench=managed"] {
        layout.cargo(bench.clone().chain([target, "--"]).chain(filter)).run()?;
    }
    for name in ["hosts", "neverball", "eject"] {
        if name.contains(filter.unwrap_or_default()) {
            layout.cargo(bench.clone().chain(["--bench", name])).run()?;
        }
    }
    if "minute".contains(filter.unwrap_or_default()) {
        scripted_minute(layout)?;
    }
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
    if project.exists() {
        fs::remove_dir_all(&project)?;
    }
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
