//! Fibers in providers, and the stack switches of x86 guests. The host's own run is the oracle.

#[path = "../harness/project.rs"]
#[expect(dead_code, reason = "other tests use the rest")]
mod project;
#[path = "../browser/tab.rs"]
#[expect(dead_code, reason = "other tests use the rest")]
mod tab;

mod compiler;
mod guards;
mod lab;
mod programs;
mod pth;
