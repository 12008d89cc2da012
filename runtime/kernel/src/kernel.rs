//! One run's kernel: its settings, its shared tables, and the embedder's handle on them.

use core::time::Duration;
use once_cell::sync::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::alarm::Alarms;
use crate::file::{Driver, FileLocks, NamedPipes};
use crate::fs::{self, Access, Directory, FileSystem};
use crate::futex::Futexes;
use crate::loader::{self, Invocation};
use crate::memory::{Budget, Segments, SharedFiles};
use crate::net::Network;
use crate::process::{FIRST_PID, Process, ProcessTable};
use crate::random::Random;
use crate::scheduler::Scheduler;
use crate::signal::SignalInfo;
use crate::sync::Mutex;
use crate::terminal::{PseudoTerminals, Tty};
use crate::time::Clocks;
use crate::{
    Embedder, Endpoint, Errno, Exit, Host, HostNetwork, LoadError, Parker, Service, Signal,
    SoundCard,
};

/// The settings of a run.
#[derive(Clone, Debug)]
pub struct Config {
    /// Makes the run a function of the program, its inputs and this number.
    pub seed: Option<u64>,
    /// What `time` always returns, for games that seed their own generator from it.
    pub fixed_time: Option<i64>,
    /// The user, group and number of processors that the guest sees. A seeded run ignores them.
    pub uid: u32,
    pub gid: u32,
    pub processors: u32,
    pub trace_syscalls: bool,
    pub limits: Limits,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            seed: None,
            fixed_time: None,
            uid: 1000,
            gid: 1000,
            processors: 2,
            trace_syscalls: false,
            limits: Limits::default(),
        }
    }
}

/// What a guest may use. Beyond a limit it gets an error number.
#[derive(Clone, Debug)]
pub struct Limits {
    /// Threads and unreaped processes in the whole run.
    pub threads: usize,
    pub processes: usize,
    /// Open descriptors in one process.
    pub descriptors: usize,
    /// Bytes in all in-memory files together.
    pub file_memory: u64,
    /// Bytes that all processes together have mapped from files, or have ever been able to write.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            threads: 1024,
            processes: 256,
            descriptors: 4096,
            file_memory: 4 << 30,
            memory: 32 << 30,
        }
    }
}

/// What the first process runs.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// A guest path. One without a slash is sought in the environment's `PATH`.
    pub path: Vec<u8>,
    /// All of `argv`, the program's name included.
    pub arguments: Vec<Vec<u8>>,
    /// `KEY=VALUE` entries.
    pub environment: Vec<Vec<u8>>,
    /// The working directory, as an absolute guest path.
    pub directory: Vec<u8>,
}

/// Something that the guest writes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    Stdout,
    Stderr,
    /// An absolute guest path with no symbolic links in it.
    File(Vec<u8>),
}

pub(crate) type Watcher = Arc<dyn Fn(&Kernel, &[u8]) + Send + Sync>;

/// A handle on a kernel. Clones share it.
#[derive(Clone)]
pub struct Kernel(pub(crate) Arc<System>);

/// What all the processes of a run share.
pub(crate) struct System {
    pub config: Config,
    pub host: Arc<dyn Host>,
    pub embedder: Arc<dyn Embedder>,
    pub clocks: Arc<Clocks>,
    pub alarms: Alarms,
    pub scheduler: Arc<Scheduler>,
    pub files: FileSystem,
    pub drivers: Mutex<Vec<Arc<dyn Driver>>>,
    pub locks: Arc<FileLocks>,
    pub named_pipes: NamedPipes,
    pub network: Network,
    pub sound_card: SoundCard,
    pub segments: Segments,
    pub shared_files: SharedFiles,
    pub futexes: Futexes,
    pub memory: Budget,
    /// The host's terminal, if a standard stream is one.
    pub console: Option<Arc<Tty>>,
    pub pseudo_terminals: PseudoTerminals,
    pub processes: Mutex<ProcessTable>,
    pub reported_syscalls: Mutex<BTreeSet<u64>>,
    /// How the run ends, from the moment that this is known.
    pub ending: OnceCell<Exit>,
    /// Unparked when the last thread is gone.
    pub finished: Box<dyn Parker>,
    random: Option<Mutex<Random>>,
    watchers: Mutex<Vec<(Output, Watcher)>>,
}

