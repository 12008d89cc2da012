//! A guest and the real host: its files, its network, its signals, and files that are not programs.

use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

#[test]
fn no_path_leads_out_of_the_mounts() {
    let lab = Lab::with_mounts();
    symlink(lab.path("secret"), lab.path("writable/absolute")).unwrap();
    symlink("../secret", lab.path("writable/relative")).unwrap();
    symlink("..", lab.path("readable/up")).unwrap();
    succeed(&mut lab.confined(&["escape", lab.path("secret").to_str().unwrap()]));
    lab.assert_untouched();
    assert_eq!(fs::read_to_string(lab.path("writable/made")).unwrap(), "by the guest");
}

#[test]
fn a_folder_that_keeps_turning_into_a_link_leads_nowhere_else() {
    let lab = Lab::with_mounts();
    fs::create_dir(lab.path("writable/folder")).unwrap();
    fs::write(lab.path("writable/folder/secret"), "decoy").unwrap();
    symlink(lab.path(""), lab.path("writable/link")).unwrap();
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            for name in ["writable/folder", "writable/link"].iter().cycle() {
                fs::rename(lab.path(name), lab.path("writable/changing")).unwrap();
                thread::yield_now();
                fs::rename(lab.path("writable/changing"), lab.path(name)).unwrap();
                if is_over.load(Relaxed) {
                    break;
                }
            }
        });
        let output = lab.confined(&["race"]).output();
        is_over.store(true, Relaxed);
        assert!(output.as_ref().is_ok_and(|output| output.status.success()), "{output:?}");
    });
    lab.assert_untouched();
}

#[test]
fn by_default_only_writes_under_the_current_folder_last() {
    let lab = Lab::with_mounts();
    let mut gex = lab.gex(&[], &["write", "made", "../secret", "../readable/file", "../stray"]);
    succeed(gex.current_dir(lab.path("writable")));
    lab.assert_untouched();
    assert!(lab.path("writable/made").exists());
}

