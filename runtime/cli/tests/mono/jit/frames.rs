//! What happens to a compiled method's frame unseen by its code.

use super::{INTERPRETED, Report, natively, on_gex, program, reporting_at};
use crate::stdout_of;

fn check(class: &str) {
    assert_eq!(stdout_of(natively(&[&program("Behaviours"), class])), in_both_tiers(class));
}

/// Gives the class's list of its hot methods.
fn in_both_tiers(class: &str) -> String {
    let command = [&program("Behaviours"), class];
    let listed = stdout_of(on_gex(&INTERPRETED, &command));
    let output = on_gex(&reporting_at("10"), &command);
    assert_eq!(stdout_of(&output), listed);
    let report = Report::of(&output);
    report.assert_sound();
    assert!(!listed.is_empty());
    listed.lines().for_each(|line| report.assert_compiled(line.trim_start_matches("hot ")));
    listed
}

#[test]
fn a_loop_sees_writes_through_an_address_that_a_handler_took() {
    check("AddressFromHandler");
}

#[test]
fn a_call_that_returns_after_all_leaves_a_filter_s_writes() {
    check("WriteFromFilter");
}

#[test]
fn fixed_keeps_its_array_alive() {
    // Native Mono's JIT lets the array go, although ECMA-335 says that a pinned local holds it.
    in_both_tiers("FixedArray");
}

#[test]
fn a_delegate_lives_while_native_code_has_its_address() {
    check("MarshalledDelegate");
}

#[test]
fn an_abort_goes_on_after_its_handlers() {
    check("Aborts");
}

#[test]
fn calli_reads_a_computed_target() {
    check("ComputedTarget");
}

#[test]
fn an_inlined_method_does_not_free_its_caller_s_stackalloc() {
    check("InlinedStackalloc");
}
