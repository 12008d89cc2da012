//! Shared with the build script.

/// The parts of the checkout from which the providers and the scenarios' pins are built.
pub const FOLDERS: [&str; 8] = [
    "Cargo.lock",
    "games",
    "patches",
    "runtime/flow",
    "runtime/gl",
    "runtime/jit",
    "runtime/mono",
    "toolchain",
];
