//! A copy of 3dball in which a diagnostic assembly takes over from the game's own scripts.

use std::ffi::OsString;

use anyhow::Result;
use duct::cmd;

use crate::tools::{MCS, MONO};
use crate::{Job, Step};

const INJECT: &str = "games/unity-probe/Inject.cs";
const PROBE: &str = "games/unity-probe/Probe.cs";

/// The probe is built against the game's own libraries, as the game's scripts were.
const REFERENCES: &str = "mscorlib System System.Core UnityEngine.CoreModule \
    UnityEngine.JSONSerializeModule UnityEngine.PhysicsModule";

pub fn step() -> Step {
    Step::new("unity-probe", build)
        .needs(["slm-env-3dball", "class-library"])
        .sources([INJECT, PROBE])
        .tools([MCS, MONO])
        .output("pins/unity-probe")
}

fn build(job: &Job) -> Result<()> {
    job.copy(&job.output_of("slm-env-3dball")?, &job.output())?;
    let managed = job.output().join("3dball_Data/Managed");
    let probe = managed.join("Probe.dll");

    let references =
        REFERENCES.split_whitespace().map(|name| format!("-r:{}/{name}.dll", managed.display()));
    let mut arguments: Vec<OsString> =
        ["-target:library", "-nostdlib", "-noconfig"].map(Into::into).into();
    arguments.extend(references.chain([format!("-out:{}", probe.display())]).map(Into::into));
    arguments.push(job.source(PROBE).into());
    job.run(cmd(job.tool(MCS)?, arguments))?;

    let cecil = job.output_of("class-library")?.join("tools/Mono.Cecil.dll");
    job.copy(&cecil, &job.work().join("Mono.Cecil.dll"))?;
    job.run(cmd!(job.tool(MCS)?, "-r:Mono.Cecil.dll", "-out:Inject.exe", job.source(INJECT)))?;
    let scripts = managed.join("Assembly-CSharp.dll");
    job.run(cmd!(job.tool(MONO)?, "Inject.exe", scripts, "Academy", "Awake", probe))
}
