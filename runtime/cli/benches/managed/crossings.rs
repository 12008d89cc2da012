//! What an empty call costs, by the tiers on its two sides. `runtime/mono/bench/Crossings.cs` times it.

use crate::runners::{Bench, Host, Script};
use crate::{ROUNDS, said, spread};

/// The others are compared with the first.
const CALLS: [&str; 6] = [
    "InterpreterToInterpreter",
    "InterpreterToCompiled",
    "InterpreterToEngine",
    "CompiledToInterpreter",
    "CompiledToCompiled",
    "CompiledToEngine",
];

pub fn table(bench: &Bench, host: Host, _: &[&str]) {
    let text = "$MONO $PINS/mono-bench/Crossings.exe".into();
    let script = Script { pins: &["mono-bench"], text };
    bench.precompile(&script);
    let rounds = [(); ROUNDS].map(|()| bench.on(host, "--mono-jit on", &script));
    let nanoseconds = |log: &str, call| said(log, call).parse::<f64>().unwrap();
    println!("{:34}{:>24}", "", "over an interpreter's");
    for call in CALLS {
        let time = spread(&rounds, |log| nanoseconds(log, call)).median;
        let ratio = spread(&rounds, |log| nanoseconds(log, call) / nanoseconds(log, CALLS[0]));
        println!("{call:25}{time:6.1} ns{:>24}", ratio.to_string());
    }
}
