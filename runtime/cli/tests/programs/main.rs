//! Other people's programs: Debian's, driven by the scripts in `scripts/`, and qemu's tests.

mod qemu;

use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs, io};

use libtest_mimic::{Arguments, Failed, Trial};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs");
const GEX: &str = env!("CARGO_BIN_EXE_gex");

fn main() -> io::Result<ExitCode> {
    let mut trials = qemu::trials();
    for entry in fs::read_dir(format!("{FOLDER}/scripts"))? {
        let script = entry?.path();
        let name = script.file_stem().unwrap_or_default().display().to_string();
        for (name, options) in [(name.clone(), &[][..]), (format!("long_{name}"), &["--seed", "1"])]
        {
            let script = script.clone();
            trials.push(Trial::test(format!("debian::{name}"), move || compare(&script, options)));
        }
    }
    trials.push(Trial::test("debian::job_control_on_the_hosts_terminal", on_the_hosts_terminal));
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

/// Runs a command in `folder`, with Debian's programs first on its path. It has to succeed.
fn output_of(folder: &Path, words: &[&str]) -> Result<String, Failed> {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(folder).stdin(Stdio::null()).env_clear();
    command.env("PATH", format!("/usr/bin:/bin:{}", env::var("PATH")?));
    command.env("HOME", folder).env("TMPDIR", folder).env("SOURCES", format!("{FOLDER}/sources"));
    // The programs share their libraries, so that most find those compiled.
    command.env("GEX_CACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/programs-cache"));
    let output = command.output()?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let tail = &text[text.floor_char_boundary(text.len().saturating_sub(3000))..];
    match output.status.success() {
        true => Ok(text),
        false => Err(format!("`{}` ended with {}:\n{tail}", words.join(" "), output.status).into()),
    }
}

fn assert_alike(expected: &str, actual: &str) -> Result<(), Failed> {
    let [expected, actual] = [expected, actual].map(|text| text.lines().chain(["(the end)"]));
    let differences = expected.zip(actual).zip(1..).filter(|((host, gex), _)| host != gex);
    let report: String = differences
        .take(10)
        .map(|((host, gex), line)| format!("line {line}\n  expected {host}\n  found    {gex}\n"))
        .collect();
    if report.is_empty() { Ok(()) } else { Err(report.into()) }
}

fn compare(script: &Path, options: &[&str]) -> Result<(), Failed> {
    let parent = tempfile::tempdir()?;
    let run = |prefix: &[&str]| {
        let folder = parent.path().join("work");
        fs::create_dir(&folder)?;
        let bash = ["bash", "-euo", "pipefail", script.to_str().ok_or("the path is not UTF-8")?];
        let output = output_of(&folder, &[prefix, &bash].concat())?;
        fs::remove_dir_all(folder)?;
        Ok::<_, Failed>(output)
    };
    let expected = run(&[])?;
    assert!(!expected.is_empty());
    assert_alike(&expected, &run(&[&[GEX, "run"], options].concat())?)
}

/// Here the terminal is the host's, so its keys reach the guest's jobs as signals to gex.
fn on_the_hosts_terminal() -> Result<(), Failed> {
    let (folder, typist) = (tempfile::tempdir()?, format!("{FOLDER}/sources/typist.py"));
    let expected = output_of(folder.path(), &["python3", &typist])?;
    assert_alike(&expected, &output_of(folder.path(), &["python3", &typist, GEX, "run"])?)
}
