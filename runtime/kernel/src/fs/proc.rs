//! `/proc`: the parts that C libraries, runtimes and games read.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Directory, FileData, Kind, Metadata, TOTAL_MEMORY};
use crate::errno::Result;
use crate::file::{Fd, OpenFile};
use crate::memory::{LOWEST_ADDRESS, MOST_MAPPINGS, MappingInfo, PAGE_SIZE, Protection, Sharing};
use crate::process::{Pid, Process};
use crate::time::duration_of_ticks;
use crate::{Errno, Kernel};

#[derive(Clone)]
pub struct ProcDirectory {
    kernel: Kernel,
    /// The process that is described, or at the root the one that looks.
    process: Arc<Process>,
    level: Level,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Level {
    Root,
    /// The directory of a process or of one of its threads.
    Thread(Pid),
    Threads,
    Descriptors,
    /// A directory within `sys`, by its path and a slash.
    Settings(&'static str),
}

enum Node {
    File(Generator),
    Link(Vec<u8>),
    Directory(ProcDirectory),
}

type Generator = fn(&ProcDirectory) -> Vec<u8>;

const MACHINE_FILES: &[(&str, Generator)] = &[
    ("cpuinfo", cpuinfo),
    ("filesystems", |_| b"nodev\tproc\nnodev\ttmpfs\n".into()),
    ("loadavg", |_| b"0.00 0.00 0.00 1/1 1\n".into()),
    ("meminfo", meminfo),
    ("mounts", mounts),
    ("stat", machine_stat),
    ("uptime", |proc| format!("{:.2} 0.00\n", proc.kernel.monotonic().as_secs_f64()).into()),
    ("version", |_| b"Linux version 6.1.0 (gex) #1 SMP\n".into()),
];

const SETTINGS: &[(&str, Generator)] = &[
    ("kernel/hostname", |_| b"gex\n".into()),
    ("kernel/osrelease", |_| b"6.1.0\n".into()),
    ("kernel/ostype", |_| b"Linux\n".into()),
    ("kernel/pid_max", |_| b"4194304\n".into()),
    ("kernel/random/uuid", uuid),
    ("vm/max_map_count", |_| format!("{MOST_MAPPINGS}\n").into()),
    ("vm/mmap_min_addr", |_| format!("{LOWEST_ADDRESS}\n").into()),
];

const PROCESS_FILES: &[(&str, Generator)] = &[
    ("auxv", |proc| proc.process.image.get().auxiliary_vector),
    ("cmdline", |proc| proc.process.image.get().command_line),
    ("comm", |proc| format!("{}\n", proc.thread().1).into()),
    ("environ", |proc| proc.process.image.get().environment),
    ("maps", maps),
    ("mounts", mounts),
    ("stat", stat),
    ("statm", |proc| format!("{0} {0} 0 0 0 {0} 0\n", proc.mapped_bytes() / PAGE_SIZE).into()),
    ("status", status),
];

impl ProcDirectory {
    pub fn root(kernel: &Kernel, viewer: &Arc<Process>) -> Arc<dyn Directory> {
        Arc::new(Self { kernel: kernel.clone(), process: viewer.clone(), level: Level::Root })
    }

    /// The open file behind a link in `fd/`, which may have no path.
    pub fn descriptor(&self, name: &[u8]) -> Option<Arc<OpenFile>> {
        let fd = str::from_utf8(name).ok().filter(|_| self.level == Level::Descriptors)?;
        self.process.files.lock().get(Fd(fd.parse().ok()?)).ok()
    }

    fn children(&self) -> Vec<(String, Node)> {
        let process = &self.process;
        let files = |table: &'static [(&str, Generator)]| {
            table.iter().map(|(name, generate)| (name.to_string(), Node::File(*generate)))
        };
        let directory = |name: &dyn ToString, process: &Arc<Process>, level| {
            let (kernel, process) = (self.kernel.clone(), process.clone());
            (name.to_string(), Node::Directory(Self { kernel, process, level }))
        };
        match self.level {
            Level::Root => {
                let all = self.kernel.0.processes.lock().all();
                let all = all.iter().map(|it| directory(&it.pid, it, Level::Thread(it.pid)));
                let own = ("self".into(), Node::Link(process.pid.to_string().into()));
                let settings = directory(&"sys", process, Level::Settings(""));
                files(MACHINE_FILES).chain(all).chain([own, settings]).collect()
            }
            Level::Settings(prefix) => {
                let within = SETTINGS.iter().filter(|(path, _)| path.starts_with(prefix));
                let child = |&(path, generate): &(&'static str, Generator)| {
                    let rest = &path[prefix.len()..];
                    let Some((name, _)) = rest.split_once('/') else {
                        return (rest.into(), Node::File(generate));
                    };
                    directory(&name, process, Level::Settings(&path[..=prefix.len() + name.len()]))
                };
                within.map(child).collect()
            }
            Level::Thread(_) => files(PROCESS_FILES)
                .chain([
                    ("cwd".into(), Node::Link(process.directory.get().path())),
                    ("exe".into(), Node::Link(process.image.get().executable)),
                    ("root".into(), Node::Link(b"/".into())),
                    directory(&"fd", process, Level::Descriptors),
                    directory(&"task", process, Level::Threads),
                ])
                .collect(),
            Level::Threads => {
                let threads = process.all_threads().into_iter();
                threads.map(|it| directory(&it.tid, process, Level::Thread(it.tid))).collect()
            }
            Level::Descriptors => {
                let files = process.files.lock();
                files
                    .iter()
                    .map(|(fd, it)| (fd.0.to_string(), Node::Link(it.path.clone())))
                    .collect()
            }
        }
    }

    fn child(&self, name: &[u8]) -> Result<Node> {
        let found = self.children().into_iter().find(|(child, _)| child.as_bytes() == name);
        found.map(|(_, node)| node).ok_or(Errno::ENOENT)
    }

    fn describe(&self, name: &[u8], kind: Kind, permissions: u32) -> Metadata {
        let mut hasher = DefaultHasher::new();
        (self.process.pid, self.level, name).hash(&mut hasher);
        // The high bit keeps it apart from the inodes of in-memory files.
        Metadata::new(kind, permissions, hasher.finish() >> 33 | 1 << 31)
    }

    /// The id and name of the thread that is described.
    fn thread(&self) -> (Pid, String) {
        let tid = if let Level::Thread(tid) = self.level { tid } else { self.process.pid };
        let thread = self.process.threads.lock().get(&tid).cloned();
        (tid, thread.map(|thread| thread.display_name()).unwrap_or_default())
    }

    fn state(&self) -> (char, &'static str) {
        match &self.process {
            process if process.is_zombie.load(Relaxed) => ('Z', "zombie"),
            process if process.is_stopped.load(Relaxed) => ('T', "stopped"),
            _ => ('R', "running"),
        }
    }

    fn mappings(&self) -> Vec<MappingInfo> {
        self.process.space.get().map(|space| space.mappings()).unwrap_or_default()
    }

    fn mapped_bytes(&self) -> u64 {
        let usable = self.mappings().into_iter().filter(|it| it.protection.is_readable());
        usable.map(|mapping| mapping.range.end - mapping.range.start).sum()
    }
}

impl Directory for ProcDirectory {
    fn metadata(&self, name: &[u8]) -> Result<Metadata> {
        if name == b"." {
            return Ok(self.describe(name, Kind::Directory, 0o555));
        }
        match self.child(name)? {
            Node::File(_) => Ok(self.describe(name, Kind::Regular, 0o444)),
            Node::Link(_) => Ok(self.describe(name, Kind::Symlink, 0o777)),
            Node::Directory(directory) => directory.metadata(b"."),
        }
    }

