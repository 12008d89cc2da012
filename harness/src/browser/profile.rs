//! A CPU profile of each Worker, in which translated code has the guest's own names.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gex_machine::Functions;
use gex_stage::Records;
use gex_web::Notice;
use serde_json::{Value, json};

use super::Chromium;

/// Idle Workers are sampled too. At V8's own rate, a Unity game's thirty leave it no time to run.
const SAMPLE_MICROSECONDS: u32 = 10_000;

pub struct Profiler {
    /// Each Worker's name and session.
    workers: Vec<(String, String)>,
    /// Addresses of code, oldest first, with its file's guest path and the offset there.
    mappings: Vec<(Range<u64>, String, u64)>,
}

impl Profiler {
    /// From now on each new Worker waits until it is [followed](Self::follow).
    pub fn start(chromium: &mut Chromium) -> Result<Self> {
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true });
        chromium.call("Target.setAutoAttach", attach)?;
        chromium.call("Page.enable", json!({}))?;
        let keep = json!({ "source": "window.gexKeepsWorkers = true" });
        chromium.call("Page.addScriptToEvaluateOnNewDocument", keep)?;
        Ok(Self { workers: Vec::new(), mappings: Vec::new() })
    }

    pub fn follow(&mut self, chromium: &mut Chromium, attached: &Value) -> Result<()> {
        let session = attached["sessionId"].as_str().context("a Worker has no session")?;
        if attached["targetInfo"]["type"] != "worker" {
            return chromium
                .call_in(Some(session), "Runtime.runIfWaitingForDebugger", json!({}))
                .map(drop);
        }
        for (method, parameters) in [
            ("Profiler.enable", json!({})),
            ("Profiler.setSamplingInterval", json!({ "interval": SAMPLE_MICROSECONDS })),
            ("Profiler.start", json!({})),
            ("Runtime.runIfWaitingForDebugger", json!({})),
        ] {
            chromium.call_in(Some(session), method, parameters)?;
        }
        let name = attached["targetInfo"]["title"].as_str().unwrap_or_default();
        self.workers.push((name.replace(|it: char| !it.is_alphanumeric(), "-"), session.into()));
        Ok(())
    }

    pub fn hear(&mut self, notice: &Notice) {
        if let Notice::Code { path, offset, start, end } = notice {
            self.mappings.push((*start..*end, path.clone(), *offset));
        }
    }

    /// Writes `profiles/WORKER.cpuprofile`. `folders` are the guest's, by guest path.
    pub fn save(
        &self,
        chromium: &mut Chromium,
        folders: &[(String, PathBuf)],
        records: &dyn Records,
    ) -> Result<()> {
        let mut symbols = HashMap::new();
        for (worker, session) in &self.workers {
            let mut profile =
                chromium.call_in(Some(session), "Profiler.stop", json!({}))?["profile"].take();
            for node in profile["nodes"].as_array_mut().into_iter().flatten() {
                let name = &mut node["callFrame"]["functionName"];
                let Some((path, offset)) = name.as_str().and_then(|it| self.place_of(it)) else {
                    continue;
                };
                let functions = symbols.entry(path).or_insert_with(|| functions_in(folders, path));
                *name = functions.describe(path, offset).into();
            }
            records
                .write(&format!("profiles/{worker}.cpuprofile"), profile.to_string().as_bytes())?;
        }
        Ok(())
    }

    /// The file and offset of the translated function that has this name.
    fn place_of(&self, function: &str) -> Option<(&str, u64)> {
        let address = u64::from_str_radix(function.split_once("x86_")?.1, 16).ok()?;
        let (range, path, offset) = self.mappings.iter().rfind(|it| it.0.contains(&address))?;
        Some((path, address - range.start + offset))
    }
}

fn functions_in(folders: &[(String, PathBuf)], path: &str) -> Functions {
    let mut on_host = folders
        .iter()
        .rev()
        .filter_map(|(mount, folder)| Some(folder.join(Path::new(path).strip_prefix(mount).ok()?)));
    let bytes = on_host.next().and_then(|file| fs::read(file).ok()).unwrap_or_default();
    Functions::of(&bytes)
}
