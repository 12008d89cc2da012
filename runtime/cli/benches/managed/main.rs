//! Managed code on the provider's interpreter, on its JIT and on native Mono, in turns.
//! `cargo xtask bench` runs this, and docs/jit-speed.md explains it.

mod crossings;
mod games;
#[path = "../programs/measure.rs"]
#[expect(dead_code, reason = "the other benchmark uses the rest")]
mod measure;
#[path = "../../tests/mono/native.rs"]
mod native;
#[path = "../../tests/harness/project.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod project;
mod runners;
#[path = "../../tests/browser/tab.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod tab;
mod workloads;

use measure::Spread;
use runners::{Bench, Host};

const ROUNDS: usize = 3;

type Table = fn(&Bench, Host, &[&str]);

/// A row is named `TABLE/HOST/ROW`.
const TABLES: [(&str, &[&str], Table); 3] = [
    ("managed", &workloads::NAMES, workloads::table),
    ("crossings", &[""], crossings::table),
    ("jit-games", &games::NAMES, games::table),
];

fn main() {
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let bench = Bench::new();
    for (table, rows, print) in TABLES {
        for (host, host_name) in [(Host::Gex, "gex"), (Host::Page, "page")] {
            let is_wanted = |row: &&str| format!("{table}/{host_name}/{row}").contains(&filter);
            let rows: Vec<_> = rows.iter().copied().filter(is_wanted).collect();
            if !rows.is_empty() {
                println!("{table}/{host_name}: the median of {ROUNDS} rounds, and their range.");
                print(&bench, host, &rows);
                println!();
            }
        }
    }
}

fn spread<T>(rounds: &[T], figure: impl Fn(&T) -> f64) -> Spread {
    Spread::of(rounds.iter().map(figure).collect())
}

/// What follows `name` on the line of `log` that starts with it.
#[track_caller]
fn said<'a>(log: &'a str, name: &str) -> &'a str {
    let rest = log.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
    rest.unwrap_or_else(|| panic!("`{name}` is not in:\n{log}"))
}
