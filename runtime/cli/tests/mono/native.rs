//! Debian's build of the provider's release of Mono, on the host.

use std::path::Path;

/// The words of a command that starts it, given the folder of the step `mono-suite`. It needs a
/// newer libc than the host may have, and so brings its own.
pub fn native_mono(suite: &Path) -> Vec<String> {
    let path = |path| suite.join("native").join(path).display().to_string();
    vec![
        "env".into(),
        format!("MONO_PATH={}:{}", path("lib/mono/4.5"), path("lib/mono/4.5/Facades")),
        format!("MONO_CFG_DIR={}", path("etc")),
        "MONO_DEBUG=no-gdb-backtrace".into(),
        path("usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"),
        "--library-path".into(),
        format!("{}:{}", path("usr/lib/x86_64-linux-gnu"), path("usr/lib")),
        path("usr/bin/mono-sgen"),
    ]
}
