//! A headless Chromium, driven by the DevTools protocol over pipes. It opens no port, and it ends
//! when the pipes close, however this process does.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::source::SETTINGS_FILE;
use crate::timeline;

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync --disable-quic \
    --disable-dev-shm-usage --disable-breakpad --no-proxy-server --window-size=1000,800";

/// WebGL draws in software, and so much the same on every machine.
const SOFTWARE_WEBGL: [&str; 2] = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"];

const ONLY_LOOPBACK: &str = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";

/// Its sandbox refuses to run as root, and in most containers. This browser shows nothing but gex's
/// page, where wasm confines a game as it does natively.
const NO_SANDBOX: &str = "--no-sandbox";

/// Chromium wants its two pipes as descriptors 3 and 4.
const LAUNCH: &str = r#"exec "$@" 3<&0 4>&1 </dev/null >&2"#;

const REPLY_LIMIT: Duration = Duration::from_secs(120);

pub struct Chromium {
    process: Child,
    messages: Receiver<Value>,
    /// The events that came while a reply was waited for.
    events: VecDeque<Value>,
    last_id: u64,
    /// The session of its one tab.
    tab: Option<String>,
    scratch: TempDir,
}

impl Chromium {
    /// Starts `program`, or the `chromium` on the `PATH`, with one empty tab and a fresh profile.
    pub fn launch(program: Option<&Path>) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let mut process = Command::new("/bin/sh")
            .args(["-c", LAUNCH, "gex"])
            .arg(program.unwrap_or("chromium".as_ref()))
            .args(FLAGS.split_whitespace().chain([ONLY_LOOPBACK, NO_SANDBOX]))
            .args(SOFTWARE_WEBGL)
            .arg(format!("--user-data-dir={}", scratch.path().join("profile").display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(scratch.path().join("chromium.log"))?)
            .spawn()?;

        let (sender, messages) = mpsc::channel();
        let replies = BufReader::new(process.stdout.take().context("Chromium has no pipe")?);
        thread::spawn(move || {
            let mut replies =
                replies.split(0).map_while(|it| serde_json::from_slice(&it.ok()?).ok());
            replies.try_for_each(|reply| sender.send(reply))
        });
        let mut this =
            Self { process, messages, events: VecDeque::new(), last_id: 0, tab: None, scratch };
        let created = this.call("Target.createTarget", json!({ "url": "about:blank" })).with_context(|| {
            format!("cannot start Chromium; install it, or give its path as `chromium:` in {SETTINGS_FILE}")
        })?;
        let attach = json!({ "targetId": created["targetId"], "flatten": true });
        this.tab =
            this.call("Target.attachToTarget", attach)?["sessionId"].as_str().map(Into::into);
        Ok(this)
    }

    /// Calls a method of the tab's, and returns its result.
    pub fn call(&mut self, method: &str, parameters: Value) -> Result<Value> {
        self.call_in(self.tab.clone().as_deref(), method, parameters)
    }

    /// Calls a method in a session, or of the browser itself.
    pub fn call_in(&mut self, session: Option<&str>, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        let mut request = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(session) = session {
            request["sessionId"] = session.into();
        }
        // If it has gone, `receive` says so and why.
        _ = self
            .process
            .stdin
            .as_mut()
            .map(|pipe| pipe.write_all(format!("{request}\0").as_bytes()));
        let deadline = Instant::now() + REPLY_LIMIT;
        while let Some(mut message) = self.receive(deadline)? {
            if message["id"] == self.last_id {
                ensure!(message["error"].is_null(), "{method} failed: {}", message["error"]);
                return Ok(message["result"].take());
            }
            self.events.push_back(message);
        }
        bail!("Chromium did not answer {method}")
    }

    /// The value of a JavaScript expression in the tab, once any promise has settled.
    pub fn evaluate(&mut self, expression: &str) -> Result<Value> {
        let request =
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut reply = self.call("Runtime.evaluate", request)?;
        ensure!(reply["exceptionDetails"].is_null(), "`{expression}` threw {}", reply["result"]);
        Ok(reply["result"]["value"].take())
    }

    /// There is none once the deadline has passed.
    pub fn next_event(&mut self, deadline: Instant) -> Result<Option<Value>> {
        self.events.pop_front().map_or_else(|| self.receive(deadline), |event| Ok(Some(event)))
    }

    fn receive(&self, deadline: Instant) -> Result<Option<Value>> {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else { return Ok(None) };
        match self.messages.recv_timeout(left) {
            Ok(message) => Ok(Some(message)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => {
                bail!(
                    "Chromium has ended; {}",
                    timeline::tail(&self.scratch.path().join("chromium.log"))
                )
            }
        }
    }
}

impl Drop for Chromium {
    /// Its helper processes write to the profile until it has closed them.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let deadline = Instant::now() + Duration::from_secs(5);
        while let Ok(Some(_)) = self.receive(deadline) {}
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
