//! The host's processor is the oracle: the same machine code runs on it, in gex's interpreter and as
//! emitted wasm, and every defined bit of the result has to agree.

mod compare;
mod forms;
mod sequences;
mod state;

use compare::Latitude;
use fastrand::Rng;
use iced_x86::{Encoder, FastFormatter, Instruction};
use sequences::Sequence;
use state::State;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

#[test]
fn every_form_agrees_with_the_host() {
    check_forms(0);
}

#[test]
fn sequences_agree_with_the_host() {
    check_sequences(0);
}

#[test]
fn long_many_seeds_agree_with_the_host() {
    for seed in 1..=25 {
        check_forms(seed);
        check_sequences(seed);
    }
}

fn check_forms(seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let mut snippets = Vec::new();
    for code in forms::all().filter(|&code| forms::exclusion(code).is_none()) {
        for in_memory in [false, true, false, true] {
            let drawn = (0..100).find_map(|_| {
                let instruction = forms::instance(code, in_memory, rng);
                let states =
                    (0..24).map(|_| forms::state_for(&instruction, rng)).collect::<Option<_>>()?;
                let (name, latitude) = (text(&instruction), Latitude::of(&instruction));
                Some(Snippet { name, code: encode(&instruction)?, states, latitude })
            });
            snippets
                .push(drawn.unwrap_or_else(|| panic!("{code:?} is neither tested nor excluded")));
        }
    }
    check(&snippets, &["interpreted", "eager"], seed);
}

fn check_sequences(seed: u64) {
    let (rng, forms) = (&mut Rng::with_seed(seed), sequences::register_forms());
    let snippets = (0..400).map(|_| {
        let states = (0..12).map(|_| State::random(rng)).collect();
        let mut sequence = Sequence::new(&forms, rng);
        let code = sequence.generate(3, false);
        Snippet { code, states, latitude: sequence.latitude(), name: sequence.listing }
    });
    check(&snippets.collect::<Vec<_>>(), &["interpreted", "eager", "eager --exact-faults"], seed);
}

struct Snippet {
    name: String,
    code: Vec<u8>,
    states: Vec<State>,
    latitude: Latitude,
}

fn encode(instruction: &Instruction) -> Option<Vec<u8>> {
    let mut encoder = Encoder::new(64);
    encoder.encode(instruction, 0).ok().map(|_| encoder.take_buffer())
}

fn text(instruction: &Instruction) -> String {
    let mut text = String::new();
    FastFormatter::new().format(instruction, &mut text);
    text
}

fn check(snippets: &[Snippet], tiers: &[&str], seed: u64) {
    let (mut code, mut cases) = (Vec::new(), Vec::new());
    for snippet in snippets {
        for mut state in snippet.states.iter().cloned() {
            state.set(state::SNIPPET, 8, (state::CODE + code.len() as u64).into());
            cases.push((snippet, state));
        }
        let jump_to_done = [0xff, 0x24, 0x25].into_iter().chain((state::DONE as u32).to_le_bytes());
        code.extend(snippet.code.iter().copied().chain(jump_to_done));
    }

    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("code"), code).unwrap();
    fs::write(
        folder.join("states"),
        cases.iter().flat_map(|(_, state)| state.0).collect::<Vec<_>>(),
    )
    .unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cpu/driver.S");
    let mut assemble = Command::new("cc");
    assemble.args(["-nostdlib", "-static", "-no-pie", source, "-o"]).arg(folder.join("driver"));
    assert!(assemble.status().unwrap().success());

    let on_host = run(Command::new(folder.join("driver")), folder, &cases);
    // One example for each instruction and tier keeps a failure readable.
    let mut failures = BTreeMap::new();
    for &tier in tiers {
        let mut gex = Command::new(env!("CARGO_BIN_EXE_gex"));
        gex.args(["run", "--mono", "guest", "--tier"]).args(tier.split(' ')).arg("./driver");
        for (((snippet, before), host), gex) in
            cases.iter().zip(&on_host).zip(run(gex, folder, &cases))
        {
            let differences = snippet.latitude.differences(before, host, &gex).join("\n    ");
            if !differences.is_empty() {
                let mnemonic = snippet.name.split(' ').next().unwrap();
                failures
                    .entry((mnemonic, tier))
                    .or_insert(format!("{tier}: {}\n    {differences}", snippet.name));
            }
        }
    }
    let report = failures.into_values().collect::<Vec<_>>().join("\n");
    assert!(report.is_empty(), "with seed {seed}:\n{report}");
    println!("{} snippets agree in {} states", snippets.len(), cases.len());
}

fn run(mut driver: Command, folder: &Path, cases: &[(&Snippet, State)]) -> Vec<State> {
    let states = File::open(folder.join("states")).unwrap();
    let output = driver.arg("code").current_dir(folder).stdin(states).output().unwrap();
    let states: Vec<State> = output.stdout.as_chunks().0.iter().copied().map(State).collect();
    let errors = String::from_utf8_lossy(&output.stderr);
    if let Some((snippet, _)) = cases.get(states.len()) {
        panic!("{driver:?} stopped at `{}` with {}:\n{errors}", snippet.name, output.status);
    }
    // A translation that does not compile would be interpreted, and so pass unnoticed.
    assert_eq!(errors, "");
    states
}
