//! Whole programs at each tier, the code cache, and what gex says when a guest goes wrong.

mod cache;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

const TIERS: [&str; 3] = ["interpreted", "eager", "adaptive"];

#[test]
fn recursion_longjmp_and_swapcontext() {
    agrees_with_the_host("stacks", &[], &[]);
}

#[test]
fn code_that_is_replaced_is_forgotten() {
    agrees_with_the_host("replaced_code", &[], &[]);
}

#[test]
fn libraries_at_one_address_keep_their_own_code() {
    let labs = [(Lab::new(), "-DFACTOR=3"), (Lab::new(), "-DFACTOR=5")];
    let libraries =
        labs.each_ref().map(|(lab, it)| lab.compile("plugin", &["-shared", "-fPIC", it]));
    agrees_with_the_host("one_address", &[], &libraries.each_ref().map(|it| it.to_str().unwrap()));
}

#[test]
fn traps_environments_selectors_and_a_block_that_changes_itself() {
    agrees_with_the_host("corners", &[], &[]);
}

#[test]
fn jump_tables_and_irreducible_loops() {
    agrees_with_the_host("switches", &[], &[]);
}

#[test]
fn inlined_functions_change_their_habits() {
    agrees_with_the_host("small_calls", &[], &[]);
}

#[test]
fn code_follows_the_float_mode_as_it_changes() {
    agrees_with_the_host("float_modes", &[], &[]);
}

#[test]
fn a_fault_in_generated_code_is_exact() {
    agrees_with_the_host("faults", &[], &["copied"]);
}

#[test]
fn a_fault_in_any_code_is_exact_on_request() {
    agrees_with_the_host("faults", &["--exact-faults"], &[]);
}

#[test]
fn a_race_depends_on_the_seed_and_not_on_the_tier() {
    let lab = Lab::new();
    let race = lab.compile("race", &[]);
    let result = |seed, tier| stdout(lab.gex(&["--seed", seed, "--tier", tier], &race, &[]));
    let expected = result("1", "interpreted");
    for tier in ["eager", "adaptive", "adaptive"] {
        assert_eq!(result("1", tier), expected, "{tier}");
    }
    assert_ne!(result("2", "adaptive"), expected);
}

#[test]
fn an_interpreter_grows_as_it_meets_new_opcodes() {
    agrees_with_the_host("bytecode", &[], &[]);
}

#[test]
fn every_tier_counts_the_same_ticks() {
    ["bytecode", "small_calls"].into_iter().for_each(counts_the_same_ticks);
}

fn counts_the_same_ticks(name: &str) {
    let lab = Lab::new();
    let program = lab.compile(name, &["-pie"]);
    let time = |flag| stdout(lab.gex(&["--seed", "1", flag], &program, &["time"]));
    let expected = time("--tier=interpreted");
    for flag in ["--tier=eager", "--tier=adaptive", "--tier=adaptive", "--spectre-mitigations"] {
        assert_eq!(time(flag), expected, "{flag}");
    }
    stderr(lab.gex(&["--precompile"], &program, &[]), 0);
    assert_eq!(time("--tier=adaptive"), expected, "precompiled");
}

#[test]
fn a_profile_names_tiers_and_functions() {
    let lab = Lab::new();
    let program = lab.compile("bytecode", &[]);
    let profile = |tier| stderr(lab.gex(&["--profile", "--tier", tier], &program, &[]), 0);
    let (interpreted, eager) = (profile("interpreted"), profile("eager"));
    assert!(interpreted.contains("%  interpreted  interpret (bytecode)\n"), "{interpreted}");
    assert!(!interpreted.contains("translated"), "{interpreted}");
    assert!(eager.contains("%  translated   interpret (bytecode)\n"), "{eager}");

    let take_map = |profile: &str| {
        let path = profile.split_once("The perf map is ").unwrap().1.trim_end_matches(".\n");
        fs::read_to_string(path).and_then(|map| fs::remove_file(path).map(|()| map)).unwrap()
    };
    assert_eq!(take_map(&interpreted), "");
    assert!(take_map(&eager).contains(" interpret (bytecode)\n"));
}

#[test]
fn an_unknown_instruction_is_named() {
    let (lab, program) = mishaps();
    let report = stderr(lab.gex(&[], &program, &["instruction"]), 128 + 4);
    assert!(report.contains("unknown instruction `vpaddd ymm2,ymm1,ymm0`"), "{report}");
    assert_eq!(bytes_at(&report, &program)[..4], [0xc5, 0xf5, 0xfe, 0xd0]);
}