#[test]
fn the_hosts_network_is_reached_only_on_request() {
    let (lab, server) = (Lab::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = server.local_addr().unwrap().port().to_string();
    assert_eq!(succeed(&mut lab.gex(&[], &["call", &port])), "Connection refused\n");
    server.set_nonblocking(true).unwrap();
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    server.set_nonblocking(false).unwrap();
    let echo = thread::spawn(move || {
        let (mut stream, mut bytes) = (server.accept().unwrap().0, Vec::new());
        stream.read_to_end(&mut bytes).unwrap();
        write!(stream, "got {}", bytes.len()).unwrap();
    });
    assert_eq!(succeed(&mut lab.gex(&["--net", "host"], &["call", &port])), "got 8388608\n");
    echo.join().unwrap();
}

#[test]
fn a_guest_can_serve_on_the_hosts_network() {
    let lab = Lab::new();
    let mut guest = Running::start(&mut lab.gex(&["--net", "host"], &["serve"]));
    let (mut reply, datagrams) = (String::new(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let mut stream = TcpStream::connect(format!("127.0.0.1:{}", guest.line())).unwrap();
    stream.read_to_string(&mut reply).unwrap();
    assert_eq!(reply, "hello");
    datagrams.send_to(b"ping", format!("127.0.0.1:{}", guest.line())).unwrap();
    let mut echo = [0; 4];
    assert_eq!((datagrams.recv(&mut echo).unwrap(), &echo), (4, b"ping"));
    assert!(guest.child.wait().unwrap().success());
}

#[test]
fn signals_are_passed_on() {
    let lab = Lab::new();
    let mut guest = Running::start(&mut lab.gex(&[], &["wait"]));
    assert_eq!(guest.line(), "waiting");
    kill_process(Pid::from_child(&guest.child), Signal::INT).unwrap();
    assert_eq!(guest.line(), "interrupted");
    kill_process(Pid::from_child(&guest.child), Signal::TERM).unwrap();
    assert_eq!(guest.child.wait().unwrap().code(), Some(128 + 15));
}

#[test]
fn standard_input_that_is_a_file_can_seek_and_cannot_change() {
    let lab = Lab::with_mounts();
    let mut input = fs::File::open(lab.path("secret")).unwrap();
    succeed(lab.gex(&[], &["seek"]).stdin(input.try_clone().unwrap()));
    assert_eq!(input.stream_position().unwrap(), 3);
    lab.assert_untouched();
}

#[test]
fn too_many_processes_and_too_much_memory_give_error_numbers() {
    succeed(&mut Lab::new().gex(&[], &["greed"]));
}

#[test]
fn a_trace_reads_like_strace() {
    let lab = Lab::new();
    let output =
        lab.gex(&["--trace", "syscalls"], &["write", "made", "/proc/no"]).output().unwrap();
    let trace = String::from_utf8(output.stderr).unwrap();
    for line in [
        r#"openat(AT_FDCWD, "made", O_WRONLY|O_CREAT|O_TRUNC, 0644) = 3"#,
        r#"write(3, "by the guest", 12) = 12"#,
        r#""/proc/no", O_WRONLY|O_CREAT|O_TRUNC, 0644) = -1 EROFS (read-only file system)"#,
        "+++ exited with status 1 +++",
    ] {
        assert!(trace.contains(line), "no {line} in\n{trace}");
    }
}

#[test]
fn what_cannot_be_started_gets_one_line() {
    let lab = Lab::new();
    let program = fs::read(lab.path("guest")).unwrap();
    let patched = |at: usize, value: u8| [&program[..at], &[value], &program[at + 1..]].concat();
    fs::write(lab.path("empty.c"), "int main(void) {}").unwrap();
    let built = |flags: &[&str]| {
        succeed(
            Command::new("cc").args(["empty.c", "-o", "built"]).args(flags).current_dir(&lab.0),
        );
        fs::read(lab.path("built")).unwrap()
    };
    fs::write(lab.path("library"), built(&["-shared", "-Wl,-soname,libabsent.so"])).unwrap();
    for (bytes, words) in [
        (patched(4, 1), "this is a 32-bit x86 program"),
        (patched(18, 183), "this is an ARM program"),
        ([b"MZ", &program[2..]].concat(), "this is a Windows or .NET program"),
        (program[..5000].into(), "the file is truncated"),
        (built(&["-Wl,-I,/lib/absent.so"]), "cannot load its interpreter /lib/absent.so"),
        (built(&["-Wl,--no-as-needed", "library"]), "libabsent.so: cannot open shared object file"),
    ] {
        fs::write(lab.path("guest"), bytes).unwrap();
        let output = lab.gex(&[], &[]).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.contains(words) && message.lines().count() == 1, "{message}");
        assert_eq!(output.status.code(), Some(127), "{message}");
    }
}

/// A folder that holds the guest program.
struct Lab(TempDir);

impl Lab {
    fn new() -> Lab {
        let lab = Lab(tempfile::tempdir().unwrap());
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sandbox/guest.c");
        let flags = ["-static", "-O1", "-Wall", "-Wextra", "-Werror", "-o"];
        succeed(Command::new("cc").args(flags).arg(lab.path("guest")).arg(source));
        lab
    }

    /// Beside the folders that will be mounted lies a file that will not.
    fn with_mounts() -> Lab {
        let lab = Lab::new();
        for folder in ["root", "readable", "writable"] {
            fs::create_dir(lab.path(folder)).unwrap();
        }
        fs::copy(lab.path("guest"), lab.path("root/guest")).unwrap();
        for file in UNTOUCHED {
            fs::write(lab.path(file), "original").unwrap();
            fs::set_permissions(lab.path(file), PermissionsExt::from_mode(0o644)).unwrap();
        }
        lab
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(&self, options: &[&str]) -> Command {
        let mut gex = Command::new(env!("CARGO_BIN_EXE_gex"));
        gex.env("GEX_CACHE", self.path("cache")).current_dir(&self.0).arg("run").args(options);
        gex
    }

    fn gex(&self, options: &[&str], arguments: &[&str]) -> Command {
        let mut gex = self.run(options);
        gex.arg(self.path("guest")).args(arguments);
        gex
    }

    fn confined(&self, arguments: &[&str]) -> Command {
        let mut gex = self.run(&["--root", "root", "--mount", "readable:/ro"]);
        gex.args(["--mount", "writable:/rw:rw", "/guest"]).args(arguments);
        gex
    }

    fn assert_untouched(&self) {
        for path in UNTOUCHED.map(|file| self.path(file)) {
            assert_eq!(fs::read_to_string(&path).unwrap(), "original", "{path:?}");
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o644, "{path:?}");
        }
        for stray in ["stray", "root/stray", "readable/stray"] {
            assert!(!self.path(stray).exists(), "{stray}");
        }
    }
}

const UNTOUCHED: [&str; 3] = ["secret", "root/file", "readable/file"];

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// A guest that is talked to while it runs.
struct Running {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Running {
    fn start(command: &mut Command) -> Running {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        Running { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn line(&mut self) -> String {
        (&mut self.output).lines().next().unwrap().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
