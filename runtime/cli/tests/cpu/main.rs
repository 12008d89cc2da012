//! The host's processor is the oracle: the same machine code runs on it, in gex's interpreter and as
//! emitted wasm, and every defined bit of the result has to agree.

mod compare;
mod forms;
mod noise;
mod sequences;
mod state;

use compare::Latitude;
use fastrand::Rng;
use iced_x86::{Code, Encoder, FastFormatter, Instruction, Mnemonic};
use sequences::Sequence;
use state::State;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::process::Command;
use tempfile::TempDir;

#[test]
fn every_form_agrees_with_the_host() {
    check_forms(0);
}

#[test]
fn sequences_agree_with_the_host() {
    check_sequences(0);
}

#[test]
fn sse_exceptions_agree_with_the_host() {
    check_sse_exceptions(0);
}

/// Each stage can trap, which few random states show.
#[test]
fn the_exceptions_of_dot_products_agree_with_the_host() {
    let rng = &mut Rng::with_seed(0);
    let is_dot_product = |code: Code| matches!(code.mnemonic(), Mnemonic::Dpps | Mnemonic::Dppd);
    let snippets = (0..100).flat_map(|_| watched_snippets(rng, is_dot_product));
    check(&snippets.collect::<Vec<_>>(), &["eager"], 0);
}

#[test]
fn misaligned_vectors_fault_as_on_the_host() {
    let rng = &mut Rng::with_seed(0);
    let mut snippets = snippets(rng, |code| Instruction::with(code).memory_size().size() == 16);
    for state in snippets.iter_mut().flat_map(|snippet| &mut snippet.states) {
        state.set_gpr(6, state.gpr(6).wrapping_add(rng.u64(0..3) * 4));
    }
    check(&snippets, &["interpreted --exact-faults", "eager --exact-faults"], 0);
}

#[test]
fn long_many_seeds_agree_with_the_host() {
    for seed in 1..=20 {
        check_forms(seed);
        check_sse_exceptions(seed);
        check_sequences(seed);
    }
}

fn check_forms(seed: u64) {
    check(&snippets(&mut Rng::with_seed(seed), |_| true), &["interpreted", "eager"], seed);
}

fn check_sse_exceptions(seed: u64) {
    let snippets = watched_snippets(&mut Rng::with_seed(seed), |code| {
        let name = format!("{:?}", code.mnemonic());
        name.starts_with("Cvt") || ["ps", "pd", "ss", "sd"].iter().any(|end| name.ends_with(end))
    });
    check(&snippets, &["eager"], seed);
}

/// Their exceptions are compared too, and in some states are unmasked.
fn watched_snippets(rng: &mut Rng, wanted: impl Fn(Code) -> bool) -> Vec<Snippet> {
    let mut snippets = snippets(rng, wanted);
    for snippet in &mut snippets {
        snippet.latitude.is_watched = true;
        for state in snippet.states.iter_mut().step_by(4) {
            let unmasked = rng.u128(..) & state::UNMASKABLE;
            state.set(state::MXCSR, 4, state.get(state::MXCSR, 4) ^ unmasked << 7);
        }
    }
    snippets
}

/// A few instances of each of the `wanted` forms.
fn snippets(rng: &mut Rng, wanted: impl Fn(Code) -> bool) -> Vec<Snippet> {
    let mut snippets = Vec::new();
    for code in forms::all().filter(|&code| forms::exclusion(code).is_none() && wanted(code)) {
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
    snippets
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
    let bench = Bench::new(snippets);
    let on_host = bench.run(Command::new(bench.folder.path().join("driver"))).0;
    // One example for each instruction and tier keeps a failure readable.
    let mut failures = BTreeMap::new();
    for &tier in tiers {
        let (on_gex, errors) = bench.run_on_gex(tier);
        // A translation that does not compile would be interpreted, and so pass unnoticed.
        assert_eq!(errors, "");
        for (((snippet, before), host), gex) in bench.cases.iter().zip(&on_host).zip(on_gex) {
            let differences = snippet.latitude.differences(before, host, &gex).join("\n    ");
            if !differences.is_empty() {
                let (name, floats) = (&snippet.name, before.floats());
                failures
                    .entry((name.split(' ').next().unwrap(), tier))
                    .or_insert(format!("{tier}: {name}\n    {differences}\n    {floats}"));
            }
        }
    }
    let report = failures.into_values().collect::<Vec<_>>().join("\n");
    assert!(report.is_empty(), "with seed {seed}:\n{report}");
    println!("{} snippets agree in {} states", snippets.len(), bench.cases.len());
}

/// A folder with the driver, and with the code and the states that it is to run.
struct Bench<'a> {
    folder: TempDir,
    cases: Vec<(&'a Snippet, State)>,
}

impl<'a> Bench<'a> {
    fn new(snippets: &'a [Snippet]) -> Self {
        let (mut code, mut cases) = (Vec::new(), Vec::new());
        for snippet in snippets {
            for mut state in snippet.states.iter().cloned() {
                state.set(state::SNIPPET, 8, (state::CODE + code.len() as u64).into());
                cases.push((snippet, state));
            }
            let jump_to_done =
                [0xff, 0x24, 0x25].into_iter().chain((state::DONE as u32).to_le_bytes());
            code.extend(snippet.code.iter().copied().chain(jump_to_done));
        }
        let folder = tempfile::tempdir().unwrap();
        let states: Vec<_> = cases.iter().flat_map(|(_, state)| state.0).collect();
        fs::write(folder.path().join("code"), code).unwrap();
        fs::write(folder.path().join("states"), states).unwrap();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cpu/driver.S");
        let mut assemble = Command::new("cc");
        assemble.args(["-nostdlib", "-static", "-no-pie", source, "-o", "driver"]);
        assert!(assemble.current_dir(&folder).status().unwrap().success());
        Bench { folder, cases }
    }

    fn run_on_gex(&self, tier: &str) -> (Vec<State>, String) {
        let mut gex = Command::new(env!("CARGO_BIN_EXE_gex"));
        gex.args(["run", "--mono", "guest", "--tier"]).args(tier.split(' ')).arg("./driver");
        self.run(gex)
    }

    /// Gives the state that each case leaves, and what was said meanwhile.
    fn run(&self, mut driver: Command) -> (Vec<State>, String) {
        let states = File::open(self.folder.path().join("states")).unwrap();
        let watch = self.cases[0].0.latitude.is_watched.then_some("watch");
        driver.arg("code").args(watch).current_dir(&self.folder).stdin(states);
        let output = driver.output().unwrap();
        let states: Vec<State> = output.stdout.as_chunks().0.iter().copied().map(State).collect();
        let errors = String::from_utf8_lossy(&output.stderr).into_owned();
        if let Some((snippet, _)) = self.cases.get(states.len()) {
            panic!("{driver:?} stopped at `{}` with {}:\n{errors}", snippet.name, output.status);
        }
        (states, errors)
    }
}
