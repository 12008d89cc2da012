//! A static host, which sends no header that a game needs, and a visitor's tab.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::tab::Tab;

pub struct StaticHost {
    process: Child,
    pub port: u16,
}

impl StaticHost {
    pub fn new(folder: &Path) -> Self {
        let mut python = Command::new("python3");
        python.args("-u -m http.server 0 --bind 127.0.0.1 --directory".split(' ')).arg(folder);
        let mut process = python.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let line =
            BufReader::new(process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let port = line.split(' ').skip_while(|&word| word != "port").nth(1).unwrap();
        Self { process, port: port.parse().unwrap() }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}/{path}", self.port)
    }
}

impl Drop for StaticHost {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

impl Tab {
    /// Waits until the page is isolated, which on a first visit takes a reload.
    pub fn visit(&mut self, url: &str) {
        self.call("Page.navigate", json!({ "url": url }));
        let deadline = Instant::now() + Duration::from_secs(120);
        let is_open = "crossOriginIsolated && document.getElementById('screen') !== null";
        while !self.0.evaluate(is_open).is_ok_and(|it| it == true) {
            assert!(Instant::now() < deadline, "{}", self.evaluate("document.body.innerText"));
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}
