//! `gex serve`.

use crate::run::{parse_mount, parse_variable};
use crate::runtime::Runtime;
use crate::scenario::{current_project, load_one};
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use gex_harness::Scenario;
use gex_harness::browser::Site;
use gex_kernel::Access;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Args)]
pub struct Serve {
    /// The browser keeps saves apart for each port; 0 is any that is free
    #[arg(long, default_value_t = 8664)]
    port: u16,
    /// Show the scenario's script being played, instead of playing yourself
    #[arg(long, conflicts_with = "root")]
    script: bool,
    /// Serve a program instead of a scenario, with this folder as its `/`
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Show the program another folder
    #[arg(long, value_name = "HOST:GUEST", value_parser = parse_mount, requires = "root")]
    mount: Vec<crate::run::Mount>,
    /// Set a variable in the program's environment
    #[arg(long, value_name = "K=V", value_parser = parse_variable, requires = "root")]
    env: Vec<(String, String)>,
    #[command(flatten)]
    runtime: Runtime,
    /// A scenario's name or path; or, with --root, a program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "SCENARIO | PROGRAM")]
    game: Vec<String>,
}

pub fn run(Serve { port, script, root, mount, env, runtime, game }: Serve) -> Result<ExitCode> {
    let page = runtime.page()?;
    let site = if let Some(root) = root {
        let is_read_only = mount.iter().all(|mount| mount.access != Access::ReadWrite);
        ensure!(is_read_only, "the page cannot write to this machine, so no mount can be `:rw`");
        let mounts = mount.into_iter().map(|mount| (mount.guest, mount.host));
        let folders: Vec<_> = [("/".into(), root)].into_iter().chain(mounts).collect();
        Site::new(&page, &Scenario::of_command(&game, &env)?, &folders, None)?
    } else {
        let rule = "flags go before the scenario, and a program needs --root";
        ensure!(game.len() == 1, "`{}` is unexpected: {rule}", game[1]);
        let project = current_project()?;
        let scenario = load_one(&project, &game[0])?;
        if let Some(reason) = &scenario.native_only {
            bail!("the page cannot play {}: {reason}", scenario.name);
        }
        Site::of_scenario(&page, &project, &scenario, script.then_some(scenario.seed))?
    };
    println!("Play at {}", site.serve(port).context("choose another with --port")?);
    loop {
        std::thread::park();
    }
}
