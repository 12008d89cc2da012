//! An X server of the host's.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

/// It is ended when it is dropped.
pub struct Process(pub Child);

impl Process {
    pub fn end(&mut self) {
        // Unlike a kill, this lets Xvfb remove its socket.
        if self.0.try_wait().unwrap().is_none() {
            let pid = rustix::process::Pid::from_child(&self.0);
            rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
            self.0.wait().unwrap();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

/// Returns the server, which has no window manager, and its display's name.
pub fn start() -> (Process, String) {
    let mut command = Command::new("Xvfb");
    command.args("-displayfd 1 -nolisten tcp -noreset -screen 0 800x600x24".split(' '));
    let server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut server = Process(server.expect("Xvfb is not installed"));
    let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next();
    (server, format!(":{}", number.expect("Xvfb did not start").unwrap()))
}
