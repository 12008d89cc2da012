//! What the user's flags say to providers.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct ProviderSettings {
    /// Whether Mono compiles hot methods.
    pub mono_jit: bool,
    /// How many calls or loop iterations make a method hot, if not as many as Mono would choose.
    pub mono_jit_threshold: Option<u32>,
    pub mono_aot: AheadOfTime,
    /// Has each provider report its counters when its process ends.
    pub stats: bool,
    /// Has a JIT report each method that it compiles or refuses.
    pub trace_jit: bool,
    /// Reports each call from x86 code to a provider.
    pub trace_calls: bool,
}

/// What Mono does with the methods in [`AheadOfTime::FOLDER`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum AheadOfTime {
    #[default]
    Off,
    /// It compiles each method that runs, and leaves it there.
    Write,
    /// It links those that fit, and compiles only the others.
    Read,
}

impl AheadOfTime {
    pub const FOLDER: &str = "/gex/compiled";
    /// While it reads, Mono adds `linked METHOD` or `compiled METHOD` here, a line for each.
    pub const LOG: &str = "/gex/compiled/log";
}

impl Default for ProviderSettings {
    fn default() -> Self {
        Self {
            mono_jit: true,
            mono_jit_threshold: None,
            mono_aot: AheadOfTime::Off,
            stats: false,
            trace_jit: false,
            trace_calls: false,
        }
    }
}

impl ProviderSettings {
    /// The answer to the import `setting`.
    pub(super) fn get(&self, name: &str) -> i64 {
        match name {
            "mono-jit" => self.mono_jit.into(),
            "mono-jit-threshold" => self.mono_jit_threshold.map_or(-1, i64::from),
            "mono-aot" => self.mono_aot as i64,
            "stats" => self.stats.into(),
            "trace-jit" => self.trace_jit.into(),
            _ => -1,
        }
    }
}
