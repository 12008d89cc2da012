//! What the user's flags say to providers.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct ProviderSettings {
    /// Whether Mono compiles hot methods.
    pub mono_jit: bool,
    /// How many calls or loop iterations make a method hot, if not as many as Mono would choose.
    pub mono_jit_threshold: Option<u32>,
    /// Has each provider report its counters when its process ends.
    pub stats: bool,
    /// Has a JIT report each method that it compiles or refuses.
    pub trace_jit: bool,
    /// Reports each call from x86 code to a provider.
    pub trace_calls: bool,
}

impl Default for ProviderSettings {
    fn default() -> Self {
        Self {
            mono_jit: true,
            mono_jit_threshold: None,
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
            "stats" => self.stats.into(),
            "trace-jit" => self.trace_jit.into(),
            _ => -1,
        }
    }
}
