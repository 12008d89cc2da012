//! The recipes, one file for each thing that is built.

mod game;
mod guest_root;
mod runtime;

use crate::Step;

/// Every step, each after those it needs.
pub fn all() -> Vec<Step> {
    vec![
        runtime::step(),
        guest_root::step("base-root"),
        guest_root::step("doom-root"),
        game::step("slm-env-3dball"),
    ]
}
