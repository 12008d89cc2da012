//! Counts what a scripted run interprets and compiles.

use crate::{Coverage, Methods};
use gex_machine::lock;
use gex_x86::Interpreted;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Without a script, threads would contend for the counters.
static IS_ON: AtomicBool = AtomicBool::new(false);
static TICKS: AtomicU64 = AtomicU64::new(0);
static INTERPRETED: AtomicU64 = AtomicU64::new(0);
static SPECIAL: AtomicU64 = AtomicU64::new(0);
/// Addresses of code, oldest first, with its file and the offset there.
static MAPPINGS: Mutex<Vec<(Range<u64>, String, u64)>> = Mutex::new(Vec::new());
static FUNCTIONS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub fn start() {
    IS_ON.store(true, Relaxed);
}

pub fn ran(ticks: u64, interpreted: Interpreted) {
    if IS_ON.load(Relaxed) {
        TICKS.fetch_add(ticks, Relaxed);
        INTERPRETED.fetch_add(interpreted.ordinary, Relaxed);
        SPECIAL.fetch_add(interpreted.special, Relaxed);
    }
}

pub fn mapped(range: &Range<u64>, path: &str, offset: u64) {
    if IS_ON.load(Relaxed) {
        lock(&MAPPINGS).push((range.clone(), path.into(), offset));
    }
}

pub fn compiled(address: u64) {
    if IS_ON.load(Relaxed) {
        let name = match lock(&MAPPINGS).iter().rfind(|it| it.0.contains(&address)) {
            Some((range, path, offset)) => format!("{path}+{:#x}", address - range.start + offset),
            None => Coverage::generated(address),
        };
        lock(&FUNCTIONS).insert(name);
    }
}

/// Compiled code counts only its ticks, each of which is a call or a jump.
pub fn report(methods: Option<Methods>) -> String {
    let [interpreted, special, ticks] = [&INTERPRETED, &SPECIAL, &TICKS].map(|it| it.load(Relaxed));
    let least = ticks.max(interpreted + special);
    let coverage = Coverage { functions: lock(&FUNCTIONS).clone(), methods };
    format!(
        "x86 instructions interpreted: {interpreted} of at least {least}\n\
         x86 instructions that both tiers leave to the runtime: {special}\n{coverage}"
    )
}
