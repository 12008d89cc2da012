//! Bad arguments and greed get error numbers, never a panic.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use gex_kernel::{Config, Errno, Exit, Limits, PAGE_SIZE};

use crate::machine::{Guest, OPEN, Rig, WRITE};

const MMAP: u64 = 9;
const IOCTL: u64 = 16;
const DUP: u64 = 32;
const SOCKET: u64 = 41;
const SOCKETPAIR: u64 = 53;
const TIMERFD_CREATE: u64 = 283;
const SIGNALFD4: u64 = 289;
const EPOLL_CREATE1: u64 = 291;
const PIPE2: u64 = 293;

const TIMER_SETTERS: [u64; 3] = [38, 223, 286];
const UNLOCK_TERMINAL: u64 = 0x4004_5431;

fn limited(seed: u64) -> Rig {
    let limits = Limits { threads: 3, descriptors: 40, file_memory: 1 << 20, ..Limits::default() };
    Rig::with(Config { seed: Some(seed), trace_syscalls: true, limits, ..Config::default() })
}

#[test]
fn limits_give_error_numbers() {
    limited(1).run(|guest| {
        let file = guest.call(OPEN, &[guest.place("/file"), 0o101]).unwrap();
        let until_refused =
            |attempt: &dyn Fn() -> Result<u64, Errno>| (0..100).find_map(|_| attempt().err());
        let block = guest.place(vec![0; 64 << 10]);
        assert_eq!(
            until_refused(&|| guest.call(WRITE, &[file, block, 64 << 10])),
            Some(Errno::ENOSPC)
        );
        assert_eq!(until_refused(&|| guest.call(DUP, &[file])), Some(Errno::EMFILE));
        assert_eq!(until_refused(&|| guest.spawn(|_| {}).map(|_| 0)), Some(Errno::EAGAIN));
        assert_eq!(
            until_refused(&|| guest.call(MMAP, &[0, 1 << 30, 0, 0x22])),
            Some(Errno::ENOMEM)
        );
    });
}

/// Makes random syscalls until one ends the thread. The kernel has no host files or network.
fn make_random_syscalls(guest: &Guest, seed: u64, successes: &AtomicUsize) {
    let mut random = fastrand::Rng::with_seed(seed);
    let edges = [
        u64::MAX,
        i64::MAX as u64,
        1 << 63,
        u32::MAX.into(),
        1 << 31,
        16 << 30,
        PAGE_SIZE,
        -100_i64 as u64,
    ];
    let paths =
        ["/", "a", "a/b", "../c", "/proc/self/maps", "/proc/self/fd/3", "/dev/zero", "\x01\0s"];
    let mut pointers = paths.map(|path| guest.place(path)).to_vec();
    let scalar = |random: &mut fastrand::Rng| match random.u8(..10) {
        0 => edges[random.usize(..edges.len())],
        1 => 1 << random.u8(..22),
        2 => random.u64(..1 << 11),
        _ => random.u64(..8),
    };
    for _ in 0..8 {
        let word =
            |_| if random.u8(..4) == 0 { pointers[random.usize(..8)] } else { scalar(&mut random) };
        let words: [u64; 16] = std::array::from_fn(word);
        pointers.push(guest.place_words(&words));
    }
    // Some descriptors of each kind: a file, a pipe, sockets, a timer, a terminal and more.
    let out = guest.place([]);
    for (number, arguments) in [
        (OPEN, [pointers[1], 0o102, 0o644, 0]),
        (PIPE2, [out, 0o4000, 0, 0]),
        (SOCKETPAIR, [1, 0o4001, 0, out]),
        (EPOLL_CREATE1, [0; 4]),
        (TIMERFD_CREATE, [1, 0, 0, 0]),
        (OPEN, [guest.place("/dev/ptmx"), 0o4002, 0, 0]),
        (IOCTL, [10, UNLOCK_TERMINAL, guest.place([]), 0]),
        (OPEN, [guest.place("/dev/pts/0"), 0o4002, 0, 0]),
        (SOCKET, [10, 0o4002, 0, 0]),
        (SIGNALFD4, [u64::MAX, out, 8, 0o4000]),
    ] {
        guest.call(number, &arguments).unwrap();
    }
    for _ in 0..1000 {
        let argument = |_| match random.u8(..8) {
            0..3 => pointers[random.usize(..pointers.len())],
            3 => random.u64(..14),
            _ => scalar(&mut random),
        };
        let mut arguments: [u64; 6] = std::array::from_fn(argument);
        let number = match random.u8(..16) {
            0 => {
                arguments[..2].copy_from_slice(&[random.u64(9..12), random.u64(0x5401..0x542a)]);
                IOCTL
            }
            1 => {
                arguments[0] = random.u64(..14);
                random.u64(..2)
            }
            _ => random.u64(..335),
        };
        match guest.call(number, &arguments) {
            Err(Errno::EINTR) => return,
            // With a timer that repeats, a wait that nothing ends is no deadlock and goes on for ever.
            // A timer is set even if its old setting cannot be written.
            Ok(_) | Err(Errno::EFAULT) if TIMER_SETTERS.contains(&number) => {
                let kernel = guest.task.kernel();
                kernel
                    .at(kernel.monotonic() + Duration::from_millis(1), |it| it.stop(Exit::Code(0)));
                continue;
            }
            result => successes.fetch_add(result.is_ok().into(), Relaxed),
        };
    }
}

#[test]
fn random_syscalls_never_panic() {
    withstand(0..1000);
}

#[test]
fn long_random_syscalls_never_panic() {
    withstand(1000..30_000);
}

fn withstand(seeds: std::ops::Range<u64>) {
    let successes = Arc::new(AtomicUsize::new(0));
    for seed in seeds {
        let successes = successes.clone();
        limited(seed).run(move |guest| make_random_syscalls(guest, seed, &successes));
    }
    assert!(successes.load(Relaxed) > 5000, "only {successes:?} got past their checks");
}