impl Kernel {
    /// Makes a kernel with an empty in-memory root, and its own `/dev`, `/proc` and `/sys`.
    pub fn new(mut config: Config, host: Arc<dyn Host>, embedder: Arc<dyn Embedder>) -> Self {
        if config.seed.is_some() {
            let Config { uid, gid, processors, .. } = Config::default();
            config = Config { uid, gid, processors, ..config };
        }
        config.processors = config.processors.clamp(1, 64);
        let clocks = Arc::new(Clocks::new(host.clone(), config.seed.is_some()));
        let mut streams = host.standard_streams().into_iter();
        let terminal = streams.find(|it| config.seed.is_none() && it.terminal().is_some());
        Self(Arc::new(System {
            scheduler: Arc::new(Scheduler::new(clocks.clone(), config.seed)),
            files: FileSystem::new(&config, clocks.clone()),
            alarms: Alarms::default(),
            drivers: Mutex::default(),
            locks: Arc::default(),
            named_pipes: NamedPipes::default(),
            network: Network::default(),
            sound_card: SoundCard::new(clocks.clone()),
            segments: Segments::default(),
            shared_files: SharedFiles::default(),
            futexes: Futexes::default(),
            memory: Budget::new(config.limits.memory),
            console: terminal.map(Tty::console),
            pseudo_terminals: PseudoTerminals::default(),
            processes: Mutex::default(),
            reported_syscalls: Mutex::default(),
            ending: OnceCell::new(),
            finished: host.new_parker(),
            // The scheduler has a stream of its own, so that a schedule does not shift these bytes.
            random: config.seed.map(|seed| Mutex::new(Random::new(!seed))),
            watchers: Mutex::default(),
            clocks,
            config,
            host,
            embedder,
        }))
    }

    /// Shows `directory` at an absolute guest path, which need not exist. A mount hides whatever
    /// was there, except for the mounts beneath it.
    pub fn mount(&self, path: &[u8], directory: Arc<dyn Directory>, access: Access) {
        self.0.files.mount(path, directory, access);
    }

    /// Mounts an empty in-memory directory.
    pub fn mount_memory(&self, path: &[u8]) {
        self.0.files.mount_memory(path);
    }

    /// Makes each of `names`, in any directory of the system's libraries, stand for the guest file
    /// `target`. That must be elsewhere.
    pub fn replace_libraries(&self, names: &[&str], target: &str) {
        let replacements = names.iter().map(|&name| (name.into(), target.into()));
        self.0.files.replaced_libraries.lock().extend(replacements);
    }

    /// Makes or replaces a guest file, and any directories above it.
    pub fn write_file(&self, path: &[u8], contents: &[u8]) -> Result<(), Errno> {
        self.0.files.write_file(path, contents)
    }

    pub fn read_file(&self, path: &[u8]) -> Result<Vec<u8>, Errno> {
        fs::read_all(&*self.0.files.open_data(path)?)
    }

    /// A guest's directory as it is from now on, without the mounts beneath it.
    pub fn open_directory(&self, path: &[u8]) -> Result<Arc<dyn Directory>, Errno> {
        Ok(self.0.files.directory(path)?.directory())
    }

    /// Lets guests connect to `service`.
    pub fn listen(&self, endpoint: Endpoint, service: Arc<dyn Service>) {
        self.0.network.serve(endpoint, service);
    }

    /// Makes the guest's TCP and UDP sockets the host's own. They then reach no [`Service`], and
    /// the run must not be seeded.
    pub fn use_host_network(&self, network: Box<dyn HostNetwork>) {
        self.0.network.host.get_or_init(|| network);
    }

