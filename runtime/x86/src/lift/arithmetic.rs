//! Addition, subtraction and logic.

use super::Lifter;
use crate::Width::W32;
use crate::ir::{AtomicOp, Val};
use iced_x86::Mnemonic::*;

pub(super) fn lift(l: &Lifter) -> Option<()> {
    let width = || l.width(0);
    match l.instruction.mnemonic() {
        Xor | Sub if l.same_register() => {
            l.write(0, l.int(width(), 0));
            l.set_logic_flags(l.int(width(), 0), width());
        }
        Add => add(l, l.read(1), l.int(W32, 0)),
        Adc => add(l, l.read(1), l.carry()),
        Sub => subtract(l, l.read(1), None),
        Sbb => subtract(l, l.read(1), Some(l.carry())),
        Inc => keeping_carry(l, || add(l, l.int(width(), 1), l.int(W32, 0))),
        Dec => keeping_carry(l, || subtract(l, l.int(width(), 1), None)),
        Cmp => l.compare(l.read(0), l.read(1), width()),
        // wasm has no atomic negation, so the locked form is special.
        Neg if !l.instruction.has_lock_prefix() => {
            let value = l.read(0);
            l.write(0, (-value).truncate(width()));
            l.compare(l.int(width(), 0), value, width());
        }
        Xadd => exchange_and_add(l),
        And => logic(l, AtomicOp::And, |a, b| a & b),
        Or => logic(l, AtomicOp::Or, |a, b| a | b),
        Xor => logic(l, AtomicOp::Xor, |a, b| a ^ b),
        Not => _ = l.modify(l.place(0), AtomicOp::Xor, l.int(width(), -1)),
        Test => {
            let result = if l.same_register() { l.read(0) } else { l.read(0) & l.read(1) };
            l.compare(result, l.int(width(), 0), width());
        }
        Clc => l.set_carry(l.int(W32, 0)),
        Stc => l.set_carry(l.int(W32, 1)),
        Cmc => l.set_carry(l.carry().is_zero()),
        _ => return None,
    }
    Some(())
}

fn add<'b>(l: &Lifter<'b>, b: Val<'b>, carry: Val<'b>) {
    let (width, addend) = (l.width(0), b + carry);
    let a = l.modify(l.place(0), AtomicOp::Add, addend);
    l.set_sum_flags(a, b, (a + addend).truncate(width), width);
}

fn subtract<'b>(l: &Lifter<'b>, b: Val<'b>, borrow: Option<Val<'b>>) {
    let (width, place) = (l.width(0), l.place(0));
    let subtrahend = borrow.map_or(b, |borrow| b + borrow);
    let a = if l.instruction.has_lock_prefix() {
        l.modify(place, AtomicOp::Add, -subtrahend)
    } else {
        let a = l.read_place(place);
        l.write_place(place, (a - subtrahend).truncate(width));
        a
    };
    match borrow {
        Some(_) => l.set_difference_flags(a, b, (a - subtrahend).truncate(width), width),
        None => l.compare(a, b, width),
    }
}

fn keeping_carry(l: &Lifter, operation: impl FnOnce()) {
    let carry = l.carry();
    operation();
    l.set_carry(carry);
}

fn exchange_and_add(l: &Lifter) {
    let (width, b) = (l.width(0), l.read(1));
    let a = l.modify(l.place(0), AtomicOp::Add, b);
    if !l.same_register() {
        l.write(1, a);
    }
    l.set_sum_flags(a, b, (a + b).truncate(width), width);
}

fn logic<'b>(l: &Lifter<'b>, op: AtomicOp, result: impl Fn(Val<'b>, Val<'b>) -> Val<'b>) {
    let b = l.read(1);
    let a = l.modify(l.place(0), op, b);
    l.compare(result(a, b), l.int(l.width(0), 0), l.width(0));
}
