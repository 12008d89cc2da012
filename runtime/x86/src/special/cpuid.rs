//! The one processor that gex claims to be, on every host.
//!
//! It is a Silvermont: the model has exactly x86-64-v2, and glibc knows that its string instructions
//! are slow and picks the SSE2 routines, which suit wasm too.

use crate::cpu::{Cpu, Gpr::*};

const BRAND: &[u8; 48] =
    b"gex x86-64-v2 processor\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";

/// Family 6, model 0x37, stepping 8.
const SIGNATURE: u32 = 0x0003_0678;

/// FPU, TSC, CX8, CMOV, CLFSH, MMX, FXSR, SSE, SSE2.
const FEATURES_EDX: u32 = bits(&[0, 4, 8, 15, 19, 23, 24, 25, 26]);
/// SSE3, SSSE3, CX16, SSE4.1, SSE4.2, POPCNT.
const FEATURES_ECX: u32 = bits(&[0, 9, 13, 19, 20, 23]);
/// SYSCALL, NX, RDTSCP, long mode.
const EXTENDED_EDX: u32 = bits(&[11, 20, 27, 29]);
/// LAHF and SAHF.
const EXTENDED_ECX: u32 = bits(&[0]);

const CACHE_LINE: u32 = 64;

pub(super) fn identify(cpu: &mut Cpu) {
    let answer = leaf(cpu[Rax] as u32, cpu[Rcx] as u32);
    for (register, value) in [Rax, Rbx, Rcx, Rdx].into_iter().zip(answer) {
        cpu[register] = value.into();
    }
}

fn leaf(leaf: u32, subleaf: u32) -> [u32; 4] {
    let text = u32::from_le_bytes;
    match (leaf, subleaf) {
        (0, _) => [4, text(*b"Genu"), text(*b"ntel"), text(*b"ineI")],
        (1, _) => [SIGNATURE, 1 << 16 | (CACHE_LINE / 8) << 8, FEATURES_ECX, FEATURES_EDX],
        // The descriptor 0xff refers to leaf 4.
        (2, _) => [0xff01, 0, 0, 0],
        (4, 0) => cache(DATA, 1, 32 << 10),
        (4, 1) => cache(INSTRUCTIONS, 1, 32 << 10),
        (4, 2) => cache(UNIFIED, 2, 1 << 20),
        (4, 3) => cache(UNIFIED, 3, 8 << 20),
        (0x8000_0000, _) => [0x8000_0008, 0, 0, 0],
        (0x8000_0001, _) => [0, 0, EXTENDED_ECX, EXTENDED_EDX],
        (0x8000_0002..=0x8000_0004, _) => {
            let words = &BRAND.as_chunks().0[4 * (leaf - 0x8000_0002) as usize..];
            std::array::from_fn(|index| text(words[index]))
        }
        (0x8000_0006, _) => [0, 0, 1024 << 16 | 6 << 12 | CACHE_LINE, 0],
        // The time stamp counter runs at a constant rate.
        (0x8000_0007, _) => [0, 0, 0, 1 << 8],
        (0x8000_0008, _) => [48 << 8 | 36, 0, 0, 0],
        _ => [0; 4],
    }
}

const DATA: u32 = 1;
const INSTRUCTIONS: u32 = 2;
const UNIFIED: u32 = 3;

fn cache(kind: u32, level: u32, size: u32) -> [u32; 4] {
    let ways = 8;
    let sets = size / ways / CACHE_LINE;
    [1 << 8 | level << 5 | kind, (ways - 1) << 22 | (CACHE_LINE - 1), sets - 1, 0]
}

const fn bits(positions: &[u32]) -> u32 {
    match positions {
        [] => 0,
        [first, rest @ ..] => 1 << *first | bits(rest),
    }
}
