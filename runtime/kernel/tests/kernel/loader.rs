//! Files that are not programs for gex each get one clear line.

use gex_kernel::LoadError;

use crate::machine::{OPEN, Rig, program};

const INTERPRETER: &[u8] = b"/lib/missing.so\0";

/// A program with one segment, and perhaps an interpreter.
fn elf(has_interpreter: bool) -> Vec<u8> {
    let size = 64 + 2 * 56 + INTERPRETER.len() as u64;
    let identity = u64::from_le_bytes(*b"\x7fELF\x02\x01\x01\0");
    let header = [identity, 0, 2 | 62 << 16 | 1 << 32, 0x40_0000, 64, 0, 64 << 32 | 56 << 48, 2];
    let segment = [1 | 5 << 32, 0, 0x40_0000, 0, size, size, 4096];
    let interpreter = [3 * u64::from(has_interpreter), 176, 0, 0, INTERPRETER.len() as u64, 0, 1];
    let words = header.into_iter().chain(segment).chain(interpreter);
    words.flat_map(u64::to_le_bytes).chain(INTERPRETER.iter().copied()).collect()
}

/// An empty executable file. Only a guest can make one.
fn rig() -> Rig {
    let rig = Rig::new(1);
    rig.run(|guest| assert!(guest.call(OPEN, &[guest.place("/program"), 0o101, 0o755]).is_ok()));
    rig
}

/// The run is over, so a program that loads fails only for want of a thread.
fn load(rig: &Rig, bytes: &[u8]) -> LoadError {
    rig.kernel.write_file(b"/program", bytes).unwrap();
    rig.kernel.start(&program("/program")).unwrap_err()
}

const LOADED: &str = "/program: try again";

#[test]
fn each_wrong_kind_of_file_is_named() {
    let rig = rig();
    let patched = |offset: usize, value: u8| {
        let mut bytes = elf(false);
        bytes[offset] = value;
        bytes
    };
    for (bytes, words) in [
        (elf(false), LOADED),
        (elf(true), "cannot load its interpreter /lib/missing.so: no such file"),
        (patched(4, 1), "32-bit"),
        (patched(18, 183), "ARM"),
        (patched(16, 1), "not a program"),
        (elf(false)[..30].into(), "truncated"),
        (elf(false)[..100].into(), "truncated"),
        (elf(false)[..180].into(), "truncated"),
        (b"MZ\x90\0".into(), "Windows"),
        (b"#!/bin/missing\r\n".into(), "cannot load its interpreter /bin/missing: no such file"),
        (b"#!/program\n".into(), "too many scripts"),
        (Vec::new(), "neither an ELF program nor a script"),
    ] {
        let message = load(&rig, &bytes).to_string();
        assert!(message.starts_with("/program: ") && message.contains(words), "{message}");
        assert!(!message.contains('\n'));
    }
}

#[test]
fn no_damaged_program_panics_the_loader() {
    let rig = rig();
    let mut random = fastrand::Rng::with_seed(1);
    let mut loaded = 0;
    for _ in 0..5000 {
        let mut bytes = elf(false);
        for _ in 0..random.usize(1..6) {
            let (index, any) = (random.usize(16..bytes.len()), random.u8(..));
            bytes[index] = random.choice([0, 1, 3, 0x80, 0xff, any]).unwrap();
        }
        loaded += usize::from(load(&rig, &bytes).to_string() == LOADED);
    }
    assert!((500..4500).contains(&loaded), "{loaded} loaded, so one side is hardly tried");
}
