//! The kernel against Linux: each C program in `linux/` must pass on the host and on gex alike.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{fs, io};

use libtest_mimic::{Arguments, Failed, Trial};

const FLAGS: [&str; 5] = ["-O1", "-Wall", "-Wextra", "-Werror", "-pthread"];

/// Each program runs with parallel threads in real time, and then under two seeds.
const MODES: [&[&str]; 3] = [&[], &["--seed", "1"], &["--seed", "2"]];

fn main() -> io::Result<ExitCode> {
    let mut trials = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/linux"))? {
        let source = entry?.path();
        if let Some(name) = source.file_name().and_then(|name| name.to_str()?.strip_suffix(".c")) {
            let has_no_oracle = name == "ipv6" && TcpListener::bind("[::1]:0").is_err();
            let reason = if has_no_oracle { " (the host has no IPv6)" } else { "" };
            let trial = Trial::test(format!("{name}{reason}"), || check(source));
            trials.push(trial.with_ignored_flag(has_no_oracle));
        }
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn check(source: PathBuf) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let program = folder.path().join("program");
    let succeed = |what: &str, command: &mut Command| {
        let output = command.current_dir(&folder).stdin(Stdio::null()).output()?;
        let failure =
            format!("{what}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
        output.status.success().then_some(()).ok_or(Failed::from(failure))
    };
    succeed("compiling", Command::new("cc").args(FLAGS).arg(source).arg("-o").arg(&program))?;
    succeed("on the host", &mut Command::new(&program))?;
    MODES.iter().try_for_each(|mode| {
        let mut gex = Command::new(env!("CARGO_BIN_EXE_gex"));
        succeed(&format!("on gex {mode:?}"), gex.arg("run").args(*mode).arg(&program))
    })
}
