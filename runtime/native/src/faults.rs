//! SIGSEGV handlers on either side of wasmtime's, for pages that the guest has protected.

#![expect(unsafe_code)]

use libc::{c_int, c_void, siginfo_t};
use std::cell::Cell;
use std::sync::OnceLock;

type Handler = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

static WASMTIMES: OnceLock<Handler> = OnceLock::new();

thread_local! {
    static FAULT_ADDRESS: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Installs the handlers around `start`, in which wasmtime installs its own.
pub(crate) fn around_wasmtime<T>(
    start: impl FnOnce() -> wasmtime::Result<T>,
) -> wasmtime::Result<T> {
    if WASMTIMES.get().is_some() {
        return start();
    }
    install(after_wasmtime);
    let started = start()?;
    // SAFETY: what is replaced is wasmtime's handler or ours, and both take a `siginfo_t`.
    WASMTIMES
        .get_or_init(|| unsafe { std::mem::transmute::<usize, Handler>(install(before_wasmtime)) });
    Ok(started)
}

/// The host address of this thread's latest fault.
pub(crate) fn take_address() -> Option<usize> {
    FAULT_ADDRESS.take()
}

fn install(handler: Handler) -> libc::sighandler_t {
    // SAFETY: all zeros is a valid `sigaction`, and the handlers are async-signal-safe.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_NODEFER | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGSEGV, &action, &mut previous);
        previous.sa_sigaction
    }
}

/// wasmtime panics when a faulting address is in a memory that two instances import, but lets an
/// address of zero pass. So the address is kept here instead.
unsafe extern "C" fn before_wasmtime(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the host's kernel passes a valid `siginfo_t`, and wasmtime reads only its address.
    unsafe {
        FAULT_ADDRESS.set(Some((*info).si_addr().addr()));
        info.write_bytes(0, 1);
        if let Some(handler) = WASMTIMES.get() {
            handler(signal, info, context);
        }
    }
}

/// A fault outside wasm code: in `memory.copy` or `memory.fill`, or on a page that another thread
/// has just unmapped. There is no way back from it.
unsafe extern "C" fn after_wasmtime(signal: c_int, _: *mut siginfo_t, _: *mut c_void) {
    let message = "gex: SIGSEGV: the guest passed a bad address to a bulk copy, or unmapped it in use; \
        or else the OpenGL driver has crashed\n";
    // SAFETY: both calls are async-signal-safe.
    unsafe {
        libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
        libc::_exit(128 + signal);
    }
}
