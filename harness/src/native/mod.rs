//! The oracle: the scenario's command run on the host itself, outside any sandbox.

mod loader;
mod numbers;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use duct::cmd;

use crate::peer::{self, Output, Peer};
use crate::run::run_for;
use crate::scenario::{HOME, NativeComparison, Text};
use crate::timeline::{self, Event, LOG_FILE, Stream, Timeline};
use crate::{Scenario, files};

const STDOUT_FILE: &str = "stdout.txt";

/// Runs the scenario natively in `folder`, and says how far `timeline` agrees with that.
pub fn compare(
    scenario: &Scenario,
    mounts: &[(String, PathBuf)],
    wanted: &NativeComparison,
    timeline: &Timeline,
    folder: &Path,
) -> Result<String> {
    if !cfg!(target_arch = "x86_64") {
        return Ok("native comparison SKIPPED: this host is not x86-64".into());
    }
    let messages = run(scenario, mounts, folder).map_err(|error| {
        anyhow!("the native run failed: {error:#}\n{}", timeline::tail(&folder.join(LOG_FILE)))
    })?;

    let mut agreed = Vec::new();
    if wanted.stdout {
        let native = files::read_output(&folder.join(STDOUT_FILE));
        let [native, ours] = [native.lines().collect(), timeline.stdout()]
            .map(|lines| lines.iter().map(|line| scenario.redacted(line)).collect::<Vec<_>>());
        if let Some(index) =
            (0..native.len().max(ours.len())).find(|it| native.get(*it) != ours.get(*it))
        {
            let [native, ours] =
                [&native, &ours].map(|lines| lines.get(index).map_or("nothing", |it| it));
            bail!(
                "line {} of stdout is not as natively\n  native {native}\n  on gex {ours}",
                index + 1
            );
        }
        agreed.push(format!("{} lines as natively", ours.len()));
    }
    if wanted.milestones {
        let native = files::read_output(&folder.join(STDOUT_FILE));
        let mut lines = native.lines();
        for (milestone, (name, ours)) in scenario.milestones.iter().zip(timeline.milestones()) {
            let native = lines.find(|line| milestone.matches(Stream::Stdout, line));
            let [native, ours] =
                [native.unwrap_or("nothing"), ours].map(|it| scenario.redacted(it));
            ensure!(
                native == ours,
                "the milestone `{name}` is not as natively\n  native {native}\n  on gex {ours}"
            );
        }
        agreed.push(format!("{} milestones as natively", scenario.milestones.len()));
    }
    if let NativeComparison { messages: count @ 1.., tolerance, .. } = *wanted {
        let recorded = timeline.select(|event| match event {
            Event::Message { text, .. } => text.as_ref(),
            _ => None,
        });
        ensure!(
            messages.len().min(recorded.len()) >= count,
            "the peer records fewer than {count} messages"
        );
        let mut largest = 0_f64;
        for ((native, ours), number) in messages.iter().zip(recorded).zip(1..) {
            let difference = numbers::largest_difference(native, ours, tolerance);
            largest = largest.max(
                difference.map_err(|it| anyhow!("message {number} is not as natively: {it}"))?,
            );
        }
        let how =
            if largest > 0.0 { format!("within {largest:.1e} of") } else { "equal to".into() };
        agreed.push(format!("{count} messages {how} native ones"));
    }
    Ok(agreed.join(", "))
}

/// Returns the messages that the peer recorded.
fn run(scenario: &Scenario, mounts: &[(String, PathBuf)], folder: &Path) -> Result<Vec<String>> {
    let home = folder.join("home");
    fs::create_dir_all(&home)?;
    if let Some(seed) = scenario.home_seed() {
        files::copy_tree(&seed, &home, false)?;
    }
    for (path, text) in scenario.home_files() {
        files::write_whole(&home.join(path), text.as_bytes())?;
    }
    let (_, root) = mounts.iter().find(|(path, _)| path == "/").context("there is no root")?;
    let mounts = mounts.iter().rev().filter(|(path, _)| path != "/");
    let folders: Vec<_> = mounts
        .map(|(path, folder)| (&**path, folder.clone()))
        .chain([(HOME, home.clone())])
        .collect();
    let mounted = |word: &Path| {
        folders.iter().find_map(|(path, folder)| Some(folder.join(word.strip_prefix(path).ok()?)))
    };
    let on_host = |word: &str| mounted(word.as_ref()).unwrap_or_else(|| word.into());

    let mut environment: BTreeMap<_, _> =
        scenario.environment.iter().map(|(key, Text(value))| (&**key, on_host(value))).collect();
    environment.entry("HOME").or_insert_with(|| home.clone());
    if let Some(time) = scenario.fixed_time {
        let library = folder.join("fixed-time.so");
        cmd!("cc", "-shared", "-fPIC", format!("-DFIXED_TIME={time}"), "-o", &library, "-xc", "-")
            .stdin_bytes(include_str!("fixed-time.c"))
            .run()
            .context("cannot compile the library that fixes the time")?;
        // The loader splits this list at spaces, which the folder's own path may have.
        environment.insert("LD_PRELOAD", "../fixed-time.so".into());
    }

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let address = listener.local_addr()?;
    let words = scenario.command_with_port(address.port());
    let program = Path::new(scenario.directory.as_deref().unwrap_or(HOME)).join(&words[0]);
    let program =
        mounted(&program).filter(|file| file.is_file()).or_else(|| loader::find(root, &words[0]));
    let program = program.with_context(|| format!("there is no program {}", words[0]))?;
    let arguments: Vec<_> = words[1..].iter().map(|word| on_host(word)).collect();
    // It runs in its home whatever `directory` says, so that it writes nothing into a pin.
    let own_libraries = environment.get("LD_LIBRARY_PATH").map(PathBuf::as_path);
    let command =
        loader::command(root, &program, &arguments, own_libraries, &folder.join("program"))?;
    let command = command.full_env(environment).dir(&home).stdin_null();
    let command = command
        .stdout_file(File::create(folder.join(STDOUT_FILE))?)
        .stderr_file(File::create(folder.join(LOG_FILE))?);
    thread::scope(|scope| {
        let conversation = scope.spawn(|| match &scenario.peer {
            Some(script) => converse(listener.accept()?.0, script),
            None => Ok(Vec::new()),
        });
        let status = run_for(&command, Duration::from_secs(scenario.time_limit.get()));
        // If the game never connected, this ends the wait for it.
        drop(TcpStream::connect(address));
        let messages = conversation.join().map_err(|_| anyhow!("the peer panicked"))?;
        match status? {
            Some(code) if Some(code) == scenario.exit.map(i32::from) => messages,
            Some(code) => bail!("it exited with status {code}"),
            None => bail!("it was killed, or passed the time limit"),
        }
    })
}

fn converse(mut stream: TcpStream, script: &peer::Script) -> Result<Vec<String>> {
    stream.set_nodelay(true)?;
    let mut peer = Peer::new(script);
    let mut messages = Vec::new();
    let mut buffer = vec![0; 64 << 10];
    let mut length = 0;
    loop {
        for output in peer.advance(&buffer[..length])? {
            match output {
                Output::Send(bytes) => stream.write_all(&bytes)?,
                Output::Message(bytes) => messages.push(String::from_utf8_lossy(&bytes).into()),
            }
        }
        length = stream.read(&mut buffer).unwrap_or(0);
        if length == 0 {
            ensure!(peer.is_finished(), "the peer did not get to the end of its script");
            return Ok(messages);
        }
    }
}
