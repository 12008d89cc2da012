//! Running a guest root's programs on the host, with that root's Mesa set up as the pinned one is.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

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
    command.env("LIBGL_DRIVERS_PATH", libraries.join("dri"));
    command.env("__EGL_VENDOR_LIBRARY_DIRS", root.join("usr/share/glvnd/egl_vendor.d"));
    command.env("MESA_SHADER_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("shaders"));
    command.envs([
        ("LIBGL_ALWAYS_SOFTWARE", "1"),
        ("GALLIUM_OVERRIDE_CPU_CAPS", "sse4.1"),
        ("LP_NATIVE_VECTOR_WIDTH", "128"),
    ]);
    command
}

/// An X server of the host's, for as long as this lasts.
pub struct Xvfb {
    child: Child,
    pub display: String,
}

impl Xvfb {
    pub fn start() -> Self {
        let mut command = Command::new("Xvfb");
        command.args("-displayfd 1 -nolisten tcp -noreset -screen 0 1280x720x24".split(' '));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let number = BufReader::new(child.stdout.take().unwrap()).lines().next();
        Self { child, display: format!(":{}", number.expect("Xvfb starts").unwrap()) }
    }
}

impl Drop for Xvfb {
    /// Unlike a kill, this lets it remove its socket.
    fn drop(&mut self) {
        let id = rustix::process::Pid::from_child(&self.child);
        _ = rustix::process::kill_process(id, rustix::process::Signal::TERM);
        _ = self.child.wait();
    }
}
