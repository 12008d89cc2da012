//! The oracle: the scenario's command run on the host itself, outside any sandbox.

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
use crate::record::{self, LOG_FILE, Record, STDOUT_FILE};
use crate::runner::run_for;
use crate::scenario::{HOME, NativeComparison};
use crate::{Project, Scenario};

const LOADER: &str = "/lib64/ld-linux-x86-64.so.2";

/// Runs the scenario natively in `folder`, and says how far `record` agrees with that.
pub fn compare(
    project: &Project,
    scenario: &Scenario,
    wanted: &NativeComparison,
    record: &Record,
    folder: &Path,
) -> Result<String> {
    if !cfg!(target_arch = "x86_64") || !Path::new(LOADER).exists() {
        return Ok(format!("native comparison SKIPPED: this host has no {LOADER}"));
    }
    let messages = run(project, scenario, folder).map_err(|error| {
        anyhow!("the native run failed: {error:#}\n{}", record::tail(&folder.join(LOG_FILE)))
    })?;

    let mut agreed = Vec::new();
    if wanted.stdout {
        let [native, ours] = [&record::read_text(&folder.join(STDOUT_FILE)), &record.stdout]
            .map(|text| text.lines().map(|line| scenario.redacted(line)).collect::<Vec<_>>());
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
    if let NativeComparison { messages: count @ 1.., tolerance, .. } = *wanted {
        ensure!(
            messages.len().min(record.messages.len()) >= count,
            "the peer records fewer than {count} messages"
        );
        let mut largest = 0_f64;
        for ((native, ours), number) in messages.iter().zip(&record.messages).zip(1..) {
            let difference = numbers::largest_difference(native, ours, tolerance);
            largest = largest.max(
                difference.map_err(|it| anyhow!("message {number} is not as natively: {it}"))?,
            );
        }
        agreed.push(format!("{count} messages within {largest:.1e} of native"));
    }
    Ok(agreed.join(", "))
}

/// Returns the messages that the peer recorded.
fn run(project: &Project, scenario: &Scenario, folder: &Path) -> Result<Vec<String>> {
    let home = folder.join("home");
    fs::create_dir_all(&home)?;
    if let Some(seed) = &scenario.home {
        cmd!("cp", "-R", seed.join("."), &home).run()?;
    }
    let mut folders = vec![(HOME, home.clone())];
    for (path, pin) in &scenario.mounts {
        folders.push((path, project.pin(&pin.0)?));
    }
    let on_host = |word: &str| {
        let mounted = |(path, folder): &(&str, PathBuf)| {
            Some(folder.join(Path::new(word).strip_prefix(path).ok()?))
        };
        folders.iter().find_map(mounted).unwrap_or_else(|| word.into())
    };

    let mut environment: BTreeMap<_, _> =
        scenario.environment.iter().map(|(key, value)| (&**key, on_host(value))).collect();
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
    let words: Vec<_> =
        scenario.command_with_port(address.port()).iter().map(|it| on_host(it)).collect();
    // It runs in its home whatever `directory` says, so that it writes nothing into a pin.
    let command = cmd(&words[0], &words[1..]).full_env(environment).dir(&home).stdin_null();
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
