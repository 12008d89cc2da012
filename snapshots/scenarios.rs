//! One test for each case of each scenario under `games/`, natively and in the browser.
//!
//! It is in this folder because `cargo insta review` looks only beside a crate's sources.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use gex_harness::{Case, Check, Project, Runner, Scenario, Verdict};
use libtest_mimic::{Arguments, Trial};

fn main() -> Result<ExitCode> {
    // From a nextest archive, nothing is where it was at compile time.
    let gex =
        env::var_os("NEXTEST_BIN_EXE_gex").map_or(env!("CARGO_BIN_EXE_gex").into(), PathBuf::from);
    let project = Project::containing(&env::current_dir()?)?;
    let runner = Runner::new(gex, project.clone());

    let mut trials = Vec::new();
    for file in project.scenarios(None)? {
        let scenario = Scenario::load(&file)?;
        let absence = project.absence(&scenario);
        let on_both_hosts = |case: Case| [case.with_options("--host browser"), case];
        for case in Case::all(scenario, None, None).into_iter().flat_map(on_both_hosts) {
            let absence = absence.clone().or_else(|| case.exclusion());
            let reason = absence.iter().flat_map(|reason| reason.lines().next());
            let name = reason.fold(case.name(), |name, reason| format!("{name} ({reason})"));
            let runner = runner.clone();
            let trial = Trial::test(name, move || {
                let outcome = runner.test(&case, &Check::Snapshot);
                println!("{:?}: {}", outcome.verdict, outcome.message);
                match outcome.verdict {
                    Verdict::Passed | Verdict::KnownFailure => Ok(()),
                    Verdict::Failed | Verdict::Skipped => Err(outcome.message.into()),
                }
            });
            trials.push(trial.with_ignored_flag(absence.is_some()));
        }
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
