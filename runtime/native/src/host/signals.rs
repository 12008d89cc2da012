//! Passing the signals that gex is sent on to its guest.

use std::time::Duration;
use std::{io, thread};

use gex_kernel::{Kernel, Signal};
use signal_hook::consts::*;
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

const PASSED_ON: [i32; 10] =
    [SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGCONT, SIGTSTP, SIGWINCH];

/// How long a guest that a signal has ended may take to unwind. It may be stuck writing to the host.
const GRACE: Duration = Duration::from_secs(2);

/// A signal that gex was started ignoring, as under `nohup`, stays ignored.
pub fn pass_signals_to(kernel: &Kernel) -> io::Result<()> {
    let mut signals = Signals::new(PASSED_ON.into_iter().filter(|&number| !is_ignored(number)))?;
    let kernel = kernel.clone();
    let pass = move |number| {
        if Signal::new(number).is_ok_and(|signal| kernel.pass_signal(signal)) {
            thread::sleep(if number == SIGTSTP { Duration::ZERO } else { GRACE });
            // It fails only for a signal that it does not know.
            let _ = emulate_default_handler(number);
        }
    };
    thread::Builder::new()
        .name("signals".into())
        .spawn(move || signals.forever().for_each(pass))?;
    Ok(())
}

#[expect(unsafe_code)]
fn is_ignored(number: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(number, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
