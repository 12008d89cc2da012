//! Playing a scenario in Chromium. The page does all of it, and this only keeps what it records.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gex_stage::Records;
use gex_stage::event::TIMELINE_FILE;
use gex_web::Notice;
use serde_json::json;

use super::profile::Profiler;
use super::{Chromium, Page, Site};
use crate::scenario::HOME;
use crate::source::Settings;
use crate::timeline::{Ending, Entry, Event, Timeline};
use crate::{Performance, Project};

/// The function through which the page tells of each notice.
const BINDING: &str = "gexDriver";

/// True of a wrong address, such as a server's list of files.
const IS_FOREIGN: &str = "location.protocol !== 'about:' && document.readyState === 'complete' \
    && !document.getElementById('screen')";

impl Performance {
    /// With `profile`, the run's folder gets a CPU profile of each Worker.
    pub fn play_in_browser(self, project: &Project, page: &Page, profile: bool) -> Result<()> {
        let site = Site::new(page, &self.scenario, &self.folders, Some(self.scenario.seed))?;
        self.play_at(project, &site.serve(0)?, profile)
    }

    /// Has the ejected site at `url` play its script.
    pub fn play_ejected(self, project: &Project, url: &str, profile: bool) -> Result<()> {
        self.play_at(project, &format!("{url}?script"), profile)
    }

    fn play_at(self, project: &Project, url: &str, profile: bool) -> Result<()> {
        let limit = Duration::from_secs(self.scenario.time_limit.get().min(u32::MAX.into()));
        let deadline = Instant::now() + limit;
        let mut chromium = Chromium::launch(Settings::read(project.root())?.chromium.as_deref())?;

        let mut profiler = profile.then(|| Profiler::start(&mut chromium)).transpose()?;
        chromium.call("Inspector.enable", json!({}))?;
        chromium.call("Page.enable", json!({}))?;
        chromium.call("Runtime.enable", json!({}))?;
        chromium.call("Runtime.addBinding", json!({ "name": BINDING }))?;
        if let Some(error) = chromium.call("Page.navigate", json!({ "url": url }))?.get("errorText")
        {
            bail!("cannot open {url}: {error}");
        }
        loop {
            let Some(event) = chromium.next_event(deadline)? else { break self.end_late()? };
            let details = &event["params"];
            match (event["method"].as_str().unwrap_or_default(), &mut profiler) {
                ("Page.loadEventFired", _)
                    if chromium.evaluate(IS_FOREIGN).is_ok_and(|it| it == true) =>
                {
                    bail!("{url} is not a page of gex's")
                }
                ("Inspector.targetCrashed", _) => bail!("the page has crashed"),
                ("Target.attachedToTarget", Some(profiler)) => {
                    profiler.follow(&mut chromium, details)?
                }
                ("Runtime.bindingCalled", profiler) => {
                    let told = details["payload"].as_str().context("the page sent no text")?;
                    let (notice, body): (Notice, String) = serde_json::from_str(told)?;
                    self.keep(&notice, &BASE64_STANDARD.decode(body).map_err(anyhow::Error::msg)?)?;
                    profiler.iter_mut().for_each(|profiler| profiler.hear(&notice));
                    if matches!(notice, Notice::Ended { .. }) {
                        break;
                    }
                }
                _ => {}
            }
        }
        self.records.seal()?;
        let home = self.scenario.home_seed().map(|seed| (HOME.into(), seed));
        let folders: Vec<_> = self.folders.into_iter().chain(home).collect();
        profiler.map_or(Ok(()), |it| it.save(&mut chromium, &folders, &*self.records))
    }

    fn keep(&self, notice: &Notice, body: &[u8]) -> Result<()> {
        match notice {
            Notice::Log => self.records.log(body),
            Notice::Report { text } | Notice::Trouble { text } => {
                self.records.log(format!("gex: {text}\n").as_bytes())
            }
            Notice::Write { name } => self.records.write(name, body),
            Notice::Append { name } => self.records.append(name, body),
            Notice::Remove { name } => self.records.remove(name),
            Notice::Broken { text } => bail!("in the page, {text}"),
            _ => Ok(()),
        }
    }

    fn end_late(&self) -> Result<()> {
        let so_far = Timeline::read(self.records.path())?;
        let last = so_far.0.last().context("the time limit passed before the game did anything")?;
        let event = Event::Ended(Ending::Failed(self.scenario.overtime().to_string()));
        self.records.append(TIMELINE_FILE, Entry { event, ..*last }.to_line().as_bytes())
    }
}
