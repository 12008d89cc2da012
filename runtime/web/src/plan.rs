//! `plan.json`: all that the page needs to know to run a game.

use crate::{Content, Tree};
use gex_stage::scenario::Written;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A plan is read only by the page of the gex that wrote it, so it has no version.
#[derive(Deserialize, Serialize)]
pub struct Plan {
    /// Shown in the page. It also names the saved home.
    pub title: String,
    pub scenario: Written,
    /// With a seed, the scenario's script plays. Without, a person does, in real time.
    pub seed: Option<u64>,
    /// By guest path, with the root first.
    pub folders: Vec<(String, Tree)>,
    pub home: Option<Tree>,
    pub providers: Vec<Provider>,
    /// The providers' own files and OpenGL's library, by guest path.
    pub provided_folders: Vec<(String, Tree)>,
    /// Precompiled code, by the key of what it was translated from.
    pub units: BTreeMap<String, Content>,
    /// Managed methods that were compiled ahead of time.
    pub methods: Option<Tree>,
    /// A file is fetched in pieces of this size.
    pub piece_size: u64,
    pub settings: Settings,
}

#[derive(Deserialize, Serialize)]
pub struct Provider {
    pub module: Content,
    /// Sonames that it takes from any other provider, besides those that it claims itself.
    pub replaces: Vec<String>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Settings {
    pub tier: gex_machine::Tier,
    pub exact_faults: bool,
    pub trace_syscalls: bool,
    pub trace_gl: bool,
    pub providers: gex_machine::ProviderSettings,
}
