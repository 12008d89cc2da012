//! `gex eject`.

use crate::runtime::{Aot, Runtime};
use crate::scenario::{current_project, load_one};
use anyhow::{Result, anyhow};
use clap::Args;
use gex_harness::eject::{Ejection, Translated};
use gex_native::PageCode;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Args)]
pub struct Eject {
    /// The name or the path of a scenario
    scenario: String,
    /// A new or empty folder, or one that `gex eject` has made before
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    runtime: Runtime,
}

pub fn run(Eject { scenario, out, mut runtime }: Eject) -> Result<ExitCode> {
    let project = current_project()?;
    let scenario = load_one(&project, &scenario)?;
    let ejection = Ejection::new(project, scenario, runtime.page()?, &out)?;
    (runtime.precompile, runtime.rehearse) = (true, true);
    let mut rehearse = |mode| {
        runtime.mono_aot = mode;
        let booted = runtime.boot(ejection.scenario().config())?;
        anyhow::Ok((ejection.rehearse(&booted.kernel, mode.into())?, booted))
    };

    eprintln!("Playing {}, to learn what it uses", ejection.scenario().name);
    let mut last = rehearse(Aot::Write)?;
    if ejection.has_methods() {
        eprintln!("Playing it again, on the managed code that has been compiled");
        drop(last);
        last = rehearse(Aot::Read)?;
    }
    let (rehearsal, booted) = last;
    eprintln!("Translating and packing");
    let code = booted.page_code().map_err(|error| anyhow!("cannot translate: {error:#}"))?;
    let translated = |PageCode { file_hash, key, bytes, functions }| Translated {
        file_hash,
        key,
        bytes,
        functions,
    };
    let code = code.into_iter().map(translated).collect();
    println!("{}", ejection.write(rehearsal, code, &booted.generated_functions())?);
    println!("The site is in {}.", out.display());
    Ok(ExitCode::SUCCESS)
}
