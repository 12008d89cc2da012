//! Doom in the page and on the native host, side by side. `cargo xtask bench` runs this.

#[path = "../tests/harness/project.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod project;
#[path = "../tests/browser/tab.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod tab;

use std::time::{Duration, Instant};

use project::Project;
use tab::{Served, Tab};

const ROUNDS: usize = 3;

const TIMEDEMO: &str = "--root target/pins/doom-root --env SDL_RENDER_DRIVER=software \
    --env SDL_FRAMEBUFFER_ACCELERATION=0 chocolate-doom -iwad /usr/share/games/doom/freedoom1.wad \
    -nosound -nogui -window -geometry 320x240 -timedemo demo1";

fn main() {
    let project = Project::with_doom();
    let doom = project.read("games/doom/scenario.yaml");
    let (setting, _) = doom.split_once("\ninput:").unwrap();
    project.write(
        "games/doom/scenario.yaml",
        &format!("{setting}\ncheckpoints: [{{ name: a, at: frame 1 }}]"),
    );
    let natively = |words: &str| {
        let mut gex = project.gex(words);
        gex.env("GEX_CACHE", project.path("cache")).output().unwrap()
    };
    let (game, demo) = (Served::new(&project, "doom"), Served::new(&project, TIMEDEMO));
    let mut tab = Tab::blank();

    let mut rounds = [(); ROUNDS].map(|()| {
        let log = natively(&format!("run {TIMEDEMO}")).stderr;
        let native_rate = demo_rate(&String::from_utf8_lossy(&log));
        let native_start = seconds(|| {
            assert!(natively("play-scenario games/doom/scenario.yaml").status.success())
        });
        tab.go(demo.port);
        let page_rate = demo_rate(&tab.finish());
        let page_start = seconds(|| {
            tab.go(game.port);
            tab.play_on(1);
        });
        let playing_rate = playing_rate(&mut tab);
        tab.call("Page.navigate", serde_json::json!({ "url": "about:blank" }));
        [native_start, page_start, native_rate, page_rate, playing_rate]
    });
    let [native_start, page_start, native_rate, page_rate, playing_rate] =
        std::array::from_fn(|at| {
            rounds.sort_by(|a, b| a[at].total_cmp(&b[at]));
            rounds[ROUNDS / 2][at]
        });
    println!("Doom at 320x240, medians of {ROUNDS}    native host      page");
    println!("seconds to the first frame    {native_start:15.2}{page_start:10.2}");
    println!("frames a second, timedemo     {native_rate:15.0}{page_rate:10.0}");
    println!("frames a second, playing      {:>15}{playing_rate:10.1}", "");
}

fn seconds(action: impl FnOnce()) -> f64 {
    let start = Instant::now();
    action();
    start.elapsed().as_secs_f64()
}

/// Doom's own figure.
fn demo_rate(log: &str) -> f64 {
    let rate = log.split_once("realtics (").and_then(|(_, rest)| rest.split_once(" fps"));
    rate.unwrap_or_else(|| panic!("the demo did not finish:\n{log}")).0.parse().unwrap()
}

/// Starts a game, and turns on the spot in it for ten seconds.
fn playing_rate(tab: &mut Tab) -> f64 {
    tab.start_doom();
    tab.key("keyDown", "ArrowLeft");
    tab.rate(Duration::from_secs(10))
}
