//! The ways in which a workload is run. All use the root's own loader and libraries.

use crate::measure::{Run, measure};
use crate::project::Project;
use crate::tab::{Served, Tab};
use crate::workloads::{ENVIRONMENT, Kind, WAD, Workload};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

const ROOT: &str = "target/pins/bench-root";
const GAME: &str = "target/pins/slm-env-3dball";
const MOUNTS: &str = "--root target/pins/bench-root --mount work:/work \
    --mount target/pins/slm-env-3dball:/game";

#[derive(Clone, Copy, PartialEq)]
pub enum Runner {
    Native,
    Qemu,
    /// With whatever ordinary runs have left in the cache.
    Gex,
    Precompiled,
    /// In a new Chromium, with what has been precompiled.
    Page,
}

pub struct Bench {
    pub project: Project,
}

impl Bench {
    pub fn new() -> Bench {
        let bench = Bench { project: Project::empty() };
        let (project, inputs) = (&bench.project, "benches/programs/inputs");
        fs::create_dir(project.path("work")).unwrap();
        for file in fs::read_dir(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(inputs)).unwrap() {
            let file = file.unwrap();
            fs::copy(file.path(), project.path("work").join(file.file_name())).unwrap();
        }
        fs::copy(project.path("target/pins/mono-tests/trainer"), project.path("work/trainer"))
            .unwrap();
        let wad = fs::read(project.path(ROOT).join(WAD)).unwrap();
        for (name, length) in
            [("freedoom1.wad", wad.len()), ("whole", wad.len()), ("part", 2 << 20)]
        {
            fs::write(project.path("work").join(name), &wad[..length]).unwrap();
        }
        let encode = "ROOT/usr/bin/lame --quiet -r -f WORK/whole WORK/sound.mp3";
        assert!(bench.on_host("", encode).status().unwrap().success());
        bench
    }

    pub fn empty_caches(&self) {
        ["cache", "precompiled"].map(|name| self.project.path(name)).iter().for_each(|folder| {
            _ = fs::remove_dir_all(folder);
        });
    }

    pub fn precompile(&self, workload: &Workload) {
        let mut gex = self.on_gex("precompiled", "--precompile", workload.command);
        gex.stdin(Stdio::null()).output().unwrap();
    }

    pub fn run(&self, runner: Runner, workload: &Workload) -> Run {
        self.run_with(runner, "", workload)
    }

    /// `flags` are for gex.
    pub fn run_with(&self, runner: Runner, flags: &str, workload: &Workload) -> Run {
        let emulator = if runner == Runner::Qemu { "qemu-x86_64" } else { "" };
        let mut command = match runner {
            Runner::Native | Runner::Qemu if workload.kind == Kind::Unity => {
                self.training(emulator, workload.command)
            }
            Runner::Native | Runner::Qemu => self.on_host(emulator, workload.command),
            Runner::Gex => self.on_gex("cache", flags, workload.command),
            Runner::Precompiled => self.on_gex("precompiled", flags, workload.command),
            Runner::Page => return self.in_page(workload),
        };
        if workload.kind == Kind::Doom {
            command = merging_errors(&command);
        }
        let (run, output) = measure(&command);
        let result = output.and_then(|output| match workload.kind {
            Kind::Doom => tics(&String::from_utf8_lossy(&output)),
            _ => Some(self.checksum(&output)),
        });
        Run { result, ..run }
    }

    fn checksum(&self, output: &[u8]) -> String {
        fs::write(self.project.path("output"), output).unwrap();
        let input = fs::File::open(self.project.path("output")).unwrap();
        let sum = Command::new("cksum").stdin(input).output().unwrap().stdout;
        String::from_utf8(sum).unwrap().trim().into()
    }

    fn host_paths(&self, text: &str) -> String {
        let path = |name| self.project.path(name).display().to_string();
        text.replace("ROOT", &path(ROOT)).replace("WORK", &path("work"))
    }

