//! What the JIT does for real Unity games, as a trainer plays them.

use crate::runners::{Bench, Host, Script};
use crate::{ROUNDS, said, spread};

pub const NAMES: [&str; 2] = ["3dball", "tennis"];

/// They are timed from the first state on, and so include the JIT's warming up.
const STEPS: u32 = 1000;

struct Play {
    /// Seconds to the first state.
    start_up: f64,
    /// Steps a second.
    rate: f64,
}

impl Play {
    fn of(log: &str) -> Play {
        let at = |mark: &str| said(log, &format!("at {mark}")).parse::<f64>().unwrap();
        let rate = f64::from(STEPS) / (at(&STEPS.to_string()) - at("0"));
        Play { start_up: at("0") - at("start"), rate }
    }
}

pub fn table(bench: &Bench, host: Host, names: &[&str]) {
    for name in names {
        let pin = format!("slm-env-{name}");
        // The game cannot open its own log if it is started in `/`.
        let text = format!(
            "cd /tmp; echo at start $EPOCHREALTIME
            $PINS/mono-tests/trainer $PINS/{pin}/{name}.x86_64 0 {STEPS} |
                while read -r steps; do echo at $steps $EPOCHREALTIME; done"
        );
        let script = Script { pins: &["mono-tests", &pin], text };
        bench.precompile(&script);
        print(name, &[(); ROUNDS].map(|()| bench.round(host, &script).map(|log| Play::of(&log))));
        // Counting takes time, so it has a run of its own.
        let log = bench.on(host, "--stats", &script);
        log.lines().filter_map(calls).for_each(|(all, interpreted)| {
            let share = 100.0 * interpreted / all;
            println!(
                "{:8}{share:.2}% of the calls from compiled code land in the interpreter.",
                ""
            );
        });
    }
}

fn print(name: &str, rounds: &[[Play; 3]]) {
    let medians = |figure: fn(&Play) -> f64| {
        [0, 1, 2].map(|side| spread(rounds, |plays| figure(&plays[side])).median)
    };
    let [native, interpreter, jit] = medians(|play| play.rate);
    let gain = spread(rounds, |[_, interpreter, jit]| jit.rate / interpreter.rate);
    let share = spread(rounds, |[native, _, jit]| jit.rate / native.rate);
    println!(
        "{name:8}{native:.0} steps a second natively, {interpreter:.0} interpreted and {jit:.0} \
         with the JIT: {gain} times the interpreter, and {share} times native."
    );
    let [native, interpreter, jit] = medians(|play| play.start_up);
    let delay = spread(rounds, |[_, interpreter, jit]| jit.start_up / interpreter.start_up);
    println!(
        "{:8}Start-up takes {native:.2} s natively, {interpreter:.2} s interpreted and {jit:.2} s \
         with the JIT: {delay} times the interpreter.",
        ""
    );
}

/// From a line of `--stats`: the calls from compiled code, and those of them to the interpreter.
fn calls(line: &str) -> Option<(f64, f64)> {
    let counts = line.strip_prefix("gex: jit: ")?.strip_suffix(" to the interpreter")?;
    let (all, interpreted) = counts.split_once(" calls from compiled code, ")?;
    Some((all.parse().ok()?, interpreted.parse().ok()?))
}