    fn open_directory(&self, name: &[u8]) -> Result<Arc<dyn Directory>> {
        let Node::Directory(directory) = self.child(name)? else { return Err(Errno::ENOTDIR) };
        Ok(Arc::new(directory))
    }

    fn open_file(&self, name: &[u8], _write: bool) -> Result<Arc<dyn FileData>> {
        let Node::File(generate) = self.child(name)? else { return Err(Errno::EISDIR) };
        Ok(Arc::new(Generated { metadata: self.metadata(name)?, bytes: generate(self) }))
    }

    fn read_link(&self, name: &[u8]) -> Result<Vec<u8>> {
        let Node::Link(target) = self.child(name)? else { return Err(Errno::EINVAL) };
        Ok(target)
    }

    fn list(&self) -> Result<Vec<Vec<u8>>> {
        Ok(self.children().into_iter().map(|(name, _)| name.into()).collect())
    }
}

/// A file's contents as they were when it was opened. As on Linux, its size reads as zero.
struct Generated {
    metadata: Metadata,
    bytes: Vec<u8>,
}

impl FileData for Generated {
    fn metadata(&self) -> Result<Metadata> {
        Ok(self.metadata)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let rest = self.bytes.get(offset as usize..).unwrap_or_default();
        let length = rest.len().min(buffer.len());
        buffer[..length].copy_from_slice(&rest[..length]);
        Ok(length)
    }
}

fn cpuinfo(proc: &ProcDirectory) -> Vec<u8> {
    let count = proc.kernel.0.config.processors;
    let describe = |index| {
        format!(
            "processor\t: {index}\nmodel name\t: gex x86-64-v2\ncpu MHz\t\t: 1000.000\n\
             physical id\t: 0\nsiblings\t: {count}\ncore id\t\t: {index}\ncpu cores\t: {count}\n\
             flags\t\t: fpu tsc cx8 cmov mmx fxsr sse sse2 syscall lm pni ssse3 cx16 sse4_1 sse4_2 \
             popcnt lahf_lm\n\n"
        )
    };
    (0..count).map(describe).collect::<String>().into()
}

/// Boehm's collector counts processors here.
fn machine_stat(proc: &ProcDirectory) -> Vec<u8> {
    let system = &proc.kernel.0;
    let numbers = (0..system.config.processors).map(|index| index.to_string());
    let rows =
        [" ".into()].into_iter().chain(numbers).map(|it| format!("cpu{it}{}\n", " 0".repeat(10)));
    let boot = system.clocks.realtime().saturating_sub(system.clocks.monotonic()).as_secs();
    format!("{}btime {boot}\n", rows.collect::<String>()).into()
}

fn uuid(proc: &ProcDirectory) -> Vec<u8> {
    let mut bytes = [0; 16];
    proc.kernel.0.fill_random(&mut bytes);
    let digits = format!("{:032x}", u128::from_le_bytes(bytes));
    let [a, b, c, d, e] = [0..8, 8..12, 13..16, 17..20, 20..32].map(|range| &digits[range]);
    format!("{a}-{b}-4{c}-8{d}-{e}\n").into()
}

fn meminfo(_: &ProcDirectory) -> Vec<u8> {
    let (total, free) = (TOTAL_MEMORY >> 10, TOTAL_MEMORY >> 11);
    let sizes = [("MemTotal:", total), ("MemFree:", free), ("MemAvailable:", free)];
    let unused = ["Buffers:", "Cached:", "SwapTotal:", "SwapFree:"].map(|name| (name, 0));
    let lines = sizes.iter().chain(&unused).map(|(name, size)| format!("{name:<16}{size:>8} kB\n"));
    lines.collect::<String>().into()
}

fn mounts(_: &ProcDirectory) -> Vec<u8> {
    b"gex / tmpfs rw 0 0\nproc /proc proc ro 0 0\ntmpfs /dev/shm tmpfs rw 0 0\n".into()
}

fn maps(proc: &ProcDirectory) -> Vec<u8> {
    let describe = |mapping: MappingInfo| {
        let MappingInfo { range, protection, file, sharing, label, .. } = mapping;
        let bits = [(Protection::READ, 'r'), (Protection::WRITE, 'w'), (Protection::EXECUTE, 'x')];
        let allowed =
            bits.map(|(bit, letter)| if protection | bit == protection { letter } else { '-' });
        let allowed = String::from_iter(allowed);
        let sharing = if sharing == Sharing::Private { 'p' } else { 's' };
        let metadata = file.as_ref().and_then(|file| file.data.metadata().ok());
        let inode = metadata.map_or(0, |metadata| proc.kernel.0.files.presented(metadata).inode);
        let (offset, name) = file.as_ref().map_or((0, label), |file| (file.offset, &file.path));
        let (start, end) = (range.start, range.end);
        let numbers =
            format!("{start:08x}-{end:08x} {allowed}{sharing} {offset:08x} 00:00 {inode}");
        if name.is_empty() { format!("{numbers} \n") } else { format!("{numbers:<72} {name}\n") }
    };
    proc.mappings().into_iter().map(describe).collect::<String>().into()
}

fn stat(proc: &ProcDirectory) -> Vec<u8> {
    let process = &proc.process;
    let (tid, name) = proc.thread();
    let [parent, group, session] =
        [&process.parent, &process.group, &process.session].map(|id| id.load(Relaxed));
    let user_time = duration_of_ticks(process.ticks.load(Relaxed)).as_millis() / 10;
    let threads = process.threads.lock().len();
    let size = proc.mapped_bytes();
    let (pages, stack) = (size / PAGE_SIZE, process.image.lock().stack_pointer.0);
    let (state, _) = proc.state();
    let rest = " 0".repeat(24);
    format!(
        "{tid} ({name}) {state} {parent} {group} {session} 0 -1 0 0 0 0 0 {user_time} 0 0 0 20 0 \
         {threads} 0 0 {size} {pages} {} 0 0 {stack}{rest}\n",
        u64::MAX
    )
    .into()
}

fn status(proc: &ProcDirectory) -> Vec<u8> {
    let (tid, name) = proc.thread();
    let (pid, parent) = (proc.process.pid, proc.process.parent.load(Relaxed));
    let (uid, gid) = (proc.kernel.0.config.uid, proc.kernel.0.config.gid);
    let size = proc.mapped_bytes() >> 10;
    let threads = proc.process.threads.lock().len();
    let (state, meaning) = proc.state();
    format!(
        "Name:\t{name}\nState:\t{state} ({meaning})\nTgid:\t{pid}\nPid:\t{tid}\nPPid:\t{parent}\n\
         TracerPid:\t0\nUid:\t{uid}\t{uid}\t{uid}\t{uid}\nGid:\t{gid}\t{gid}\t{gid}\t{gid}\n\
         VmSize:\t{size:>8} kB\nVmRSS:\t{size:>8} kB\nThreads:\t{threads}\n"
    )
    .into()
}
