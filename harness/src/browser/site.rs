//! All that a browser may ask for: the page, a plan, and the game's files by their hashes.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use gex_gl::Graphics;
use gex_kernel::{Directory, Errno, FileData};
use gex_web::{Content, GuestPath, Plan, Provider, Settings, Tree};
use std::time::Duration;

use crate::performance::Open;
use crate::{Project, Scenario, files};

pub(crate) const INDEX: &str = "index.html";

/// Where the index expects the page's other files.
pub(crate) const CODE_FOLDER: &str = "code/";

const PIECE_SIZE: u64 = 256 << 10;

/// Finds the files of precompiled code, by key, for the guest's file that has some hash.
type FindUnits = dyn Fn(&str) -> Vec<(String, PathBuf)>;

/// How the page is to run guest code.
pub struct Page {
    /// The built page.
    pub folder: PathBuf,
    /// Folders that each hold a `provider.wasm`, and the `files` that it sees at `/gex/FOLDER`.
    pub providers: Vec<PathBuf>,
    /// Sonames, and the modules that stand in for them.
    pub replacements: Vec<(String, PathBuf)>,
    /// The folder with the guest's library for OpenGL.
    pub gl: PathBuf,
    pub settings: Settings,
    pub open: Open,
    pub units: Box<FindUnits>,
}

impl Page {
    /// The providers' own files, by guest path.
    pub(crate) fn provided_folders(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let path = |it: &Path| format!("/gex/{}", it.file_name().unwrap_or_default().display());
        let files = self.providers.iter().map(move |it| (path(it), it.join("files")));
        files.filter(|it| it.1.exists()).chain([(Graphics::FOLDER.into(), self.gl.clone())])
    }
}

#[derive(Default)]
pub struct Site {
    /// By URL path.
    pub(super) documents: HashMap<String, Vec<u8>>,
    /// By hash.
    pub(crate) files: HashMap<String, Published>,
}

pub(crate) struct Published {
    root: Arc<dyn Directory>,
    pub path: GuestPath,
    pub size: u64,
    modified: Duration,
}

impl Published {
    /// There is no file if it has changed since it was hashed.
    fn open(&self) -> Option<Arc<dyn FileData>> {
        let file = self.path.open_in(&self.root).ok()?;
        let now = file.metadata().ok()?;
        ((now.size, now.modified) == (self.size, self.modified)).then_some(file)
    }

    pub fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        let is_read =
            |file: Arc<dyn FileData>| file.read_at(range.start, &mut bytes) == Ok(bytes.len());
        ensure!(self.open().is_some_and(is_read), "{} has changed meanwhile", self.path);
        Ok(bytes)
    }
}

impl Site {
    /// With a seed the page plays the scenario's script, and without one the player does.
    pub fn of_scenario(
        page: &Page,
        project: &Project,
        scenario: &Scenario,
        seed: Option<u64>,
    ) -> Result<Self> {
        let folders = project.required_folders(scenario, &std::env::current_exe()?)?;
        Self::new(page, scenario, &folders, seed)
    }

    /// `folders` stand for the scenario's root and mounts, by guest path.
    pub fn new(
        page: &Page,
        scenario: &Scenario,
        folders: &[(String, PathBuf)],
        seed: Option<u64>,
    ) -> Result<Self> {
        let (mut site, plan) = Self::of_files(page, scenario, folders, seed)?;
        site.add_page(&page.folder)?;
        site.documents.insert("/plan.json".into(), serde_json::to_vec(&plan)?);
        Ok(site)
    }

    /// A site with no documents, and the plan of its files.
    pub(crate) fn of_files(
        page: &Page,
        scenario: &Scenario,
        folders: &[(String, PathBuf)],
        seed: Option<u64>,
    ) -> Result<(Self, Plan)> {
        let mut site = Self::default();
        let mut add = |folder: &Path| site.add_folder(page.open, folder);
        let folders = folders.iter().map(|(path, folder)| Ok((path.clone(), add(folder)?)));
        let mut plan = Plan {
            title: scenario.name.clone(),
            scenario: scenario.written.clone(),
            seed,
            folders: folders.collect::<Result<_>>()?,
            home: scenario.home_seed().map(|seed| add(&seed)).transpose()?,
            providers: Vec::new(),
            provided_folders: Vec::new(),
            units: Default::default(),
            methods: None,
            piece_size: PIECE_SIZE,
            settings: page.settings,
        };
        let units: Vec<_> = site.files.keys().flat_map(|hash| (page.units)(hash)).collect();
        // The cache may be trimmed at any moment.
        plan.units.extend(
            units
                .into_iter()
                .filter_map(|(key, file)| Some((key, site.add_file(page.open, &file).ok()?))),
        );
        for folder in &page.providers {
            let module = site.add_file(page.open, &folder.join("provider.wasm"))?;
            plan.providers.push(Provider { module, replaces: Vec::new() });
        }
        for (path, folder) in page.provided_folders() {
            plan.provided_folders.push((path, site.add_folder(page.open, &folder)?));
        }
        for (soname, module) in &page.replacements {
            let module = site.add_file(page.open, module)?;
            match plan.providers.iter_mut().find(|known| known.module == module) {
                Some(known) => known.replaces.push(soname.clone()),
                None => plan.providers.push(Provider { module, replaces: vec![soname.clone()] }),
            }
        }
        Ok((site, plan))
    }

    /// Every Worker loads the scripts. In a folder named by their hash, they can be cached for good.
    fn add_page(&mut self, folder: &Path) -> Result<()> {
        let code = format!("{}/", files::hash_tree(folder)?);
        for file in gex_toolchain::walk(folder)? {
            let name = file.strip_prefix(folder)?.to_string_lossy();
            let (path, bytes) = match &*name {
                INDEX => {
                    ("/".into(), fs::read_to_string(&file)?.replace(CODE_FOLDER, &code).into())
                }
                _ => (format!("/{code}{name}"), fs::read(&file)?),
            };
            self.documents.insert(path, bytes);
        }
        Ok(())
    }

    pub(crate) fn add_folder(&mut self, open: Open, folder: &Path) -> Result<Tree> {
        let mut add = || {
            let root = open(folder)?;
            Tree::scan(&root, |path, file| self.publish(&root, path, file))
        };
        add().with_context(|| format!("cannot serve {}", folder.display()))
    }

    fn add_file(&mut self, open: Open, file: &Path) -> Result<Content> {
        let mut add = || {
            let path = GuestPath(file.canonicalize()?.into_os_string().into_encoded_bytes());
            let root = open(Path::new("/"))?;
            anyhow::Ok(self.publish(&root, &path, &*path.open_in(&root)?)?)
        };
        add().with_context(|| format!("cannot serve {}", file.display()))
    }

    fn publish(
        &mut self,
        root: &Arc<dyn Directory>,
        path: &GuestPath,
        file: &dyn FileData,
    ) -> Result<Content, Errno> {
        let (modified, content) = (file.metadata()?.modified, Content::of_file(file)?);
        let published =
            Published { root: root.clone(), path: path.clone(), size: content.size, modified };
        self.files.insert(content.hash.clone(), published);
        Ok(content)
    }
}
