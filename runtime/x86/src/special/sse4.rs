//! The vector instructions that are small algorithms of their own.

use super::Context;
use crate::cpu::{Gpr, flag};
use crate::{Event, Memory, Width};
use iced_x86::Mnemonic::*;

/// Splits a vector into lanes.
fn lanes(vector: u128, width: Width) -> impl Iterator<Item = u128> {
    (0..128).step_by(width.bits() as usize).map(move |shift| vector >> shift & width.mask())
}

pub(super) fn crc32(c: &mut Context<impl Memory>) -> Result<(), Event> {
    const CASTAGNOLI_REFLECTED: u128 = 0x82f6_3b78;
    let start = c.read(0)? & Width::W32.mask() ^ c.read(1)?;
    let crc = (0..c.width(1).bits())
        .fold(start, |crc, _| (crc >> 1) ^ ((crc & 1) * CASTAGNOLI_REFLECTED));
    c.write(0, crc)
}

pub(super) fn minimum_position(c: &mut Context<impl Memory>) -> Result<(), Event> {
    let (word, index) = lanes(c.read(1)?, Width::W16).zip(0..).min().unwrap_or_default();
    c.write(0, index << 16 | word)
}

pub(super) fn sums_of_differences(c: &mut Context<impl Memory>) -> Result<(), Event> {
    let (a, b) = (c.read(0)?.to_le_bytes(), c.read(1)?.to_le_bytes());
    let choice = usize::from(c.instruction.immediate8());
    let (windows, block) = (a[choice & 4..].windows(4).take(8), &b[4 * (choice & 3)..]);
    let distance = |window: &[u8]| -> u128 {
        window.iter().zip(block).map(|(x, y)| u128::from(x.abs_diff(*y))).sum()
    };
    c.write(0, windows.rev().fold(0, |sums, window| sums << 16 | distance(window)))
}

pub(super) fn store_masked(c: &mut Context<impl Memory>) -> Result<(), Event> {
    let (bytes, mask) = (c.read(1)?.to_le_bytes(), c.read(2)?.to_le_bytes());
    for index in (0..16).filter(|&index| mask[index] & 0x80 != 0) {
        c.memory.write(c.address(0).wrapping_add(index as u64), &[bytes[index]])?;
    }
    if c.instruction.mnemonic() == Maskmovq {
        c.cpu.enter_mmx();
    }
    Ok(())
}

/// `pcmpistri` and its relatives. The immediate's fields are, from bit 0: the characters' format,
/// the kind of comparison, the polarity, and the form of the result.
pub(super) fn compare_strings(c: &mut Context<impl Memory>) -> Result<(), Event> {
    let (control, mnemonic) = (c.instruction.immediate8(), c.instruction.mnemonic());
    let width = if control & 1 == 0 { Width::W8 } else { Width::W16 };
    let capacity = 16 / width.bytes();
    // Flipping the sign bit orders signed characters as unsigned ones.
    let bias = u128::from(control >> 1 & 1) << (width.bits() - 1);
    let string = |vector, length: u64| -> Vec<u128> {
        let length = match mnemonic {
            Pcmpistri | Pcmpistrm => lanes(vector, width).take_while(|&c| c != 0).count(),
            Pcmpestri | Pcmpestrm => (length as i32).unsigned_abs() as usize,
            _ => (length as i64).unsigned_abs() as usize,
        };
        lanes(vector, width).take(length).map(|character| character ^ bias).collect()
    };
    let (a, b) = (string(c.read(0)?, c.cpu[Gpr::Rax]), string(c.read(1)?, c.cpu[Gpr::Rdx]));

    let matches = |at: usize| match control >> 2 & 3 {
        0 => b.get(at).is_some_and(|c| a.contains(c)),
        1 => b.get(at).is_some_and(|c| a.chunks_exact(2).any(|r| (r[0]..=r[1]).contains(c))),
        2 => a.get(at) == b.get(at),
        _ => a.iter().zip(at..capacity).all(|(c, at)| b.get(at) == Some(c)),
    };
    let negated = match control >> 4 & 3 {
        1 => capacity,
        3 => b.len(),
        _ => 0,
    };
    let hits = || (0..capacity).filter(|&at| matches(at) != (at < negated));
    let bits: u128 = hits().map(|at| 1 << at).sum();

    let alternative = control & 0x40 != 0;
    if matches!(mnemonic, Pcmpistri | Pcmpestri | Pcmpestri64) {
        let hit = if alternative { hits().next_back() } else { hits().next() };
        c.cpu[Gpr::Rcx] = hit.unwrap_or(capacity) as u64;
    } else if alternative {
        c.cpu.xmm[0] = hits().map(|at| width.mask() << (at as i64 * width.bits())).sum();
    } else {
        c.cpu.xmm[0] = bits;
    }
    let flags = [
        (flag::CARRY, bits != 0),
        (flag::ZERO, b.len() < capacity),
        (flag::SIGN, a.len() < capacity),
        (flag::OVERFLOW, bits & 1 != 0),
    ];
    c.cpu.update_flags(flag::STATUS, flags.iter().map(|&(flag, set)| flag * u64::from(set)).sum());
    Ok(())
}
