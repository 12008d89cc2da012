//! What fibers cost: Lua's size and speed beside Asyncify's defaults, and the time of a switch.

use std::fs;

use gex_toolchain::Installation;
use gex_toolchain::fibers::{Baseline, Binaryen};

use crate::lab::{Lab, pin};
use crate::measure::{Spread, measure};
use crate::particulars::rounds;
use crate::runners::Bench;
use crate::{ROUNDS, WARMING_RUNS};

const OURS: (&str, &str) = ("gex-cc --fibers", "program.wasm");
const BASELINES: [(&str, &str, Baseline); 2] = [
    ("Asyncify's defaults", "defaults.wasm", Baseline::Defaults),
    ("the same, optimised", "optimised.wasm", Baseline::OptimisedDefaults),
];

const SWITCHES: u32 = 4_000_000;

pub fn run(bench: &Bench) {
    let lab = Lab::new();
    for input in ["work.lua", "switches.c"] {
        fs::copy(bench.project.path("work").join(input), lab.path(input)).unwrap();
    }
    lua(&lab);
    switches(&lab);
}

/// Each way to add fibers, with its module.
fn modules() -> impl Iterator<Item = (&'static str, &'static str)> {
    [OURS].into_iter().chain(BASELINES.map(|(name, file, _)| (name, file)))
}

/// Builds [`modules`], and gives the size without instrumentation.
fn build(lab: &Lab, words: &str) -> usize {
    let installation = Installation::of(env!("CARGO_BIN_EXE_gex-cc").as_ref());
    let binaryen = Binaryen::find(&installation).unwrap();
    lab.build_for_wasm(&format!("{words} -lfibers"));
    let linked = fs::read(lab.path(OURS.1)).unwrap();
    for (_, file, baseline) in BASELINES {
        fs::write(lab.path(file), baseline.make(&binaryen, &linked).unwrap()).unwrap();
    }
    lab.build_for_wasm(&format!("--fibers {words}"));
    Baseline::Plain.make(&binaryen, &linked).unwrap().len()
}

fn on_gex(module: &str) -> String {
    format!("gex run --provider libprogram.so={module}")
}

/// The processor time of `main` under `runner`, and its output.
fn time(lab: &Lab, runner: &str, arguments: &str) -> (f64, Vec<u8>) {
    let mut command = lab.shell(&format!("{runner} ./main {arguments}"));
    let (run, output) = measure(command.env("GEX_CACHE", lab.path("cache")));
    (run.cpu, output.unwrap_or_else(|| panic!("`{runner} ./main {arguments}` fails")))
}

fn lua(lab: &Lab) {
    lab.build_launcher();
    let words = lab.compile_lua("gex-cc -O2");
    lab.build_for_wasm(&format!("{}/src/lua.c gex-cc/*.o", pin("lua").display()));
    lab.passes("mv program.wasm without.wasm");
    let plain = build(lab, &words);
    println!("Lua is {plain} bytes of wasm64. Its growth, and its time over that without fibers:");

    let work = |module| time(lab, &on_gex(module), "work.lua");
    let expected = work("without.wasm").1;
    for (name, module) in modules() {
        assert_eq!(work(module).1, expected, "{name}");
        let growth = lab.path(module).metadata().unwrap().len() as f64 / plain as f64 - 1.0;
        let slowdown = rounds(|| work(module).0 / work("without.wasm").0);
        println!("  {name:22}{:+5.0}%  {slowdown}", 100.0 * growth);
    }
}

fn switches(lab: &Lab) {
    lab.build_for_x86("switches.c");
    build(lab, "switches.c");
    let mut rows = Vec::new();
    for (name, runner) in [("native", ""), ("an x86 guest", "gex run")] {
        rows.extend(["swapcontext", "longjmp", "assembly"].map(|kind| (name, runner.into(), kind)));
    }
    for (name, module) in modules() {
        rows.extend(["gex_fiber_switch", "swapcontext"].map(|kind| (name, on_gex(module), kind)));
    }

    // A run with no switches takes the start-up away.
    let round = |depth: u32, count: u32| -> Vec<f64> {
        let nanoseconds = |(_, runner, kind): &(_, String, _)| {
            let [none, all] =
                [0, count].map(|it| time(lab, runner, &format!("{kind} {depth} {it}")).0);
            (all - none) * 1e9 / f64::from(count)
        };
        rows.iter().map(nanoseconds).collect()
    };
    (0..WARMING_RUNS).for_each(|_| _ = round(10, SWITCHES / 4));
    let columns = [1, 10].map(|depth| [(); ROUNDS].map(|()| round(depth, SWITCHES)));

    println!("{:12}A switch 1 and 10 calls deep, and its time over native swapcontext's:", "");
    for (row, (name, _, kind)) in rows.iter().enumerate() {
        let [shallow, deep] = columns.each_ref().map(|rounds| {
            let time = Spread::of(rounds.iter().map(|round| round[row]).collect()).median;
            let ratio = Spread::of(rounds.iter().map(|round| round[row] / round[0]).collect());
            format!("{time:4.0} ns  {ratio}")
        });
        println!("  {name:22}{kind:18}{shallow:28}{deep}");
    }
}
