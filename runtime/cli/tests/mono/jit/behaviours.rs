//! The numbered behaviours of `patches/README.md`.

use std::process::Output;

use super::{INTERPRETED, natively, on_gex, program};
use crate::{built, stdout_of};

/// Native Mono walks its heap for the used size.
const FAILS_NATIVELY: &str = "0007";

fn check(number: &str) {
    let native = natively(&[&program("Behaviours"), number]);
    assert_eq!(native.status.success(), number != FAILS_NATIVELY);
    stdout_of(above_4_gib(&INTERPRETED, number));
}

fn above_4_gib(options: &[&str], number: &str) -> Output {
    let preload = format!("--env=LD_PRELOAD={}", built("pins/mono-jit-tests/libhigh.so").display());
    on_gex(&[options, &[&preload]].concat(), &[&program("Behaviours"), number])
}

macro_rules! behaviours {
    ($($name:ident,)*) => {
        $(#[test] fn $name() { check(&stringify!($name)[1..5]) })*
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
