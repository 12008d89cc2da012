//! A host and an embedder that are just enough for closures to be guests.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use gex_kernel::{
    BadAddress, Clock, CodeMapping, Config, Embedder, Errno, Exit, GuestMemory, Host, Kernel,
    NewTask, PAGE_SIZE, Parker, Program, Protection, Registers, Stream, Task, Terminal,
};

type Body = Box<dyn FnOnce(&Guest) + Send>;

#[derive(Default)]
pub struct Machine {
    /// What the threads that are started next will run.
    bodies: Mutex<VecDeque<Body>>,
    threads: Mutex<Vec<thread::JoinHandle<()>>>,
    pub unknown_syscalls: Mutex<Vec<(u64, Option<&'static str>)>>,
}

/// A seeded kernel on a [`Machine`].
pub struct Rig {
    pub kernel: Kernel,
    pub machine: Arc<Machine>,
}

impl Rig {
    pub fn new(seed: u64) -> Self {
        Self::with(Config { seed: Some(seed), ..Config::default() })
    }

    pub fn with(config: Config) -> Self {
        let machine = Arc::new(Machine::default());
        let kernel = Kernel::new(config, Arc::new(Silent), Arc::new(Starter(machine.clone())));
        Self { kernel, machine }
    }

    /// Runs `body` as the first thread, and passes on any guest's panic.
    pub fn run(&self, body: impl FnOnce(&Guest) + Send + 'static) -> Exit {
        self.machine.bodies.lock().unwrap().push_back(Box::new(body));
        self.kernel.start_bare(&program("guest")).unwrap();
        let exit = self.kernel.wait();
        let threads = std::mem::take(&mut *self.machine.threads.lock().unwrap());
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        exit
    }
}

pub fn program(path: &str) -> Program {
    Program { path: path.into(), directory: "/".into(), ..Program::default() }
}

pub struct Guest {
    pub task: Task,
    machine: Arc<Machine>,
}

pub const READ: u64 = 0;
pub const WRITE: u64 = 1;
pub const OPEN: u64 = 2;
pub const EXIT: u64 = 60;

impl Guest {
    /// A thread that has been ended gets `EINTR`.
    pub fn call(&self, number: u64, given: &[u64]) -> Result<u64, Errno> {
        let mut arguments = [0; 6];
        arguments[..given.len()].copy_from_slice(given);
        match self.task.provider_syscall(number, arguments) {
            Ok(error @ -4095..0) => Err(Errno(-error as u16)),
            Ok(value) => Ok(value as u64),
            Err(_) => Err(Errno::EINTR),
        }
    }

    /// Puts bytes, and zeroes after them, in new guest memory.
    pub fn place(&self, bytes: impl AsRef<[u8]>) -> u64 {
        let bytes = bytes.as_ref();
        let address = self
            .task
            .map_anonymous(bytes.len() as u64 + PAGE_SIZE, Protection::READ_WRITE)
            .unwrap();
        self.task.write_memory(address, bytes).unwrap();
        address
    }

    pub fn place_words(&self, words: &[u64]) -> u64 {
        self.place(words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }

    pub fn fetch(&self, address: u64, length: u64) -> Vec<u8> {
        let mut bytes = vec![0; length as usize];
        self.task.read_memory(address, &mut bytes).unwrap();
        bytes
    }

    pub fn write(&self, fd: u64, text: &str) -> Result<u64, Errno> {
        self.call(WRITE, &[fd, self.place(text), text.len() as u64])
    }

    pub fn read(&self, fd: u64) -> Result<String, Errno> {
        let buffer = self.place([]);
        let length = self.call(READ, &[fd, buffer, PAGE_SIZE])?;
        Ok(String::from_utf8(self.fetch(buffer, length)).unwrap())
    }

    pub fn spawn(&self, body: impl FnOnce(&Guest) + Send + 'static) -> Result<i32, Errno> {
        self.machine.bodies.lock().unwrap().push_back(Box::new(body));
        self.task.spawn_thread(Registers::at_entry(0, 0))
    }
}

struct Starter(Arc<Machine>);

impl Embedder for Starter {
    fn new_memory(&self) -> Result<Arc<dyn GuestMemory>, String> {
        Ok(Arc::new(Memory::default()))
    }

