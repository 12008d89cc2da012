//! The kernel's host on a Unix system: clocks, streams, directories, the network, signals and sound.

mod asound;
mod directory;
pub(crate) mod heap;
mod loudspeaker;
mod network;
pub(crate) mod pages;
mod signals;
mod stream;

use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, thread};

use gex_kernel::{Access, Clock, Config, Errno, Host, Kernel, Parker, SharedPages, Stream};
use rustix::process::{Resource, Rlimit};
use rustix::rand::GetRandomFlags;
use rustix::time::ClockId;

pub use directory::HostDirectory;
pub use loudspeaker::Loudspeaker;
pub use network::Network;
pub use signals::pass_signals_to;

use self::stream::StandardStream;

const ALSA_PLUGINS: &str = "/etc/alsa/conf.d";

/// Held while gex changes its own environment, and while a C library may be reading that.
pub(crate) static ENVIRONMENT: Mutex<()> = Mutex::new(());

/// The settings under which a guest sees the host's user and number of processors.
pub fn config() -> Config {
    Config {
        uid: rustix::process::getuid().as_raw(),
        gid: rustix::process::getgid().as_raw(),
        processors: thread::available_parallelism().map_or(1, |count| count.get() as u32),
        ..Config::default()
    }
}

/// Shows the guest the host's files. Writes under the current directory reach the host, and the
/// rest end with the run. Returns the current directory.
pub fn mount_default_view(kernel: &Kernel) -> io::Result<Vec<u8>> {
    kernel.mount(b"/", HostDirectory::open(Path::new("/"))?, Access::Overlay);
    // These lead to the host's sound server, which the guest cannot reach.
    if Path::new(ALSA_PLUGINS).is_dir() {
        kernel.mount_memory(ALSA_PLUGINS.as_bytes());
    }
    let current = std::env::current_dir()?;
    let directory = HostDirectory::open(&current)?;
    let is_kernels_own = ["/proc", "/sys"].iter().any(|own| current.starts_with(own))
        || current == Path::new("/dev");
    let path = current.into_os_string().into_vec();
    if !is_kernels_own {
        kernel.mount(&path, directory, Access::ReadWrite);
    }
    Ok(path)
}

#[non_exhaustive]
pub struct NativeHost;

impl NativeHost {
    pub fn new() -> Self {
        // Each file that a guest has open or mapped holds a host descriptor. If the limit cannot be
        // raised, the guest meets `EMFILE` sooner.
        let maximum = rustix::process::getrlimit(Resource::Nofile).maximum;
        let _ = rustix::process::setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
        Self
    }
}

impl Default for NativeHost {
    fn default() -> Self {
        Self::new()
    }
}

impl Host for NativeHost {
    fn now(&self, clock: Clock) -> Duration {
        let time = rustix::time::clock_gettime(match clock {
            Clock::Monotonic => ClockId::Monotonic,
            Clock::Realtime => ClockId::Realtime,
            Clock::ProcessCpu => ClockId::ProcessCPUTime,
            Clock::ThreadCpu => ClockId::ThreadCPUTime,
        });
        time.try_into().unwrap_or_default()
    }

    fn fill_random(&self, mut buffer: &mut [u8]) {
        while !buffer.is_empty() {
            let fill = || rustix::rand::getrandom(&mut *buffer, GetRandomFlags::empty());
            let filled = rustix::io::retry_on_intr(fill).expect("the host has no random bytes");
            buffer = &mut buffer[filled..];
        }
    }

    fn new_parker(&self) -> Box<dyn Parker> {
        Box::<gex_machine::Parking>::default()
    }

    fn yield_now(&self) {
        thread::yield_now();
    }

    fn standard_streams(&self) -> [Arc<dyn Stream>; 3] {
        let descriptors =
            [rustix::stdio::stdin(), rustix::stdio::stdout(), rustix::stdio::stderr()];
        descriptors.map(|descriptor| Arc::new(StandardStream(descriptor)) as _)
    }

    fn new_shared_pages(&self) -> Option<Result<Arc<dyn SharedPages>, Errno>> {
        Some(pages::Pages::create())
    }
}

/// The host is Linux, so its error numbers are the guest's.
fn errno(error: rustix::io::Errno) -> Errno {
    Errno(error.raw_os_error() as u16)
}

fn io_errno(error: io::Error) -> Errno {
    rustix::io::Errno::from_io_error(&error).map_or(Errno::EIO, errno)
}
