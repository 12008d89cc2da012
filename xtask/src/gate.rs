//! `cargo xtask gate`: runs the scenarios.

use anyhow::Result;
use gex_toolchain::Layout;

use crate::rust_tools;

pub fn run(layout: &Layout, filter: Option<&str>) -> Result<()> {
    let mut arguments = vec!["--test", "scenarios"];
    arguments.extend(filter);
    rust_tools::nextest(layout, &arguments)?.run()?;
    Ok(())
}
