//! `gex test`, and the child that it starts for each scenario.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use gex_harness::{OnChange, Project, Scenario, Stage};
use gex_native::host::HostDirectory;

use crate::runtime::Runtime;

#[derive(Args)]
pub struct Test {
    /// Part of a scenario's name, or the path of one
    filter: Option<String>,
    /// Keep the snapshot of each run that gets through its scenario
    #[arg(long)]
    accept: bool,
}

#[derive(Args)]
pub struct Play {
    file: PathBuf,
    #[command(flatten)]
    runtime: Runtime,
}

pub fn test(Test { filter, accept }: Test) -> Result<ExitCode> {
    let project = Project::containing(&env::current_dir()?)?;
    let files = project.scenarios(filter.as_deref())?;
    let scenarios: Vec<_> = files.iter().map(|file| Scenario::load(file)).collect::<Result<_>>()?;
    let on_change = if accept { OnChange::Accept } else { OnChange::Fail };
    let gex = env::current_exe()?;

    // insta fails by panicking, after it has shown the difference. The harness says the rest.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.payload_as_str().is_some_and(|text| text.starts_with("snapshot assertion")) {
            report_panic(panic);
        }
    }));

    let mut outcomes = Vec::new();
    for scenario in &scenarios {
        eprintln!("Playing {}", scenario.name);
        let outcome = gex_harness::test(&gex, &project, scenario, on_change);
        if let Err(error) = &outcome.result {
            eprintln!("{}: {error:#}", scenario.name);
        }
        outcomes.push(outcome);
    }
    print!("\n{}", gex_harness::table(&outcomes));
    let all_passed = outcomes.iter().all(|outcome| outcome.result.is_ok());
    Ok(if all_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn play(Play { file, runtime }: Play) -> Result<ExitCode> {
    let stage = Stage::new(Project::containing(&env::current_dir()?)?, Scenario::load(&file)?)?;
    let kernel = runtime.boot(stage.config())?;
    stage.mount(&kernel, HostDirectory::open)?;
    stage.play(&kernel)?;
    Ok(ExitCode::SUCCESS)
}
