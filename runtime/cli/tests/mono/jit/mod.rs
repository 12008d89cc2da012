//! Mono's JIT. The programs are in `runtime/mono/jit-tests`.

mod behaviours;
mod random;
mod workloads;

use std::process::{Command, Output};

use crate::native::native_mono;
use crate::{built, gex};

const INTERPRETED: [&str; 2] = ["--mono-jit", "off"];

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
