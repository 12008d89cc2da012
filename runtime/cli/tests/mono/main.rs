//! The Mono provider, through the `gex` program. `cargo xtask build` makes what these tests run.

mod scan;
mod signatures;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// A full collection at every few allocations. A swept object is zeroed, so a missed root crashes.
const GC_STRESS: &str = "MONO_GC_DEBUG=collect-before-allocs=7";

fn built(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target").join(path);
    path.canonicalize()
        .unwrap_or_else(|_| panic!("{} is missing; run `cargo xtask build`", path.display()))
}

fn gex(subcommand: &str, options: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gex"));
    command.arg(subcommand).args(options);
    command
}

fn managed(options: &[&str], program: &str, arguments: &[&str]) -> Output {
    let program = built(&format!("pins/mono-tests/{program}.exe"));
    gex("mono", options).arg(program).args(arguments).output().unwrap()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[track_caller]
fn stdout_of(output: Output) -> String {
    let stdout = text(&output.stdout);
    assert!(output.status.success(), "{}\n{stdout}{}", output.status, text(&output.stderr));
    stdout
}

/// One of Mono's own suites, less the tests that it marks as not for an interpreter.
fn check_suite(options: &[&str], suite: &str) {
    let report = stdout_of(managed(options, suite, &["--exclude", "!INTERPRETER"]));
    let summary = report.lines().find_map(|line| line.strip_prefix("Regression tests: "));
    let summary = summary.unwrap_or_else(|| panic!("no summary in:\n{report}"));
    assert!(summary.contains(", 0 failed") && !summary.starts_with("0 ran"), "{report}");
}

fn check_runtime(options: &[&str], test: &str) {
    assert_eq!(stdout_of(managed(options, "Runtime", &[test])), "passed\n");
}

macro_rules! cases {
    ($check:ident, $options:expr; $($name:ident: $case:literal,)*) => {
        $(#[test] fn $name() { $check($options, $case) })*
    };
}

cases! { check_suite, &[];
    suite_arrays: "arrays",
    suite_basic: "basic",
    suite_calls: "basic-calls",
    suite_devirtualization: "devirtualization",
    suite_exceptions: "exceptions",
    suite_float: "basic-float",
    suite_long: "basic-long",
    suite_math: "basic-math",
    suite_objects: "objects",
    suite_aot: "aot-tests",
    suite_builtin_types: "builtin-types",
    suite_generics: "generics",
    suite_generic_sharing: "gshared",
    suite_il: "iltests",
    suite_register_allocation: "ratests",
    suite_unaligned: "unaligned",
}

cases! { check_suite, &["--env", GC_STRESS];
    suite_exceptions_under_gc_stress: "exceptions",
    suite_objects_under_gc_stress: "objects",
}

cases! { check_runtime, &[];
    threads_allocate_while_others_collect: "ThreadsAllocateWhileOthersCollect",
    thread_pool_and_timers: "ThreadPoolAndTimers",
    abort_stops_a_spinning_thread: "AbortStopsASpinningThread",
    finalizers_run: "FinalizersRun",
    nothing_moves: "NothingMoves",
    allocation_triggers_collections: "AllocationTriggersCollections",
    runaway_recursion_throws: "RunawayRecursionThrows",
    files: "Files",
    sockets: "Sockets",
    class_library: "ClassLibrary",
    generated_code: "GeneratedCode",
    compression: "Compression",
    corrupt_assemblies_throw: "CorruptAssembliesThrow",
    host_names: "HostNames",
    app_domains: "AppDomains",
    missing_library_throws: "MissingLibraryThrows",
}

cases! { check_runtime, &["--seed", "1"];
    seeded_spin_loops_let_other_threads_run: "AbortStopsASpinningThread",
    seeded_blocked_threads_can_be_stopped: "BlockedThreadsCanBeStopped",
    seeded_thread_pool_and_timers: "ThreadPoolAndTimers",
}

cases! { check_runtime, &["--env", GC_STRESS];
    threads_under_gc_stress: "ThreadsAllocateWhileOthersCollect",
    class_library_under_gc_stress: "ClassLibrary",
    generated_code_under_gc_stress: "GeneratedCode",
}

#[test]
fn the_result_of_main_is_the_exit_status() {
    assert_eq!(managed(&[], "Runtime", &["exit", "23"]).status.code(), Some(23));
}

#[test]
fn an_unhandled_exception_is_reported() {
    let output = managed(&[], "Runtime", &["Unhandled"]);
    assert_eq!(output.status.code(), Some(1));
    let report = text(&output.stderr);
    assert!(
        report.contains("nobody catches this") && report.contains("Runtime.Unhandled"),
        "{report}"
    );
}

#[test]
fn a_file_that_is_no_assembly_is_named() {
    let output = gex("mono", &[]).arg(built("pins/embed/embed")).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(text(&output.stderr).contains("embed: File does not contain a valid CIL image"));
}

#[test]
fn mcs_compiles_a_program_that_then_runs() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let source = "using System.Linq;
        class P { static void Main() { System.Console.Write(Enumerable.Range(1, 100).Sum()); } }";
    fs::write(folder.join("sum.cs"), source).unwrap();
    let run = |command: &mut Command| stdout_of(command.current_dir(folder).output().unwrap());
    run(gex("mono", &[]).arg(built("pins/mono-tests/mcs.exe")).arg("sum.cs"));
    assert_eq!(run(gex("mono", &[]).arg("sum.exe")), "5050");
}

fn host(options: &[&str], arguments: &[&str]) -> Output {
    let files = ["pins/mono-tests/host", "pins/mono-tests/Host.dll"].map(built);
    gex("run", options).args(files).args(arguments).output().unwrap()
}

#[test]
fn unitys_additions_have_their_effects() {
    assert_eq!(stdout_of(host(&[], &["api"])), "passed\n");
}

#[test]
fn an_unbound_export_names_itself_and_its_caller() {
    let output = host(&[], &["unbound"]);
    let report = text(&output.stderr);
    assert!(!output.status.success());
    assert!(report.contains("mono_set_allocator_vtable") && report.contains("host+0x"), "{report}");
}

/// Eight threads allocate, return and check objects while a ninth collects without pause.
fn check_stress(runs: u32) {
    for run in 1..=runs {
        for options in [&[][..], &["--seed", &run.to_string()]] {
            assert_eq!(stdout_of(host(options, &["stress", "200"])), "passed\n");
        }
    }
}

#[test]
fn objects_survive_constant_collections() {
    check_stress(2);
}

#[test]
fn long_objects_survive_constant_collections() {
    check_stress(200);
}

/// The oracle is the same program on Unity's own runtime, run natively.
fn check_embed(options: &[&str]) {
    let program = built("pins/embed/embed");
    let arguments = ["pins/slm-env-3dball/3dball_Data", "pins/embed/Embed.dll"].map(built);
    let native = stdout_of(Command::new(&program).args(&arguments).output().unwrap());
    assert!(native.ends_with("done\n"), "{native}");
    assert_eq!(
        stdout_of(gex("run", options).arg(&program).args(&arguments).output().unwrap()),
        native
    );
}

#[test]
fn embed_prints_what_it_prints_on_unitys_mono() {
    check_embed(&[]);
}

#[test]
fn embed_prints_the_same_when_seeded() {
    check_embed(&["--seed", "1"]);
}

#[test]
fn embed_prints_the_same_under_gc_stress() {
    check_embed(&["--env", GC_STRESS]);
}