    /// Passes on a signal from outside a run that is not seeded. One that a terminal may have sent
    /// goes to the console's foreground job, and any other to the first process. Says whether the
    /// first process leaves it to its default action, so that the run as a whole ends or stops.
    pub fn pass_signal(&self, signal: Signal) -> bool {
        let system = &self.0;
        let Ok(first) = system.processes.lock().get(FIRST_PID) else { return true };
        let is_typed = [Signal::INT, Signal::QUIT, Signal::TSTP, Signal::WINCH].contains(&signal);
        let job = system.console.as_ref().and_then(|it| it.foreground()).filter(|_| is_typed);
        let reaches_first = job.is_none_or(|group| group == first.group.load(Relaxed));
        let has_default = reaches_first && first.leaves_to_default(signal);
        match job {
            Some(group) => system.signal_group(group, signal),
            None => first.send(SignalInfo::from_kernel(signal)),
        }
        has_default
    }

    /// Calls `watcher` on the writing thread after each write to `output`. Set it before starting.
    pub fn watch(&self, output: Output, watcher: impl Fn(&Kernel, &[u8]) + Send + Sync + 'static) {
        self.0.watchers.lock().push((output, Arc::new(watcher)));
    }

    /// Loads the first process and starts its thread.
    pub fn start(&self, program: &Program) -> Result<(), LoadError> {
        self.launch(program, loader::load_from_search_path)
    }

    /// Starts a first process that has a stack with its arguments but no code: `rip` is zero.
    /// `program.path` is only what `/proc/self/exe` shows.
    pub fn start_bare(&self, program: &Program) -> Result<(), LoadError> {
        self.launch(program, loader::load_bare)
    }

    fn launch(&self, program: &Program, load: loader::Load) -> Result<(), LoadError> {
        let failed = |errno| LoadError::from_errno(&program.directory, errno);
        let directory = self.0.files.directory(&program.directory).map_err(failed)?;
        let process = Process::first(self, directory);
        let invocation = Invocation {
            path: program.path.clone(),
            arguments: program.arguments.clone(),
            environment: program.environment.clone(),
        };
        let loaded = load(self, &process, invocation)?;
        process
            .start_first_thread(self, loaded)
            .map_err(|errno| LoadError::from_errno(&program.path, errno))
    }

    /// Waits until the first process has ended, which ends the others, and every task is dropped.
    pub fn wait(&self) -> Exit {
        loop {
            match self.0.ending.get() {
                Some(exit) if self.0.processes.lock().live_threads == 0 => return exit.clone(),
                _ => self.0.finished.park(None),
            }
        }
    }

    /// Ends every process. Any thread may call it, also from a service or a watcher.
    /// The first reason given is the one that [`wait`](Self::wait) returns.
    pub fn stop(&self, exit: Exit) {
        self.0.ending.get_or_init(|| exit);
        let processes = self.0.processes.lock().all();
        for process in processes {
            process.kill(Exit::Signal(Signal::KILL));
        }
        self.0.finished.unpark();
    }

    /// The guest's `CLOCK_MONOTONIC`.
    pub fn monotonic(&self) -> Duration {
        self.0.clocks.monotonic()
    }

    /// The guest's `CLOCK_REALTIME`.
    pub fn realtime(&self) -> Duration {
        self.0.clocks.realtime()
    }

    pub fn sound_card(&self) -> SoundCard {
        self.0.sound_card.clone()
    }

    /// The size of a System V shared memory segment, if there is one with that id.
    pub fn segment_size(&self, id: i32) -> Option<u64> {
        self.0.segments.size(id)
    }

    pub fn read_segment(&self, id: i32, offset: u64, buffer: &mut [u8]) -> Result<(), Errno> {
        self.0.segments.read(id, offset, buffer)
    }

    pub fn write_segment(&self, id: i32, offset: u64, bytes: &[u8]) -> Result<(), Errno> {
        self.0.segments.write(id, offset, bytes)
    }
}

impl System {
    pub fn is_seeded(&self) -> bool {
        self.config.seed.is_some()
    }

    pub fn fill_random(&self, buffer: &mut [u8]) {
        match &self.random {
            Some(random) => random.lock().fill(buffer),
            None => self.host.fill_random(buffer),
        }
    }

    pub fn watchers_of(&self, output: &Output) -> Vec<Watcher> {
        let watchers = self.watchers.lock();
        watchers.iter().filter(|(of, _)| of == output).map(|(_, watcher)| watcher.clone()).collect()
    }
}
