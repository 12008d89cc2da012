//! Debian's programs natively, under qemu-user, on gex and in the page, in turns.
//! `cargo xtask bench` runs this, and docs/performance.md explains it.

mod fibers;
#[path = "../../tests/fibers/lab.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod lab;
mod measure;
mod particulars;
#[path = "../../tests/harness/project.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod project;
mod runners;
#[path = "../../tests/browser/tab.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod tab;
mod workloads;

use measure::Spread;
use runners::{Bench, Runner};
use workloads::Workload;

const ROUNDS: usize = 3;

/// A program's second run still compiles a little that the first left.
const WARMING_RUNS: usize = 2;

const COLUMNS: [(Runner, &str); 4] = [
    (Runner::Qemu, "qemu-user"),
    (Runner::Gex, "gex"),
    (Runner::Precompiled, "precompiled"),
    (Runner::Page, "page"),
];

fn main() {
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let bench = Bench::new();
    let workloads: Vec<_> = workloads::ALL.iter().filter(|it| it.name.contains(&filter)).collect();
    if !workloads.is_empty() {
        table(&bench, &workloads);
    }
    particulars::run(&bench, &filter);
}

fn table(bench: &Bench, workloads: &[&Workload]) {
    println!("Times over native: the median of {ROUNDS} rounds, and their range.");
    let headings: String = COLUMNS.iter().map(|(_, heading)| format!("{heading:>19}")).collect();
    println!("{:8}{:>8}{headings}{:>8}{:>9}", "", "native", "cold", "memory");
    let rows: Vec<_> = workloads.iter().map(|workload| row(bench, workload)).collect();
    print!("{:16}", "geometric mean");
    for column in 0..COLUMNS.len() {
        let logarithms: Vec<_> = rows.iter().filter_map(|row| row[column]).map(f64::ln).collect();
        let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
        print!("{:>19}", format!("{:.2} of {}", mean.exp(), logarithms.len()));
    }
    println!("\n");
}

/// Prints a workload's ratios, and returns their medians.
fn row(bench: &Bench, workload: &Workload) -> [Option<f64>; COLUMNS.len()] {
    bench.empty_caches();
    let cold = bench.run(Runner::Gex, workload);
    (0..WARMING_RUNS).for_each(|_| _ = bench.run(Runner::Gex, workload));
    bench.precompile(workload);

    let (mut native_times, mut extra_memory) = (Vec::new(), i64::MIN);
    let mut ratios = COLUMNS.map(|_| Some(Vec::new()));
    for _ in 0..ROUNDS {
        let native = bench.run(Runner::Native, workload);
        assert!(native.result.is_some(), "{} fails natively", workload.name);
        assert_eq!(cold.result, native.result, "{}, cold", workload.name);
        native_times.push(native.cpu);
        for ((runner, heading), column) in COLUMNS.into_iter().zip(&mut ratios) {
            let Some(ratios) = column else { continue };
            let run = bench.run(runner, workload);
            if runner == Runner::Qemu && run.result.is_none() {
                *column = None;
                continue;
            }
            assert_eq!(run.result, native.result, "{} on {heading}", workload.name);
            ratios.push(if runner == Runner::Page {
                run.real / native.real
            } else {
                run.cpu / native.cpu
            });
            if runner == Runner::Gex {
                extra_memory = extra_memory.max(run.peak_bytes - native.peak_bytes);
            }
        }
    }
    let (native, spreads) = (Spread::of(native_times).median, ratios.map(|it| it.map(Spread::of)));
    let cell = |spread: &Option<Spread>| spread.map_or("fails".into(), |it| it.to_string());
    let cells: String = spreads.iter().map(|spread| format!("{:>19}", cell(spread))).collect();
    let (name, cold, memory) = (workload.name, cold.cpu / native, extra_memory / 1_000_000);
    println!("{name:8}{native:6.2} s{cells}{cold:8.1}{memory:+6} MB");
    spreads.map(|spread| Some(spread?.median))
}
