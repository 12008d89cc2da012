//! Shared with the build script.

/// The parts of the checkout from which the providers and the scenarios' pins are built.
pub const FOLDERS: [&str; 4] = ["games", "patches", "runtime/mono", "toolchain"];
