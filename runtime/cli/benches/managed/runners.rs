//! Runs one shell script natively, on gex or in the page.

use crate::native::native_mono;
use crate::project::{Project, check};
use crate::tab::{Served, Tab};
use std::process::{Command, Stdio};
use std::time::Duration;

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    Gex,
    Page,
}

pub struct Script<'a> {
    /// What it reads under `$PINS`.
    pub pins: &'a [&'a str],
    /// `$MONO` is the command that runs a managed program.
    pub text: String,
}

pub struct Bench(Project);

impl Bench {
    pub fn new() -> Bench {
        Bench(Project::empty())
    }

    /// The logs of a script on native Mono, on the interpreter and on the JIT.
    pub fn round(&self, host: Host, script: &Script) -> [String; 3] {
        let native = self.natively(script);
        [native, self.on(host, "--mono-jit off", script), self.on(host, "--mono-jit on", script)]
    }

    /// Leaves the provider, and the x86 code that the script runs, compiled for both hosts.
    pub fn precompile(&self, script: &Script) {
        self.on(Host::Gex, "--precompile", script);
    }

    pub fn natively(&self, script: &Script) -> String {
        let mut bash = Command::new("bash");
        bash.args(["-ec", &script.text]).env_clear().env("PATH", "/usr/bin:/bin");
        bash.env("HOME", self.0.path("")).env("PINS", self.0.path("target/pins"));
        bash.env("MONO", native_mono(&self.0.path("target/pins/mono-suite")).join(" "));
        check(bash.stdin(Stdio::null()), true, &[])
    }

    /// `flags` are for gex.
    pub fn on(&self, host: Host, flags: &str, script: &Script) -> String {
        self.0.write("work/script.sh", &script.text);
        let mount = |pin| format!("--mount target/pins/{pin}:/pins/{pin} ");
        let words = format!(
            "{} {flags} --root target/pins/bench-root --mount work:/work {}--env PINS=/pins \
             --env MONO=/gex/mono/bin/mono /usr/bin/bash -e /work/script.sh",
            if host == Host::Page { "serve --port 0" } else { "run" },
            script.pins.iter().map(mount).collect::<String>(),
        );
        let mut gex = self.0.gex(&words);
        gex.env("GEX_CACHE", self.0.path("cache")).stdin(Stdio::null());
        match host {
            Host::Gex => check(&mut gex, true, &[]),
            Host::Page => in_page(&Served::by(gex)),
        }
    }
}

fn in_page(served: &Served) -> String {
    let mut tab = Tab::open(served.port);
    // The tab's own wait has a deadline, and asks often enough to disturb the figures.
    while tab.evaluate("document.querySelector('#card:not(.loading)') === null") == true {
        std::thread::sleep(Duration::from_secs(1));
    }
    let log = tab.finish();
    format!("{}\n{log}", tab.text("card"))
}
