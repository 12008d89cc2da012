//! One test for each scenario under `games/`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use gex_harness::{OnChange, Project, Scenario};
use libtest_mimic::{Arguments, Trial};

fn main() -> Result<ExitCode> {
    let project = Project::containing(Path::new(env!("CARGO_MANIFEST_DIR")))?;
    let mut trials = Vec::new();
    for file in project.scenarios(None)? {
        let (project, scenario) = (project.clone(), Scenario::load(&file)?);
        trials.push(Trial::test(scenario.name.clone(), move || {
            let gex = Path::new(env!("CARGO_BIN_EXE_gex"));
            let outcome = gex_harness::test(gex, &project, &scenario, OnChange::Fail);
            println!("{}", outcome.result.map_err(|error| format!("{error:#}"))?);
            Ok(())
        }));
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
