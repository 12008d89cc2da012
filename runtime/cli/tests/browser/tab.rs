//! `gex serve`, and a player's tab.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use gex_harness::browser::Chromium;
use serde_json::{Value, json};

use crate::project::Project;

pub struct Served {
    process: Child,
    pub port: u16,
}

impl Served {
    pub fn new(project: &Project, words: &str) -> Self {
        Self::by(project.gex(&format!("serve --port 0 {words}")))
    }

    pub fn by(mut command: Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next();
        let line = line.expect("the server did not start").unwrap();
        let port = line.strip_prefix("Play at http://127.0.0.1:").unwrap().trim_end_matches('/');
        Self { process, port: port.parse().unwrap() }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

pub struct Tab(pub Chromium);

impl Tab {
    pub fn blank() -> Self {
        Self(Chromium::launch(None).unwrap())
    }

    /// In a browser with the limit on writable memory that Chromium's sandbox sets on Linux.
    pub fn limited(project: &Project, gibibytes: u64) -> Self {
        let script = format!("#!/bin/sh\nulimit -d {} && exec chromium \"$@\"\n", gibibytes << 20);
        project.write("limited", &script);
        fs::set_permissions(project.path("limited"), Permissions::from_mode(0o755)).unwrap();
        Self(Chromium::launch(Some(&project.path("limited"))).unwrap())
    }

    pub fn open(port: u16) -> Self {
        let mut tab = Self::blank();
        tab.go(port);
        tab
    }

    /// Loads the page, or loads it anew.
    pub fn go(&mut self, port: u16) {
        self.call("Page.navigate", json!({ "url": format!("http://127.0.0.1:{port}/") }));
        self.wait_for("document.getElementById('screen')");
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.0.call(method, parameters).unwrap()
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        self.0.evaluate(expression).unwrap()
    }

    /// The text of an element, if it can be seen.
    pub fn text(&mut self, id: &str) -> String {
        let read = format!(
            "(it => it.checkVisibility() ? it.innerText : '')(document.getElementById('{id}'))"
        );
        self.evaluate(&read).as_str().unwrap().into()
    }

    #[track_caller]
    pub fn wait_for(&mut self, condition: &str) {
        let deadline = Instant::now() + Duration::from_secs(240);
        while self.evaluate(&format!("(async () => Boolean(await ({condition})))()")) != true {
            if Instant::now() > deadline {
                panic!("`{condition}` never held:\n{}", self.evaluate("document.body.textContent"));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn frames(&mut self) -> u64 {
        self.text("frames").parse().unwrap()
    }

    pub fn play_on(&mut self, frames: u64) {
        let goal = self.frames() + frames;
        self.wait_for(&format!("document.getElementById('frames').textContent >= {goal}"));
    }

    /// Frames a second, over the next `period`.
    pub fn rate(&mut self, period: Duration) -> f64 {
        let (start, first) = (Instant::now(), self.frames());
        std::thread::sleep(period);
        (self.frames() - first) as f64 / start.elapsed().as_secs_f64()
    }

    pub fn key(&mut self, kind: &str, code: &str) {
        self.call("Input.dispatchKeyEvent", json!({ "type": kind, "code": code }));
    }

    pub fn hold(&mut self, code: &str, frames: u64) {
        self.key("keyDown", code);
        self.play_on(frames);
        self.key("keyUp", code);
        self.play_on(3);
    }

    pub fn tap(&mut self, codes: &str) {
        codes.split(' ').for_each(|code| self.hold(code, 3));
    }

    /// Goes through Doom's menus to its first level.
    pub fn start_doom(&mut self) {
        self.play_on(10);
        self.tap("Escape Enter Enter Enter");
        self.play_on(80);
    }

    /// Waits for the end of the run, and for the home to be kept. Returns the log.
    pub fn finish(&mut self) -> String {
        self.wait_for("document.querySelector('#card:not(.loading)')");
        self.evaluate("document.getElementById('toggle-log').click()");
        self.text("log")
    }
}
