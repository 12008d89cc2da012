//! Random bytes as instructions. The host is no oracle for these, since it is a newer processor.

use crate::compare::Latitude;
use crate::state::{SIGNAL, State};
use crate::{Bench, Snippet, forms, text};
use fastrand::Rng;
use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic::*};

const SIGILL: u128 = 4;

#[test]
fn any_bytes_do_the_same_in_both_tiers_and_newer_forms_are_illegal() {
    let rng = &mut Rng::with_seed(1);
    let instructions: Vec<_> = std::iter::repeat_with(|| draw(rng)).flatten().take(3000).collect();
    let snippets = instructions.iter().map(|(instruction, code)| Snippet {
        name: format!("{} {code:02x?}", text(instruction)),
        code: code.clone(),
        states: vec![State::random(rng)],
        latitude: Latitude::default(),
    });
    let snippets: Vec<_> = snippets.collect();
    let bench = Bench::new(&snippets);
    let [(interpreted, _), (compiled, errors)] =
        ["interpreted --exact-faults", "eager --exact-faults"].map(|tier| bench.run_on_gex(tier));
    assert!(errors.lines().all(|line| line.contains("unknown instruction")), "{errors}");

    let mut illegal = 0;
    for (at, (snippet, before)) in bench.cases.iter().enumerate() {
        let differences = snippet.latitude.differences(before, &interpreted[at], &compiled[at]);
        assert!(differences.is_empty(), "{}: {differences:?}", snippet.name);
        if is_illegal(&instructions[at].0) {
            assert_eq!(compiled[at].get(SIGNAL, 8), SIGILL, "{}", snippet.name);
            illegal += 1;
        }
    }
    assert!((300..2000).contains(&illegal), "{illegal} were illegal, so one side is hardly tried");
}

/// An instruction, valid or not, that neither leaves its snippet nor reads the time.
fn draw(rng: &mut Rng) -> Option<(Instruction, Vec<u8>)> {
    const PREFIXES: [u8; 9] = [0x66, 0x67, 0xf0, 0xf2, 0xf3, 0x64, 0x41, 0x48, 0x4c];
    const ESCAPES: [&[u8]; 7] = [&[], &[], &[0x0f], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a], &[0xc5]];
    let mut bytes: Vec<_> = (0..rng.u8(0..3)).filter_map(|_| rng.choice(PREFIXES)).collect();
    bytes.extend(rng.choice(ESCAPES)?);
    bytes.resize_with(15, || rng.u8(..));
    // Without BMI, the prefixes that make `tzcnt` and `lzcnt` are ignored.
    let options = DecoderOptions::NO_MPFX_0FBC | DecoderOptions::NO_MPFX_0FBD;
    let instruction = Decoder::new(64, &bytes, options).decode();
    let suits = match instruction.flow_control() {
        FlowControl::Next => !matches!(instruction.mnemonic(), Rdtsc | Rdtscp),
        FlowControl::Exception => !instruction.is_invalid() || rng.u8(0..8) == 0,
        _ => false,
    };
    bytes.truncate(if instruction.is_invalid() { 15 } else { instruction.len() });
    suits.then_some((instruction, bytes))
}

/// Hints are left out: a processor that does not know one does nothing.
fn is_illegal(instruction: &Instruction) -> bool {
    let is_newer = instruction.cpuid_features().iter().any(|it| !forms::FEATURES.contains(it));
    let is_hint = matches!(instruction.op_code().op_code(), 0x0d | 0x18..=0x1f)
        && instruction.op_code().table() == iced_x86::OpCodeTableKind::T0F;
    instruction.is_invalid()
        || is_newer && !is_hint && !instruction.is_privileged() && instruction.mnemonic() != Cpuid
}
