//! `gex doctor`: tries what gex needs of this machine, and says how to mend what fails.

use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use gex_toolchain::installation::user_cache;
use gex_toolchain::tools::{APT_GET, CC, GZIP, MCS, MONO, NPM, Tool, Tools, XZ};
use gex_toolchain::{Installation, cc, manifest};
use rustix::process::{Resource, getrlimit};

use crate::runtime::cache_folder;

/// Enough to build the provider, or to unpack the largest guest root.
const ROOM_WANTED: u64 = 2 << 30;

/// Each wasm memory reserves 16 GiB, and there is one for each process and each thread.
const ADDRESS_SPACE_WANTED: u64 = 1 << 40;

pub fn run() -> Result<ExitCode> {
    let installation = Installation::current()?;
    let mut is_sound = require("address space", address_space());
    is_sound &= require("provider", library(&installation));
    is_sound = is_sound && require("trial run", trial_run());

    advise("code cache", cache_folder().and_then(|folder| writable(&folder)));
    advise("build cache", user_cache().and_then(|folder| writable(&folder)));
    if !installation.has_own_library() {
        advise("gex setup", installation.library_tools().and_then(tools));
    }
    advise("fetching pins", tools([APT_GET, GZIP, NPM, XZ]));
    advise("native runs", tools([CC]));
    advise("C# test pins", tools([MCS, MONO]));
    advise("gex-cc", tools(cc::TOOLS));
    Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Reports on something without which no game runs, and returns whether it is in order.
fn require(subject: &str, finding: Result<String>) -> bool {
    report(subject, "PROBLEM", &finding);
    finding.is_ok()
}

/// Reports on something that only some uses need.
fn advise(subject: &str, finding: Result<String>) {
    report(subject, "warning", &finding);
}

fn report(subject: &str, failure: &str, finding: &Result<String>) {
    let (verdict, text) = match finding {
        Ok(text) => ("ok", text.clone()),
        Err(error) => (failure, format!("{error:#}")),
    };
    println!("{verdict:9}{subject:15}{}", text.replace('\n', &format!("\n{:24}", "")));
}

fn address_space() -> Result<String> {
    for (resource, flag) in [(Resource::As, 'v'), (Resource::Data, 'd')] {
        let limit = getrlimit(resource).current.unwrap_or(u64::MAX);
        ensure!(
            limit >= ADDRESS_SPACE_WANTED,
            "it is limited to {} MiB, and gex reserves far more than it uses\n\
             Lift the limit with `ulimit -{flag} unlimited`.",
            limit >> 20
        );
    }
    ensure!(
        !fs::read_to_string("/proc/sys/vm/overcommit_memory").is_ok_and(|mode| mode.trim() == "2"),
        "Linux counts each guest's 16 GiB as used\nRun `sysctl vm.overcommit_memory=0` as root."
    );
    Ok("not limited".into())
}

fn library(installation: &Installation) -> Result<String> {
    installation.part("mono")?;
    let library = installation.library()?;
    let count = manifest::verify(&library)
        .map_err(|error| anyhow!("{error:#}; {}", installation.remedy()))?;
    Ok(format!("{count} files in {} match the manifest", library.display()))
}

/// The scanner is a managed program that every installation has. Its own folder has no assembly.
fn trial_run() -> Result<String> {
    let mut gex = Command::new(env::current_exe()?);
    let output = gex.args(["mono", "/gex/mono/tools/Scan.exe", "/gex/mono"]).output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "`gex mono` ended with {}\n{}",
        output.status,
        said.trim_end()
    );
    Ok("a managed program ran on the wasm64 Mono".into())
}

fn writable(folder: &std::path::Path) -> Result<String> {
    let name = folder.display();
    fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).with_context(|| {
        format!("set XDG_CACHE_HOME to a folder of your own, since {name} cannot be written")
    })?;
    let disk = rustix::fs::statvfs(folder)?;
    let room = disk.f_bavail.saturating_mul(disk.f_frsize);
    ensure!(
        room >= ROOM_WANTED,
        "{name} has only {} MiB free\nMake room, or set XDG_CACHE_HOME to a folder on another disk.",
        room >> 20
    );
    Ok(format!("{name}, with {} GiB free", room >> 30))
}

fn tools(wanted: impl IntoIterator<Item = Tool>) -> Result<String> {
    Tools::look_for(wanted).map(|_| "the host tools are there".into())
}
