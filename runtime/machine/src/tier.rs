//! When x86 code is compiled.

use serde::{Deserialize, Serialize};

/// The two extremes are for finding faults in the translator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum Tier {
    /// Once it is hot, in the background.
    #[default]
    Adaptive,
    /// Never.
    Interpreted,
    /// As soon as it is called or jumped to, with no cache.
    Eager,
}

impl Tier {
    /// The [`threshold`](gex_x86::Compiler::threshold) of a host on which code is `hot` after that many runs.
    pub fn threshold(self, hot: u32) -> u32 {
        match self {
            Tier::Adaptive => hot,
            Tier::Interpreted => 0,
            Tier::Eager => 1,
        }
    }
}
