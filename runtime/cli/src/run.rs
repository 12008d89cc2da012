//! `gex run` and `gex mono`.

use crate::runtime::{Mono, Runtime};
use crate::window::Seat;
use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use gex_display::{Frame, Input};
use gex_kernel::{Access, Config, Exit, Kernel, Program};
use gex_machine::{PulseAudio, Screen, Viewer};
use gex_native::Booted;
use gex_native::host::{self, HostDirectory, Loudspeaker};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// The exit status when the fault is gex's own, as with `env` and `timeout`.
pub const FAILED: u8 = 125;

/// What a guest with a root of its own starts with, instead of the host's environment.
const ROOT_ENVIRONMENT: [(&str, &str); 2] =
    [("HOME", "/tmp"), ("PATH", "/usr/bin:/bin:/usr/games")];

#[derive(Args)]
pub struct Invocation {
    /// Show the guest this folder as `/`, instead of the host's files and environment
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Show the guest a host folder, read-only unless `:rw` follows
    #[arg(long, value_name = "HOST:GUEST[:rw]", value_parser = parse_mount)]
    mount: Vec<Mount>,
    /// Set a variable in the guest's environment
    #[arg(long, value_name = "K=V", value_parser = parse_variable)]
    env: Vec<(String, String)>,
    /// Make the run a function of the program, its inputs and this number
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Give the guest the host's network, instead of a loopback of its own
    #[arg(long, value_enum, value_name = "WHOSE", conflicts_with = "seed")]
    net: Option<Net>,
    /// Show the game in a window, and give it the keyboard and the mouse
    #[arg(long)]
    window: bool,
    /// Say afterwards where the time went, and write a map for `perf`
    #[arg(long)]
    profile: bool,
    /// Compile afterwards all the code that has run, for later runs and for the page
    #[arg(long, conflicts_with = "tier")]
    precompile: bool,
    #[command(flatten)]
    runtime: Runtime,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Net {
    Host,
}

#[derive(Clone)]
pub struct Mount {
    pub host: PathBuf,
    pub guest: String,
    pub access: Access,
}

pub fn parse_mount(text: &str) -> Result<Mount> {
    let (paths, access) = match text.strip_suffix(":rw") {
        Some(paths) => (paths, Access::ReadWrite),
        None => (text.strip_suffix(":ro").unwrap_or(text), Access::ReadOnly),
    };
    match paths.rsplit_once(':') {
        Some((host, guest)) if guest.starts_with('/') => {
            Ok(Mount { host: host.into(), guest: guest.into(), access })
        }
        _ => bail!("expected HOST:GUEST or HOST:GUEST:rw, with an absolute GUEST path"),
    }
}

pub fn parse_variable(text: &str) -> Result<(String, String)> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.map(|(name, value)| (name.into(), value.into())).context("expected NAME=VALUE")
}

pub fn program(mut invocation: Invocation) -> Result<ExitCode> {
    let (booted, program, _loudspeaker) = invocation.prepare()?;
    let kernel = &booted.kernel;
    if let Err(error) = kernel.start(&program) {
        eprintln!("gex: {error}");
        return Ok(ExitCode::from(CANNOT_START));
    }
    finish(&booted, &invocation.runtime)
}

/// As in a shell.
const CANNOT_START: u8 = 127;

const MONO_LAUNCHER: &str = "/gex/mono/bin/mono";

pub fn managed(mut invocation: Invocation) -> Result<ExitCode> {
    ensure!(invocation.runtime.mono == Mono::Wasm, "`gex mono` has no guest Mono to run");
    invocation.command.insert(0, MONO_LAUNCHER.into());
    let (booted, program, _loudspeaker) = invocation.prepare()?;
    let kernel = &booted.kernel;
    // The launcher brings in the guest's libc. A root that has none runs the provider alone.
    kernel.start(&program).or_else(|_| kernel.start_bare(&program))?;
    finish(&booted, &invocation.runtime)
}

fn finish(booted: &Booted, runtime: &Runtime) -> Result<ExitCode> {
    let exit = booted.kernel.wait();
    runtime.conclude(booted)?;
    match exit {
        Exit::Code(code) => Ok(code.into()),
        Exit::Signal(signal) => Ok((128 + signal.number()).into()),
        exit => bail!("{exit}"),
    }
}

impl Invocation {
    fn prepare(&mut self) -> Result<(Booted, Program, Option<Loudspeaker>)> {
        let seat = self.window.then(Seat::open).transpose()?;
        (self.runtime.profile, self.runtime.precompile) = (self.profile, self.precompile);
        let booted = self.runtime.boot(Config { seed: self.seed, ..host::config() })?;
        let kernel = &booted.kernel;
        if let Some(Net::Host) = self.net {
            let network = host::Network::new().context("cannot watch the host's network")?;
            kernel.use_host_network(Box::new(network));
        }
        // A signal is no input of a seeded run, so there it acts on gex itself.
        if self.seed.is_none() {
            host::pass_signals_to(kernel).context("cannot catch signals for the guest")?;
        }
        match seat {
            Some(seat) if self.seed.is_some() => seat.show_seeded(kernel),
            Some(seat) => seat.show_live(kernel),
            None => drop(Screen::attach(kernel, Default::default(), Box::new(Unwatched))),
        }
        PulseAudio::attach(kernel);
        // Only a window holds a seeded run to the real clock.
        let is_in_time = self.seed.is_none() || self.window;
        let loudspeaker = is_in_time.then(|| Loudspeaker::attach(kernel, warn));

        let mut environment = BTreeMap::<OsString, OsString>::new();
        let directory = match &self.root {
            Some(root) => {
                mount(kernel, root, "/", Access::Overlay)?;
                environment
                    .extend(ROOT_ENVIRONMENT.map(|(name, value)| (name.into(), value.into())));
                b"/".to_vec()
            }
            None => {
                environment.extend(std::env::vars_os());
                environment.insert("PULSE_SERVER".into(), PulseAudio::SERVER.into());
                host::mount_default_view(kernel)
                    .context("cannot show the guest the host's files")?
            }
        };
        for Mount { host, guest, access } in &self.mount {
            mount(kernel, host, guest, *access)?;
        }
        environment.insert("DISPLAY".into(), Screen::DISPLAY.into());
        environment.extend(self.env.iter().map(|(name, value)| (name.into(), value.into())));

        let entry =
            |(name, value): (OsString, OsString)| [name.into_vec(), value.into_vec()].join(&b'=');
        let environment = environment.into_iter().map(entry).collect();
        let arguments: Vec<_> = self.command.drain(..).map(OsString::into_vec).collect();
        let program = Program { path: arguments[0].clone(), arguments, environment, directory };
        Ok((booted, program, loudspeaker))
    }
}

fn mount(kernel: &Kernel, host: &Path, guest: &str, access: Access) -> Result<()> {
    let directory =
        HostDirectory::open(host).with_context(|| format!("cannot open {}", host.display()))?;
    kernel.mount(guest.as_bytes(), directory, access);
    Ok(())
}

pub fn warn(message: &str) {
    eprintln!("gex: {message}");
}

/// A screen that nobody looks at.
struct Unwatched;

impl Viewer for Unwatched {
    fn frame(&mut self, _: &Kernel, _: &Frame) -> Vec<Input> {
        Vec::new()
    }

    fn warn(&mut self, message: &str) {
        warn(message);
    }

    fn wants_pixels(&self) -> bool {
        false
    }
}