    fn start_thread(&self, task: NewTask) -> Result<(), String> {
        let machine = self.0.clone();
        let body = machine.bodies.lock().unwrap().pop_front();
        let mut threads = self.0.threads.lock().unwrap();
        threads.push(thread::spawn(move || {
            let Some((task, _)) = task.begin() else { return };
            let guest = Guest { task, machine };
            body.into_iter().for_each(|body| body(&guest));
            assert_eq!(guest.call(EXIT, &[0]), Err(Errno::EINTR));
        }));
        Ok(())
    }

    fn unknown_syscall(
        &self,
        _: &Task,
        _: Option<Registers>,
        number: u64,
        name: Option<&'static str>,
    ) {
        self.0.unknown_syscalls.lock().unwrap().push((number, name));
    }

    fn trace(&self, _: &str) {}
}

/// Sparse memory that notes what it is told about code.
#[derive(Default)]
pub struct Memory {
    /// Only the bytes that are not zero.
    bytes: Mutex<BTreeMap<u64, u8>>,
    pub code_changes: Mutex<Vec<(&'static str, Range<u64>)>>,
}

impl GuestMemory for Memory {
    fn read(&self, address: u64, buffer: &mut [u8]) -> Result<(), BadAddress> {
        buffer.fill(0);
        for (at, byte) in self.bytes.lock().unwrap().range(address..address + buffer.len() as u64) {
            buffer[(at - address) as usize] = *byte;
        }
        Ok(())
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), BadAddress> {
        self.discard(address..address + bytes.len() as u64);
        let stored = (address..).zip(bytes.iter().copied()).filter(|(_, byte)| *byte != 0);
        self.bytes.lock().unwrap().extend(stored);
        Ok(())
    }

    fn load_u32(&self, address: u64) -> Result<u32, BadAddress> {
        let mut bytes = [0; 4];
        self.read(address, &mut bytes).map(|()| u32::from_le_bytes(bytes))
    }

    /// It is atomic because one thread runs at a time.
    fn compare_exchange_u32(
        &self,
        address: u64,
        current: u32,
        new: u32,
    ) -> Result<u32, BadAddress> {
        let found = self.load_u32(address)?;
        self.write(address, &if found == current { new } else { found }.to_le_bytes())
            .map(|()| found)
    }

    fn protect(&self, _: Range<u64>, _: Protection) -> Result<(), BadAddress> {
        Ok(())
    }

    fn discard(&self, range: Range<u64>) {
        self.bytes.lock().unwrap().extract_if(range, |_, _| true).for_each(drop);
    }

    fn code_mapped(&self, mapping: &CodeMapping) {
        self.code_changes.lock().unwrap().push(("mapped", mapping.range.clone()));
    }

    fn code_unmapped(&self, range: Range<u64>) {
        self.code_changes.lock().unwrap().push(("unmapped", range));
    }
}

/// A host that a seeded run can only wait on and write to.
struct Silent;

impl Host for Silent {
    fn now(&self, _: Clock) -> Duration {
        panic!("a seeded run read the host's clock")
    }

    fn fill_random(&self, _: &mut [u8]) {
        panic!("a seeded run took the host's random bytes")
    }

    fn new_parker(&self) -> Box<dyn Parker> {
        Box::<Token>::default()
    }

    fn yield_now(&self) {}

    fn standard_streams(&self) -> [Arc<dyn Stream>; 3] {
        [Arc::new(Self), Arc::new(Self), Arc::new(Self)]
    }
}

impl Stream for Silent {
    fn read(&self, _: &mut [u8]) -> Result<usize, Errno> {
        Ok(0)
    }

    fn write(&self, bytes: &[u8]) -> Result<usize, Errno> {
        Ok(bytes.len())
    }

    fn wait_readable(&self, _: Duration) -> bool {
        true
    }

    fn terminal(&self) -> Option<Terminal> {
        None
    }
}

#[derive(Default)]
struct Token(Mutex<bool>, Condvar);

impl Parker for Token {
    fn park(&self, timeout: Option<Duration>) {
        assert_eq!(timeout, None, "a seeded run waited in real time");
        *self.1.wait_while(self.0.lock().unwrap(), |is_woken| !*is_woken).unwrap() = false;
    }

    fn unpark(&self) {
        *self.0.lock().unwrap() = true;
        self.1.notify_one();
    }
}
