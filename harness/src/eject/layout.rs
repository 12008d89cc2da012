//! Which pieces go into which chunk.

use std::collections::{BTreeMap, HashSet};

use super::contents::{Contents, Part, Piece};

/// When a chunk is fetched.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// At once.
    Starting,
    /// Once the game has started.
    Later,
    OnDemand,
}

impl Phase {
    /// A game stands still for a chunk that it has asked for, so those are small.
    fn chunk_size(self) -> u64 {
        if self == Phase::OnDemand { 256 << 10 } else { 4 << 20 }
    }
}

pub struct Chunk {
    pub phase: Phase,
    pub part: Part,
    pub pieces: Vec<Piece>,
    size: u64,
}

/// A chunk's number, an offset in it once it is unpacked, and a length.
pub type Extent = [u64; 3];

pub struct Layout {
    /// In the order in which they are wanted.
    pub chunks: Vec<Chunk>,
    /// For each content, where its parts are.
    pub extents: Vec<Vec<Extent>>,
}

impl Layout {
    pub fn new(contents: &Contents) -> Self {
        let mut wanted = contents.wanted.clone();
        wanted.sort_by_key(|&(phase, _)| phase);
        let all = (0..contents.count()).flat_map(|number| contents.pieces(number));
        let mut placed = HashSet::new();
        let pieces = wanted.into_iter().chain(all.map(|piece| (Phase::OnDemand, piece)));

        let (mut chunks, mut open) = (Vec::<Chunk>::new(), BTreeMap::new());
        let mut places = vec![BTreeMap::new(); contents.count()];
        for (phase, (number, range)) in pieces.filter(|(_, piece)| placed.insert(piece.clone())) {
            let (part, length) = (contents.part(number), range.end - range.start);
            // A large file keeps to chunks of its own, whose names outlast a change to another file.
            let is_alone = phase == Phase::OnDemand && contents.size(number) >= phase.chunk_size();
            let kind = (phase, part, is_alone.then_some(number));
            let has_room = |&index: &usize| chunks[index].size + length <= phase.chunk_size();
            let index = open.get(&kind).copied().filter(has_room).unwrap_or(chunks.len());
            if index == chunks.len() {
                chunks.push(Chunk { phase, part, pieces: Vec::new(), size: 0 });
                open.insert(kind, index);
            }
            let chunk = &mut chunks[index];
            places[number].insert(range.start, [index as u64, chunk.size, length]);
            chunk.size += length;
            match chunk.pieces.last_mut() {
                Some((last, before)) if (*last, before.end) == (number, range.start) => {
                    before.end = range.end
                }
                _ => chunk.pieces.push((number, range)),
            }
        }
        Self { chunks, extents: places.into_iter().map(|it| joined(it.into_values())).collect() }
    }
}

fn joined(extents: impl Iterator<Item = Extent>) -> Vec<Extent> {
    let mut joined = Vec::<Extent>::new();
    for [chunk, offset, length] in extents {
        match joined.last_mut() {
            Some([last, start, size]) if (*last, *start + *size) == (chunk, offset) => {
                *size += length
            }
            _ => joined.push([chunk, offset, length]),
        }
    }
    joined
}
