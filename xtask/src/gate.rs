//! `cargo xtask gate`: runs the scenarios on the `gex` that has just been built, on both hosts.

use anyhow::{Result, ensure};
use duct::cmd;
use gex_toolchain::Layout;
use gex_toolchain::tools::{CHROMIUM, Tools};

pub fn run(layout: &Layout, filter: Option<&str>) -> Result<()> {
    Tools::require([CHROMIUM])?;
    let test = cmd(layout.gex(), ["test", "--host=native,browser"].into_iter().chain(filter))
        .dir(layout.root());
    ensure!(test.unchecked().run()?.status.success(), "the gate failed");
    Ok(())
}
