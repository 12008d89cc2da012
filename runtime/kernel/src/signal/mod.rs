//! Signals: their numbers and sets, what is pending, and what each process does with them.

mod deliver;
mod frame;
mod jobs;
mod timers;

use std::fmt;
use std::ops::{BitAnd, BitOr, Not};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use zerocopy::{FromBytes, Immutable, IntoBytes};

pub use frame::{AlternateStack, leave_handler};
pub use jobs::ChildEvent;
pub use timers::{Notification, Timer, TimerId, Timers};

use crate::Errno;
use crate::errno::{Result, ensure};
use crate::process::Pid;
use crate::sync::Mutex;

/// A signal number, from 1 to 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal(u8);

macro_rules! signals {
    ($($name:ident = $number:literal),*) => {
        impl Signal {
            $(pub const $name: Self = Self($number);)*
        }

        impl fmt::Display for Signal {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.0 {
                    $($number => f.write_str(concat!("SIG", stringify!($name))),)*
                    number => write!(f, "signal {number}"),
                }
            }
        }
    };
}

signals! {
    HUP = 1, INT = 2, QUIT = 3, ILL = 4, TRAP = 5, ABRT = 6, BUS = 7, FPE = 8, KILL = 9, USR1 = 10,
    SEGV = 11, USR2 = 12, PIPE = 13, ALRM = 14, TERM = 15, STKFLT = 16, CHLD = 17, CONT = 18,
    STOP = 19, TSTP = 20, TTIN = 21, TTOU = 22, URG = 23, XCPU = 24, XFSZ = 25, VTALRM = 26,
    PROF = 27, WINCH = 28, IO = 29, PWR = 30, SYS = 31
}

impl Signal {
    pub fn new(number: i32) -> Result<Self> {
        ensure((1..=64).contains(&number), Errno::EINVAL)?;
        Ok(Self(number as u8))
    }

    pub fn number(self) -> u8 {
        self.0
    }

    fn is_realtime(self) -> bool {
        self.0 >= 32
    }

