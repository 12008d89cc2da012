//! Mono's JIT. The programs are in `runtime/mono/jit-tests`.

mod behaviours;
mod frames;
mod page;
mod random;
mod report;
mod stored;
pub mod thresholds;
mod tiering;
mod workloads;

use std::process::{Command, Output};

use crate::native::native_mono;
use crate::{built, gex};

pub use report::Report;

const INTERPRETED: [&str; 2] = ["--mono-jit", "off"];

/// At each of these a hot method is compiled before it goes on.
const THRESHOLDS: [&str; 3] = ["1", "2", "10"];

/// The options under which a [`Report`] is complete.
fn reporting_at(threshold: &str) -> [&str; 4] {
    ["--mono-jit-threshold", threshold, "--stats", "--trace=jit"]
}

fn program(name: &str) -> String {
    built(&format!("pins/mono-jit-tests/{name}.exe")).display().to_string()
}

fn on_gex(options: &[&str], arguments: &[&str]) -> Output {
    gex("mono", options).args(arguments).output().unwrap()
}

fn natively(arguments: &[&str]) -> Output {
    let mono = native_mono(&built("pins/mono-suite"));
    Command::new(&mono[0]).args(&mono[1..]).args(arguments).output().unwrap()
}
