//! The Mono provider, through the `gex` program. `cargo xtask build` makes what these tests run.

use std::collections::BTreeSet;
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
    app_domains: "AppDomains",
    missing_library_throws: "MissingLibraryThrows",
}

cases! { check_runtime, &["--seed", "1"];
    seeded_spin_loops_let_other_threads_run: "AbortStopsASpinningThread",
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

/// The C strings in a file that look like names from Mono's API.
fn api_names(path: &str) -> BTreeSet<String> {
    let is_name = |word: &&[u8]| {
        (word.starts_with(b"mono_") || word.starts_with(b"unity_mono_"))
            && word.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    fs::read(built(path)).unwrap().split(|&byte| byte == 0).filter(is_name).map(text).collect()
}

/// The player builds a few names in code, and those are not seen here.
#[test]
fn every_name_in_the_player_is_bound() {
    let in_player = api_names("pins/slm-env-3dball/3dball.x86_64");
    let in_runtime =
        api_names("pins/slm-env-3dball/3dball_Data/MonoBleedingEdge/x86_64/libmonobdwgc-2.0.so");
    let wanted = &in_player & &in_runtime;
    assert!(wanted.len() > 180, "only {} names were found in the player", wanted.len());

    // In the export section each name is followed by a zero, which marks a function.
    let module = text(&fs::read(built("lib/gex/mono/provider.wasm")).unwrap());
    let bound: BTreeSet<_> =
        module.split("guest:").filter_map(|rest| rest.split('\0').next()).collect();
    let unbound: Vec<_> = wanted.iter().filter(|name| !bound.contains(name.as_str())).collect();
    assert!(unbound.is_empty(), "{unbound:?}");
}
