//! Sets a run up from its plan, and sees it to its end.

use super::compiler::Translator;
use super::home::Keeper;
use super::platform::{Page, PageHost};
use super::webgl::WebGl;
use super::{chunks, files, outbox, tally};
use crate::{Coverage, Methods, Notice, Plan, Provider, Settings, Tree};
use anyhow::{Context, Result, anyhow};
use gex_display::{Frame, Input};
use gex_gl::Graphics;
use gex_kernel::{Access, Config, Kernel, Output};
use gex_machine::{AheadOfTime, Machine, PulseAudio, Screen, Viewer, lock};
use gex_provider::Manifest;
use gex_sound::{RATE, Sample, Speaker};
use gex_stage::event::Ending;
use gex_stage::scenario::HOME;
use gex_stage::{Records, Scenario, Stage};
use once_cell::sync::OnceCell;
use serde::Deserialize;
use std::sync::{Arc, Mutex};

/// A game that a person is playing.
pub struct Session {
    pub kernel: Kernel,
    pub screen: Screen,
    keeper: Mutex<Keeper>,
}

pub static SESSION: OnceCell<Session> = OnceCell::new();

impl Session {
    pub fn save(&self) {
        lock(&self.keeper).save();
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Boot {
    /// The text of `plan.json`, whose numbers a script could not hold exactly.
    plan: String,
    /// Whether the scenario's script plays, with its own seed unless the plan has another.
    is_scripted: bool,
    saved_home: Option<Tree>,
    processors: u32,
}

pub fn direct(boot: Boot) {
    outbox::send(match run(boot) {
        Ok(ending) => {
            let failed = !matches!(ending, Ending::Complete | Ending::Exited(0));
            Notice::Ended { text: ending.to_string(), failed }
        }
        Err(error) => Notice::Broken { text: format!("{error:#}") },
    });
}

fn run(Boot { plan, is_scripted, saved_home, processors }: Boot) -> Result<Ending> {
    let plan: Plan = serde_json::from_str(&plan)?;
    let Plan { folders, home, providers, provided_folders, units, methods, settings, .. } = plan;
    chunks::set_size(plan.piece_size);
    let mut scenario = Scenario::from_written(&plan.scenario)?;
    scenario.seed = plan.seed.unwrap_or(scenario.seed);
    let config =
        if is_scripted { scenario.config() } else { Config { processors, ..Config::default() } };
    let kernel = boot(config, providers, settings, Translator::new(settings, units))?;
    for (path, tree) in provided_folders {
        kernel.mount(path.as_bytes(), files::open(tree)?, Access::ReadOnly);
    }
    let has_methods = methods.is_some();
    if let Some(tree) = methods {
        kernel.mount(AheadOfTime::FOLDER.as_bytes(), files::open(tree)?, Access::Overlay);
    }

    if saved_home.is_some() {
        scenario.player_prefs.clear();
    }
    let folders = folders.into_iter().map(|(path, tree)| Ok((path, files::open(tree)?)));
    let home = saved_home.clone().or(home).map(files::open).transpose()?;
    scenario.furnish(&kernel, folders.collect::<Result<_>>()?, home)?;
    if !is_scripted {
        return play_live(&scenario, kernel, saved_home.unwrap_or_default());
    }
    tally::start();
    let ending = Stage::new(scenario, Arc::new(Audience), None)?.play(&kernel)?;
    let coverage = tally::report(has_methods.then(|| Methods::of_run(&kernel)));
    Audience.write(Coverage::FILE, coverage.as_bytes()).map(|()| ending)
}

fn boot(
    config: Config,
    providers: Vec<Provider>,
    settings: Settings,
    translator: Arc<Translator>,
) -> Result<Kernel> {
    let (mut modules, mut manifests) = (Vec::new(), Vec::new());
    for (index, Provider { module, replaces }) in providers.into_iter().enumerate() {
        let wasm = chunks::read_all(&module)
            .map_err(|cause| anyhow!("cannot load a provider: {cause}"))?;
        manifests.push(Manifest::parse(&wasm).context("a provider is not a wasm module")?);
        modules.push((wasm, manifests[index].table_size));
        replaces.iter().for_each(|soname| Manifest::assign(&mut manifests, index, soname));
    }
    let page = Page { translator, providers: modules, extensions: Default::default() };
    let machine = Machine::new(page, manifests, settings.providers);
    let config = Config { trace_syscalls: settings.trace_syscalls, ..config };
    let kernel = Kernel::new(config, Arc::new(PageHost::new()), machine);
    Graphics::install(&kernel, Box::new(WebGl::new(settings.trace_gl)), settings.trace_gl)?;
    Ok(kernel)
}

fn play_live(scenario: &Scenario, kernel: Kernel, saved_home: Tree) -> Result<Ending> {
    if let Some(log) = &scenario.log {
        kernel.watch(Output::File(log.clone().into()), |_, text| {
            outbox::send_with(Notice::Log, text)
        });
    }
    let keeper = Mutex::new(Keeper::new(kernel.open_directory(HOME.as_bytes())?, saved_home));
    let screen = Screen::attach(&kernel, gex_display::Config::default(), Box::new(Audience));
    PulseAudio::attach(&kernel);
    kernel.sound_card().mixer().connect(Box::new(Audience));
    let session = SESSION.get_or_init(|| Session { kernel, screen, keeper });
    let ending = scenario.run_on(&session.kernel);
    session.save();
    Ok(ending)
}

/// Passes what a run shows and records to the page.
struct Audience;

impl Viewer for Audience {
    fn frame(&mut self, _: &Kernel, frame: &Frame) -> Vec<Input> {
        outbox::show(frame);
        Vec::new()
    }

    fn warn(&mut self, message: &str) {
        outbox::send(Notice::Report { text: message.into() });
    }
}

impl Speaker for Audience {
    fn play(&mut self, _: u64, samples: &[Sample]) {
        let bytes: Vec<_> = samples.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
        outbox::send_with(Notice::Sound { rate: RATE }, &bytes);
    }
}

impl Records for Audience {
    fn write(&self, name: &str, contents: &[u8]) -> Result<()> {
        outbox::send_with(Notice::Write { name: name.into() }, contents);
        Ok(())
    }

    fn append(&self, name: &str, contents: &[u8]) -> Result<()> {
        outbox::send_with(Notice::Append { name: name.into() }, contents);
        Ok(())
    }

    fn remove(&self, name: &str) -> Result<()> {
        outbox::send(Notice::Remove { name: name.into() });
        Ok(())
    }

    fn log(&self, text: &[u8]) -> Result<()> {
        outbox::send_with(Notice::Log, text);
        Ok(())
    }

    fn show(&self, frame: &Frame) {
        outbox::show(frame);
    }
}
