//! `cargo xtask gate`: runs the scenarios on the `gex` that has just been built.

use anyhow::{Result, ensure};
use duct::cmd;
use gex_toolchain::Layout;

pub fn run(layout: &Layout, filter: Option<&str>) -> Result<()> {
    let test = cmd(layout.gex(), ["test"].into_iter().chain(filter)).dir(layout.root());
    ensure!(test.unchecked().run()?.status.success(), "the gate failed");
    Ok(())
}