    fn on_host(&self, emulator: &str, command: &str) -> Command {
        let mut env = Command::new("env");
        env.args(["-i", "HOME=.", "PATH=/usr/bin"]).args(ENVIRONMENT.map(|it| self.host_paths(it)));
        let line = self.host_paths(&format!("{emulator} {LOADER} {command}"));
        env.args(line.split_whitespace()).current_dir(self.project.path(""));
        env
    }

    /// The trainer runs natively, and starts the game through a script.
    fn training(&self, emulator: &str, command: &str) -> Command {
        let game = self.project.path(GAME).join("3dball.x86_64");
        let script = format!("#!/bin/sh\nexec {emulator} {} \"$@\" >&-\n", game.display());
        self.project.write("work/game", &script);
        fs::set_permissions(self.project.path("work/game"), fs::Permissions::from_mode(0o755))
            .unwrap();
        self.on_host("/usr/bin/timeout 60", &command.replace("GAME", "WORK/game"))
    }

    fn on_gex(&self, cache: &str, flags: &str, command: &str) -> Command {
        self.gex(cache, &format!("run {flags} {}", in_guest(command)))
    }

    fn gex(&self, cache: &str, words: &str) -> Command {
        let mut gex = self.project.gex(&words.split_whitespace().collect::<Vec<_>>().join(" "));
        gex.env("GEX_CACHE", self.project.path(cache));
        gex
    }

    /// The time is the guest shell's, and so leaves out starting Chromium and the page.
    fn in_page(&self, workload: &Workload) -> Run {
        let keep = match workload.kind {
            Kind::Doom => "2>&1",
            Kind::Filter => "> /tmp/output",
            Kind::Unity => {
                "| { read line; echo first $EPOCHREALTIME >&2; echo $line; cat; } > /tmp/output"
            }
        };
        let command = guest_paths(workload.command);
        let script = format!(
            "echo start $EPOCHREALTIME\n{command} {keep}\necho end $EPOCHREALTIME\n\
             echo sum $(cksum < /tmp/output)\n"
        );
        self.project.write("work/page.sh", &script);
        let words = format!("serve --port 0 {}", in_guest("/usr/bin/bash /work/page.sh"));
        let served = Served::by(self.gex("precompiled", &words));
        let mut tab = Tab::open(served.port);
        let log = tab.finish();

        let said = |word: &str| log.lines().find_map(|line| line.strip_prefix(word));
        let time =
            |word| Some(said(word)?.parse::<f64>().ok()? - said("start ")?.parse::<f64>().ok()?);
        let result =
            if workload.kind == Kind::Doom { tics(&log) } else { said("sum ").map(Into::into) };
        let real = time("end ").unwrap_or_else(|| panic!("{}\n{log}", tab.text("card")));
        Run { real, first_line: time("first ").unwrap_or(real), result, ..Run::default() }
    }
}

const LOADER: &str = "ROOT/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2 --library-path \
    ROOT/usr/lib/x86_64-linux-gnu:ROOT/usr/lib/x86_64-linux-gnu/pulseaudio";

fn guest_paths(text: &str) -> String {
    text.replace("ROOT", "").replace("WORK", "/work").replace("GAME", "/game/3dball.x86_64")
}

/// The words that give gex a guest and its command.
fn in_guest(command: &str) -> String {
    let environment = ENVIRONMENT.map(|variable| format!("--env {variable}")).join(" ");
    format!("{MOUNTS} {}", guest_paths(&format!("{environment} {command}")))
}

fn merging_errors(command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", "\"$@\" 2>&1 || true", "sh"])
        .arg(command.get_program())
        .args(command.get_args());
    shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.current_dir(command.get_current_dir().unwrap());
    shell
}

fn tics(log: &str) -> Option<String> {
    Some(log.split_once("timed ")?.1.split_once(" gametics")?.0.into())
}
