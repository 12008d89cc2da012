//! The numbered behaviours of `patches/README.md`.

use std::fs;
use std::process::Output;

use super::{INTERPRETED, Report, THRESHOLDS, natively, on_gex, program, reporting_at};
use crate::{built, stdout_of};

/// Native Mono walks its heap for the used size.
const FAILS_NATIVELY: &str = "0007";

/// These are about the runtime, and name no method that has to be compiled.
const IN_EITHER_TIER: [&str; 2] = ["0001", "0007"];

/// `Rounds` times `Often`: how many times a program passes a site that it wants counted.
const PASSES: u64 = 30_000;

fn check(number: &str) {
    let native = natively(&[&program("Behaviours"), number]);
    assert_eq!(native.status.success(), number != FAILS_NATIVELY);
    stdout_of(above_4_gib(&INTERPRETED, number));
    check_compiled(number, "10");
}

fn above_4_gib(options: &[&str], number: &str) -> Output {
    let preload = format!("--env=LD_PRELOAD={}", built("pins/mono-jit-tests/libhigh.so").display());
    on_gex(&[options, &[&preload]].concat(), &[&program("Behaviours"), number])
}

fn check_compiled(number: &str, threshold: &str) {
    println!("{number} at the threshold {threshold}");
    let output = above_4_gib(&reporting_at(threshold), number);
    let report = &Report::of(&output);
    assert_compiled(number, &stdout_of(&output), report);
    report.assert_sound();
    match number {
        "0002" => assert_every_thread_ran_compiled_code(report),
        "0009" | "0018" => assert_only_the_checks_cross(report),
        "0010" => assert_callees_are_looked_at_once(report),
        "0014" => assert_refusals_are_counted(report),
        _ => {}
    }
}

/// The methods that the program has listed were compiled.
#[track_caller]
pub fn assert_compiled(number: &str, printed: &str, report: &Report) {
    let hot = printed.lines().filter_map(|line| line.strip_prefix("hot "));
    let hot: Vec<_> = hot.filter(|method| method.starts_with(&format!("B{number}"))).collect();
    assert_eq!(hot.is_empty(), IN_EITHER_TIER.contains(&number), "{number} lists {hot:?}");
    hot.into_iter().for_each(|method| report.assert_compiled(method));
}

/// Six kinds of thread each make a sixth of the calls.
fn assert_every_thread_ran_compiled_code(report: &Report) {
    let crossings = report.crossings_to("B0002:Witness");
    assert!(crossings > 5 * PASSES + PASSES / 2, "{crossings}");
}

fn assert_only_the_checks_cross(report: &Report) {
    let mut frequent = report.tallies("crossings to");
    frequent.retain(|(count, _)| *count > PASSES / 2);
    let are_checks = frequent.iter().all(|(_, callee)| callee.starts_with("Tools:Equal<"));
    assert!(are_checks && !frequent.is_empty(), "{frequent:?}");
}

fn assert_callees_are_looked_at_once(report: &Report) {
    for (callee, sites) in [("B0010:Direct", 1), ("B0010/Step:Next", 3)] {
        assert_eq!(report.traced("refused", callee).len(), 1, "{callee}");
        let crossings = report.crossings_to(callee);
        assert!(crossings > sites * PASSES - PASSES / 2, "{crossings} to {callee}");
    }
}

fn assert_refusals_are_counted(report: &Report) {
    let tallies = report.tallies("refused:");
    for &(count, reason) in &tallies {
        assert_eq!(count, report.reasons().filter(|it| *it == reason).count() as u64, "{reason}");
    }
    for wanted in
        ["dynamic method", "varargs", "NoOptimization"].into_iter().chain(report.reasons())
    {
        assert!(tallies.iter().any(|(_, reason)| *reason == wanted), "{wanted}: {tallies:?}");
    }
}

/// The provider is a copy whose JIT misspells an import. Compiling the copy is what takes long.
#[test]
fn long_b0019_an_invalid_module_is_not_tried_again() {
    const IMPORT: &[u8] = b"__indirect_function_table";
    let mut wasm = fs::read(built("lib/gex/mono/provider.wasm")).unwrap();
    let places: Vec<_> = (0..wasm.len()).filter(|&at| wasm[at..].starts_with(IMPORT)).collect();
    // The first is the provider's own import.
    places[1..].iter().for_each(|&at| wasm[at] = b'?');
    let copy = tempfile::NamedTempFile::new().unwrap();
    fs::write(&copy, wasm).unwrap();

    let provider = format!("--provider=libmonosgen-2.0.so.1={}", copy.path().display());
    let output = above_4_gib(&[&reporting_at("2")[..], &[&provider]].concat(), "0019");
    stdout_of(&output);
    let report = Report::of(&output);
    let [methods, modules, invalid] = report.totals();
    assert_eq!((methods, modules), (0, invalid));
    assert_eq!(report.traced("refused", "B0019:Both"), [" (B0019/Cursor): invalid module"]);
}

#[test]
fn long_the_behaviours_hold_at_each_threshold() {
    for threshold in THRESHOLDS {
        numbers().for_each(|number| check_compiled(number, threshold));
    }
}

fn number(test: &str) -> &str {
    &test[1..5]
}

macro_rules! behaviours {
    ($($name:ident,)*) => {
        pub fn numbers() -> impl Iterator<Item = &'static str> {
            [$(stringify!($name)),*].into_iter().map(number)
        }

        $(#[test] fn $name() { check(number(stringify!($name))) })*
    };
}

behaviours! {
    b0001_the_collector_stops_and_scans_guest_threads,
    b0002_every_thread_calls_compiled_code,
    b0004_negative_offsets_are_sign_extended,
    b0005_ldftn_and_ldvirtftn_make_delegates,
    b0006_large_methods_compile,
    b0007_the_used_size_needs_no_walk,
    b0008_checked_arithmetic_and_unsigned_to_double,
    b0009_engine_calls_are_direct,
    b0010_an_interpreted_callee_is_resolved_once,
    b0011_ldarga_of_each_kind_of_argument,
    b0012_leave_through_nested_finally_blocks,
    b0013_reflection_sees_compiled_frames,
    b0014_finally_blocks_return_and_refusals_have_reasons,
    b0015_ldarga_with_exception_clauses,
    b0016_stackalloc_and_checked_long_multiply,
    b0017_a_struct_s_address_keeps_its_storage,
    b0018_runtime_icalls_and_string_constructors_are_direct,
    b0019_a_reused_load_is_widened,
    b0020_allocation_thread_statics_and_exceptions_at_pointer_width,
    b0021_a_result_takes_its_destination_s_width,
    b0022_operations_work_at_their_operand_s_width,
}
