//! Notes what a thread is doing each time that the process has used another millisecond.

#![expect(unsafe_code)]

use gex_x86::abi::ThreadState;
use libc::{c_int, c_void, siginfo_t};
use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const INTERVAL: libc::timeval = libc::timeval { tv_sec: 0, tv_usec: 1000 };

/// Later ones are dropped.
const MAX_SAMPLES: usize = 1 << 20;

/// What a thread is doing, unless it is in compiled code.
#[derive(Clone, Copy)]
pub(crate) enum Activity {
    /// The threads that never say are Cranelift's.
    Compiling,
    Hosting,
    Kernel,
    Interpreting,
}

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub host_address: usize,
    pub activity: Activity,
    /// A guest thread's address space and RIP.
    pub guest: Option<(u32, u64)>,
}

static SAMPLES: OnceLock<Vec<OnceLock<Sample>>> = OnceLock::new();
static TAKEN: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static ACTIVITY: Cell<Activity> = const { Cell::new(Activity::Compiling) };
    static GUEST: Cell<Option<(u32, NonNull<ThreadState>)>> = const { Cell::new(None) };
}

#[inline]
pub(crate) fn attend(activity: Activity) {
    ACTIVITY.set(activity);
}

/// Lets samples of this thread name its address space and its RIP during `run`.
///
/// # Safety
/// `state` must stay allocated until `run` returns.
pub(crate) unsafe fn as_guest<T>(
    space: u32,
    state: NonNull<ThreadState>,
    run: impl FnOnce() -> T,
) -> T {
    GUEST.set(Some((space, state)));
    let result = run();
    GUEST.take();
    result
}

pub(crate) fn start() {
    attend(Activity::Hosting);
    SAMPLES.get_or_init(|| vec![OnceLock::new(); MAX_SAMPLES]);
    // SAFETY: all zeros is a valid `sigaction`, and the handler neither blocks nor allocates.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = take_sample as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        libc::sigaction(libc::SIGPROF, &action, std::ptr::null_mut());
    }
    set_timer(INTERVAL);
}

pub(super) fn stop() -> impl Iterator<Item = Sample> {
    set_timer(libc::timeval { tv_sec: 0, tv_usec: 0 });
    SAMPLES.get().into_iter().flatten().take(TAKEN.load(Relaxed)).filter_map(OnceLock::get).copied()
}

fn set_timer(interval: libc::timeval) {
    let timer = libc::itimerval { it_interval: interval, it_value: interval };
    // SAFETY: the call only reads `timer`.
    unsafe { libc::syscall(libc::SYS_setitimer, libc::ITIMER_PROF, &timer, 0usize) };
}

unsafe extern "C" fn take_sample(_: c_int, _: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the host's kernel passes a `ucontext_t`. `as_guest` vouches for the state, and only
    // this thread, which is interrupted, writes to it.
    let sample = unsafe {
        let registers = (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs;
        let rip =
            |state: NonNull<ThreadState>| (&raw const (*state.as_ptr()).cpu.rip).read_volatile();
        Sample {
            host_address: registers[libc::REG_RIP as usize] as usize,
            activity: ACTIVITY.get(),
            guest: GUEST.get().map(|(space, state)| (space, rip(state))),
        }
    };
    // Each slot has one writer, so setting it never waits.
    let slot = SAMPLES.get().and_then(|samples| samples.get(TAKEN.fetch_add(1, Relaxed)));
    slot.inspect(|slot| _ = slot.set(sample));
}
