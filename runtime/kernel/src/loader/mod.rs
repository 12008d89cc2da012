//! Turning a path into an address space that is ready to run.

mod elf;
mod stack;

use std::fmt;
use std::sync::Arc;

use self::elf::Elf;
use self::stack::Auxiliary;
use crate::errno::{Result, ensure};
use crate::fs::{Follow, Kind, Walk};
use crate::memory::{Address, AddressSpace, MappedFile, PROGRAM_BASE, Placement};
use crate::process::Process;
use crate::{Errno, Kernel};

pub use stack::ARGUMENT_SPACE;

/// How many `#!` lines may lead one to the next.
const MOST_SCRIPTS: usize = 4;

/// Why a program could not be started. It displays as one line.
#[derive(Clone, Debug)]
pub struct LoadError {
    pub errno: Errno,
    message: String,
}

impl LoadError {
    fn new(path: &[u8], errno: Errno, reason: impl fmt::Display) -> Self {
        Self { errno, message: format!("{}: {reason}", String::from_utf8_lossy(path)) }
    }

    pub(crate) fn from_errno(path: &[u8], errno: Errno) -> Self {
        Self::new(path, errno, errno)
    }

    fn in_interpreter_of(self, path: &[u8]) -> Self {
        Self::new(path, self.errno, format_args!("cannot load its interpreter {}", self.message))
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for LoadError {}

/// The arguments of `execve`.
#[derive(Clone)]
pub struct Invocation {
    pub path: Vec<u8>,
    pub arguments: Vec<Vec<u8>>,
    pub environment: Vec<Vec<u8>>,
}

/// What `/proc` tells of the program that a process runs.
#[derive(Clone, Default)]
pub struct Image {
    pub executable: Vec<u8>,
    pub command_line: Vec<u8>,
    pub environment: Vec<u8>,
    pub auxiliary_vector: Vec<u8>,
    pub stack_pointer: Address,
}

pub struct Loaded {
    pub space: Arc<AddressSpace>,
    pub entry: Address,
    pub image: Image,
    /// The name of its first thread.
    pub name: Vec<u8>,
}

pub type Load = fn(&Kernel, &Arc<Process>, Invocation) -> Result<Loaded, LoadError>;

/// Loads an ELF program or a script.
pub fn load(
    kernel: &Kernel,
    process: &Arc<Process>,
    mut invocation: Invocation,
) -> Result<Loaded, LoadError> {
    let walk = Walk::for_process(kernel, process);
    let (path, file) = follow_scripts(&walk, &mut invocation)?;
    let program = Elf::parse(&path, file)?;
    let parse = |path: &Vec<u8>| Elf::parse(path, open_executable(&walk, path)?);
    let interpreter = program.interpreter.as_ref().map(parse).transpose();
    let interpreter = interpreter.map_err(|error| error.in_interpreter_of(&path))?;

    let space = new_space(kernel, &path)?;
    let cannot_map =
        |errno| LoadError::new(&path, errno, format_args!("cannot be mapped: {errno}"));
    let placed = program.map(&space, Placement::Near(Address(PROGRAM_BASE))).map_err(cannot_map)?;
    let heap = placed.end.max(PROGRAM_BASE);
    space.heap.replace(heap..heap);
    let interpreter = interpreter.map(|elf| elf.map(&space, Placement::Anywhere));
    let interpreter = interpreter.transpose().map_err(cannot_map)?;

    let auxiliary = [
        (Auxiliary::ProgramHeaders, placed.headers),
        (Auxiliary::ProgramHeaderSize, elf::PROGRAM_HEADER_SIZE as u64),
        (Auxiliary::ProgramHeaderCount, placed.header_count),
        (Auxiliary::InterpreterBase, interpreter.as_ref().map_or(0, |it| it.bias)),
        (Auxiliary::Entry, placed.entry),
    ];
    let entry = Address(interpreter.map_or(placed.entry, |it| it.entry));
    finish(kernel, space, entry, program.file.path.as_bytes(), &invocation, &auxiliary)
}

/// Like [`load`], but seeks a path without a slash in `PATH`, as a shell does.
pub fn load_from_search_path(
    kernel: &Kernel,
    process: &Arc<Process>,
    mut invocation: Invocation,
) -> Result<Loaded, LoadError> {
    let name = &invocation.path;
    if !name.contains(&b'/') {
        let walk = Walk::for_process(kernel, process);
        let search = invocation.environment.iter().find_map(|entry| entry.strip_prefix(b"PATH="));
        let directories = search.unwrap_or(b"/usr/local/bin:/usr/bin:/bin").split(|it| *it == b':');
        let mut candidates = directories.map(|directory| [directory, b"/", name].concat());
        let found = candidates.find(|path| open_executable(&walk, path).is_ok());
        let reason = "not found in PATH; write ./NAME for a program in the current directory";
        invocation.path = found.ok_or_else(|| LoadError::new(name, Errno::ENOENT, reason))?;
    }
    load(kernel, process, invocation)
}

/// Makes an address space with a stack and no program.
pub fn load_bare(
    kernel: &Kernel,
    _: &Arc<Process>,
    invocation: Invocation,
) -> Result<Loaded, LoadError> {
    let space = new_space(kernel, &invocation.path)?;
    space.heap.replace(PROGRAM_BASE..PROGRAM_BASE);
    finish(kernel, space, Address(0), &invocation.path, &invocation, &[])
}

fn new_space(kernel: &Kernel, path: &[u8]) -> Result<AddressSpace, LoadError> {
    let memory = kernel.0.embedder.new_memory();
    let space = memory.map(|memory| AddressSpace::new(memory, kernel.0.memory.share()));
    space.map_err(|reason| LoadError::new(path, Errno::ENOMEM, reason))
}

fn finish(
    kernel: &Kernel,
    space: AddressSpace,
    entry: Address,
    executable: &[u8],
    invocation: &Invocation,
    auxiliary: &[(Auxiliary, u64)],
) -> Result<Loaded, LoadError> {
    let image = stack::build(&kernel.0, &space, invocation, auxiliary)
        .map_err(|errno| LoadError::from_errno(&invocation.path, errno))?;
    let base_name = invocation.path.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
    Ok(Loaded {
        space: Arc::new(space),
        entry,
        image: Image { executable: executable.to_vec(), ..image },
        name: base_name.iter().copied().take(15).collect(),
    })
}

fn open_executable(walk: &Walk, path: &[u8]) -> Result<MappedFile, LoadError> {
    let open = || {
        let entry = walk.resolve(path, Follow::Yes)?;
        let metadata = entry.metadata()?;
        ensure(metadata.kind == Kind::Regular && metadata.permissions & 0o111 != 0, Errno::EACCES)?;
        MappedFile::new(&entry.path(), entry.open_data(false)?)
    };
    open().map_err(|errno| match errno {
        Errno::EACCES => LoadError::new(path, errno, "not an executable file"),
        _ => LoadError::from_errno(path, errno),
    })
}

/// Follows `#!` lines, adding to the arguments, and returns the program that they lead to.
fn follow_scripts(
    walk: &Walk,
    invocation: &mut Invocation,
) -> Result<(Vec<u8>, MappedFile), LoadError> {
    let mut path = invocation.path.clone();
    let mut file = open_executable(walk, &path)?;
    for _ in 0..=MOST_SCRIPTS {
        let mut head = [0; 256];
        let length =
            file.data.read_at(0, &mut head).map_err(|it| LoadError::from_errno(&path, it))?;
        let Some(script) = head[..length].strip_prefix(b"#!") else { return Ok((path, file)) };
        let line = script.split(|byte| *byte == b'\n').next().unwrap_or_default().trim_ascii();
        let mut words = line.splitn(2, u8::is_ascii_whitespace).map(|it| it.trim_ascii().to_vec());
        let interpreter = words.next().unwrap_or_default();
        file = open_executable(walk, &interpreter).map_err(|it| it.in_interpreter_of(&path))?;
        let added = [interpreter.clone()].into_iter().chain(words).chain([path]);
        invocation.arguments.splice(..invocation.arguments.len().min(1), added);
        path = interpreter;
    }
    Err(LoadError::new(&invocation.path, Errno::ELOOP, "too many scripts that start one another"))
}