    fn is_ignored_by_default(self) -> bool {
        matches!(self, Self::CHLD | Self::CONT | Self::URG | Self::WINCH)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct SignalSet(u64);

impl SignalSet {
    pub const UNBLOCKABLE: Self = Self(Self::of(Signal::KILL).0 | Self::of(Signal::STOP).0);
    /// `SIGSTOP`, `SIGTSTP`, `SIGTTIN` and `SIGTTOU`, which are neighbours.
    const STOPPING: Self = Self(0b1111 * Self::of(Signal::STOP).0);

    pub const fn of(signal: Signal) -> Self {
        Self(1 << (signal.0 - 1))
    }

    pub fn contains(self, signal: Signal) -> bool {
        !(self & Self::of(signal)).is_empty()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    fn lowest(self) -> Option<Signal> {
        (!self.is_empty()).then(|| Signal(self.0.trailing_zeros() as u8 + 1))
    }
}

impl BitOr for SignalSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for SignalSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for SignalSet {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// A set that can be read without a lock, as every syscall does.
#[derive(Default)]
pub struct AtomicSignalSet(AtomicU64);

impl AtomicSignalSet {
    pub fn get(&self) -> SignalSet {
        SignalSet(self.0.load(SeqCst))
    }

    pub fn set(&self, set: SignalSet) {
        self.0.store(set.0, SeqCst);
    }

    /// The caller holds the lock of whatever the set summarises.
    fn assign(&self, signal: Signal, member: bool) {
        let bit = SignalSet::of(signal);
        self.set(if member { self.get() | bit } else { self.get() & !bit });
    }
}

/// `siginfo_t`.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct SignalInfo {
    number: i32,
    errno: i32,
    code: i32,
    padding: i32,
    details: [u64; 14],
}

impl SignalInfo {
    pub const FROM_KERNEL: i32 = 0x80;
    pub const FROM_TIMER: i32 = -2;
    pub const FROM_TKILL: i32 = -6;

    pub fn new(signal: Signal, code: i32, first: u64, second: u64) -> Self {
        let mut details = [0; 14];
        details[..2].copy_from_slice(&[first, second]);
        Self { number: signal.0.into(), errno: 0, code, padding: 0, details }
    }

    pub fn from_process(signal: Signal, pid: Pid, uid: u32) -> Self {
        Self::new(signal, 0, pid as u64 | u64::from(uid) << 32, 0)
    }

    pub fn from_kernel(signal: Signal) -> Self {
        Self::new(signal, Self::FROM_KERNEL, 0, 0)
    }

    /// As `struct signalfd_siginfo`, which has a place of its own for every field of the union.
    pub fn flattened(&self) -> [u32; 32] {
        let [first, second] = [0, 1].map(|at| [0, 32].map(|bit| (self.details[at] >> bit) as u32));
        let mut words = [0; 32];
        words[..3].copy_from_slice(&[self.number, self.errno, self.code].map(i32::cast_unsigned));
        let (id, detail) = if self.code == Self::FROM_TIMER { (6, 8) } else { (3, 4) };
        [words[id], words[detail]] = first;
        match self.signal() {
            Signal::CHLD => words[10] = second[0],
            _ => words[11..14].copy_from_slice(&[second[0], second[0], second[1]]),
        }
        words
    }

    pub fn with_code(self, code: i32) -> Self {
        Self { code, ..self }
    }

    /// What a guest wrote must pass through this before it is sent.
    pub fn with_signal(self, signal: Signal) -> Self {
        Self { number: signal.0.into(), ..self }
    }

    pub fn signal(&self) -> Signal {
        Signal(self.number as u8)
    }
}

/// The signals that wait for one thread or one process.
#[derive(Default)]
pub struct Pending {
    set: AtomicSignalSet,
    queue: Mutex<Vec<SignalInfo>>,
}

impl Pending {
    /// Beyond this many, real-time signals merge as the others do.
    const MOST_QUEUED: usize = 1024;

    pub fn signals(&self) -> SignalSet {
        self.set.get()
    }

    fn push(&self, info: SignalInfo) {
        let signal = info.signal();
        let mut queue = self.queue.lock();
        let may_repeat = signal.is_realtime() && queue.len() < Self::MOST_QUEUED;
        if may_repeat || !self.signals().contains(signal) {
            queue.push(info);
            self.set.assign(signal, true);
        }
    }

    fn take(&self, wanted: SignalSet) -> Option<SignalInfo> {
        (self.signals() & wanted).lowest()?;
        let mut queue = self.queue.lock();
        let signal = (self.signals() & wanted).lowest()?;
        let index = queue.iter().position(|info| info.signal() == signal)?;
        let info = queue.remove(index);
        self.set.assign(signal, queue.iter().any(|info| info.signal() == signal));
        Some(info)
    }
}

/// `struct sigaction`, as the syscall takes it.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Action {
    handler: u64,
    flags: u64,
    restorer: u64,
    mask: SignalSet,
}

impl Action {
    const DEFAULT: u64 = 0;
    const IGNORE: u64 = 1;

    const NO_STOPS: u64 = 1;
    const NO_ZOMBIES: u64 = 2;
    const ON_STACK: u64 = 0x0800_0000;
    const RESTART: u64 = 0x1000_0000;
    const NO_DEFER: u64 = 0x4000_0000;
    const ONCE: u64 = 0x8000_0000;

    fn has(&self, flag: u64) -> bool {
        self.flags & flag != 0
    }

    fn is_handler(&self) -> bool {
        self.handler > Self::IGNORE
    }

    fn ignores(&self, signal: Signal) -> bool {
        self.handler == Self::IGNORE
            || (self.handler == Self::DEFAULT && signal.is_ignored_by_default())
    }
}

/// What a process does with each signal.
pub struct Actions {
    table: Mutex<[Action; 64]>,
    handled: AtomicSignalSet,
}

impl Default for Actions {
    fn default() -> Self {
        Self { table: Mutex::new([Action::default(); 64]), handled: AtomicSignalSet::default() }
    }
}

impl Actions {
    pub fn get(&self, signal: Signal) -> Action {
        self.table.lock()[usize::from(signal.0 - 1)]
    }

    fn set(&self, signal: Signal, action: Action) {
        let mut table = self.table.lock();
        table[usize::from(signal.0 - 1)] = action;
        self.handled.assign(signal, action.is_handler());
    }

    pub fn duplicate(&self) -> Self {
        let table = self.table.lock();
        let copy = Self { table: Mutex::new(*table), handled: AtomicSignalSet::default() };
        copy.handled.set(self.handled.get());
        copy
    }

    pub fn reset_handlers(&self) {
        while let Some(signal) = self.handled.get().lowest() {
            self.set(signal, Action::default());
        }
    }

    fn hears_of_stops(&self) -> bool {
        !self.get(Signal::CHLD).has(Action::NO_STOPS)
    }

    /// Whether children vanish as they end, with no `wait`.
    pub fn reaps_children(&self) -> bool {
        let action = self.get(Signal::CHLD);
        action.handler == Action::IGNORE || action.has(Action::NO_ZOMBIES)
    }
}
