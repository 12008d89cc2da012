//! All the bytes of a site that go into chunks, each file once, and when they are wanted.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result};
use gex_machine::AheadOfTime;
use gex_web::{Content, Item, Plan, Tree};

use super::Rehearsal;
use super::layout::Phase;
use crate::browser::{Published, Site};
use crate::scenario::HOME;

/// The page reads a file in pieces of this size, so no less of one can be preloaded.
pub const PIECE_SIZE: u64 = 32 << 10;

/// Every file's time: the start of 2000. To some programs, zero means that there is no file.
const MODIFIED: Duration = Duration::from_secs(946_684_800);

/// The page's code for one of the guest's files.
pub struct Translated {
    pub file_hash: String,
    /// What the page knows the code by.
    pub key: String,
    pub bytes: Vec<u8>,
    pub functions: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Runtime,
    Providers,
    Functions,
    Methods,
    Files,
}

enum Source {
    Bytes(Vec<u8>),
    File(Published),
}

/// A content's number, and some bytes of it.
pub type Piece = (usize, Range<u64>);

#[derive(Default)]
pub struct Contents {
    /// By number.
    all: Vec<(Part, Source)>,
    numbers: HashMap<String, usize>,
    pub runtime: usize,
    pub plan: usize,
    /// What is preloaded, in order. A piece may come again.
    pub wanted: Vec<(Phase, Piece)>,
}

impl Contents {
    pub fn new(
        mut site: Site,
        mut plan: Plan,
        runtime: Vec<u8>,
        translated: Vec<Translated>,
        rehearsal: &Rehearsal,
    ) -> Result<Self> {
        let mut this = Self::default();
        this.runtime = this.add(Part::Runtime, Source::Bytes(runtime));
        let mut modules = Vec::new();
        for provider in &mut plan.providers {
            modules.push(this.adopt(&mut site, Part::Providers, &mut provider.module));
        }
        let (mut files, mut later) = (HashMap::new(), Vec::new());
        for (mount, part, tree) in trees(&mut plan) {
            for entry in &mut tree.0 {
                // A guest can tell no more of a file in the seeded runs that it was tested with.
                entry.modified = MODIFIED;
                entry.permissions = match entry.item {
                    Item::Link(_) => 0o777,
                    _ if entry.permissions & 0o100 == 0 => 0o644,
                    _ => 0o755,
                };
                if let Item::File(content) = &mut entry.item {
                    let number = this.adopt(&mut site, part, content);
                    files.insert((mount.to_owned(), entry.path.clone()), number);
                    // The first save reads all of the home, and which methods get hot is up to the player.
                    later.extend((mount == HOME || part == Part::Methods).then_some(number));
                }
            }
        }
        let mut units = this.add_units(&mut plan, translated);
        this.plan = this.add(Part::Runtime, Source::Bytes(serde_json::to_vec(&plan)?));

        for number in [this.runtime, this.plan].into_iter().chain(modules) {
            this.want_whole(Phase::Starting, number);
        }
        for (count, piece) in rehearsal.pieces.iter().enumerate() {
            let is_late = rehearsal.before_first_frame.is_some_and(|first| count >= first);
            let phase = if is_late { Phase::Later } else { Phase::Starting };
            let file = files.get(&(piece.mount.to_string(), piece.path.clone()));
            let &number =
                file.with_context(|| format!("{} has gone from {}", piece.path, piece.mount))?;
            this.wanted.extend(this.pieces(number).nth(piece.index as usize).map(|it| (phase, it)));
            for unit in units.remove(&number).unwrap_or_default() {
                this.want_whole(phase, unit);
            }
        }
        later.into_iter().for_each(|number| this.want_whole(Phase::Later, number));
        Ok(this)
    }

    fn add(&mut self, part: Part, source: Source) -> usize {
        self.all.push((part, source));
        self.all.len() - 1
    }

    /// Takes a file over from the site. From here on the plan names it by its number.
    fn adopt(&mut self, site: &mut Site, part: Part, content: &mut Content) -> usize {
        if let Some(file) = site.files.remove(&content.hash) {
            let number = self.add(part, Source::File(file));
            self.numbers.insert(content.hash.clone(), number);
        }
        let number = self.numbers[&content.hash];
        content.hash = number.to_string();
        number
    }

    /// Returns the numbers of the units, by that of their file.
    fn add_units(&mut self, plan: &mut Plan, all: Vec<Translated>) -> HashMap<usize, Vec<usize>> {
        let mut units = HashMap::<_, Vec<_>>::new();
        for Translated { file_hash, key, bytes, .. } in all {
            let size = bytes.len() as u64;
            let number = self.add(Part::Functions, Source::Bytes(bytes));
            plan.units.insert(key, Content { size, hash: number.to_string() });
            match self.numbers.get(&file_hash) {
                Some(&file) => units.entry(file).or_default().push(number),
                // The game has written the file itself.
                None => self.want_whole(Phase::Later, number),
            }
        }
        units
    }

    fn want_whole(&mut self, phase: Phase, number: usize) {
        self.wanted.extend(self.pieces(number).map(|piece| (phase, piece)));
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn part(&self, number: usize) -> Part {
        self.all[number].0
    }

    pub fn size(&self, number: usize) -> u64 {
        match &self.all[number].1 {
            Source::Bytes(bytes) => bytes.len() as u64,
            Source::File(file) => file.size,
        }
    }

    pub fn pieces(&self, number: usize) -> impl Iterator<Item = Piece> + use<> {
        let size = self.size(number);
        let piece = move |start| (number, start..size.min(start + PIECE_SIZE));
        (0..size).step_by(PIECE_SIZE as usize).map(piece)
    }

    /// The bytes of some pieces, one after the other.
    pub fn read(&self, pieces: &[Piece]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for (number, Range { start, end }) in pieces {
            match &self.all[*number].1 {
                Source::Bytes(all) => bytes.extend(&all[*start as usize..*end as usize]),
                Source::File(file) => bytes.extend(file.read(*start..*end)?),
            }
        }
        Ok(bytes)
    }
}

/// Each folder of a plan, with its guest path.
fn trees(plan: &mut Plan) -> impl Iterator<Item = (&str, Part, &mut Tree)> {
    let game = plan.folders.iter_mut().map(|(path, tree)| (&**path, Part::Files, tree));
    let provided = plan.provided_folders.iter_mut();
    game.chain(plan.home.iter_mut().map(|tree| (HOME, Part::Files, tree)))
        .chain(provided.map(|(path, tree)| (&**path, Part::Providers, tree)))
        .chain(plan.methods.iter_mut().map(|tree| (AheadOfTime::FOLDER, Part::Methods, tree)))
}
