//! The Mono provider, through the `gex` program. `cargo xtask build` makes what these tests run.

mod corruption;
mod embedding;
mod jit;
mod native;
#[path = "../harness/project.rs"]
#[expect(dead_code, reason = "the harness's tests use the rest")]
mod project;
mod scan;
mod signatures;
mod unity;
mod upstream;

use std::borrow::Borrow;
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
fn stdout_of(output: impl Borrow<Output>) -> String {
    let output = output.borrow();
    let stdout = text(&output.stdout);
    assert!(output.status.success(), "{}\n{stdout}{}", output.status, text(&output.stderr));
    stdout
}

/// One of Mono's own suites, less the tests that it marks as not for an interpreter.
fn check_suite(options: &[&str], suite: &str) -> Output {
    let output = managed(options, suite, &["--exclude", "!INTERPRETER"]);
    let report = stdout_of(&output);
    let summary = report.lines().find_map(|line| line.strip_prefix("Regression tests: "));
    let summary = summary.unwrap_or_else(|| panic!("no summary in:\n{report}"));
    assert!(summary.contains(", 0 failed") && !summary.starts_with("0 ran"), "{report}");
    output
}

fn check_runtime(options: &[&str], test: &str) -> Output {
    let output = managed(options, "Runtime", &[test]);
    assert_eq!(stdout_of(&output), "passed\n");
    output
}

/// A test for each case, and in the module `$long` another that runs it at the JIT's low thresholds.
macro_rules! cases {
    ($long:ident, $check:ident, $options:expr; $($name:ident: $case:literal,)*) => {
        $(#[test] fn $name() { $check($options, $case); })*

        mod $long {
            use super::*;
            $(#[test] fn $name() { jit::thresholds::at_each($options, |it| $check(it, $case)) })*
        }
    };
}

cases! { long_jit_suites, check_suite, &[];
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
    suite_simd: "basic-simd",
    suite_vectors: "basic-vectors",
    suite_collector: "gc-test",
}

cases! { long_jit_stressed_suites, check_suite, &["--env", GC_STRESS];
    suite_exceptions_under_gc_stress: "exceptions",
    suite_objects_under_gc_stress: "objects",
}

cases! { long_jit_suites_with_doubles, check_suite, &["--env", "MONO_ENV_OPTIONS=-O=-float32"];
    suite_float_with_double_intermediates: "basic-float",
    suite_il_with_double_intermediates: "iltests",
}

cases! { long_jit_runtime, check_runtime, &[];
    cryptography: "Cryptography",
    cultures_and_encodings: "CulturesAndEncodings",
    native_libraries: "NativeLibraries",
    native_memory_changes_sides: "NativeMemoryChangesSides",
    processes: "Processes",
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

cases! { long_jit_seeded_runtime, check_runtime, &["--seed", "1"];
    seeded_spin_loops_let_other_threads_run: "AbortStopsASpinningThread",
    seeded_blocked_threads_can_be_stopped: "BlockedThreadsCanBeStopped",
    seeded_idle_workers_do_not_hold_up_the_exit: "LeaveIdleWorker",
    seeded_thread_pool_and_timers: "ThreadPoolAndTimers",
}

cases! { long_jit_stressed_runtime, check_runtime, &["--env", GC_STRESS];
    threads_under_gc_stress: "ThreadsAllocateWhileOthersCollect",
    class_library_under_gc_stress: "ClassLibrary",
    generated_code_under_gc_stress: "GeneratedCode",
}

/// With no libc there is no launcher, and the provider starts its own threads.
#[test]
fn an_empty_root_is_enough() {
    let root = tempfile::tempdir().unwrap();
    fs::copy(built("pins/mono-tests/Runtime.exe"), root.path().join("Runtime.exe")).unwrap();
    let run = |test: &[&str]| {
        let mut command = gex("mono", &["--root"]);
        stdout_of(command.arg(root.path()).arg("/Runtime.exe").args(test).output().unwrap())
    };
    assert_eq!(run(&["ThreadPoolAndTimers"]), "passed\n");
    assert_eq!(run(&["TimeZones", "0"]), "passed\n");

    // A zone with one transition, at the epoch, to 330 minutes east.
    let counts = [0_u32, 0, 0, 1, 1, 4].map(u32::to_be_bytes).concat();
    let offset = (330 * 60_u32).to_be_bytes();
    let zone = [&b"TZif"[..], &[0; 16], &counts, &[0; 5], &offset, &[0, 0], b"IST\0"].concat();
    fs::create_dir(root.path().join("etc")).unwrap();
    fs::write(root.path().join("etc/localtime"), zone).unwrap();
    assert_eq!(run(&["TimeZones", "330"]), "passed\n");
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
    run(gex("mono", &[]).args(["/gex/mono/tools/mcs.exe", "sum.cs"]));
    assert_eq!(run(gex("mono", &[]).arg("sum.exe")), "5050");
}
