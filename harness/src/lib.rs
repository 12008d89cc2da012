//! Replays games, and compares what they log, draw and send with snapshots.
//!
//! A [`Scenario`] says what to run and what to look for. [`test`] starts a child `gex`, in which a
//! [`Stage`] plays the scenario and leaves a record in a run folder. The parent then judges that
//! record, so a runtime that crashes or hangs still gets a verdict.

mod judge;
mod native;
mod peer;
mod play;
mod project;
mod record;
mod runner;
mod scenario;
mod snapshot;

pub use play::Stage;
pub use project::Project;
pub use runner::{Outcome, PLAY_COMMAND, table, test};
pub use scenario::Scenario;
pub use snapshot::OnChange;
