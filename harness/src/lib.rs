//! Replays games, and compares what they log, draw and send with snapshots.
//!
//! A [`Scenario`] says what to run and what to look for, and a [`Case`] adds a seed and runtime
//! options. A [`Runner`] starts a child `gex`, in which a [`Performance`] plays the case and writes a
//! timeline into a run folder. The parent judges that folder, so a runtime that crashes or hangs
//! still gets an [`Outcome`].

// Unlike std's, these do not panic once the reader has gone, as in `gex test | head`.
#[macro_use(eprint, eprintln)]
extern crate anstream;

pub mod browser;
pub mod eject;
mod files;
pub mod init;
mod native;
mod outcome;
mod performance;
mod probe;
mod project;
mod recording;
pub mod report;
mod run;
mod snapshot;
mod source;
mod timeline;

pub use gex_stage::Scenario;
pub use gex_stage::scenario::Action;
use gex_stage::{peer, scenario};
pub use outcome::{Outcome, Picture, Reached, Verdict};
pub use performance::Performance;
pub use project::Project;
pub use recording::{Commands, Controls, Recording};
pub use run::{Case, Check, PLAY_COMMAND, Runner, table};
pub use snapshot::{Pending, is_expected_panic, stale_snapshots};
pub use timeline::Ending;
