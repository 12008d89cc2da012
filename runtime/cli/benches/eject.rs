//! A first visit to an ejected site, beside one to a cold `gex serve`. `cargo xtask bench` runs this.

#[path = "../tests/browser/hosting.rs"]
mod hosting;
#[path = "../tests/harness/project.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod project;
#[path = "../tests/browser/tab.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod tab;

use std::time::{Duration, Instant};

use hosting::StaticHost;
use project::Project;
use tab::{Served, Tab};

const ROUNDS: usize = 3;

/// A scenario, the moment that is timed, and how the page shows it.
const GAMES: [(&str, &str, &str); 2] = [
    ("doom", "first frame", "document.getElementById('frames').textContent > 0"),
    (
        "unity-3dball",
        "Completed reload",
        "document.getElementById('log').textContent.includes('Completed reload')",
    ),
];

/// A new Chromium is busy with its own start for a while.
const SETTLING: Duration = Duration::from_secs(3);

fn main() {
    println!(
        "Seconds of a first visit, medians of {ROUNDS}    cold serve   ejected   ratio (range)"
    );
    for (name, moment, condition) in GAMES {
        let project = Project::with_copies(&[&format!("games/{name}")]);
        project.passes(&format!("eject {name} --out www"), &[]);
        let host = StaticHost::new(&project.path("www"));
        let mut serve = project.gex(&format!("serve --port 0 {name}"));
        serve.env("GEX_CACHE", project.path("empty"));
        let served = Served::by(serve);

        let urls = [format!("http://127.0.0.1:{}/", served.port), host.url("")];
        let mut rounds = [(); ROUNDS].map(|()| {
            let [cold, ejected] = urls.each_ref().map(|url| first_visit(url, condition));
            [cold, ejected, cold / ejected]
        });
        let [cold, ejected, ratio] = std::array::from_fn(|at| {
            rounds.sort_by(|a, b| a[at].total_cmp(&b[at]));
            rounds[ROUNDS / 2][at]
        });
        let ([.., least], [.., most]) = (rounds[0], rounds[ROUNDS - 1]);
        let row = format!("{name}: {moment}");
        println!("{row:42}{cold:10.2}{ejected:10.2}{ratio:8.1} ({least:.1}-{most:.1})");
    }
}

fn first_visit(url: &str, condition: &str) -> f64 {
    let mut tab = Tab::blank();
    std::thread::sleep(SETTLING);
    let start = Instant::now();
    tab.visit(url);
    tab.wait_for(condition);
    start.elapsed().as_secs_f64()
}
