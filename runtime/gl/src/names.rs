//! The guest's names for objects, and the driver's.
//!
//! Games bind names that they never generated, which core profiles and WebGL refuse. So every name
//! is mapped, and an unknown one gets an object when it is first bound.

use rustc_hash::FxHashMap;

use crate::{Function, Kind};

/// Stands for a name that has no object, so that the driver raises the error that is due.
pub(crate) const UNKNOWN: u32 = 0x7fff_ffff;

/// The most objects of one kind.
pub(crate) const MOST: u64 = 1 << 20;

#[derive(Default)]
pub(crate) struct Names {
    to_driver: FxHashMap<(Kind, u32), u32>,
    to_guest: FxHashMap<(Kind, u32), u32>,
    /// For each kind, the last name that was given out, and how many are in use.
    tallies: FxHashMap<Kind, (u32, u64)>,
}

impl Names {
    pub fn driver(&self, kind: Kind, name: u32) -> Option<u32> {
        if name == 0 { Some(0) } else { self.to_driver.get(&(kind, name)).copied() }
    }

    /// The decoder's own objects have the name 0.
    pub fn guest(&self, kind: Kind, driver: u32) -> u32 {
        self.to_guest.get(&(kind, driver)).copied().unwrap_or(0)
    }

    pub fn has_room(&self, kind: Kind, count: u64) -> bool {
        count <= MOST - self.tallies.get(&kind).map_or(0, |tally| tally.1)
    }

    pub fn insert(&mut self, kind: Kind, name: u32, driver: u32) {
        self.to_driver.insert((kind, name), driver);
        self.to_guest.insert((kind, driver), name);
        self.tallies.entry(kind).or_default().1 += 1;
    }

    /// Gives the driver's new object a name that is free.
    pub fn adopt(&mut self, kind: Kind, driver: u32) -> u32 {
        let last = &mut self.tallies.entry(kind).or_default().0;
        loop {
            *last = *last % UNKNOWN + 1;
            if !self.to_driver.contains_key(&(kind, *last)) {
                let name = *last;
                self.insert(kind, name, driver);
                return name;
            }
        }
    }

    pub fn remove(&mut self, kind: Kind, name: u32) {
        if let Some(driver) = self.to_driver.remove(&(kind, name)) {
            self.to_guest.remove(&(kind, driver));
            let (last, count) = self.tallies.entry(kind).or_default();
            // Some games keep their objects in arrays, by name.
            (*last, *count) = (name.saturating_sub(1).min(*last), *count - 1);
        }
    }
}

impl Kind {
    /// Objects that only hold others belong to one context.
    pub(crate) fn is_shared(self) -> bool {
        matches!(self, Self::Buffer | Self::Renderbuffer | Self::Sampler | Self::Texture)
    }

    pub(crate) fn generator(self) -> Function {
        match self {
            Self::Buffer => Function::GenBuffers,
            Self::Framebuffer => Function::GenFramebuffers,
            Self::Pipeline => Function::GenProgramPipelines,
            Self::Query => Function::GenQueries,
            Self::Renderbuffer => Function::GenRenderbuffers,
            Self::Sampler => Function::GenSamplers,
            Self::Texture => Function::GenTextures,
            Self::TransformFeedback => Function::GenTransformFeedbacks,
            Self::VertexArray => Function::GenVertexArrays,
        }
    }
}
