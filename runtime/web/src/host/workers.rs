//! Threads. Each is a Worker, which the page's main thread starts, since a blocked Worker cannot.

#![expect(unsafe_code)]

use super::js;
use gex_machine::lock;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

/// Holds a thread's statics and Rust's own stack. The browser's stack runs out long before.
const STACK_SIZE: usize = 4 << 20;

type Job = Box<dyn FnOnce() + Send>;

struct Stack {
    top: usize,
    /// Only the script can tell when a thread has left its last frame.
    is_free: AtomicU32,
}

static STACKS: Mutex<Vec<&Stack>> = Mutex::new(Vec::new());

fn take_stack() -> &'static Stack {
    let mut stacks = lock(&STACKS);
    let free = stacks.iter().find(|stack| stack.is_free.swap(0, Ordering::SeqCst) != 0);
    free.copied().unwrap_or_else(|| {
        let bytes = Box::leak(Box::<[u8]>::new_uninit_slice(STACK_SIZE));
        let top = bytes.as_mut_ptr_range().end.expose_provenance();
        let stack = &*Box::leak(Box::new(Stack { top, is_free: AtomicU32::new(0) }));
        stacks.push(stack);
        stack
    })
}

/// Runs `job` in a new Worker, which can reach the guest memory with this id.
pub fn spawn(name: &str, memory: Option<u32>, job: impl FnOnce() + Send + 'static) {
    let job = Box::into_raw(Box::<Job>::new(Box::new(job))).expose_provenance();
    let Stack { top, is_free } = take_stack();
    let is_free = is_free.as_ptr().expose_provenance();
    // SAFETY: the stack is this thread's alone until it is marked free, and the job is what `work` wants.
    unsafe { js::start_worker(&js::bytes(name), memory.unwrap_or(0), job, *top, is_free) }
}

/// # Safety
/// `job` is from [`spawn`], and is given only once.
#[unsafe(no_mangle)]
unsafe extern "C" fn work(job: *mut Job) {
    // SAFETY: the caller's promise.
    (unsafe { Box::from_raw(job) })();
}
