//! Real Unity code, where a scenario cannot say what is wanted.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::{built, gex, managed, stdout_of};

#[test]
fn unity_6s_core_module_runs() {
    let module = built("pins/unity-6/Contents/Resources/Data/Managed/UnityEngine.CoreModule.dll");
    let output = managed(&[], "Runtime", &["UnityCoreModule", module.to_str().unwrap()]);
    assert_eq!(stdout_of(output), "passed\n");
}

/// The measure is all that the `gex` process has resident, compiled code included.
#[test]
fn long_3dball_plays_20000_steps_in_steady_memory() {
    let mut command = gex("run", &["--seed", "1"]);
    command.args(["pins/mono-tests/trainer", "pins/slm-env-3dball/3dball.x86_64"].map(built));
    command.args(["2000", "20000"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    // The game writes a log where it is started.
    let scratch = tempfile::tempdir().unwrap();
    let mut child = command.current_dir(&scratch).spawn().unwrap();

    let mut resident = Vec::new();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    for steps in lines.filter(|line| line.parse::<u32>().is_ok()) {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
        println!("after {steps} steps: {}", size.trim());
        resident.push(size.trim().trim_end_matches(" kB").parse::<f64>().unwrap());
        child.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
    }
    assert!(child.wait().unwrap().success());
    assert!(resident[1] < 1.05 * resident[0], "{resident:?} kB");
}