#[test]
fn an_unknown_syscall_is_named() {
    let (lab, program) = mishaps();
    let report = stderr(lab.gex(&[], &program, &["syscall"]), 0);
    let (_, place) = report.split_once("unknown syscall 321 (bpf) at ").expect(&report);
    let (libc, _) = place.split_once("+0x").unwrap();
    assert_eq!(bytes_at(&report, Path::new(libc))[..2], [0x0f, 0x05]);
    assert!(report.contains(&format!("called from {}+0x", program.display())), "{report}");
}

#[test]
fn an_unknown_mono_export_is_named() {
    let (lab, program) = mishaps();
    let library =
        lab.compile("fake_mono", &["-shared", "-fPIC", "-Wl,-soname,libmonobdwgc-2.0.so"]);
    let arguments = ["export", library.to_str().unwrap(), "mono_export_from_the_future"];
    let report = stderr(lab.gex(&[], &program, &arguments), 125);
    assert!(report.contains("does not implement mono_export_from_the_future"), "{report}");
    assert!(report.contains(&format!("called from {}+0x", program.display())), "{report}");
    stderr(lab.gex(&["--mono", "guest"], &program, &arguments), 77);
}

#[test]
fn a_bad_pointer_is_reported_at_every_tier() {
    let (lab, program) = mishaps();
    for tier in TIERS {
        let report = stderr(lab.gex(&["--tier", tier], &program, &["pointer"]), 128 + 11);
        for part in
            ["SIGSEGV in thread", " 0x18", &format!("{}+0x", program.display()), "called from"]
        {
            assert!(report.contains(part), "{tier}: no {part:?} in {report}");
        }
    }
}

/// A folder for a test's programs and its code cache.
struct Lab(TempDir);

impl Lab {
    fn new() -> Lab {
        Lab(tempfile::tempdir().unwrap())
    }

    fn cache(&self) -> PathBuf {
        self.0.path().join("cache")
    }

    fn compile(&self, name: &str, flags: &[&str]) -> PathBuf {
        let source = format!("{}/tests/translator/{name}.c", env!("CARGO_MANIFEST_DIR"));
        let program = self.0.path().canonicalize().unwrap().join(name);
        let mut cc = Command::new("cc");
        cc.args(["-O2", "-Wall", "-Wextra", "-Werror", "-pthread", &source, "-lm"]).args(flags);
        assert!(cc.arg("-o").arg(&program).status().unwrap().success());
        program
    }

    fn gex(&self, options: &[&str], program: &Path, arguments: &[&str]) -> Output {
        self.command(options, program, arguments).output().unwrap()
    }

    fn command(&self, options: &[&str], program: &Path, arguments: &[&str]) -> Command {
        let mut gex = Command::new(env!("CARGO_BIN_EXE_gex"));
        gex.env("GEX_CACHE", self.cache()).arg("run").args(options).arg(program).args(arguments);
        gex
    }
}

fn mishaps() -> (Lab, PathBuf) {
    let lab = Lab::new();
    let program = lab.compile("mishaps", &[]);
    (lab, program)
}

fn agrees_with_the_host(name: &str, options: &[&str], arguments: &[&str]) {
    let lab = Lab::new();
    let program = lab.compile(name, &[]);
    let expected = stdout(Command::new(&program).args(arguments).output().unwrap());
    // The second adaptive run starts from the first one's cache.
    for tier in TIERS.into_iter().chain(["adaptive"]) {
        let options = [&["--tier", tier], options].concat();
        assert_eq!(stdout(lab.gex(&options, &program, arguments)), expected, "{tier}");
    }
}

fn stdout(output: Output) -> String {
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert_eq!(stderr(output, 0), "");
    text
}

fn stderr(output: Output, status: i32) -> String {
    let text = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

/// The contents of `object` from the first offset in it that the report gives.
fn bytes_at(report: &str, object: &Path) -> Vec<u8> {
    let (_, rest) = report.split_once(&format!("{}+0x", object.display())).expect(report);
    let offset = usize::from_str_radix(rest.split(' ').next().unwrap(), 16).unwrap();
    fs::read(object).unwrap().split_off(offset)
}
