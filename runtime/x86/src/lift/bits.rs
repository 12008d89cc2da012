//! Testing, scanning, counting and reversing bits.

use super::Lifter;
use super::operands::Place;
use crate::Width::*;
use crate::ir::{AtomicOp, UnaryOp::*, Val};
use iced_x86::{Mnemonic::*, Register};

pub(super) fn lift(l: &Lifter) -> Option<()> {
    match l.instruction.mnemonic() {
        Bt => test_bit(l, |place, _| l.read_place(place)),
        Bts => test_bit(l, |place, bit| l.modify(place, AtomicOp::Or, bit)),
        Btr => test_bit(l, |place, bit| l.modify(place, AtomicOp::And, !bit)),
        Btc => test_bit(l, |place, bit| l.modify(place, AtomicOp::Xor, bit)),
        Bsf => scan(l, |value| value.either(I32Ctz, I64Ctz)),
        Bsr => scan(l, |value| value.either(I32Clz, I64Clz) ^ (l.width(0).max(W32).bits() - 1)),
        Popcnt => {
            let value = l.read(1);
            l.write(0, value.either(I32Popcnt, I64Popcnt));
            l.set_only_zero_and_carry(value, l.int(W32, 0));
        }
        Bswap => l.write(0, swap_bytes(l, l.read(0))),
        _ => return None,
    }
    Some(())
}

/// `update` gets the word and a mask of the bit, and returns the word as it was.
fn test_bit<'b>(l: &Lifter<'b>, update: impl FnOnce(Place<'b>, Val<'b>) -> Val<'b>) {
    let (width, offset) = (l.width(0), l.read(1));
    let place = match l.place(0) {
        // An offset in a register reaches any word of a bit string, before or after the operand.
        Place::Memory(address, _) if l.register(1) != Register::None => {
            Place::Memory(address + (offset.widen_signed(width).sar(3) & -(width as i64)), width)
        }
        place => place,
    };
    let position = offset & (width.bits() - 1);
    l.set_carry(update(place, l.int(width, 1) << position).bit(position));
}

/// With no bit set the destination keeps its value, as on every real processor.
fn scan<'b>(l: &Lifter<'b>, position: impl FnOnce(Val<'b>) -> Val<'b>) {
    let value = l.read(1);
    l.write_register_if(value.ne(0), l.register(0), position(value));
    l.set_only_zero_and_carry(value, l.int(W32, 0));
}

fn swap_bytes<'b>(l: &Lifter<'b>, value: Val<'b>) -> Val<'b> {
    let swap32 = |x: Val<'b>| (x & 0x00ff_00ff).rotr(8) | x.rotl(8) & 0x00ff_00ff;
    match l.width(0) {
        W64 => swap32(value.truncate(W32)).widen() << 32 | swap32((value >> 32).truncate(W32)),
        width => swap32(value).truncate(width),
    }
}
