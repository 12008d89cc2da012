//! Builds everything gex ships or tests with, from pinned inputs.
//!
//! [`Lock`] names the inputs, the download cache fetches and verifies them, and [`build`] runs the
//! [`Step`]s whose inputs have changed. The recipes are in [`steps`].

mod alternatives;
mod archive;
pub mod cc;
pub mod crates;
mod fetch;
pub mod fibers;
pub mod files;
mod graph;
pub mod installation;
mod job;
mod layout;
mod lock;
mod log;
pub mod manifest;
pub mod patches;
pub mod reproduce;
mod roots;
pub mod rust;
pub mod sources;
mod stamp;
mod step;
pub mod steps;
pub mod tools;
mod tree;
mod update;

use std::num::NonZeroUsize;

pub use fetch::fetch_all;
pub use files::{sha256, walk};
pub use graph::{Outcome, build, tools_for};
pub use installation::Installation;
pub use job::Job;
pub use layout::Layout;
pub use lock::Lock;
pub use roots::{lock_root, unpack_root};
pub use step::Step;
pub use update::update_pins;

/// What every operation starts from: a checkout, its pins, and the user's settings.
pub struct Toolchain {
    pub layout: Layout,
    pub lock: Lock,
    /// A Debian mirror to use in place of the one that this machine's apt is set up with.
    pub debian_mirror: Option<String>,
    /// How many commands a step runs at once.
    pub jobs: NonZeroUsize,
}

impl Toolchain {
    pub fn open(layout: Layout, debian_mirror: Option<String>) -> anyhow::Result<Self> {
        let lock = Lock::read(&layout.lock_file())?;
        Ok(Self { debian_mirror, ..Self::new(layout, lock) })
    }

    fn new(layout: Layout, lock: Lock) -> Self {
        let jobs = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Self { layout, lock, debian_mirror: None, jobs }
    }
}
