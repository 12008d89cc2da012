//! Sound, from Debian's players and libraries to a run's WAV file, the host's device and the page.

mod guest;
mod interfaces;
mod listening;
mod players;
#[path = "../harness/project.rs"]
#[expect(dead_code, reason = "the harness's tests use the rest")]
mod project;
mod studio;
#[path = "../browser/tab.rs"]
#[expect(dead_code, reason = "the browser's tests use the rest")]
mod tab;
