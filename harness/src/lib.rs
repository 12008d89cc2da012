//! Replays games, and compares what they log, draw and send with snapshots.
//!
//! A [`Scenario`] says what to run and what to look for, and a [`Case`] adds a seed and runtime
//! options. A [`Runner`] starts a child `gex`, in which a [`Stage`] plays the case and writes a
//! timeline into a run folder. The parent judges that folder, so a runtime that crashes or hangs
//! still gets an [`Outcome`].

mod files;
pub mod init;
mod native;
mod outcome;
mod peer;
mod play;
mod project;
pub mod report;
mod run;
mod scenario;
mod snapshot;
mod source;
mod timeline;

pub use outcome::{Outcome, Picture, Reached, Verdict};
pub use play::{Recording, Stage};
pub use project::Project;
pub use run::{Case, Check, PLAY_COMMAND, Runner, table};
pub use scenario::Scenario;
pub use snapshot::{Pending, stale_snapshots};
pub use timeline::Ending;
