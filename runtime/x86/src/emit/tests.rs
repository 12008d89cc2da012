//! Snapshots of the wasm for common idioms, so that a change in its quality shows in a diff.

use super::{Care, Code, Profile, Translator};
use iced_x86::{Decoder, FastFormatter};

const ADDRESS: u64 = 0x40_0000;

fn translate(bytes: &[u8], fixed: bool, care: Care, profile: &Profile) -> Vec<u8> {
    let (mode, embedding) = Default::default();
    let code = Code { address: ADDRESS, bytes, fixed, care, mode, embedding };
    let mut translator = Translator::new(code);
    translator.add(ADDRESS, profile, 0);
    let wasm = translator.finish().wasm;
    if let Err(error) = wasmparser::validate(&wasm) {
        panic!("{bytes:02x?} gives an invalid module: {error}");
    }
    wasm
}

fn check(name: &str, bytes: &[u8]) {
    check_with(name, bytes, Profile::default());
}

/// All of the code is taken to have run.
fn check_with(name: &str, bytes: &[u8], mut profile: Profile) {
    profile.executed.extend(ADDRESS..ADDRESS + bytes.len() as u64);
    let mut text = String::new();
    for instruction in Decoder::with_ip(64, bytes, ADDRESS, 0) {
        text += ";; ";
        FastFormatter::new().format(&instruction, &mut text);
        text += "\n";
    }
    let wat = wasmprinter::print_bytes(translate(bytes, true, Care::Fast, &profile)).unwrap();
    text += &wat[wat.find("  (func $x86_0").unwrap()..];
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, text);
    });
}

#[test]
fn a_comparison_and_its_branch_are_one_operator() {
    check("compare_and_branch", &[0x39, 0xf7, 0x7c, 0x03, 0x31, 0xc0, 0xc3, 0x31, 0xd2, 0xc3]);
}

#[test]
fn a_loop_keeps_its_registers_in_locals() {
    check(
        "summing_loop",
        &[0x03, 0x07, 0x48, 0x83, 0xc7, 0x04, 0x48, 0x39, 0xf7, 0x75, 0xf5, 0x31, 0xd2, 0xc3],
    );
}

#[test]
fn a_call_is_a_wasm_call() {
    check("indirect_call", &[0xff, 0x50, 0x08, 0xc3]);
}

#[test]
fn scalar_floats_stay_scalar() {
    check("multiply_and_add", &[0xf3, 0x0f, 0x59, 0xc1, 0xf3, 0x0f, 0x58, 0xc2, 0xc3]);
}

#[test]
fn pushes_share_a_base() {
    check("pushes", &[0x55, 0x53, 0x41, 0x54, 0xc3]);
}

#[test]
fn a_second_branch_repeats_the_comparison() {
    let clear = [0x31, 0xc0, 0xc3];
    check("two_branches", &[&[0x39, 0xf7, 0x74, 0x05, 0x7c, 0x03], &clear[..], &clear].concat());
}

#[test]
fn a_call_skips_the_plt() {
    let (call, stub) = ([0xe8, 3, 0, 0, 0, 0xc3, 0x90, 0x90], [0xff, 0x25, 0, 1, 0, 0, 0x66, 0x90]);
    check("plt_call", &[call, stub].concat());
}

#[test]
fn a_busy_call_is_inlined_behind_a_guard() {
    let mut profile = Profile::default();
    profile.usual_targets.insert(ADDRESS + 2, ADDRESS + 5);
    check_with("inlined_call", &[0xff, 0xd1, 0x31, 0xd2, 0xc3, 0x8d, 0x47, 0x01, 0xc3], profile);
}

#[test]
fn a_switch_is_one_table_branch() {
    let mut profile = Profile::default();
    profile.jump_targets.insert(ADDRESS, (ADDRESS + 2..ADDRESS + 6).collect());
    check_with("switch", &[0xff, 0xe0, 0xc3, 0xc3, 0xc3, 0xc3], profile);
}

#[test]
fn a_second_way_into_a_loop_passes_its_gate() {
    check("gate", &[0xe3, 0x02, 0x01, 0xc0, 0x29, 0xf7, 0x75, 0xfa, 0xc3]);
}

#[test]
fn any_bytes_give_a_valid_module() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let mut bytes = Vec::new();
        while bytes.len() < 200 {
            match rng.u8(0..10) {
                0 | 1 => bytes.extend([rng.u8(0x70..0x80), rng.i8(-40..40) as u8]),
                2 => bytes.extend([
                    [0x66, 0xf2, 0xf3, 0x67, 0x48][rng.usize(0..5)],
                    0x0f,
                    rng.u8(..),
                ]),
                3 => bytes.extend([0xff, [0xe0, 0xd0][rng.usize(0..2)]]),
                4 => bytes.extend([0xe8].into_iter().chain(rng.i32(-40..40).to_le_bytes())),
                5 => bytes.push(0xc3),
                _ => bytes.extend([rng.u8(..), rng.u8(..)]),
            }
        }
        let mut profile = Profile::default();
        profile.functions.insert(ADDRESS);
        for address in ADDRESS..ADDRESS + 200 {
            let targets = (ADDRESS..ADDRESS + 200).filter(|_| rng.u8(0..40) == 0);
            profile.jump_targets.insert(address, targets.collect());
            profile.executed.insert(address);
            profile.usual_targets.insert(address, rng.u64(ADDRESS..ADDRESS + 200));
        }
        translate(
            &bytes,
            rng.bool(),
            [Care::Fast, Care::ExactFaults, Care::Verified][rng.usize(0..3)],
            &profile,
        );
    }
}
