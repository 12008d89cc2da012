//! The programs of `runtime/mono/bench/workloads`, which time themselves.

use crate::runners::{Bench, Host, Script};
use crate::{ROUNDS, said, spread};

pub const NAMES: [&str; 10] = [
    "calls",
    "vectors",
    "arrays",
    "collections",
    "strings",
    "allocation",
    "dispatch",
    "iterators",
    "exceptions",
    "mcs",
];

/// Each workload has a process of its own.
fn script(names: &[&str], arguments: &str) -> Script<'static> {
    let line = |name| format!("$MONO $PINS/mono-bench/Workloads.exe {name} {arguments}\n");
    Script { pins: &["mono-bench"], text: names.iter().map(line).collect() }
}

pub fn table(bench: &Bench, host: Host, names: &[&str]) {
    bench.precompile(&script(&names[..1], "1"));
    let rounds = [(); ROUNDS].map(|()| bench.round(host, &script(names, "")));
    println!(
        "{:16}{:>8}{:>13}{:>8}{:>22}{:>22}",
        "", "native", "interpreter", "JIT", "interpreter over JIT", "JIT over native"
    );
    let rows: Vec<_> = names.iter().map(|name| row(&rounds, name)).collect();
    let [gain, loss] = [0, 1].map(|column| {
        (rows.iter().map(|row| row[column].ln()).sum::<f64>() / rows.len() as f64).exp()
    });
    println!("{:45}{gain:22.2}{loss:22.2}", "geometric mean");
}

/// Prints a workload's seconds and ratios, and returns the ratios' medians.
fn row(rounds: &[[String; 3]], name: &str) -> [f64; 2] {
    let rounds: Vec<_> = rounds.iter().map(|logs| seconds(logs, name)).collect();
    let [native, interpreter, jit] = [0, 1, 2].map(|side| spread(&rounds, |it| it[side]).median);
    let ratios = [spread(&rounds, |it| it[1] / it[2]), spread(&rounds, |it| it[2] / it[0])];
    let [gain, loss] = ratios.map(|it| it.to_string());
    println!("{name:16}{native:6.2} s{interpreter:11.2} s{jit:6.2} s{gain:>22}{loss:>22}");
    ratios.map(|it| it.median)
}

fn seconds(logs: &[String; 3], name: &str) -> [f64; 3] {
    let results = logs.each_ref().map(|log| said(log, name).split_once(' ').unwrap());
    let [native, ours @ ..] = results.map(|(checksum, _)| checksum);
    assert_eq!(ours, [native; 2], "the checksums of {name}");
    results.map(|(_, seconds)| seconds.parse().unwrap())
}
