//! Shared with the build script.

/// The parts of the checkout from which the providers and the scenarios' pins are built.
pub const FOLDERS: [&str; 7] =
    ["Cargo.lock", "games", "patches", "runtime/flow", "runtime/jit", "runtime/mono", "toolchain"];
