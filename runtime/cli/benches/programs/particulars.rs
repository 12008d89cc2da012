//! Start-up, seeds, threads, how translation scales, and fibers.

use crate::ROUNDS;
use crate::measure::Spread;
use crate::runners::{Bench, Runner::*};
use crate::workloads::{FIRST_STATE, LUA, Workload, filter};
use std::process::Command;

type Particular = fn(&Bench);

const ALL: [(&str, Particular); 6] = [
    ("first-state", first_state),
    ("start-up", start_up),
    ("seeds", seeds),
    ("threads", threads),
    ("scaling", scaling),
    ("fibers", crate::fibers::run),
];

pub fn run(bench: &Bench, filter: &str) {
    for (name, measure) in ALL.into_iter().filter(|(name, _)| name.contains(filter)) {
        bench.empty_caches();
        print!("{name:12}");
        measure(bench);
    }
}

pub fn rounds(round: impl FnMut() -> f64) -> Spread {
    Spread::of(std::iter::repeat_with(round).take(ROUNDS).collect())
}

fn warm(bench: &Bench, workload: &Workload) {
    (0..=crate::WARMING_RUNS).for_each(|_| assert!(bench.run(Gex, workload).result.is_some()));
}

fn first_state(bench: &Bench) {
    let game = FIRST_STATE;
    let time = |runner| {
        let run = bench.run(runner, &game);
        assert!(run.result.is_some());
        run.first_line
    };
    let native = rounds(|| time(Native)).median;
    let cold = time(Gex) / native;
    warm(bench, &game);
    let warm = rounds(|| time(Gex) / time(Native));
    bench.precompile(&game);
    let (precompiled, page) = (rounds(|| time(Precompiled) / time(Native)), rounds(|| time(Page)));
    println!(
        "3dball's first state takes {native:.2} s natively. On gex that is times {cold:.1} cold, \
         {warm} warm and {precompiled} precompiled. The page takes {page} s."
    );
}

fn start_up(bench: &Bench) {
    let python = filter("python", "ROOT/usr/bin/python3.11 -c pass");
    warm(bench, &python);
    let ratio = rounds(|| bench.run(Gex, &python).real / bench.run(Qemu, &python).real);
    println!("`python3 -c pass` takes {ratio} times as long as under qemu-user.");
}

fn seeds(bench: &Bench) {
    warm(bench, &LUA);
    let ratio = rounds(|| bench.run_with(Gex, "--seed 1", &LUA).cpu / bench.run(Gex, &LUA).cpu);
    println!("Lua takes {ratio} times as long with a seed.");
}

fn threads(bench: &Bench) {
    compile(bench, "threads", "");
    let [one, two] = [filter("one", "WORK/threads 1"), filter("two", "WORK/threads 2")];
    warm(bench, &two);
    let [gex, native] = [Gex, Native]
        .map(|runner| rounds(|| 2.0 * bench.run(runner, &one).real / bench.run(runner, &two).real));
    println!("Two busy threads do {gex} times the work of one; natively, {native}.");
}

/// What compiling takes is a run that compiles at once, less one that has next to nothing to compile.
fn scaling(bench: &Bench) {
    let [none, usual, large, huge] = [1, 200, 2_000, 20_000].map(|statements| {
        compile(bench, "sprawl", &format!("-DSTATEMENTS={statements}"));
        let runs = [(); ROUNDS]
            .map(|()| bench.run_with(Gex, "--tier eager", &filter("sprawl", "WORK/sprawl")));
        assert!(runs.iter().all(|run| run.result.is_some()));
        let median = |figure: fn(&_) -> f64| Spread::of(runs.iter().map(figure).collect()).median;
        (median(|run| run.cpu), median(|run| run.peak_bytes as f64 / 1e6))
    });
    let cost =
        |(cpu, memory): (f64, f64)| format!("{:.2} s and {:.0} MB", cpu - none.0, memory - none.1);
    let [usual, large, huge] = [usual, large, huge].map(cost);
    println!("Compiling a function of 200 branches takes {usual}; 2,000, {large}; 20,000, {huge}.");
}

fn compile(bench: &Bench, name: &str, flag: &str) {
    let mut cc = Command::new("cc");
    cc.args(["-O2", "-pthread", &format!("{name}.c"), "-o", name]);
    cc.args(flag.split_whitespace()).current_dir(bench.project.path("work"));
    assert!(cc.status().unwrap().success());
}
