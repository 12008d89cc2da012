//! Neverball's frames a second, natively and on gex, on the same llvmpipe. `cargo xtask bench` runs
//! this.

#[path = "../../tests/gl/native.rs"]
mod native;
#[path = "../../tests/harness/project.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod project;
#[path = "../../tests/window/xvfb.rs"]
mod xvfb;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

use native::natively;
use project::{Project, SCENARIO, check, repository};

const ROUNDS: usize = 3;
const FRAMES: u32 = 40;

const WAYS: [&str; 4] =
    ["natively, on Xvfb", "gex run", "gex run --window, on Xvfb", "a scenario, hashing each frame"];

const HOME: &str = "games/small/home";
const SETTINGS: &str = "width 800\nheight 600\nvsync 0\nnice 0\nplayer Ada\n";
const DATA: &str = "usr/share/games/neverball";
const REPLAY: &str = "gui/demo1.nbr";

fn main() {
    let (project, root) = (Project::empty(), repository().join("target/pins/neverball-root"));
    let home = project.path(HOME);
    project.write(&format!("{HOME}/.neverball/neverballrc"), SETTINGS);
    let mut compile = Command::new("cc");
    compile
        .args(["-shared", "-fPIC", "-O2", &format!("-DFRAMES={FRAMES}"), "-o"])
        .arg(home.join("pace.so"));
    check(compile.arg(repository().join("runtime/cli/benches/neverball/pace.c")), true, &[]);

    let (_server, display) = xvfb::start();
    let mut native = natively(&root, "--preload");
    native.arg(home.join("pace.so")).arg(root.join("usr/games/neverball"));
    native.arg("--data").arg(root.join(DATA)).arg("--replay").arg(root.join(DATA).join(REPLAY));
    native.env("HOME", &home).envs([("DISPLAY", &*display), ("SDL_AUDIODRIVER", "dummy")]);

    let [mut run, mut shown] = ["run", "run --window"].map(|run| {
        project.gex(&format!(
            "{run} --renderer pinned --root target/pins/neverball-root --mount {HOME}:/home \
             --env HOME=/home --env LD_PRELOAD=/home/pace.so --env SDL_AUDIODRIVER=dummy \
             neverball --replay /{DATA}/{REPLAY}"
        ))
    });
    let scenario = format!(
        "version: 1\nroot: neverball-root\nhome: home\ncommand: [neverball, --replay, /{DATA}/{REPLAY}]\n\
         environment: {{ LD_PRELOAD: /home/player/pace.so, SDL_AUDIODRIVER: dummy }}\ntime_limit: 900\nexit: 0"
    );
    project.write(SCENARIO, &scenario);
    let mut played = project.gex(&format!("play-scenario {SCENARIO}"));
    for gex in [&mut run, &mut shown, &mut played] {
        gex.env("GEX_CACHE", project.path("cache")).env("DISPLAY", &display);
    }

    let mut commands = [native, run, shown, played];
    // The first round warms the caches of code and of shaders.
    let rounds: Vec<_> = (0..=ROUNDS).map(|_| commands.each_mut().map(frame_rate)).collect();
    let median = |figure: &dyn Fn(&[f64; WAYS.len()]) -> f64| {
        let mut figures: Vec<_> = rounds[1..].iter().map(figure).collect();
        figures.sort_by(f64::total_cmp);
        figures[ROUNDS / 2]
    };
    println!("Neverball at 800x600, medians of {ROUNDS}   frames a second   of native");
    for (at, name) in WAYS.iter().enumerate() {
        let (rate, share) = (median(&|it| it[at]), median(&|it| 100.0 * it[at] / it[0]));
        println!("{name:34}{rate:18.1}{share:11.0}%");
    }
}

fn frame_rate(command: &mut Command) -> f64 {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let marks: Vec<_> = lines.filter(|line| line == "mark").map(|_| Instant::now()).collect();
    assert!(child.wait().unwrap().success() && marks.len() == 2, "{command:?} failed");
    f64::from(FRAMES) / (marks[1] - marks[0]).as_secs_f64()
}
