//! Turns a scenario's game into a static web site; docs/eject.md describes what is in one.
//!
//! A rehearsal plays the scenario, and notes which pieces of which files it reads. Those are laid out
//! in chunks in that order, and all else after them. Nothing depends on the time, on the machine or
//! on its cache, so the same game gives the same bytes.

mod contents;
mod folder;
mod layout;
mod licences;
mod packing;
mod rehearsal;
mod report;

use std::fs;
use std::path::Path;

use anyhow::Result;
use gex_gl::Graphics;
use gex_machine::AheadOfTime;
use gex_web::{Content, Coverage};
use rayon::prelude::*;
use serde::Serialize;
use tempfile::TempDir;

pub use self::contents::Translated;
use self::contents::{Contents, PIECE_SIZE};
use self::folder::Folder;
use self::layout::{Extent, Layout, Phase};
pub use self::rehearsal::Rehearsal;
use crate::browser::{CODE_FOLDER, INDEX, Page, Site};
use crate::{Project, Scenario, files};

const SERVICE_WORKER: &str = "service-worker.js";
const RUNTIME: &str = "runtime.wasm";
/// The page fetches this folder for a game's first use of OpenGL, or else to keep for playing offline.
const WEBGL: &str = "/webgl/";
const MANIFEST: &str = "site.json";

pub struct Ejection {
    project: Project,
    scenario: Scenario,
    page: Page,
    folder: Folder,
    /// The managed methods that a rehearsal has compiled.
    methods: TempDir,
}

/// What `page/site.ts` reads. It lies beside that script, so it has no version.
#[derive(Serialize)]
struct Manifest<'a> {
    title: &'a str,
    chunks: &'a [(String, u64)],
    starting: usize,
    preloaded: usize,
    contents: &'a [Vec<Extent>],
    runtime: usize,
    plan: usize,
    code: Vec<&'a str>,
}

impl Ejection {
    /// Fails at once if the site cannot go to `out`.
    pub fn new(project: Project, scenario: Scenario, mut page: Page, out: &Path) -> Result<Self> {
        let folders = project.required_folders(&scenario, &std::env::current_exe()?)?;
        let inputs = folders.into_iter().map(|it| it.1).chain(scenario.home_seed());
        let folder = Folder::check(out, inputs)?;
        // The cache has whatever earlier runs happened to leave.
        page.units = Box::new(|_| Vec::new());
        Ok(Self { project, scenario, page, folder, methods: tempfile::tempdir()? })
    }

    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    pub fn has_methods(&self) -> bool {
        !files::list(self.methods.path()).is_empty()
    }

    /// Writes the site from the last rehearsal and its code, and returns a summary.
    pub fn write(
        mut self,
        rehearsal: Rehearsal,
        translated: Vec<Translated>,
        generated: &[u64],
    ) -> Result<String> {
        // Mono reads its class library before anything else.
        let is_used = |path: &str| path != Graphics::FOLDER && rehearsal.has_read(path);
        if !self.page.provided_folders().any(|(path, _)| is_used(&path)) {
            self.page.providers.clear();
        }
        let (mut site, mut plan) =
            Site::of_files(&self.page, &self.scenario, &rehearsal.folders, None)?;
        plan.piece_size = PIECE_SIZE;
        if self.has_methods() {
            plan.methods = Some(site.add_folder(self.page.open, self.methods.path())?);
            plan.settings.providers.mono_aot = AheadOfTime::Read;
        }
        let licences = licences::gather(&self.page, &site, &plan)?;
        let method_count = plan.methods.as_ref().map(|it| it.files().count());
        let function_count = translated.iter().map(|it| it.functions).sum();
        let runtime = fs::read(self.page.folder.join(RUNTIME))?;
        let contents = Contents::new(site, plan, runtime, translated, &rehearsal)?;
        let layout = Layout::new(&contents);

        let mut writing = self.folder.begin()?;
        let store = |chunk: &layout::Chunk| {
            writing.add_chunk(&packing::pack(chunk, &contents.read(&chunk.pieces)?)?)
        };
        let chunks = layout.chunks.par_iter().map(store).collect::<Result<Vec<_>>>()?;
        let mut code = self.scripts()?;
        let before = |phase| layout.chunks.partition_point(|it| it.phase < phase);
        let manifest = serde_json::to_vec(&Manifest {
            title: &self.scenario.name,
            chunks: &chunks,
            starting: before(Phase::Later),
            preloaded: before(Phase::OnDemand),
            contents: &layout.extents,
            runtime: contents.runtime,
            plan: contents.plan,
            code: code.iter().map(|it| &*it.0).chain([MANIFEST]).collect(),
        })?;
        code.push((MANIFEST.into(), manifest));
        let page = self.page_files(code)?;

        let uses_gl = rehearsal.has_read(Graphics::FOLDER);
        let page_sizes = page.iter().map(|(path, bytes)| {
            let is_late = !uses_gl && path.contains(WEBGL);
            (if is_late { Phase::Later } else { Phase::Starting }, bytes.len() as u64)
        });
        let sizes = report::sizes(&layout, &chunks, page_sizes);
        let functions = generated.iter().copied().map(Coverage::generated).collect();
        let coverage = Coverage { functions, methods: rehearsal.methods };
        let report = report::text(&sizes, function_count, method_count, &coverage);
        writing.add(Coverage::FILE, report.as_bytes())?;
        writing.add(licences::FILE, licences.text().as_bytes())?;
        page.iter().try_for_each(|(path, bytes)| writing.add(path, bytes))?;
        writing.finish(chunks.iter().map(|it| &*it.0))?;
        Ok(format!("{}\n{}", report::without_names(&report), licences.summary()))
    }

    /// The files of the site's code folder, by their paths in it.
    fn scripts(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let apart = [INDEX, SERVICE_WORKER, RUNTIME, licences::FILE, "main.js"];
        let (folder, mut scripts) = (self.page.folder.canonicalize()?, Vec::new());
        for file in gex_toolchain::walk(&folder)? {
            let path = file.strip_prefix(&folder)?.display().to_string();
            if !apart.contains(&&*path) {
                scripts.push((path, fs::read(file)?));
            }
        }
        Ok(scripts)
    }

    /// All that is not in a chunk, by path. The index comes last, since it leads to the rest.
    fn page_files(&self, code: Vec<(String, Vec<u8>)>) -> Result<Vec<(String, Vec<u8>)>> {
        let hash = Content::of_bytes(&serde_json::to_vec(&code)?).hash;
        let folder = format!("{}{}/", folder::CODE_PREFIX, &hash[..16]);
        let index = fs::read_to_string(self.page.folder.join(INDEX))?;
        let index = index.replace("main.js", "ejected.js").replace(CODE_FOLDER, &folder);
        let worker = fs::read(self.page.folder.join(SERVICE_WORKER))?;
        let code = code.into_iter().map(|(name, bytes)| (format!("{folder}{name}"), bytes));
        Ok(code.chain([(SERVICE_WORKER.into(), worker), (INDEX.into(), index.into())]).collect())
    }
}
