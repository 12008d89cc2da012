//! Running a guest root's programs on the host, with that root's Mesa set up as the pinned one is.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const LIBRARIES: &str = "usr/lib/x86_64-linux-gnu";

pub fn natively(root: &Path, program: impl AsRef<OsStr>) -> Command {
    let libraries = root.join(LIBRARIES);
    let mut command = Command::new(libraries.join("ld-linux-x86-64.so.2"));
    // A root's own search paths are absolute.
    let folders = [libraries.clone(), libraries.join("pulseaudio")];
    command
        .arg("--library-path")
        .arg(std::env::join_paths(folders).unwrap())
        .arg(program)
        .env_clear();
    command.envs(mesa_settings(root));
    command
}

pub fn mesa_settings(root: &Path) -> [(&'static str, PathBuf); 6] {
    [
        ("LIBGL_DRIVERS_PATH", root.join(LIBRARIES).join("dri")),
        ("__EGL_VENDOR_LIBRARY_DIRS", root.join("usr/share/glvnd/egl_vendor.d")),
        ("MESA_SHADER_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("shaders")),
        ("LIBGL_ALWAYS_SOFTWARE", "1".into()),
        ("GALLIUM_OVERRIDE_CPU_CAPS", "sse4.1".into()),
        ("LP_NATIVE_VECTOR_WIDTH", "256".into()),
    ]
}
